"""The two environments on graphs agree with plain Python, step by step."""

from itertools import combinations

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from l2o_envs import InputError
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_leaderboards.playing import Player

COVER, CUT = "l2o/VertexCover-v0", "l2o/MaxCut-v0"
both = pytest.mark.parametrize("env_id", [COVER, CUT])
CLIQUE = GraphInstance(list(combinations(range(12), 2)), name="clique")


@st.composite
def graphs(draw):
    n = draw(st.integers(1, 7))
    ends = st.integers(0, n - 1)
    edges = draw(st.lists(st.tuples(ends, ends), max_size=14))
    weights = [draw(st.integers(-3, 5)) for _ in edges]
    costs = [draw(st.integers(0, 4)) for _ in range(n)]
    return GraphInstance(edges, weights, n=n, vertex_weights=costs)


def episode(env_id, graph, data):
    """Each state of a random episode, in an environment that has played a larger graph."""
    env = gymnasium.make(env_id, n=12, max_edges=66)
    env.reset(options={"instance": CLIQUE})
    env.step(11)
    observation, total, ended = env.reset(options={"instance": graph})[0], 0.0, False
    while True:
        assert observation in env.observation_space
        assert [edge for edge in observation["edges"].tolist() if edge != [-1, -1]] == (
            graph.edges.tolist()
        )
        assert observation["present"].sum() == graph.n
        yield observation, set(np.flatnonzero(observation["chosen"]).tolist()), total, ended
        if ended:
            return
        action = data.draw(st.sampled_from(np.flatnonzero(observation["action_mask"]).tolist()))
        observation, reward, ended, _, _ = env.step(action)
        total += reward


@settings(max_examples=60, derandomize=True, deadline=None)
@given(graphs(), st.data())
def test_the_covers_state_is_what_a_recount_gives(graph, data):
    for observation, chosen, total, ended in episode(COVER, graph, data):
        ends = [end for edge in graph.edges.tolist() if not chosen & set(edge) for end in edge]
        degrees = observation["degrees"] * max(graph.degrees.max(), 1)
        assert degrees == pytest.approx([ends.count(vertex) for vertex in range(12)])
        assert set(np.flatnonzero(observation["action_mask"])) == (set(ends) or {0})
        assert chosen >= set(graph.loops)
        if ended:
            assert not ends
            weight = sum(graph.vertex_weights[vertex] for vertex in chosen)
            assert total * graph.vertex_weights.max() == pytest.approx(-weight)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(graphs(), st.data())
def test_the_cuts_state_is_what_a_recount_gives(graph, data):
    def cut(side):
        edges = zip(graph.edges.tolist(), graph.weights / scale, strict=True)
        return sum(weight for (u, v), weight in edges if (u in side) != (v in side))

    scale = max(map(abs, graph.weights), default=0) or 1
    for observation, chosen, total, _ in episode(CUT, graph, data):
        gains = [cut(chosen ^ {vertex}) - cut(chosen) for vertex in range(12)]
        assert observation["gains"] == pytest.approx(gains, abs=1e-6)
        assert total == pytest.approx(cut(chosen))
        legal = set(np.flatnonzero(observation["action_mask"]))
        assert legal == set(range(graph.n)) - chosen | {12}


@pytest.mark.parametrize(("env_id", "action"), [(COVER, 0), (CUT, 3)])
def test_a_graph_without_edges_ends_with_no_vertex(env_id, action):
    env = gymnasium.make(env_id, instances=[GraphInstance([], n=3)])
    env.reset()
    *_, ended, _, info = env.step(action)
    assert (ended, info["objective"], info["solution"]) == (True, 0, [])


def test_a_masked_action_scores_below_the_worst_cut():
    env = gymnasium.make(CUT, instances=[GraphInstance([(0, 1), (0, 2)], [-1, -1])])
    env.reset()
    assert env.step(0)[1] == -2
    assert env.step(0)[1] < 0


@both
def test_the_edge_list_suits_the_source(env_id):
    def uneven(rng, n):
        return GraphInstance([x for x in combinations(range(n), 2) if rng.random() < 0.4], n=n)

    for source in {"distribution": "erdos-renyi"}, {"distribution": uneven}:
        envs = gymnasium.make_vec(env_id, 20, n=60, **source)
        assert envs.reset(seed=0)[0]["edges"].shape[1] < 60 * 59 // 2
    assert gymnasium.make(env_id, instances=[CLIQUE]).observation_space["edges"].shape == (66, 2)
    assert gymnasium.make(env_id, n=10_000).reset()[0]["edges"].shape == (40_000, 2)


@both
def test_too_many_edges_are_refused_with_the_remedy(env_id):
    with pytest.raises(InputError, match=r"clique has 66 edges.*max_edges=48"):
        gymnasium.make(env_id, n=12).reset(options={"instance": CLIQUE})
    with pytest.raises(InputError, match="max_edges must be"):
        gymnasium.make(env_id, max_edges=0)


def test_a_policy_gets_room_for_a_dense_graph():
    first_legal = Player(lambda observation: observation["action_mask"].argmax(), COVER)
    assert first_legal.solve([CLIQUE])[0].solution.tolist() == list(range(11))
