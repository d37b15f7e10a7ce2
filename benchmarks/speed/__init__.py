"""The jobs that `run.py` times, and how it measures them."""
