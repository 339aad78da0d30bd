"""Readers of run data: ASlib folders, CSV files and arrays."""
