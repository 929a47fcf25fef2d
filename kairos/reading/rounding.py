"""Weights and vectors as 8-bit numbers."""

import numpy as np
from numpy.typing import NDArray

LARGEST_WEIGHT = 64
"""Without VNNI, x86 sums two products of bytes in 16 bits, which larger weights would overflow."""
RUNTIME_OPERATORS = "com.microsoft"
"""The domain of onnxruntime's own operators, which multiply such numbers."""


def quantised(rows: NDArray[np.float32], largest: int = 127) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers up to `largest`, and for each row the scale that gives its values back."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / np.float32(largest)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales
