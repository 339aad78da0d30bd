* a comment
NAME          PLAN
ROWS
 N  cost
 L  wood
 G  work
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    x         cost               1.5   wood                 2
    MARKER    'MARKER'                 'INTEND'
    y         cost                 3   work               4.5
RHS
    rhs       wood                 7   work                 1
RANGES
    rng       wood                 3
BOUNDS
 UP bnd       x                    4
ENDATA
