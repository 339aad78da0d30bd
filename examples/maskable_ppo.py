"""Train MaskablePPO on the 20-city TSP. Usage: python examples/maskable_ppo.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from l2o_agents.sb3 import SetPolicy, TSPFeatures, make_vec_env
from l2o_envs import score
from l2o_envs.problems.tsp.generators import standard_set
from l2o_envs.solvers.tsp.construction import nearest_neighbor_tour

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000
venv = make_vec_env("l2o/TSPConstruct-v0", n_envs=128, n=20)
# No discount: the edge that closes the tour counts as much as the first.
options = {"gamma": 1.0, "gae_lambda": 0.9, "ent_coef": 0.05, "n_steps": 20, "n_epochs": 1}
options |= {"batch_size": 256, "learning_rate": lambda remaining: 2e-3 * max(remaining, 0)}
options |= {"policy_kwargs": {"features": TSPFeatures()}, "seed": 0, "verbose": 1}
ppo = MaskablePPO(SetPolicy, venv, **options).learn(steps, log_interval=100)

instances = standard_set(20, count=1000)
test = make_vec_env("l2o/TSPConstruct-v0", n_envs=1000, n=20)
test.set_options({"instances": instances})
print(f"MaskablePPO:       {-evaluate_policy(ppo, test, n_eval_episodes=1000)[0]:.3f}")
print(f"nearest neighbour: {sum(score(x, nearest_neighbor_tour(x)) for x in instances) / 1000:.3f}")
