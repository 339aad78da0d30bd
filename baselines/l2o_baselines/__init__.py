"""Agents with nothing trained beforehand, and the table of their names."""

from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from l2o_envs.core.errors import choose


class Baseline(NamedTuple):
    """An agent's name, its problem (``None`` for any), its class and what it does."""

    name: str
    problem: str | None
    target: str
    summary: str


def _row(problem: str, place: str, name: str, target: str, summary: str) -> Baseline:
    return Baseline(name, problem, place + target, summary)


_tsp = partial(_row, "tsp", "l2o_baselines.tsp.")
_tsp_solver = partial(_row, "tsp", "l2o_envs.solvers.tsp.")
_vrp = partial(_row, "vrp", "l2o_baselines.vrp.construction:")
_vrp_solver = partial(_row, "vrp", "l2o_envs.solvers.vrp.")
_neighborhood = partial(_row, "vrp", "l2o_baselines.vrp.neighborhoods:")
_cranes = partial(_row, "cranes", "l2o_baselines.cranes.")
_knapsack = partial(_row, "knapsack", "l2o_envs.solvers.knapsack.")
_cover_rule = partial(_row, "vertex-cover", "l2o_baselines.graph.construction:")
_cut_rule = partial(_row, "maxcut", "l2o_baselines.graph.construction:")
_cover_solver = partial(_row, "vertex-cover", "l2o_envs.solvers.graph.")
_cut_solver = partial(_row, "maxcut", "l2o_envs.solvers.graph.")
_heatmap = partial(_row, "tsp", "l2o_envs.solvers.tsp.heatmap:")
_configurator = partial(_row, "configuration", "l2o_baselines.configurators.")
_builder = partial(_row, "portfolio", "l2o_baselines.portfolios.")
_generator = partial(_row, "generation", "l2o_baselines.generators.")
_branching = partial(_row, "branching", "l2o_baselines.branching:")
_heuristic = partial(_row, "heuristic", "l2o_baselines.heuristics:")
_pump = partial(_row, "pump", "l2o_baselines.pumps.")

BASELINES = (
    Baseline("random", None, "l2o_baselines.random_policy:RandomPolicy", "any legal action"),
    _tsp("auto", "auto:Auto", "the best of our solvers for the size and the time"),
    _tsp("nearest-neighbor", "construction:NearestNeighbor", "go to the nearest unvisited city"),
    _tsp("greedy-edge", "construction:GreedyEdge", "add the shortest edge that still fits"),
    _tsp("nearest-insertion", "construction:NearestInsertion", "insert the city nearest the tour"),
    _tsp("farthest-insertion", "construction:FarthestInsertion", "insert the farthest city"),
    _tsp("christofides", "christofides:Christofides", "spanning tree plus perfect matching"),
    _tsp("first-improvement", "two_opt:FirstImprovement", "the first 2-opt move that helps"),
    _tsp("best-improvement", "two_opt:BestImprovement", "the 2-opt move that helps most"),
    _tsp("simulated-annealing", "two_opt:SimulatedAnnealing", "2-opt moves, at times uphill"),
    _tsp("exact", "exact:Exact", "a proven optimum, by Held-Karp or branch and cut"),
    _tsp_solver("lk", "lk:LinKernighan", "chained Lin-Kernighan"),
    _tsp_solver("lk-restart", "lk:RestartingLinKernighan", "independent runs of lk"),
    _tsp_solver("lk-crossover", "lk:CrossoverLinKernighan", "runs of lk, merged by crossover"),
    _tsp_solver("eax", "eax:EdgeAssembly", "genetic algorithm with edge assembly crossover"),
    _tsp_solver("eax-restart", "eax:RestartingEdgeAssembly", "eax with ever larger populations"),
    _tsp_solver("ant-system", "ants:AntSystem", "ant colony in which every ant lays pheromone"),
    _tsp_solver("max-min-ant-system", "ants:MaxMinAntSystem", "ant colony with bounded pheromone"),
    _tsp_solver("ant-colony-system", "ants:AntColonySystem", "ant colony that wears its trails"),
    _tsp_solver("guided-local-search", "guided:GuidedLocalSearch", "2-opt on penalised edges"),
    _heatmap("heatmap-greedy", "HeatmapGreedy", "the hottest edges of a distance heatmap"),
    _heatmap("heatmap-beam", "HeatmapBeam", "beam search over a distance heatmap"),
    _heatmap("heatmap-dp", "HeatmapDynamicProgramming", "restricted DP over a distance heatmap"),
    _heatmap("heatmap-mcts", "HeatmapMonteCarlo", "Monte Carlo k-opt over a distance heatmap"),
    _heatmap("heatmap-gls", "HeatmapGuidedSearch", "guided local search over a distance heatmap"),
    _heatmap("heatmap-lk", "HeatmapLinKernighan", "lk over a distance heatmap"),
    Baseline("auto", "sat", "l2o_envs.solvers.sat.cadical:Cadical", "cadical"),
    Baseline("cadical", "sat", "l2o_envs.solvers.sat.cadical:Cadical", "clause learning: CaDiCaL"),
    Baseline("auto", "mip", "l2o_envs.solvers.mip.scip:Scip", "scip"),
    Baseline("scip", "mip", "l2o_envs.solvers.mip.scip:Scip", "branch and cut: SCIP"),
    _vrp_solver("auto", "solver:Auto", "the mix of neighbourhoods that does best"),
    _vrp("nearest-neighbor", "NearestNeighbor", "go to the nearest customer that fits"),
    _vrp("sweep", "Sweep", "fill the vehicles by the angle around the depot"),
    _vrp_solver("savings", "savings:Savings", "join routes where that saves most"),
    _vrp_solver("sisr", "solver:Sisr", "annealing that removes strings and inserts them again"),
    _vrp_solver("neighborhood-search", "solver:NeighborhoodSearch", "annealing with many moves"),
    Baseline("pyvrp", "vrp", "l2o_baselines.vrp.peer:PyVRP", "PyVRP (needs the peers extra)"),
    _neighborhood("uniform", "Uniform", "any neighbourhood, each as often"),
    _neighborhood("strings-only", "StringsOnly", "always the neighbourhood of sisr"),
    _neighborhood("tuned-weights", "TunedWeights", "neighbourhoods in fixed, tuned shares"),
    _neighborhood("vnd", "Descent", "the next neighbourhood, or after a gain the first"),
    _neighborhood("alns", "Alns", "a roulette of neighbourhoods, weighted by their scores"),
    _neighborhood("ucb", "UpperConfidence", "the neighbourhood with the best upper bound"),
    _neighborhood("thompson", "Thompson", "Thompson sampling of neighbourhoods"),
    _cranes("auto", "heuristics:Auto", "mcts, with the best blocks to beat"),
    _cranes("greedy", "heuristics:Greedy", "the crane that raises the lower bound least"),
    _cranes("blocks", "heuristics:Blocks", "the best blocks of neighbouring bays"),
    _cranes("exact", "exact:Exact", "a proven optimum of a small ship, by SCIP"),
    *(
        _row(problem, f"l2o_baselines.mcts.{problem}:", *agent)
        for problem in ("cranes", "knapsack", "tsp")
        for agent in (
            ("mcts", "Mcts", "Monte Carlo tree search with bounds and a beam"),
            ("rollouts", "Rollouts", "the randomised rollouts of mcts, without its tree"),
        )
    ),
    _knapsack("auto", "combo:Combo", "combo"),
    _knapsack("greedy", "solver:Greedy", "pack by falling profit over weight"),
    _knapsack("dynamic-programming", "bellman:Bellman", "a table over all capacities"),
    _knapsack("expknap", "expknap:Expknap", "branch and bound over an expanding core"),
    _knapsack("minknap", "combo:Minknap", "dynamic programming over a minimal core"),
    _knapsack("combo", "combo:Combo", "minknap with stronger bounds"),
    _cover_rule("edge-matching", "EdgeMatching", "take both ends of any uncovered edge"),
    _cover_rule("greedy-edge-matching", "GreedyEdgeMatching", "both ends of the busiest edge"),
    _cover_rule("greedy", "GreedyCover", "take the vertex that covers most for its weight"),
    _cut_rule("greedy", "GreedyCut", "move the vertex that gains most, while one does"),
    _cover_solver("auto", "auto:AutoCover", "the best local search for the size, then a proof"),
    _cover_solver("edge-weighting", "edge_weighting:EdgeWeighting", "local search like NuMVC"),
    _cover_solver("annealing", "cover_annealing:CoverAnnealing", "annealing over covers"),
    _cover_solver("exact", "exact:ExactCover", "a proven optimum, by reductions and SCIP"),
    _cut_solver("auto", "auto:AutoCut", "annealing, and on a small graph a proof"),
    _cut_solver("annealing", "cut_annealing:CutAnnealing", "annealing by Metropolis sweeps"),
    _cut_solver("tabu-search", "cut_tabu:CutTabu", "the best move that is not banned"),
    _cut_solver("exact", "exact:ExactCut", "a proven optimum, by SCIP"),
    _configurator("random-search", "random_search:RandomSearch", "uniform configurations, capped"),
    _configurator("f-race", "racing:FRace", "race a uniform sample, by Friedman's test"),
    _configurator("irace", "irace:IteratedRace", "race, and sample again around the survivors"),
    _configurator("paramils", "paramils:ParamILS", "local search, one parameter at a time"),
    _configurator("gga", "gga:GenderedGenetic", "genetic algorithm in which one gender races"),
    _configurator("revac", "revac:Revac", "draw from the smoothed values of the best"),
    _configurator("golden-search", "golden:GoldenSearch", "a golden-section race per parameter"),
    _configurator("smac", "smac:Smac", "a forest proposes challengers, which race under caps"),
    _configurator("smac3", "peers.smac3:Smac3", "the SMAC3 package (needs the peers extra)"),
    _configurator("optuna", "peers.optuna:Optuna", "Optuna's TPE (needs the peers extra)"),
    _builder("single", "controls:Single", "one tuned configuration, alone"),
    _builder("copies", "controls:Copies", "one tuned configuration, with a seed for each slot"),
    _builder("global", "parhydra:Global", "tune all members at once"),
    _builder("parhydra", "parhydra:ParHydra", "add the members that help the others most"),
    _builder("clustering", "grouping:Clustering", "a member for each cluster of features"),
    _builder("pcit", "grouping:Pcit", "a member for each group, between which instances move"),
    _builder("gast", "adversarial:Gast", "parhydra, with harder instances after each round"),
    _builder("ceps", "adversarial:Ceps", "evolve the portfolio and its instances in turn"),
    _generator("random-mutants", "methods:RandomMutants", "the hardest of random mutants"),
    _generator("evolution", "methods:Evolution", "a (mu + lambda) evolution for each start"),
    _generator("diverse", "methods:Diverse", "evolution that also rewards unlike features"),
    _heuristic("never", "Never", "no dive and no sub-MIP"),
    _heuristic("always", "Always", "one heuristic at every node"),
    _heuristic("fixed-frequency", "FixedFrequency", "one heuristic at every tenth node"),
    _heuristic("scip-schedule", "ScipSchedule", "SCIP's frequencies, priorities and shares"),
    _heuristic("bandit", "Bandit", "Thompson sampling of incumbents per LP iteration"),
    _branching("most-fractional", "MostFractional", "the variable farthest from a whole number"),
    _branching("pseudocost", "Pseudocost", "the largest gains that earlier branchings suggest"),
    _branching("strong-branching", "StrongBranching", "the largest gains in the children's LPs"),
    _pump("pump", "classic:Pump", "project towards the rounded point, and perturb cycles"),
    _pump("objective-pump", "classic:ObjectivePump", "pump, with the costs blended in at first"),
    _pump("propagation-pump", "propagation:PropagationPump", "pump that rounds by propagation"),
)


def baseline_class(name: str, problem: str) -> Any:
    """The class of one of a problem's own agents."""
    paths = {row.name: row.target for row in BASELINES if row.problem == problem}
    return resolve_name(choose(f"agent for {problem}", name, paths))
