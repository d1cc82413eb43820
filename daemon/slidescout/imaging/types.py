"""The kinds of array that the code passes about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
"""Rows of columns."""
Points = NDArray[np.float64]
"""x, y rows. The variable's name gives the unit."""
Affine = NDArray[np.float64]
"""2 x 3: the linear part, then the shift."""
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Size = tuple[int, int]
"""Width and height."""
Window = tuple[slice, slice]
"""Rows and columns, to index a picture with."""

# OpenCV's annotations drop the element type of what passes through it, so these names inform and do not check.
Rgb = NDArray[Any]
"""Rows of columns of three 8-bit values."""
Grey = NDArray[Any]
"""Rows of columns of one 8-bit value."""
Scores = NDArray[Any]
"""Rows of columns of a probability, from 0 to 255."""
Array = NDArray[Any]
"""Any other: a function that takes pictures and masks alike, or a table."""
