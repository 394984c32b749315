"""Arrays in, arrays out: tail probabilities, decompositions and threads."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
