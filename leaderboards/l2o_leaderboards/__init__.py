"""Benchmarks, and scores that are recomputed from solutions."""

lazy from l2o_leaderboards.agents import load_agent
lazy from l2o_leaderboards.batches import AgentError
lazy from l2o_leaderboards.boards.comparison import compare
lazy from l2o_leaderboards.boards.standings import load_boards, standings
lazy from l2o_leaderboards.evaluation import evaluate
lazy from l2o_leaderboards.hardening.hardener import harden
lazy from l2o_leaderboards.instance_space.analysis import analyze_space
lazy from l2o_leaderboards.outside import collect_solutions, export_instances
lazy from l2o_leaderboards.playing import as_solver, solve
lazy from l2o_leaderboards.selection.cross_validation import cross_validate
lazy from l2o_leaderboards.submission import Submission
lazy from l2o_leaderboards.tuning.tuner import tune
lazy from l2o_leaderboards.verification import VerificationError, verify

__all__ = [
    "AgentError",
    "Submission",
    "VerificationError",
    "analyze_space",
    "as_solver",
    "collect_solutions",
    "compare",
    "cross_validate",
    "evaluate",
    "export_instances",
    "harden",
    "load_agent",
    "load_boards",
    "solve",
    "standings",
    "tune",
    "verify",
]
