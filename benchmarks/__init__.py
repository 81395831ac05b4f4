"""Accuracy, pureness and speed under the pureGAM paper's protocol. Run `python -m benchmarks --help`."""
