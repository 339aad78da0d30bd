"""The 2-opt policy: what it is shown, its symmetries, and how it plays."""

from itertools import combinations

import gymnasium
import numpy as np
import pytest

torch = pytest.importorskip("torch")

import l2o_leaderboards
import l2o_zoo
from l2o_agents.models import ENCODERS, build_model
from l2o_agents.routing.improvement import view as shown
from l2o_agents.routing.improvement.aspects import position_codes
from l2o_agents.routing.improvement.episodes import Episodes, draw
from l2o_agents.routing.improvement.imitation import edges_gained
from l2o_envs import score
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP

ENVIRONMENT = "l2o/TSPTwoOpt-v0"


def tiny(**settings):
    """A small policy in which no weight is zero."""
    policy = build_model("two-opt", {"layers": 1, "width": 8, "heads": 2, "steps": 9} | settings)
    generator = torch.Generator().manual_seed(0)
    for weight in policy.network.parameters():
        weight.data += 0.05 * torch.randn(weight.shape, generator=generator)
    return policy


@pytest.fixture(scope="module")
def trained():
    return l2o_zoo.load("tsp-two-opt", steps=200)


def edges_of(tour):
    return {frozenset(edge) for edge in zip(tour, np.roll(tour, 1), strict=True)}


def after(tour, first, last):
    return [*tour[:first], *tour[first : last + 1][::-1], *tour[last + 1 :]]


def neighbors(tour):
    """Every other cycle that one reversal gives, by brute force."""
    cycles = {frozenset(edges_of(after(tour, *m))) for m in combinations(range(len(tour)), 2)}
    return cycles - {frozenset(edges_of(tour))}


def first_view(policy, points, tour):
    tours = np.array([tour], np.int32)
    seen = {"tour": tours, "best_tour": tours, "coordinates": points[tours].astype(np.float32)}
    return policy.network.memory(policy.graph(points[None])).see(seen)


def chance_of_each_cycle(policy, points, tour, labels=None):
    view, chances = first_view(policy, points, tour), {}
    named = tour if labels is None else labels[tour]
    for move, log in zip(view.moves[0].tolist(), policy.network(view)[0].tolist(), strict=True):
        cycle = frozenset(edges_of(after(named, *move)))
        chances[cycle] = chances.get(cycle, 0.0) + np.exp(log)
    return chances


@pytest.mark.parametrize("n", [4, 5, 9])
@pytest.mark.parametrize(("pairs", "times"), [("product", 1), ("exchange", 4)])
def test_all_moves_are_offered_equally_often(n, pairs, times):
    rng = np.random.default_rng(n)
    tour = rng.permutation(n)
    view = first_view(tiny(pairs=pairs, candidates=20), rng.random((n, 2)), tour)
    offered = [frozenset(edges_of(after(tour, *move))) for move in view.moves[0].tolist()]
    assert {cycle: offered.count(cycle) for cycle in offered} == dict.fromkeys(
        neighbors(tour), times
    )


def test_the_moves_offered_are_those_that_add_a_best_edge():
    rng, n = np.random.default_rng(0), 12
    scores, tours = torch.tensor(rng.random((1, n, n))), rng.permutation(n)[None].astype(np.int32)
    scores, tour = scores + scores.mT, tours[0]
    seen = {"tour": tours, "best_tour": tours, "coordinates": np.zeros((1, n, 2))}
    moves = shown.Memory(scores, scores, candidates=1).see(seen).moves[0].tolist()
    absent = [{frozenset([a, b]) for b in range(n) if b != a} - edges_of(tour) for a in range(n)]
    best = {max(edges, key=lambda edge: scores[0][tuple(edge)]) for edges in absent}
    offered = {frozenset(edges_of(after(tour, *move))) for move in moves}
    assert offered == {cycle for cycle in neighbors(tour) if cycle & best}


@pytest.mark.parametrize("pairs", ["product", "exchange"])
def test_the_features_agree_with_a_plain_record_of_the_episode(pairs):
    policy, instance = tiny(pairs=pairs), TSP.generate(8, 1, seed=1)[0]
    graph = policy.graph(instance.points[None])
    episodes, unit = Episodes(policy.network, graph, np.random.default_rng(0)), graph.unit.item()
    changed, previous, undone = {}, None, 0
    for step in range(25):
        tour, best = (episodes.env.observation[key][0].copy() for key in ("tour", "best_tour"))
        now, view = edges_of(tour), episodes.step().view
        changed |= dict.fromkeys(now ^ (previous or now), step)
        excess = (score(instance, tour) - score(instance, best)) / unit
        assert view.context[0, shown.EXCESS] == pytest.approx(excess / (2 + excess), abs=1e-4)
        for move, features in zip(view.moves[0].tolist(), view.features[0].numpy(), strict=True):
            moved = after(tour, *move)
            gain = (score(instance, tour) - score(instance, moved)) / unit
            assert features[shown.GAIN] == pytest.approx(gain / (1 + abs(gain)) ** 0.5, abs=1e-4)
            assert (features[shown.NEW_BEST] > 0.01) <= (gain > excess)
            assert (features[shown.NEW_BEST] > 0.5) >= (gain > excess + 0.1)
            assert features[shown.UNDOES] == (edges_of(moved) == previous)
            added, removed = features[-4 * shown.EDGE_FEATURES :].reshape(2, 2, -1)
            for seen, edges in (added, edges_of(moved) - now), (removed, now - edges_of(moved)):
                recency = sorted(1 / (1 + step - changed.get(edge, -np.inf)) for edge in edges)
                assert np.allclose(np.sort(seen[:, shown.RECENCY]), recency)
                assert seen[:, shown.IN_BEST].sum() == len(edges & edges_of(best))
                assert (seen[:, shown.WEAR] > 0).sum() == len(edges & changed.keys())
        undone += edges_of(episodes.env.observation["tour"][0]) == previous
        previous = now
    assert undone == 0


def test_the_teachers_edges_are_counted_as_by_brute_force():
    places = np.random.default_rng(0).permutation(7)
    moves = [(first, last) for first, last in combinations(range(1, 7), 2) if last - first < 5]
    shared = [len(edges_of(after(places, *m)) & edges_of(range(7))) for m in [(0, 0), *moves]]
    gained = edges_gained(torch.tensor(places[None]), torch.tensor([moves]))
    assert gained[0].tolist() == [count - shared[0] for count in shared[1:]]


@pytest.mark.parametrize("pairs", ["exchange", "product", "heads", "pointer"])
def test_without_positions_only_the_cycle_matters(pairs):
    """Not the cities' numbers, the tour's first city, or where the points lie in the square."""
    rng, policy = np.random.default_rng(0), tiny(pairs=pairs)
    points, tour, labels = rng.random((10, 2)), rng.permutation(10), rng.permutation(10)
    chances = chance_of_each_cycle(policy, points, tour)
    assert max(chances.values()) > 1.2 * min(chances.values())
    same_tour = np.roll(labels.argsort()[tour], 3)[:: -1 if pairs == "exchange" else 1]
    moved = chance_of_each_cycle(policy, points[labels] / 2 + 0.3, same_tour, labels)
    assert moved == pytest.approx(chances, abs=1e-4)


@pytest.mark.parametrize("dual", [False, True])
@pytest.mark.parametrize("pairs", ["exchange", "heads"])
def test_positions_reach_the_logits(pairs, dual):
    rng, policy = np.random.default_rng(0), tiny(pairs=pairs, positions="absolute", dual=dual)
    points, tour = rng.random((10, 2)), rng.permutation(10)
    turned = chance_of_each_cycle(policy, points, np.roll(tour, 3))
    assert turned != pytest.approx(chance_of_each_cycle(policy, points, tour), rel=1e-4)


@pytest.mark.parametrize(("kind", "closes"), [("cyclic", True), ("absolute", False)])
def test_only_cyclic_codes_put_the_last_position_beside_the_first(kind, closes):
    codes = position_codes(kind, 21, 16)
    strides = (codes - codes.roll(1, 0)).norm(dim=1)
    assert torch.allclose(strides[1:], strides[1], atol=1e-4)
    assert torch.isclose(strides[0], strides[1], atol=1e-4) == closes


@pytest.mark.parametrize(
    ("temperature", "shares"), [(1, [1, 3, 0]), (0.5, [1, 9, 0]), (0, [0, 1, 0])]
)
def test_moves_are_drawn_by_their_chances(temperature, shares):
    log_chances = torch.tensor([0.25, 0.75, 0.0]).log().expand(4000, 3)
    drawn = draw(log_chances, np.random.default_rng(0), temperature).flatten()
    expected = np.divide(shares, sum(shares))
    assert np.bincount(drawn, minlength=3) / 4000 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("encoder", sorted(ENCODERS))
@pytest.mark.parametrize("choices", [{}, {"pairs": "heads", "positions": "cyclic", "dual": True}])
def test_every_encoder_is_trained_through_the_decoder(encoder, choices):
    policy, rng = tiny(encoder=encoder, **choices), np.random.default_rng(0)
    policy.imitation_loss(rng.random((2, 9, 2)), np.tile(np.arange(9), (2, 1)), rng).backward()
    (first,) = (w for name, w in policy.network.named_parameters() if "backbone.embed.w" in name)
    assert 0 < first.grad.norm() < np.inf


def actions(policy, instance, info, n=None):
    env = gymnasium.make(ENVIRONMENT, n=n or instance.n, start="identity")
    observation, _ = env.reset(options={"instance": instance})
    policy.reset(info)
    for _ in range(40):
        yield (action := policy(observation)).tolist()
        observation, *_ = env.step(action)


def test_the_seed_alone_decides_an_episode(trained):
    instance = TSP.generate(20, 1, seed=0)[0]
    played = list(actions(trained, instance, {"seed": 1}))
    assert list(actions(trained, instance, {"seed": 2})) != played
    assert list(actions(trained, instance, {"seed": 1}, n=30)) == played  # padded


def test_it_notices_another_instance(trained):
    one, other = TSP.generate(20, 2, seed=0)
    greedy = l2o_zoo.load("tsp-two-opt", temperature=0)
    expected = list(actions(greedy, other, {}))
    list(actions(greedy, one, {}))
    greedy.reset = lambda info: None
    assert list(actions(greedy, other, {})) == expected
    with pytest.raises(InputError, match="not of the policy's instance"):
        next(actions(trained, other, {"instance": one}))


def awkward_instances():
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 50, (8, 8))
    yield from (TSPInstance(rng.random((n, 2))) for n in (3, 4, 5))
    yield TSPInstance(np.ones((6, 2)))
    yield TSPInstance(np.repeat(rng.random((5, 2)), 2, axis=0))
    yield TSPInstance(np.arange(9)[:, None] * [1e9, 0])
    yield TSPInstance(rng.uniform(-60, 60, (9, 2)), metric="GREAT_CIRCLE")
    yield TSPInstance(matrix=weights + weights.T)


@pytest.mark.parametrize("instance", list(awkward_instances()), ids=repr)
def test_it_finds_the_optimum_of_small_awkward_instances(trained, instance):
    found, optimal = (l2o_leaderboards.solve(instance, x).solution for x in (trained, "exact"))
    assert score(instance, found) == pytest.approx(score(instance, optimal))


def test_the_zoo_model_beats_best_improvement(trained):
    learned, classic = (
        l2o_leaderboards.evaluate(agent, "tsp100-2opt", split="validation", limit=3).score
        for agent in (trained, "best-improvement")
    )
    assert learned < min(1.0, classic / 2)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="dual aspects need positions"):
        tiny(dual=True)
    for pairs, n in ("exchange", 2001), ("product", 501):
        with pytest.raises(InputError, match=f"takes up to {n - 1:,} cities, not {n:,}"):
            l2o_leaderboards.solve(TSP.generate(n, 1)[0], tiny(pairs=pairs))
    with pytest.raises(InputError, match=f"plays a single {ENVIRONMENT}"):
        tiny()(gymnasium.make_vec(ENVIRONMENT, num_envs=2, n=5).reset()[0])
