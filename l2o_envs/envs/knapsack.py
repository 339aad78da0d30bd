"""Fill a knapsack item by item."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Floats, Ints, Records, Seeds
from l2o_envs.core.dynamics import DENSE, EPISODE_FIELDS, FINISHED, ILLEGAL, RUNNING, Dynamics, pay
from l2o_envs.core.errors import choose
from l2o_envs.core.jit import allocating_kernel, inline, kernel
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_envs.problems.knapsack.drawing import draw_packing
from l2o_envs.problems.knapsack.generators import ItemSets
from l2o_envs.problems.knapsack.instance import MAX_DECIMALS, KnapsackInstance
from l2o_envs.problems.knapsack.problem import KNAPSACK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: ``scale`` is the largest profit of an item that fits the empty knapsack, and at least 1.
_FACTS = ("n", "capacity", "decimals", "scale")
#: ``count`` items are packed. ``fitting`` others still fit, of which none outweighs ``heaviest``.
_PROGRESS = ("profit", "room", "count", "fitting", "heaviest")
#: The profit and the weight of the item just chosen, and its flag in the mask.
_CHOICE = ("gain", "load", "allowed")
_EPISODE = np.dtype([*EPISODE_FIELDS, *((name, "i8") for name in _FACTS + _PROGRESS + _CHOICE)])
_UNITS = 10 ** np.arange(MAX_DECIMALS + 1)


class Items(NamedTuple):
    """Each row's exact profits and weights, and the shares that agents see."""

    profits: Ints
    weights: Ints
    profit_shares: Floats
    weight_shares: Floats


class State(NamedTuple):
    """Each row's items in the order packed; its share of room; and which items fit."""

    episodes: Records
    order: Ints
    room: Floats
    legal: Array


class Knapsack(Dynamics[KnapsackInstance]):
    """Pack one item a step, until no other fits.

    What fits is decided in 64-bit integers, so it is exact where floats are not.

    Arguments
    ---------
    reward
        ``"dense"`` (default) or ``"sparse"``.

    Action
    ------
    An item that is not packed and fits. Where none does, the mask allows item 0, so that a masked
    softmax is always defined. That is so in the last observation, and in the first if every item
    is too heavy: the one step of such an episode packs nothing.

    Observation
    -----------
    For each item: ``profits`` as shares of the largest, ``weights`` as shares of the capacity, and
    ``action_mask``. Padding, and an item that is too heavy for the empty knapsack, has profit 0
    and weight 1. ``room`` is the share of the capacity that is left.

    Rewards
    -------
    They sum to the packed profit over the largest profit of an item that fits the empty knapsack.
    A masked action after ``t`` steps brings the sum to ``-1 - 1 / (1 + t)``.

    Episode end
    -----------
    When nothing more fits, or at a masked action. The solution is the items in the order packed.
    """

    problem = KNAPSACK

    def __init__(self, width: int, reward: str = "dense", **source: Any) -> None:
        super().__init__(width, **source)
        self.dense, n = choose("reward", reward, DENSE), self.n
        self.episodes, self.given = np.zeros(width, _EPISODE), np.full(width, None)
        kinds = np.int64, np.int64, np.float32, np.float32
        self.items = items = Items._make(np.zeros((width, n), kind) for kind in kinds)
        order, room = np.zeros((width, n), np.int32), np.ones((width, 1), np.float32)
        self.state = state = State(self.episodes, order, room, np.zeros((width, n), np.int8))
        self.accept(spaces.Discrete(n))
        self.observe(
            {
                "profits": (items.profit_shares, spaces.Box(0, 1, (n,))),
                "weights": (items.weight_shares, spaces.Box(0, 1, (n,))),
                "room": (state.room, spaces.Box(0, 1, (1,))),
                "action_mask": (state.legal, spaces.MultiBinary(n)),
            }
        )

    def load(self, rows: Ints, instances: Sequence[KnapsackInstance], seeds: Seeds) -> None:
        if isinstance(instances, ItemSets):
            self._put(rows, instances)
            self.given[rows] = None
            return
        for row, instance in zip(rows, instances, strict=True):
            profits, weights = np.array([[instance.profits], [instance.weights]])
            sets = ItemSets(profits, weights, np.array([instance.capacity]), instance.decimals)
            self._put(np.array([row]), sets)
            self.given[row] = instance

    def _put(self, rows: Ints, sets: ItemSets) -> None:
        parts = sets.profits, sets.weights, sets.capacities, sets.decimals
        begin(self.items, self.state, rows, *parts)

    def step_call(self) -> tuple[Any, ...]:
        return _step, self.items, self.state, self.actions, self.dense

    def instance(self, row: int) -> KnapsackInstance:
        if self.given[row] is None:
            episode = self.episodes[row]
            parts = self.items.profits[row, : episode["n"]], self.items.weights[row, : episode["n"]]
            self.given[row] = KnapsackInstance(*parts, episode["capacity"], "", episode["decimals"])
        instance: KnapsackInstance = self.given[row]
        return instance

    def outcomes(self, rows: Ints) -> tuple[Floats, Ints]:
        return _report(self.episodes, self.state.order, rows)

    def outcome(self, row: int) -> dict[str, Any]:
        info, profit = super().outcome(row), int(self.episodes["profit"][row])
        if "objective" in info and profit > 2**53:  # a float would lose its last digits
            info["objective"] = self.instance(row).in_units(profit)
        return info

    def episode_return(self, row: int, objective: float) -> float:
        return objective / self.instance(row).in_units(int(self.episodes["scale"][row]))

    def draw(self, row: int, axes: Axes) -> None:
        draw_packing(axes, self.instance(row), self.state.order[row, : self.episodes["count"][row]])


class KnapsackEnv(SingleEnv):
    dynamics_type = Knapsack


class KnapsackVectorEnv(BatchEnv):
    dynamics_type = Knapsack


@kernel
def begin(
    items: Items,
    state: State,
    rows: Ints,
    profits: Ints,
    weights: Ints,
    capacities: Ints,
    decimals: int,
) -> None:
    """Give some rows their items, and an empty knapsack."""
    n = profits.shape[1]
    for index, row in enumerate(rows):
        episode = state.episodes[row]
        episode.status, episode.steps, episode.reward, episode.paid = RUNNING, 0, 0.0, 0.0
        episode.n, episode.decimals, episode.profit, episode.count = n, decimals, 0, 0
        episode.capacity = episode.room = capacities[index]
        state.order[row] = -1
        state.legal[row, :n], state.legal[row, n:], state.room[row, 0] = 1, 0, 1.0
        for item in range(n):
            items.profits[row, item] = profits[index, item]
        for item in range(n):
            items.weights[row, item] = weights[index, item]
        _mask(items, state, row)
        _scale(items, state, row)
        state.legal[row, 0] |= episode.fitting == 0


@inline
def _mask(items: Items, state: State, row: int) -> None:
    """Strike out the items that no longer fit."""
    episode, weights, legal = state.episodes[row], items.weights[row], state.legal[row]
    room, fitting, heaviest = episode.room, 0, 0
    for item in range(len(legal)):
        legal[item] = fits = legal[item] & (weights[item] <= room)
        fitting, heaviest = fitting + fits, max(heaviest, fits * weights[item])
    episode.fitting, episode.heaviest = fitting, heaviest


@inline
def _scale(items: Items, state: State, row: int) -> None:
    """Work out the shares that agents see."""
    episode, legal, scale = state.episodes[row], state.legal[row], 1
    profits, weights = items.profits[row], items.weights[row]
    for item in range(len(legal)):
        scale = max(scale, legal[item] * profits[item])
    episode.scale, per_profit, per_weight = scale, 1 / scale, 1 / max(1, episode.capacity)
    for item in range(len(legal)):
        items.profit_shares[row, item] = legal[item] * profits[item] * per_profit
    for item in range(len(legal)):
        share = weights[item] * per_weight
        items.weight_shares[row, item] = share if legal[item] else 1.0


@kernel
def _step(items: Items, state: State, actions: Ints, dense: bool) -> int:
    for row, item in enumerate(actions):  # in a loop this short, the cache misses overlap
        if state.episodes[row].status == RUNNING:
            _look_up(items, state, row, item)
    stopped = 0
    for row, item in enumerate(actions):
        episode = state.episodes[row]
        episode.reward = 0.0
        if episode.status == RUNNING:
            episode.steps += 1
            if not episode.allowed:
                episode.status = ILLEGAL
                pay(episode, -1 - 1 / episode.steps)
            else:
                if episode.fitting:
                    _take(items, state, row, item)
                if not episode.fitting:
                    episode.status, state.legal[row, 0] = FINISHED, 1
                if dense or episode.status == FINISHED:
                    pay(episode, episode.profit / episode.scale)
        stopped += episode.status != RUNNING
    return stopped


@inline
def pack(items: Items, state: State, row: int, item: int) -> None:
    """Pack an item that is known to fit, for a search that needs no rewards."""
    _look_up(items, state, row, item)
    _take(items, state, row, item)


@inline
def _look_up(items: Items, state: State, row: int, item: int) -> None:
    episode = state.episodes[row]
    episode.gain, episode.load = items.profits[row, item], items.weights[row, item]
    episode.allowed = state.legal[row, item]


@inline
def _take(items: Items, state: State, row: int, item: int) -> None:
    episode = state.episodes[row]
    episode.profit, episode.room = episode.profit + episode.gain, episode.room - episode.load
    state.order[row, episode.count] = item
    episode.count, episode.fitting = episode.count + 1, episode.fitting - 1
    state.legal[row, item] = 0
    state.room[row, 0] = episode.room / max(1, episode.capacity)
    if episode.room < episode.heaviest:
        _mask(items, state, row)


@allocating_kernel
def _report(episodes: Records, order: Ints, rows: Ints) -> tuple[Floats, Ints]:
    """The profits in the user's units, and the packings, padded to the longest."""
    profits, longest = np.empty(len(rows)), 0
    for index, row in enumerate(rows):
        episode = episodes[row]
        profits[index] = episode.profit / _UNITS[episode.decimals]
        longest = max(longest, episode.count)
    packings = np.empty((len(rows), longest), np.int32)
    for index, row in enumerate(rows):
        for place in range(longest):
            packings[index, place] = order[row, place]
    return profits, packings
