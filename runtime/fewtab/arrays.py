"""Array types, and the axis letters used throughout.

B tasks, N support rows, M queries, I attributes, J responses, K classes (1 for a numeric response), D width.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]
