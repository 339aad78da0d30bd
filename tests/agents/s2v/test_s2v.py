"""S2V-DQN: its parts against plain versions, and that it learns."""

import gymnasium
import numpy as np
import pytest

import l2o_zoo
from l2o_agents.models import build_model
from l2o_agents.recipe import read_recipe
from l2o_envs import InputError
from l2o_envs.envs import rules_of
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER
from l2o_leaderboards import load_agent
from l2o_leaderboards.playing import Player

torch = pytest.importorskip("torch")

from l2o_agents.s2v.graphs import Vertices, Wiring, union
from l2o_agents.s2v.replay import n_step_returns
from l2o_agents.sparse import Sparse, sparse_product

every_problem = pytest.mark.parametrize("name", ["vertex-cover", "maxcut", "tsp"])
graph_problems = pytest.mark.parametrize("problem", [VERTEX_COVER, MAXCUT], ids=lambda x: x.name)


def cost(agent, problem, instances):
    pairs = zip(instances, agent.solve(instances), strict=True)
    return np.mean([problem.sign(x) * problem.objective(x, answer.solution) for x, answer in pairs])


def test_messages_and_their_gradient_are_those_of_the_dense_matrix():
    edges = np.array([[[0, 1], [1, 2], [0, 3], [1, 3], [-1, -1]]], np.int32)
    wiring = Wiring(edges, np.array([[1, -2, 3, 4, 0]], np.float32), np.ones(1))
    alive = np.array([[1, 1, 1, 0], [0, 1, 0, 1]], bool)
    graphs = union(wiring, np.zeros(2, int), Vertices(np.zeros((2, 4, 1), "f4"), alive, alive))
    dense = torch.zeros(5, 5)
    dense[0, 1], dense[1, 2], dense[3, 4] = 1 / 2**0.5, -2 / 2**0.5, 4
    rows, pull = torch.randn(5, 3, requires_grad=True), torch.randn(5, 3)
    symmetric = Sparse(*map(torch.as_tensor, graphs[-3:]))
    ours = sparse_product(symmetric, symmetric, rows)
    expected = (dense + dense.T) @ rows
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x, rows, pull) for x in (ours, expected)))


def test_a_return_stops_after_n_steps_before_a_random_action_and_at_the_end():
    episodes, rewards = np.array([0, 1, 0, 1, 0, 0]), 2.0 ** np.arange(6)
    returns, later = n_step_returns(episodes, rewards, np.arange(6) == 3, n_step=3)
    assert returns.tolist() == [1 + 4 + 16, 2, 4 + 16 + 32, 8, 16 + 32, 32]
    assert later.tolist() == [5, 3, -1, -1, -1, -1]


@every_problem
def test_solving_side_by_side_equals_playing_as_a_policy(name):
    model = build_model("s2v", {"problem": name})
    problem = rules_of(model.environment).problem
    instances = [problem.generate(n, 1, seed=n)[0] for n in (5, 21, 12)]
    played = Player(model, model.environment, model.arguments).solve(instances)
    for instance, *answers in zip(instances, played, model.solve(instances), strict=True):
        assert len({problem.objective(instance, answer.solution) for answer in answers}) == 1


@every_problem
def test_a_little_training_beats_the_untrained_network(name):
    quick = {
        "sizes": [12, 12],
        "episodes": 16,
        "replays": 2,
        "target_lag": 4,
        "learning_rate": 0.01,
    }
    changes = {f"trainer.{key}": value for key, value in quick.items()} | {"model.rounds": 2}
    recipe = read_recipe(f"{name}-s2v").changed(changes | {"trainer.distributions": []})
    trainer = recipe.new_trainer(model := recipe.new_model())
    problem = rules_of(model.environment).problem
    before = cost(model, problem, instances := problem.generate(12, 100, seed=99))
    for update in range(60):
        trainer.update(update / 60)
    assert cost(model, problem, instances) < before - 0.01 * abs(before)


def test_a_run_resumes_on_a_users_graphs_even_if_some_have_no_edges(tmp_path):
    (folder := tmp_path / "graphs").mkdir()
    VERTEX_COVER.write(folder / "a.col", VERTEX_COVER.generate(12, 1)[0])
    VERTEX_COVER.write(folder / "b.col", GraphInstance([], n=3))
    changes = {"trainer.instances": str(folder), "trainer.episodes": 1}
    first, second = (
        l2o_zoo.train("vertex-cover-s2v", tmp_path / "run", minutes, changes=changes)
        for minutes in (0.002, 0.01)
    )
    assert second.training.updates > first.training.updates


def test_the_model_keeps_the_weights_that_validate_best():
    small = {"trainer.sizes": [12, 12], "trainer.episodes": 2, "trainer.validation": 10}
    recipe = read_recipe("maxcut-s2v").changed(small | {"trainer.learning_rate": 0.1})
    trainer, seen = recipe.new_trainer(model := recipe.new_model()), []
    for update in range(25):
        trainer.update(0.5)
        if update % 6 == 0:
            seen.append(cost(trainer.learner, MAXCUT, trainer.validation))
            assert cost(model, MAXCUT, trainer.validation) == min(seen)
    assert seen != sorted(seen, reverse=True)


def test_the_trainers_state_is_restored():
    recipe = read_recipe("maxcut-s2v").changed({"trainer.sizes": [8, 8], "trainer.episodes": 2})
    trainer, resumed = (recipe.new_trainer(recipe.new_model(seed)) for seed in (0, 1))
    trainer.update(0.5)
    resumed.restore(trainer.state())
    np.testing.assert_equal(resumed.state(), trainer.state())


@graph_problems
def test_odd_graphs_are_solved(problem):
    graphs = [
        GraphInstance([], n=1),
        GraphInstance([], n=500),
        GraphInstance([(0, 0), (0, 1)], [1, -1]),
        GraphInstance([(0, leaf) for leaf in range(1, 600)]),
    ]
    answers = l2o_zoo.load(f"{problem.name}-s2v").solve(graphs)
    found = [problem.objective(x, y.solution) for x, y in zip(graphs, answers, strict=True)]
    assert found[:3] == ([0, 0, 0] if problem.maximize else [0, 0, 1])
    assert found[3] > 599 / 2 if problem.maximize else found[3] == 1


@graph_problems
def test_the_zoos_model_beats_greedy_with_many_picks_at_once(problem):
    graphs, model = problem.generate(1000, 1, seed=99), l2o_zoo.load(f"{problem.name}-s2v")
    assert cost(model, problem, graphs) < cost(load_agent("greedy", problem.name), problem, graphs)


def test_a_model_for_the_tsp_only_inserts():
    observation, _ = gymnasium.make("l2o/TSPConstruct-v0").reset()
    with pytest.raises(InputError, match="mode='insert'"):
        build_model("s2v", {"problem": "tsp"})(observation)
