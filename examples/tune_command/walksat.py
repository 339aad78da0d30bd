"""A small local search for SAT, standing in for your solver. It knows nothing of l2o-envs.

It follows WalkSAT (Selman, Kautz and Cohen, 1994) or probSAT (Balint and Schöning, 2012).
"""

import argparse
import random
import sys
from collections import defaultdict
from pathlib import Path


def read_clauses(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith(("c", "p"))]
    return [[int(literal) for literal in line.split()[:-1]] for line in lines]


def choose(clause, breaks, options, rng):
    """The literal of a false clause to make true, given how many clauses each would break."""
    if options.rule == "probsat":
        return rng.choices(clause, [options.base**-count for count in breaks])[0]
    if min(breaks) > 0 and rng.random() < options.noise:
        return rng.choice(clause)
    return clause[breaks.index(min(breaks))]


def search(clauses, options, rng):
    """Whether a solution was found, and after how many flips."""
    containing = defaultdict(list)
    for number, clause in enumerate(clauses):
        for literal in clause:
            containing[literal].append(number)
    variables = sorted(set(map(abs, containing)))
    for flips in range(options.flips):
        if flips % options.restart == 0:
            true = {rng.choice((variable, -variable)) for variable in variables}
            support = [len(true.intersection(clause)) for clause in clauses]
            false = {number for number, count in enumerate(support) if count == 0}
        if not false:
            return True, flips
        clause = clauses[rng.choice(sorted(false))]
        breaks = [sum(support[number] == 1 for number in containing[-each]) for each in clause]
        literal = choose(clause, breaks, options, rng)
        for number in containing[literal]:
            support[number] += 1
            false.discard(number)
        for number in containing[-literal]:
            support[number] -= 1
            if support[number] == 0:
                false.add(number)
    return False, options.flips


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formula", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--flips", type=int, default=10**6)
    parser.add_argument("--rule", choices=["walksat", "probsat"], default="walksat")
    parser.add_argument("--noise", type=float, default=0.1)
    parser.add_argument("--base", type=float, default=2.0)
    parser.add_argument("--restart", type=int, default=1000)
    options = parser.parse_args()
    solved, flips = search(read_clauses(options.formula), options, random.Random(options.seed))
    print("s SATISFIABLE" if solved else "s UNKNOWN")
    print("c flips", flips)
    sys.exit(10 if solved else 0)


if __name__ == "__main__":
    main()
