"""The zoo's S2V-DQN models on large Barabási-Albert graphs, beside greedy and a local search."""

import time

import torch

from l2o_envs import Budget
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER
from l2o_leaderboards import load_agent

if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Problem | Vertices | `greedy` | S2V-DQN | `auto` | S2V-DQN, CPU seconds |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for problem in VERTEX_COVER, MAXCUT:
        names = "greedy", f"zoo:{problem.name}-s2v", "auto"
        agents = [load_agent(name, problem.name) for name in names]
        agents[1].solve(problem.generate(20, 1))  # loads the kernels
        for n in 1_000, 10_000:
            (graph,), found, seconds = problem.generate(n, 1), [], []
            for agent in agents:
                start = time.process_time()
                (answer,) = agent.solve([graph], 0, Budget(ticks=1e9))
                seconds.append(time.process_time() - start)
                found.append(f"{problem.objective(graph, answer.solution):,.0f}")
            print(f"| `{problem.name}` | {n:,} | {' | '.join(found)} | {seconds[1]:.2f} |")
