import numpy as np
import pytest
from scipy.sparse import csr_array

torch = pytest.importorskip("torch")

import l2o_envs
import l2o_zoo
from l2o_agents.models import build_model
from l2o_agents.sparse import Sparse, sparse_product
from l2o_agents.trainers import build_trainer
from l2o_envs.core.errors import InputError
from l2o_envs.envs.bnb_branching import BnBBranching
from l2o_envs.problems.mip.conversion import to_model
from l2o_envs.problems.mip.problem import MIP

every_kind = pytest.mark.parametrize("kind", ["branching-graph", "branching-ranking"])


@pytest.fixture(scope="module")
def labelled():
    """Some nodes of programs that no model here is trained on, with their true gains."""
    env, found = BnBBranching(500, observation=["graph", "features", "strong"]), []
    for seed in range(100):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended and observation["action_mask"].sum() > 1:
            found.append(observation)
            observation, _, ended, _, _ = env.step(observation["strong"].prod(axis=1).argmax())
        if len(found) >= 20:
            return found
    raise AssertionError


def share(model, labelled):
    scores = [observation["strong"].prod(axis=1) for observation in labelled]
    return np.mean([x[model(seen)] / x.max() for x, seen in zip(scores, labelled, strict=True)])


@every_kind
def test_a_little_training_brings_the_choices_nearer_to_strong_branching(kind, labelled):
    model = build_model(kind, {})
    before = share(model, labelled)
    settings = {"n": 500, "fresh": 15, "steps": 25, "batch_size": 4}
    trainer = build_trainer("branching-imitation", model, settings, seed=1)
    for _ in range(3):
        trainer.update(0.05)
    assert share(model, labelled) > before + 0.1


def test_the_graph_network_minds_neither_order_nor_company(labelled):
    model, seen = build_model("branching-graph", {}), labelled[0]
    order = np.random.default_rng(0).permutation(len(seen["variables"]))
    shuffled = seen | {key: seen[key][order] for key in ("variables", "action_mask")}
    shuffled["edges"] = np.array([seen["edges"][0], order.argsort()[seen["edges"][1]]])
    nodes = [model.see(each) for each in (labelled[1], shuffled)]
    together = model.outputs(nodes).sum(dim=1).detach().numpy()[len(nodes[0].candidates) :]
    actions = order[np.flatnonzero(shuffled["action_mask"])]
    assert together[actions.argsort()] == pytest.approx(model.scores(model.see(seen)), abs=1e-5)


def test_the_sparse_product_has_the_gradient_of_finite_differences():
    matrix = csr_array([[1.0, 0, -2], [0, 0, 0], [0, 3, 4], [5, 0, 0]])
    both = [
        Sparse(*map(torch.from_numpy, (x.indptr, x.indices, x.data)))
        for x in (matrix, matrix.T.tocsr())
    ]
    dense = torch.arange(6.0, dtype=torch.float64).view(3, 2).requires_grad_()
    assert np.allclose(sparse_product(*both, dense).detach(), matrix @ dense.detach().numpy())
    assert torch.autograd.gradcheck(lambda x: sparse_product(*both, x), dense)


def test_programs_without_a_tree_are_refused(tmp_path):
    (tmp_path / "a.lp").write_text("min\n x\nst\n x >= 1\ngeneral\n x\nend\n")
    model = build_model("branching-ranking", {})
    trainer = build_trainer("branching-imitation", model, {"instances": str(tmp_path)})
    with pytest.raises(InputError, match="without a choice"):
        trainer.update(0)


@pytest.mark.parametrize("name", ["branching-gnn", "branching-ranking"])
def test_a_zoo_model_branches_in_a_users_model_of_another_kind(name):
    (program,) = MIP.generate(45, 1, "gisp")
    (plain, _), (model, _) = to_model(program), to_model(program)
    for each in plain, model:
        each.setParams({"separating/maxroundsroot": 2, "misc/usesymmetry": 0})
    plain.setParam("branching/pscost/priority", 10**6)
    attachment = l2o_envs.attach(model, l2o_zoo.load(name))
    model.optimize()
    plain.optimize()
    attachment.check()
    assert attachment.decisions["l2o/BnBBranching-v0"] > 0
    assert model.getObjVal() == pytest.approx(plain.getObjVal())
