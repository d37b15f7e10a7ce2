"""Consensus clustering (Monti et al. 2003). `matrix` does not load numba."""
