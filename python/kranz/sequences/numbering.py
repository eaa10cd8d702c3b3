"""Positions in one sequence for the columns of an alignment."""

import numpy as np
from numpy.typing import NDArray

from kranz.readers.codons import GAP, STOP


def positions(row: NDArray[np.uint8]) -> NDArray[np.int64]:
    """For each column of an aligned row, its residue's position from 1; 0 where it has none."""
    filled = (row != GAP) & (row != STOP)
    return np.where(filled, np.cumsum(filled), 0)
