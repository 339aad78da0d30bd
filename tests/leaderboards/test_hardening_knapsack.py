import csv

import gymnasium
import numpy as np
import pytest

from l2o_envs import InputError, KnapsackInstance
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.hardening.setup import load_yardstick
from l2o_envs.solvers.knapsack.combo import Combo, Minknap
from l2o_leaderboards import harden, load_agent

SMALL = {"n": 14, "count": 1, "budget": 40}
(CORRELATED,) = KNAPSACK.generate(300, 1, "strongly-correlated", seed=3)


def optimum(knapsack):
    subsets = np.arange(2**knapsack.n)[:, None] >> np.arange(knapsack.n) & 1
    return (subsets @ knapsack.profits)[subsets @ knapsack.weights <= knapsack.capacity].max()


@pytest.mark.parametrize("name", ["combo", "minknap", "expknap"])
def test_the_folder_has_what_was_measured_and_its_optimum(name, tmp_path):
    report = harden(name, "evolution", **SMALL, out=tmp_path)
    (hard,) = KNAPSACK.instances(tmp_path)
    answer = load_agent(name, "knapsack").run(hard)
    assert hard == report.pairs[0].instance
    assert answer.optimal
    assert report.cost_before < report.cost_after == answer.ticks
    rows = list(csv.reader((tmp_path / "optima.csv").read_text().splitlines()))
    assert rows == [["name", "optimum"], ["hard-1.kp", str(optimum(hard))]]


def test_work_runs_on_from_the_optimum_to_its_proof_and_is_spent_once(monkeypatch):
    runs, run = [], Minknap.run
    whole = Minknap(megabytes=99).run(CORRELATED)
    monkeypatch.setattr(Minknap, "run", lambda *given: runs.append(1) or run(*given))
    tally = load_yardstick(Minknap(megabytes=99)).tally(CORRELATED, range(5))
    assert whole.trace[-1][0] < tally.cost == whole.ticks
    assert len(runs) == 1


@pytest.mark.parametrize(("solver", "cutoff"), [(Combo(), 1e4), (Combo(megabytes=1e-3), 1e9)])
def test_a_run_without_a_proof_counts_as_the_cutoff(solver, cutoff):
    (knapsack,) = KNAPSACK.generate(200, 1, "multi-group")
    tally = load_yardstick(solver, cutoff=cutoff).tally(knapsack, [0])
    assert (tally.cost, tally.unfinished, tally.failure) == (cutoff, 1, "")


def test_a_rival_gives_the_ratio_of_the_ticks():
    report = harden("expknap", rival="combo", **SMALL)
    own, other = (load_agent(x).run(report.pairs[0].instance).ticks for x in ("expknap", "combo"))
    assert report.cost_after == own / other > report.cost_before


@pytest.mark.parametrize(("name", "problem"), [("greedy", None), ("mcts", "knapsack")])
def test_a_heuristic_is_judged_by_its_gap(name, problem):
    report = harden(name, problem=problem, cutoff=1e3, **SMALL)
    hard = report.pairs[0].instance
    assert report.gauge.measure == "gap"
    assert report.cost_after > report.cost_before
    if name == "greedy":
        found = hard.profits[load_agent(name, "knapsack").run(hard).solution].sum()
        assert report.cost_after == pytest.approx(100 * (1 - found / optimum(hard)))


def test_on_a_small_budget_no_result_is_easier_than_its_start():
    pairs = harden("combo", n=30, count=8, budget=32).pairs
    assert all(pair.after.cost >= pair.before.cost for pair in pairs)
    assert any(pair.edits for pair in pairs)


@pytest.mark.parametrize("opponent", ["random", lambda seen: seen["action_mask"].argmax()])
def test_the_starts_tell_the_problem(opponent, tmp_path):
    KNAPSACK.write(tmp_path / "items.kp", KNAPSACK.generate(8, 1)[0])
    report = harden(opponent, instances=[tmp_path], budget=2, test_seeds=1)
    assert report.gauge.editor.problem is KNAPSACK


def test_a_model_tells_its_problem():
    pytest.importorskip("torch")
    report = harden("zoo:knapsack-ppo", n=10, count=1, budget=2, test_seeds=1)
    assert (report.gauge.editor.problem, report.gauge.measure) == (KNAPSACK, "gap")


def test_a_race_to_a_profit_is_lost_below_it():
    greedy = load_agent("greedy", "knapsack")
    short = load_yardstick(greedy, problem="knapsack", measure="work")
    assert short.tally(KnapsackInstance([5, 3, 3], [3, 2, 2], 4), [0]).unfinished == 1
    assert short.tally(KnapsackInstance([3, 4], [1, 1], 1), [0]).unfinished == 0


def test_the_environment_takes_an_exact_solver_by_name():
    env = gymnasium.make("l2o/InstanceGeneration-v0", opponent="combo", n=12, budget=1).unwrapped
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    observation, *_, last = env.step(env.action_space.sample())
    assert observation in env.observation_space
    assert last["objective"] == Combo().run(last["instances"][0]).ticks
    assert last["objective"] == env.score(info["instance"], last["solution"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problem": "tsp"}, "combo solves knapsack, and not tsp"),
        ({"rival": "lk"}, "lk solves tsp, and not knapsack"),
        ({"problem": "sack"}, "for tsp or knapsack, not 'sack'"),
        ({"instances": [KnapsackInstance([1], [1], 0)]}, "no capacity"),
        ({"instances": [KnapsackInstance([1], [1], 2**60)]}, "too many digits"),
    ],
)
def test_what_does_not_fit_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        harden("combo", **options)


def test_fractions_lose_their_decimal_point():
    adopted = editor_of("knapsack").adopt(KNAPSACK.instance(([1.5, 2], [0.25, 1], 1)))
    assert adopted == KnapsackInstance([150, 200], [25, 100], 100)
