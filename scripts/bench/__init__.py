"""Benchmarks: `python -m scripts.bench NAME [DATA_FOLDER]`."""
