"""Measures the shipped models, beside their rivals: `python -m benchmarks --data_dir=DATA`."""
