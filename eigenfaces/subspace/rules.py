"""Rules that select the number of principal components."""

from numbers import Integral, Real
from typing import Literal

import numpy as np

from eigenfaces.arrays import FloatArray
from eigenfaces.errors import OptionError

type ComponentRule = int | float | Literal["kaiser", "all"]


def validate_component_rule(k: object) -> None:
    is_count = isinstance(k, Integral) and not isinstance(k, bool) and int(k) >= 1
    is_fraction = isinstance(k, Real) and 0 < float(k) < 1
    if not (is_count or is_fraction or k in ("kaiser", "all")):
        raise OptionError(
            "k must be a count of 1 or more, a fraction of the variance between 0 and 1, "
            f"'kaiser' or 'all', got {k!r}"
        )


def count_components(
    k: ComponentRule, eigenvalues: FloatArray, trace: float, feature_count: int
) -> int:
    """Apply the rule ``k`` to the leading eigenvalues, in descending order, of a matrix."""
    if k == "all":
        return len(eigenvalues)
    if k == "kaiser":
        return max(int((eigenvalues > trace / feature_count).sum()), 1)
    if isinstance(k, Integral):
        return int(k)
    return int(np.searchsorted(np.cumsum(eigenvalues), k * trace)) + 1
