"""One iteration after another: descend to a leaf, roll out from it, and back the cost up."""

from l2o_baselines.mcts.rules import DONE, Rules, branch, cost, generic, play, restart, suggest
from l2o_baselines.mcts.tree import NONE, ROOT, Tree, back_up, expand, is_only_child, remove, select
from l2o_envs.core.clock import Clock, charge, must_pause, report
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, uniform

#: The prices of an iteration, of a step down the tree and up again, and of one in a rollout.
_ITERATION_TICKS, _TREE_TICKS, _ROLLOUT_TICKS = 40, 8, 2


@generic
def grow(rules: Rules, tree: Tree, rng: Stream, clock: Clock, until: int) -> bool:
    """Iterate up to a tick or until the tree is exhausted. Return False for a pause before that."""
    state = tree.state[0]
    while True:
        if state.leaf == NONE:
            _descend(rules, tree, rng, clock)
        if state.leaf != NONE and not _roll_out(rules, tree, rng, clock):
            return False
        if state.size == 0 or state.best <= state.floor or clock.meter[0].ticks >= until:
            return True
        if must_pause(clock):
            return False


@generic
def _descend(rules: Rules, tree: Tree, rng: Stream, clock: Clock) -> None:
    """Play down to a new node and make it the ``leaf``, or remove a dead end on the way."""
    state, nodes, node, steps = tree.state[0], tree.nodes, ROOT, 0
    restart(rules, clock)
    while nodes[node].visits or (node != ROOT and is_only_child(nodes, node)):
        if nodes[node].child == NONE:
            count = branch(rules, tree.actions, tree.bounds, clock)
            if state.size + count > len(nodes) or (count == 0 and not nodes[node].visits):
                break
            expand(tree, node, count)
        child = nodes[node].child
        if child == NONE or nodes[child].sibling != NONE or nodes[child].bound >= state.best:
            child = select(tree, node, rng, clock)
        if child == NONE:
            remove(tree, node)
            node = NONE
        if child == NONE or steps == state.deepest:
            break
        play(rules, nodes[child].action, clock)
        tree.path[steps], node, steps = nodes[child].action, child, steps + 1
    charge(clock, _ITERATION_TICKS + _TREE_TICKS * steps)
    state.leaf, state.steps = node, steps
    state.detour_chance = state.detours / max(len(tree.path) - steps, 1) if state.rollouts else 0.0


@generic
def _roll_out(rules: Rules, tree: Tree, rng: Stream, clock: Clock) -> bool:
    """Follow the heuristic to the end, but for a few detours. Return False for a pause."""
    state = tree.state[0]
    while True:
        action = suggest(rules, clock)
        if action == DONE:
            _conclude(tree, cost(rules), clock)
            return True
        if uniform(rng) < state.detour_chance:
            action = _detour(tree, branch(rules, tree.actions, tree.bounds, clock), action, rng)
        play(rules, action, clock)
        tree.path[state.steps], state.steps = action, state.steps + 1
        charge(clock, _ROLLOUT_TICKS)
        if must_pause(clock):
            return False


@kernel
def _detour(tree: Tree, count: int, suggested: int, rng: Stream) -> int:
    """Another action that may beat the best solution: by rising bound, each half as likely."""
    chosen, best = suggested, tree.state[0].best
    while True:
        lowest = NONE
        for index in range(count):
            bound = best if lowest == NONE else tree.bounds[lowest]
            if tree.bounds[index] < bound and tree.actions[index] != suggested:
                lowest = index
        if lowest == NONE:
            return chosen
        chosen, tree.bounds[lowest] = int(tree.actions[lowest]), best
        if uniform(rng) < 0.5:
            return chosen


@inline
def _conclude(tree: Tree, total: float, clock: Clock) -> None:
    state = tree.state[0]
    if total < state.best:
        state.best, state.best_steps = total, state.steps
        for step in range(state.steps):
            tree.best_path[step] = tree.path[step]
        report(clock, total / state.unit)
    back_up(tree.nodes, state.leaf, float(total), state.optimism)
    state.leaf, state.rollouts = NONE, state.rollouts + 1
