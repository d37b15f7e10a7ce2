"""The mathematics: arrays in, arrays out. Kernels that call each other share a file, for numba's cache."""
