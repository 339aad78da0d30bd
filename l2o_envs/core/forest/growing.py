"""Growing random forests (Breiman, 2001) and extremely randomised trees (Geurts et al., 2006).

Each feature is sorted once. A node then orders its rows in linear time, by marking their ranks in
a bit set and reading the marks back.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError, choose, whole_number
from l2o_envs.core.forest.trees import Forest
from l2o_envs.core.jit import allocating_kernel, inline, kernel
from l2o_envs.core.random import Stream, below, spawn_seeds, uniform

_MOST = 2**31 - 1


class _Data(NamedTuple):
    """``columns`` and ``ranks`` are by feature and row, and ``order`` by feature and rank."""

    columns: Floats
    order: Ints
    ranks: Ints
    targets: Floats
    weights: Floats


class _Rules(NamedTuple):
    features: int
    min_leaf: int
    max_depth: int
    random: bool
    bootstrap: bool


class _Scratch(NamedTuple):
    """``residuals`` are weighted and sum to 0 in a node. ``used`` has a bit a word of ``marks``."""

    weights: Floats
    residuals: Floats
    sums: Floats
    candidates: Ints
    marks: Ints
    used: Ints


def grow_forest(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    trees: int = 100,
    max_features: float | Literal["sqrt"] = "sqrt",
    min_leaf: int = 1,
    max_depth: int | None = None,
    splits: Literal["best", "random"] = "best",
    bootstrap: bool = True,
    seed: int = 0,
) -> Forest:
    """Fit regression trees by squared error. A seed gives the same forest on every machine.

    Parameters
    ----------
    X, Y
        Finite features and targets, by row. A flat ``Y`` is one output. To classify, give one-hot
        rows.
    weights
        By row. A row of weight 0 is left out.
    max_features
        The share of the features that a node compares, among those that vary in it.
    min_leaf
        The fewest distinct rows in a leaf.
    splits
        Whether a feature competes with its best threshold, or with one drawn from its range.
    bootstrap
        Whether each tree sees the rows drawn with replacement.
    """
    data = _prepare(X, Y, weights, ranked=splits == "best")
    count = len(data.columns)
    if max_features != "sqrt" and (isinstance(max_features, str) or not 0 < max_features <= 1):
        raise InputError(f"max_features must be 'sqrt' or a share up to 1, not {max_features!r}")
    rules = _Rules(
        math.isqrt(count) if max_features == "sqrt" else max(int(max_features * count), 1),
        whole_number("min_leaf", min_leaf, 1, _MOST),
        _MOST if max_depth is None else whole_number("max_depth", max_depth, 0, _MOST),
        choose("kind of splits", splits, {"best": False, "random": True}),
        bool(bootstrap),
    )
    streams = spawn_seeds(seed, whole_number("trees", trees, 1, _MOST))[:, None]
    return Forest.join([_grow_tree(data, rules, rng) for rng in streams])


def _prepare(X: ArrayLike, Y: ArrayLike, weights: ArrayLike | None, *, ranked: bool) -> _Data:
    X, Y = np.asarray(X, np.float32), np.asarray(Y, float)
    weights = np.ones(X.shape[:1]) if weights is None else np.asarray(weights, float)
    Y = Y[:, None] if Y.ndim == 1 else Y
    if not (X.ndim == Y.ndim == 2 and X.shape[:1] == Y.shape[:1] == weights.shape and Y.size):
        raise InputError(
            f"features {X.shape}, targets {Y.shape} and weights {weights.shape} "
            "must have the same rows, and at least one"
        )
    for name, array in ("features", X), ("targets", Y), ("weights", weights):
        if not np.all(np.abs(array) <= np.finfo(np.float32).max):
            raise InputError(f"a forest's {name} must be finite as float32")
    if weights.min() < 0 or not weights.any():
        raise InputError("weights cannot be negative, and one must be positive")
    kept = weights > 0
    columns = np.ascontiguousarray(X[kept].T)
    order = np.argsort(columns if ranked else columns[:, :0], kind="stable").astype(np.int32)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(order.shape[1]), axis=1)
    return _Data(columns, order, ranks, np.ascontiguousarray(Y[kept]), weights[kept])


@allocating_kernel
def _grow_tree(data: _Data, rules: _Rules, rng: Stream) -> Forest:
    (count, outputs), width = data.targets.shape, len(data.columns)
    weights = np.zeros(count)
    for draw in range(count):
        row = below(rng, count) if rules.bootstrap else draw
        weights[row] += data.weights[row]
    rows = np.nonzero(weights)[0]
    scratch = _Scratch(
        weights,
        np.empty((count, outputs)),
        np.empty(outputs),
        np.arange(width),
        np.zeros(count // 64 + 1, np.int64),
        np.zeros(count // 4096 + 1, np.int64),
    )
    most = max(len(rows) // rules.min_leaf, 1)
    features, thresholds = np.empty(most, np.int32), np.empty(most, np.float32)
    values, gains = np.empty((most, outputs), np.float32), np.zeros(width)
    links = np.empty(2 * most, np.int32)  # the root's, and then two for each split
    splits, leaves, pending = 0, 0, [(0, len(rows), 0, 0)]
    while pending:
        start, end, depth, slot = pending.pop()
        node, gain, feature, threshold = rows[start:end], -1.0, 0, 0.0
        weight, varied = _centre(data.targets, scratch, node, values[leaves])
        if varied and depth < rules.max_depth and len(node) >= 2 * rules.min_leaf:
            gain, feature, threshold = _choose_split(data, rules, scratch, node, weight, rng)
        if gain < 0:
            links[slot] = ~leaves
            leaves += 1
            continue
        links[slot], features[splits], thresholds[splits] = splits, feature, threshold
        gains[feature] += gain
        middle = start + _partition(data.columns[feature], threshold, node)
        pending.append((middle, end, depth + 1, 2 * splits + 2))
        pending.append((start, middle, depth + 1, 2 * splits + 1))
        splits += 1
    children = links[1 : 2 * splits + 1].reshape(splits, 2)
    return Forest(
        links[:1], features[:splits], thresholds[:splits], children, values[:leaves], gains
    )


@kernel
def _centre(targets: Floats, scratch: _Scratch, node: Ints, mean: Floats) -> tuple[float, bool]:
    """Set a node's mean and residuals. Return its weight, and whether its targets differ."""
    sums, weight, varied = scratch.sums, 0.0, False
    sums[:] = 0
    for row in node:
        weight += scratch.weights[row]
        for output in range(len(sums)):
            sums[output] += scratch.weights[row] * targets[row, output]
            varied |= targets[row, output] != targets[node[0], output]
    for output in range(len(sums)):
        mean[output] = sums[output] = sums[output] / weight
    for row in node:
        for output in range(len(sums)):
            residual = targets[row, output] - sums[output]
            scratch.residuals[row, output] = scratch.weights[row] * residual
    return weight, varied


@kernel
def _choose_split(
    data: _Data, rules: _Rules, scratch: _Scratch, node: Ints, weight: float, rng: Stream
) -> tuple[float, int, float]:
    """The best gain among some random features, negative if none can split, and its split."""
    candidates, compared, best = scratch.candidates, 0, (-1.0, 0, 0.0)
    for place in range(len(candidates)):
        other = place + below(rng, len(candidates) - place)
        candidates[place], candidates[other] = candidates[other], candidates[place]
        feature = candidates[place]
        column = data.columns[feature]
        if _constant(column, node):
            continue
        if rules.random:
            gain, threshold = _random_cut(column, scratch, node, weight, rules.min_leaf, rng)
        else:
            _sort(data.ranks[feature], data.order[feature], scratch, node)
            gain, threshold = _best_cut(column, scratch, node, weight, rules.min_leaf)
        if gain > best[0]:
            best = gain, feature, threshold
        compared += 1
        if compared >= rules.features and best[0] >= 0:
            break
    return best


@inline
def _constant(column: Floats, node: Ints) -> bool:
    place = 1
    while place < len(node) and column[node[place]] == column[node[0]]:
        place += 1
    return place == len(node)


@inline
def _sort(ranks: Ints, order: Ints, scratch: _Scratch, node: Ints) -> None:
    marks, used, count = scratch.marks, scratch.used, 0
    for row in node:
        rank = ranks[row]
        marks[rank >> 6] |= 1 << (rank & 63)
        used[rank >> 12] |= 1 << (rank >> 6 & 63)
    for block in range(len(used)):
        while used[block]:
            word = _pop_bit(used, block)
            while marks[word]:
                node[count] = order[_pop_bit(marks, word)]
                count += 1


@inline
def _pop_bit(words: Array, word: int) -> int:
    bit: int = 64 * word + trailing_zeros(words[word])
    words[word] &= words[word] - 1
    return bit


@inline
def _best_cut(
    column: Floats, scratch: _Scratch, ordered: Ints, weight: float, min_leaf: int
) -> tuple[float, float]:
    sums, left, best, cut = scratch.sums, 0.0, -1.0, 0
    sums[:] = 0
    for place in range(len(ordered) - min_leaf):
        row, square = ordered[place], 0.0
        left += scratch.weights[row]
        for output in range(len(sums)):
            sums[output] += scratch.residuals[row, output]
            square += sums[output] * sums[output]
        if place + 1 >= min_leaf and column[row] < column[ordered[place + 1]]:
            gain = _gain(square, left, weight)
            if gain > best:
                best, cut = gain, place
    return best, _between(column[ordered[cut]], column[ordered[cut + 1]], 0.5)


@inline
def _random_cut(
    column: Floats, scratch: _Scratch, node: Ints, weight: float, min_leaf: int, rng: Stream
) -> tuple[float, float]:
    low = high = column[node[0]]
    for row in node:
        low, high = min(low, column[row]), max(high, column[row])
    threshold = _between(low, high, uniform(rng))
    count = _partition(column, threshold, node)
    if min(count, len(node) - count) < min_leaf:
        return -1.0, threshold
    sums, side, square = scratch.sums, 0.0, 0.0
    sums[:] = 0
    for row in node[:count] if 2 * count < len(node) else node[count:]:
        side += scratch.weights[row]
        for output in range(len(sums)):
            sums[output] += scratch.residuals[row, output]
    for total in sums:
        square += total * total
    return _gain(square, side, weight), threshold


@inline
def _gain(square: float, side: float, weight: float) -> float:
    """The squared error that a cut removes, from one side's weight and squared sum of residuals."""
    return square * weight / (side * (weight - side)) if side < weight else 0.0


@inline
def _between(low: float, high: float, share: float) -> float:
    """A float32 that separates two others."""
    point = np.float32((1 - share) * low + share * high)
    return float(np.float64(point if low <= point < high else low))


@inline
def _partition(column: Floats, threshold: float, node: Ints) -> int:
    """Move the rows that go left to the front, and count them."""
    count = 0
    for place, row in enumerate(node):
        node[place], node[count] = node[count], row
        count += column[row] <= threshold
    return count
