"""Whether less work is also less time: default against tuned on the test runs, in CPU seconds.

python perf/tuned_seconds.py FOLDER...   # each from l2o tune on a built-in target with no options
"""

import json
import sys
import time
from pathlib import Path

from l2o_envs import load_target

print("| Target | | Work | CPU seconds |")
for folder in sys.argv[1:]:
    result = json.loads(Path(folder, "result.json").read_text())
    target = load_target(result["target"])
    default = target.space.default_values
    for name, values in ("default", default), ("tuned", result["configurations"][0]):
        runs = [(target.instances[run.instance], run.seed) for run in target.test_runs(values)]
        target.perform(values, *runs[0], target.cutoff)  # loads the compiled code
        start = time.process_time()
        work = sum(target.perform(values, *run, target.cutoff).work for run in runs)
        print(f"| {target.name} | {name} | {work:.3g} | {time.process_time() - start:.2f} |")
