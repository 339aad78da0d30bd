"""Judging selectors: the benchmarks, cross-validation on any table, and its report."""
