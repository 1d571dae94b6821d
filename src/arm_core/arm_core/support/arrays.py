"""The one array type of the suite's signatures. Docstrings give shapes and units."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
