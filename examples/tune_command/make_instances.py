"""Write random 3-SAT formulas that a hidden assignment satisfies into the folder ``instances``."""

import random
from pathlib import Path

COUNT, VARIABLES, CLAUSES = 12, 60, 255


def formula(rng):
    hidden = {rng.choice((variable, -variable)) for variable in range(1, VARIABLES + 1)}
    lines = []
    while len(lines) < CLAUSES:
        clause = [rng.choice((each, -each)) for each in rng.sample(range(1, VARIABLES + 1), 3)]
        # The opposite assignment fits too, so that the signs do not give the hidden one away.
        if 0 < len(hidden.intersection(clause)) < 3:
            lines.append(" ".join(map(str, [*clause, 0])))
    return "\n".join([f"p cnf {VARIABLES} {CLAUSES}", *lines, ""])


if __name__ == "__main__":
    folder = Path(__file__).parent / "instances"
    folder.mkdir(exist_ok=True)
    for number in range(COUNT):
        name = f"planted{number:02}.cnf"
        (folder / name).write_text(formula(random.Random(name)))
