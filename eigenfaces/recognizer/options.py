"""The training options of a model."""

from dataclasses import dataclass
from numbers import Integral
from typing import TypedDict

from eigenfaces.errors import OptionError
from eigenfaces.recognizer.methods import (
    DEFAULT_METHOD,
    FITTED_METHODS,
    METHOD_NAMES,
    FittedMethod,
)
from eigenfaces.subspace.rules import ComponentRule, validate_component_rule


@dataclass(frozen=True, kw_only=True)
class Options:
    """The training options. ``train`` and ``evaluate`` also accept them as keyword arguments.

    Attributes:
        method: ``"universal"``, ``"robust"``, ``"classic"`` or ``"fisher"``.
        k: The principal components to match on, as in ``fit_pca``. The default is the method's
            own count, or the rank of the faces if that is lower.
        drop: The number of leading components to exclude from matching. They mostly encode
            illumination.
        whiten: Scale the coordinates to unit variance.
        standardize: Scale each pixel or Gabor feature to unit variance before the PCA. For the
            universal method, whose PCA is pretrained, it is the same as ``whiten``.
        false_accept: The target false positive identification rate: the fraction of faces of
            unenrolled people that may get a name.
    """

    method: str = DEFAULT_METHOD
    k: ComponentRule | None = None
    drop: int = 0
    whiten: bool = False
    standardize: bool = False
    false_accept: float = 0.01

    def __post_init__(self) -> None:
        if self.method not in METHOD_NAMES:
            raise OptionError(
                f"method must be one of {', '.join(METHOD_NAMES)}, got {self.method!r}"
            )
        if self.k is not None:
            validate_component_rule(self.k)
        if not isinstance(self.drop, Integral) or self.drop < 0:
            raise OptionError(f"drop must be a count of 0 or more, got {self.drop!r}")
        if not 0 < self.false_accept < 1:
            raise OptionError(
                f"the false-accept rate must be above 0 and below 1, got {self.false_accept!r}"
            )

    @property
    def fitted_method(self) -> FittedMethod | None:
        """The parameters of the method, unless it uses the pretrained space."""
        return FITTED_METHODS.get(self.method)


class OptionKeywords(TypedDict, total=False):
    """The fields of ``Options``, for ``**kwargs``."""

    method: str
    k: ComponentRule | None
    drop: int
    whiten: bool
    standardize: bool
    false_accept: float
