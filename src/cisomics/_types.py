"""Types shared by the package."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Flavor = Literal["default", "published"]
Seed = int | np.random.Generator | None
# Arrow's string functions are many times faster than Python's, on every supported pandas.
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
