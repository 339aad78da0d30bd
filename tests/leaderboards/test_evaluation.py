import shutil

import numpy as np
import pytest

import l2o_zoo
from l2o_envs import InputError
from l2o_leaderboards import evaluate, load_agent, verify
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.references import read_references
from l2o_leaderboards.tsp_benchmarks import TSP_BENCHMARKS


def nearest(observation):
    here = observation["coordinates"][observation["current"].argmax()]
    distances = np.linalg.norm(observation["coordinates"] - here, axis=1)
    return np.where(observation["action_mask"], distances, np.inf).argmin()


class InOrder:
    def solve(self, instances):
        return [list(range(instance.n)) for instance in instances]


def test_a_plain_function_scores_like_the_baseline_that_it_imitates():
    ours, baseline = (evaluate(agent, "tsp20", limit=30) for agent in (nearest, "nearest-neighbor"))
    assert ours.score == pytest.approx(baseline.score)
    assert (ours.agent, ours.metric, ours.instances) == ("nearest", "gap", 30)


def test_the_score_is_the_mean_gap_in_percent():
    points = np.random.RandomState(1234).uniform(size=(10_000, 20, 2))[:4]
    lengths = np.linalg.norm(points - np.roll(points, 1, axis=1), axis=2).sum(axis=1)
    optima = [row.objective for row in read_references("tsp20")[:4]]
    expected = 100 * (lengths / optima - 1).mean()
    assert evaluate(InOrder(), "tsp20", limit=4).score == pytest.approx(expected)


def test_the_references_agree_with_the_literature():
    assert read_references("tsp100")[0].objective == pytest.approx(7.46668, abs=1e-5)
    for name, mean in ("tsp20", 3.8357), ("tsp50", 5.696), ("tsp100", 7.765):
        rows = read_references(name)[:1000]
        assert all(row.proven for row in rows)
        assert np.mean([row.objective for row in rows]) == pytest.approx(mean, abs=0.025)


def test_the_result_depends_on_the_seed_but_not_on_jobs_or_limit():
    alone = evaluate("random", "tsp100", limit=45).episodes
    assert evaluate("random", "tsp100", limit=45, jobs=2).episodes == alone
    assert evaluate("random", "tsp100", limit=3).episodes == alone[:3]
    assert evaluate("random", "tsp100", limit=3, seed=1).episodes != alone[:3]


def test_a_loaded_model_is_recorded_so_that_it_can_be_run_again():
    pytest.importorskip("torch")
    result = evaluate(l2o_zoo.load("tsp-attention", starts=2), "tsp20", limit=2)
    assert result.label == "zoo:tsp-attention (starts=2)"
    assert verify(result, rerun=True).status == "reproduced"


def test_a_baseline_object_is_recorded_with_its_settings():
    result = evaluate(load_agent("best-improvement", at_optimum="stay"), "tsp20", limit=2)
    assert result.label == "best-improvement (at_optimum=stay)"
    assert evaluate(load_agent("lk-restart", depth=3), "tsp20", limit=1).settings == {"depth": 3}
    with pytest.raises(InputError, match="settings go with an agent's name"):
        evaluate(InOrder(), "tsp20", settings={"speed": 3})


def test_a_policy_is_played_with_its_own_arguments():
    def in_order(observation):
        return observation["action_mask"].argmax()

    appended = evaluate(in_order, "tsp20", limit=20).score
    in_order.arguments = {"mode": "insert"}
    assert evaluate(in_order, "tsp20", limit=20).score < 10 < 100 < appended


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [("TSPConstruct", {}), ("TSPConstruct", {"mode": "insert"}), ("TSPTwoOpt", {"budget": 5})],
)
def test_an_sb3_model_plays_its_own_environment_padded_and_masked(env_id, arguments):
    sb3_contrib = pytest.importorskip("sb3_contrib")
    from l2o_agents.sb3 import make_vec_env

    venv = make_vec_env(f"l2o/{env_id}-v0", n_envs=2, n=25, **arguments)
    model = sb3_contrib.MaskablePPO("MultiInputPolicy", venv)
    if "mode" in arguments:
        with pytest.raises(InputError, match=r"model\.arguments"):
            evaluate(model, "tsp20", limit=2)
    model.arguments = arguments
    assert verify(evaluate(model, "tsp20", limit=2)).score > 0
    with pytest.raises(InputError, match="made for n=25"):
        evaluate(model, "tsp50", limit=1)


def test_every_split_has_all_its_references():
    for benchmark in TSP_BENCHMARKS:
        for split in benchmark.splits.values():
            assert len(read_references(split.name)) >= split.count, split.name


@pytest.mark.parametrize(
    ("agent", "benchmark", "cause"),
    [
        (lambda observation: 0, "tsp20", "#0: the agent chose 0, which the action mask forbids"),
        (lambda observation: 20, "tsp20", "#0: expected an action in Discrete"),
        ("nearest-neighbor", "tsp100-2opt", "takes a policy for l2o/TSPTwoOpt-v0"),
        ("nearest-neighbour", "tsp20", "unknown agent .* nearest-neighbor"),
        ("no_such_module:agent", "tsp20", "No module named"),
        ("random", "tsp21", "unknown benchmark or folder 'tsp21'"),
        (3, "tsp20", "no agent"),
    ],
)
def test_a_wrong_agent_or_benchmark_is_an_error_with_the_cause(agent, benchmark, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(agent, benchmark, limit=1)


def test_a_folder_is_scored_by_length_or_against_its_optima(tmp_path):
    (tmp_path / "box.csv").write_text("0,0\n4,3\n4,0\n0,3\n")
    np.save(tmp_path / "line.npy", [[0, 0], [1, 0], [3, 0]])
    result = evaluate(InOrder(), tmp_path)
    assert (result.metric, result.score) == ("objective", (16 + 6) / 2)
    (tmp_path / "optima.csv").write_text("name;n;optimum\nLine.npy;3;6\nbox;4;12,5\n")
    assert verify(evaluate(InOrder(), tmp_path)).score == pytest.approx(28 / 2)
    (tmp_path / "optima.csv").write_text("box,14\n")
    with pytest.raises(InputError, match="no row has the name line"):
        evaluate(InOrder(), tmp_path)


def test_a_changed_public_file_is_noticed(tsplib, tmp_path, monkeypatch):
    shutil.copytree(tsplib, tmp_path / "tsplib", copy_function=shutil.copyfile)
    changed = tmp_path / "tsplib" / "eil51.tsp"
    changed.write_text(changed.read_text().replace("1 37 52", "1 38 52"))
    monkeypatch.setenv("L2O_DATA", str(tmp_path))
    with pytest.raises(InputError, match="eil51 is not the instance that tsplib pins"):
        BENCHMARKS["tsplib"].cases()
