"""Tuning a target from start to report, and the benchmarks for configurators."""
