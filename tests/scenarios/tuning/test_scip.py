import gzip
import math
import signal
from itertools import product

import numpy as np
import pytest
from pyscipopt import SCIP_EVENTTYPE, Model

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.targets import scip
from l2o_envs.scenarios.tuning.targets.scip import SetCover, prepared
from l2o_envs.scenarios.tuning.targets.scip_clock import START, solve
from l2o_envs.scenarios.tuning.targets.scip_parameters import ScipParameters

PLAIN = ScipParameters(heuristics="off", separating="off", presolving="off", branching="mostinf")
HARD = SetCover(100, 0)
INFEASIBLE = "min\n obj: x + y\nst\n a: x + y >= 3\nbinary\n x y\nend\n"


@pytest.fixture(scope="module")
def target():
    return load_target("mip-scip", cutoff=1e5)


def sampled(target, count):
    return target.space.decode_all(target.space.sample(np.random.default_rng(0), count))[0]


def parameters_of(values):
    model = Model()
    ScipParameters(**values).apply(model)
    return model.getParams()


def write(program, path):
    with prepared(program, PLAIN, 0) as model:
        model.writeProblem(str(path), verbose=False)
    return path


def test_the_default_configuration_is_scips_own(target):
    assert parameters_of(target.space.decode(target.space.default)) == Model().getParams()


def test_every_parameter_changes_the_search_and_none_a_tolerance_or_limit(target):
    own, space = Model().getParams(), target.space
    for column, name in enumerate(space.names):
        point = space.default.copy()
        point[column] = point[column] < 0.5
        changed = [k for k, value in parameters_of(space.decode(point)).items() if value != own[k]]
        assert changed, name
        assert not any(key.startswith(("limits/", "numerics/")) for key in changed), name


def test_no_other_parameters_default_undoes_an_emphasis():
    setters = {"heuristics": "setHeuristics", "separating": "setSeparating"}
    for name, setter in (setters | {"presolving": "setPresolve"}).items():
        for number, emphasis in enumerate(["aggressive", "fast", "off"], 1):
            getattr(model := Model(), setter)(number)
            assert parameters_of({name: emphasis}) == model.getParams()


def test_any_configuration_silently_proves_the_optimum_of_brute_force(target, capfd):
    program = SetCover(14, 3)
    with prepared(program, PLAIN, 0) as model:
        names = [variable.name for variable in model.getVars()]
        costs = [variable.getObj() for variable in model.getVars()]
        rows = [[name in model.getValsLinear(row) for name in names] for row in model.getConss()]
    choices = np.array(list(product([0, 1], repeat=program.n)))
    best = (choices @ costs)[(choices @ np.transpose(rows)).all(axis=1)].min()
    for seed, values in enumerate(sampled(target, 10)):
        with prepared(program, ScipParameters(**values), seed) as model:
            assert solve(model).finished
            assert model.getObjVal() == pytest.approx(best)
    assert capfd.readouterr() == ("", "")


def test_a_capped_run_is_the_uncapped_one_under_that_cap(target):
    for values in [{}, *sampled(target, 3)]:
        whole = target.perform(values, target.instances[0], 1, math.inf)
        assert whole.finished
        for cap in 10.5, whole.work / 2, whole.work - 1, whole.work:
            assert target.perform(values, target.instances[0], 1, cap) == whole.under(cap)


def test_the_cap_stops_a_long_search_soon():
    with prepared(HARD, PLAIN, 0) as model:
        outcome = solve(model, 12_000)
        assert model.getGap() > 0
    assert not outcome.finished
    assert 12_000 < outcome.work < 12_500


def test_the_cap_stops_a_long_lp():
    with prepared(SetCover(400, 0), PLAIN, 0) as model:
        assert not solve(model, 50).finished
        assert model.getNLPIterations() <= 50


def test_seeds_change_the_work(target):
    assert len({target.perform(dict(PLAIN), SetCover(30, 0), seed, 1e5) for seed in range(4)}) > 1


def test_sub_mips_and_cuts_are_not_free():
    def beyond_the_tree(**changes):
        with prepared(SetCover(30, 0), PLAIN.model_copy(update=changes), 0) as model:
            work, nodes = solve(model).work, model.getNTotalNodes()
            return work - START - model.getNLPIterations() - 8 * nodes

    plain = beyond_the_tree()
    assert beyond_the_tree(heuristics="default") >= plain + 500
    assert beyond_the_tree(separating="default") >= plain + 500


def test_ctrl_c_reaches_the_caller(capfd):
    def press(model, event):
        if model.getNNodes() == 3:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with prepared(HARD, PLAIN, 0) as model:
        model.attachEventHandlerCallback(press, [SCIP_EVENTTYPE.NODEFOCUSED])
        with pytest.raises(KeyboardInterrupt):
            solve(model)
        assert model.getNNodes() <= 4
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert capfd.readouterr() == ("", "")


def test_a_folder_of_files_gets_a_cutoff_that_the_default_meets(tmp_path):
    write(SetCover(16, 0), tmp_path / "a.lp")
    packed = gzip.compress(write(SetCover(16, 1), tmp_path / "b.mps").read_bytes())
    (tmp_path / "c.mps.gz").write_bytes(packed)
    (tmp_path / "infeasible.lp").write_text(INFEASIBLE)
    (tmp_path / "notes.txt").write_text("no instance")
    target = load_target("mip-scip", instances=tmp_path)
    outcomes = {
        name: target.perform({}, program, 0, math.inf)
        for name, program in zip(target.names, target.instances, strict=True)
    }
    assert sorted(outcomes) == ["a.lp", "b.mps", "c.mps.gz", "infeasible.lp"]
    assert all(outcome.finished for outcome in outcomes.values())
    assert outcomes["b.mps"] == outcomes["c.mps.gz"]
    longest = max(outcomes[target.names[index]].work for index in target.training)
    assert target.cutoff == pytest.approx(4 * longest, rel=0.05)
    assert target.features.shape == (3, 4)


def test_a_changed_file_makes_another_target(tmp_path):
    digests = {
        load_target("mip-scip", instances=write(program, tmp_path / "a.lp"), cutoff=1e4).digest
        for program in (SetCover(8, 0), SetCover(8, 1))
    }
    assert len(digests) == 2


def test_files_too_hard_to_find_a_cutoff_for_need_one(tmp_path, monkeypatch):
    monkeypatch.setattr(scip, "PILOT_CAP", 1500)
    with pytest.raises(InputError, match=r"hard\.lp.*give a cutoff"):
        load_target("mip-scip", instances=write(HARD, tmp_path / "hard.lp"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.mps", "NAME x\nROWS\n N obj\nNONSENSE\n", "Syntax error in line 4"),
        ("bad.lp", "min\n obj: x\nst\n a: x >= >= 1\nend\n", "Syntax error in line 4"),
        ("bad.lp", "just some words\n", "no variable"),
        ("bad.mps", "", "cannot read"),
        ("bad.mps.gz", "\x1f\x8b\x08 cut short", "cannot read"),
        ("bad.txt", INFEASIBLE, "must end in"),
    ],
)
def test_an_unreadable_file_is_named_before_any_run(tmp_path, capfd, name, content, cause):
    (good := tmp_path / "good.lp").write_text(INFEASIBLE)
    (bad := tmp_path / name).write_bytes(content.encode("latin-1"))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load_target("mip-scip", instances=good, test_instances=bad, cutoff=1e4)
    assert capfd.readouterr() == ("", "")


def test_a_run_that_scip_gives_up_has_failed():
    with prepared(HARD, PLAIN, 0) as model:
        model.setParam("limits/nodes", 1)
        outcome = solve(model)
    assert outcome == Outcome(math.inf, outcome.work, "SCIP stopped early: nodelimit")
