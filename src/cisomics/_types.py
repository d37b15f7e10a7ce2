"""Array aliases shared by the package."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Flavor = Literal["default", "published"]
Seed = int | np.random.Generator | None
