"""Plots. Each draws what `get` returns, takes `ax` and returns it; none shows or saves."""

from cisomics.pl._cohort import sample_overlap

__all__ = ["sample_overlap"]
