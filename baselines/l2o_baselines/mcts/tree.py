"""The search tree: linked nodes in a pool of fixed size, to which pruned subtrees return.

Each node's children are a list: those visited, by rising value, and then the others.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Ints, Records
from l2o_envs.core.clock import NEVER, Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, below

ROOT, NONE = 0, -1
_LINKS = [(name, "i8") for name in ("parent", "child", "sibling", "action", "visits")]
#: Of the rollouts through a node. Its ``value`` lies between their ``mean`` and their ``least``.
_COSTS = [(name, "f8") for name in ("mean", "least", "value")]
#: ``size`` nodes are in use, and those from ``fresh`` on never were. A rollout that a pause has
#: cut short began at ``leaf``, and has brought the path to ``steps``.
_COUNTS = [
    (name, "i8")
    for name in ("size", "fresh", "free", "leaf", "steps", "best_steps", "rollouts", "deepest")
]
_RATES = [(name, "f8") for name in ("exploration", "optimism", "detours", "detour_chance", "unit")]


class Tree(NamedTuple):
    """The nodes, the actions being played and the best ones, and room for a node's branches.

    ``state`` has the ``best`` cost, and a ``floor`` below which there is none.
    """

    state: Records
    nodes: Records
    path: Ints
    best_path: Ints
    actions: Ints
    bounds: Array


def new_tree(nodes: int, depth: int, breadth: int, cost_type: type[Any]) -> Tree:
    """A tree without a root. The system lends a node's memory only when it is first used."""
    state = np.zeros(1, [*_COUNTS, *_RATES, ("best", cost_type), ("floor", cost_type)])
    state["best"] = worst = NEVER if np.issubdtype(cost_type, np.integer) else math.inf
    state["floor"], state["leaf"] = -worst, NONE
    pool = np.empty(nodes, [*_LINKS, *_COSTS, ("bound", cost_type)])
    paths = np.empty(depth, np.int64), np.empty(depth, np.int64)
    return Tree(state, pool, *paths, np.empty(breadth, np.int64), np.empty(breadth, cost_type))


def plant(tree: Tree) -> None:
    """Begin again from a root alone."""
    state = tree.state[0]
    state["size"], state["fresh"], state["free"] = 1, 1, NONE
    tree.nodes[ROOT] = NONE, NONE, NONE, NONE, 0, 0.0, math.inf, math.inf, state["floor"]


@kernel
def expand(tree: Tree, node: int, count: int) -> None:
    """Give a leaf a child for each branch that may beat the best solution. There must be room."""
    state, nodes = tree.state[0], tree.nodes
    for index in range(count - 1, -1, -1):
        if tree.bounds[index] < state.best:
            new = state.free
            if new == NONE:
                new, state.fresh = state.fresh, state.fresh + 1
            else:
                state.free = nodes[new].sibling
            child = nodes[new]
            child.parent, child.child, child.sibling = node, NONE, nodes[node].child
            child.action, child.visits = tree.actions[index], 0
            child.mean, child.least, child.value = 0.0, math.inf, math.inf
            child.bound = max(tree.bounds[index], nodes[node].bound)
            nodes[node].child, state.size = new, state.size + 1


@kernel
def select(tree: Tree, node: int, rng: Stream, clock: Clock) -> int:
    """Prune the children by their bounds, and choose one of the rest if there is any.

    An unvisited one has its fair chance. Otherwise it is the best by an upper confidence bound,
    in which a rank by value stands for the share of games won, so that no scale is needed.
    """
    nodes, child = tree.nodes, tree.nodes[node].child
    count, visited, newcomer = 0, 0, NONE
    while child != NONE:
        following = nodes[child].sibling
        if nodes[child].bound >= tree.state[0].best:
            _unlink(nodes, child)
            _release(tree, child)
        else:
            count += 1
            if nodes[child].visits:
                visited += 1
            elif newcomer == NONE or nodes[child].bound < nodes[newcomer].bound:
                newcomer = child
        child = following
    charge(clock, 10 + 5 * count + 8 * visited)
    if visited < count and below(rng, count) >= visited:
        return newcomer
    doubt = tree.state[0].exploration * math.sqrt(2 * math.log(max(nodes[node].visits, 1)))
    chosen, highest, child = NONE, -1.0, nodes[node].child
    for rank in range(visited, 0, -1):
        score = 2 * rank / (visited * (visited + 1)) + doubt / math.sqrt(nodes[child].visits)
        if score > highest:
            chosen, highest = child, score
        child = nodes[child].sibling
    return chosen


@kernel
def back_up(nodes: Records, node: int, cost: float, optimism: float) -> None:
    """Count a rollout in the values of a node and of its ancestors."""
    while node != NONE:
        this = nodes[node]
        this.visits += 1
        this.mean, this.least = this.mean + (cost - this.mean) / this.visits, min(this.least, cost)
        this.value = this.mean + optimism * (this.least - this.mean)
        if this.parent != NONE and not is_only_child(nodes, node):
            _unlink(nodes, node)
            previous, this.sibling = NONE, nodes[this.parent].child
            while this.sibling != NONE and nodes[this.sibling].value <= this.value:
                previous, this.sibling = this.sibling, nodes[this.sibling].sibling
            if previous == NONE:
                nodes[this.parent].child = node
            else:
                nodes[previous].sibling = node
        node = this.parent


@kernel
def remove(tree: Tree, node: int) -> None:
    """Take out a subtree, with the ancestors that lead nowhere else."""
    while node != ROOT and is_only_child(tree.nodes, node):
        node = tree.nodes[node].parent
    if node != ROOT:
        _unlink(tree.nodes, node)
    _release(tree, node)


@kernel
def remove_all(tree: Tree, subtrees: Ints) -> None:
    """Take out subtrees, none of which lies in another."""
    for node in subtrees:
        remove(tree, node)


@kernel
def find_frontier(tree: Tree, level: int, frontier: Ints, clock: Clock) -> int:
    """Write the nodes at a level, and the leaves above it, that may beat the best solution."""
    nodes, node, depth, count = tree.nodes, ROOT if tree.state[0].size else NONE, 0, 0
    while node != NONE:
        charge(clock, 6)
        if nodes[node].bound < tree.state[0].best:
            if depth < level and nodes[node].child != NONE:
                node, depth = nodes[node].child, depth + 1
                continue
            frontier[count], count = node, count + 1
        while node != ROOT and nodes[node].sibling == NONE:
            node, depth = nodes[node].parent, depth - 1
        node = nodes[node].sibling
    return count


@inline
def is_only_child(nodes: Records, node: int) -> bool:
    """Whether a node, which is not the root, has no siblings."""
    return bool(nodes[node].sibling == NONE and nodes[nodes[node].parent].child == node)


@inline
def _unlink(nodes: Records, node: int) -> None:
    parent = nodes[nodes[node].parent]
    previous = parent.child
    if previous == node:
        parent.child = nodes[node].sibling
    else:
        while nodes[previous].sibling != node:
            previous = nodes[previous].sibling
        nodes[previous].sibling = nodes[node].sibling


@kernel
def _release(tree: Tree, top: int) -> None:
    """Return an unlinked subtree to the pool, from its leaves up."""
    state, nodes, node = tree.state[0], tree.nodes, top
    while True:
        child = nodes[node].child
        if child != NONE:
            nodes[node].child, node = nodes[child].sibling, child
            continue
        nodes[node].sibling, state.free, state.size = state.free, node, state.size - 1
        if node == top:
            return
        node = nodes[node].parent
