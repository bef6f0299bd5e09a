"""The PCA as a scikit-learn transformer, and the recognizer as a classifier.

Needs the ``sklearn`` extra.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eigenfaces.arrays import FloatArray, RealArray, UInt8Array
from eigenfaces.errors import ImageError, OptionError
from eigenfaces.features.face import Face
from eigenfaces.images.geometry import resize_to_fill
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.model import Model
from eigenfaces.recognizer.matchers import Ranking
from eigenfaces.recognizer.methods import DEFAULT_METHOD
from eigenfaces.recognizer.options import Options
from eigenfaces.subspace.pca import fit_pca
from eigenfaces.subspace.rules import ComponentRule
from eigenfaces.trainer.subspaces import fit_matcher
from eigenfaces.trainer.training import train

__all__ = ["EigenfacesClassifier", "EigenfacesPCA"]


class EigenfacesPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """``fit_pca`` as a transformer of rows or images. ``n_components`` is an alias of ``k``.

    The fitted ``Subspace`` is ``space_``, and the attributes of scikit-learn's PCA are set too.
    """

    def __init__(
        self,
        k: ComponentRule = "all",
        *,
        n_components: ComponentRule | None = None,
        whiten: bool = False,
        standardize: bool = False,
    ) -> None:
        self.k, self.n_components = k, n_components
        self.whiten, self.standardize = whiten, standardize

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        matrix = validate_data(self, _flatten_images(X), ensure_min_samples=2)
        k = self.k if self.n_components is None else self.n_components
        self.space_ = space = fit_pca(matrix, k, whiten=self.whiten, standardize=self.standardize)
        self.mean_, self.components_ = space.mean, space.components
        self.explained_variance_ = space.variances
        self.explained_variance_ratio_ = space.variance_shares
        self._n_features_out = self.n_components_ = space.k
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return self.space_.project(validate_data(self, _flatten_images(X), reset=False))

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return self.space_.reconstruct(check_array(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.three_d_array = True
        return tags


class EigenfacesClassifier(ClassifierMixin, BaseEstimator):
    """``train`` as a classifier that always names the nearest person.

    ``X`` holds images ``(n, h, w)``, or rows, which ``image_shape=(h, w)`` reshapes to images. The
    default method is ``universal`` for images and ``classic`` for other rows. The pixel methods
    accept any values. The others rescale values outside 0 to 1 or 0 to 255 to that range.
    ``model_`` is the ``Model``, or None if a pixel method got values that uint8 cannot represent.
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        k: ComponentRule | None = None,
        n_components: ComponentRule | None = None,
        drop: int = 0,
        whiten: bool = False,
        standardize: bool = False,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.method, self.k, self.n_components, self.drop = method, k, n_components, drop
        self.whiten, self.standardize, self.image_shape = whiten, standardize, image_shape

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, labels = validate_data(self, _flatten_images(X), y)
        check_classification_targets(labels)
        self.classes_, class_ids = np.unique(labels, return_inverse=True)
        self._shape = _get_image_shape(X) or self.image_shape
        if self._shape and np.prod(self._shape) != matrix.shape[1]:
            raise OptionError(f"image_shape={self._shape} does not fit rows of {matrix.shape[1]}")
        options = Options(
            method=self.method or (DEFAULT_METHOD if self._shape else "classic"),
            k=self.k if self.n_components is None else self.n_components,
            drop=self.drop,
            whiten=self.whiten,
            standardize=self.standardize,
        )
        method = options.fitted_method
        uses_pixels = method is not None and method.uses_pixels
        if not (self._shape or uses_pixels):
            raise OptionError(
                f"the {options.method} method needs images: pass image_shape=(height, width)"
            )
        low, high = float(matrix.min()), float(matrix.max())
        self._range = (0.0, 1.0 if high <= 1 else 255.0) if 0 <= low <= high <= 255 else (low, high)
        self.model_: Model | None = None
        intensities = self._rescale_intensities(matrix)
        # A Model stores uint8, so a pixel method uses a bare matcher if rounding would be lossy.
        if method and uses_pixels and not np.allclose(intensities.round(), intensities, atol=0.01):
            self._matcher = fit_matcher(method, options, intensities, class_ids)
        else:
            self.model_ = train(FaceSet(self._convert_to_images(matrix), class_ids), options)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.generic]:
        class_ids = [ranking[0][0] for ranking in self._rank_classes(X, 1)]
        return np.asarray(self.classes_[class_ids])

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Return the negated distance to each class, or for two classes their difference."""
        check_is_fitted(self)
        rankings = self._rank_classes(X, len(self.classes_))
        scores = np.full((len(rankings), len(self.classes_)), -np.inf)
        for sample_scores, ranking in zip(scores, rankings, strict=True):
            for class_id, distance in ranking:
                sample_scores[class_id] = -distance
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _rank_classes(self, X: ArrayLike, top: int) -> list[Ranking]:
        """Return the ids of each sample's nearest classes, with their distances."""
        check_is_fitted(self)
        if (shape := _get_image_shape(X)) and self._shape and shape != tuple(self._shape):
            raise ImageError(f"the images have shape {shape}, but were {self._shape} in training")
        matrix, model = validate_data(self, _flatten_images(X), reset=False), self.model_
        if model is None:
            rankings = self._matcher.rank_descriptors(self._rescale_intensities(matrix), top)
            class_ids = self._matcher.subject_ids
        else:
            faces = [
                # Every sample needs a prediction, so an image without a face is used as a crop.
                (
                    model.pipeline.extract_faces(image)
                    or [Face(resize_to_fill(image, model.faces.size))]
                )[0]
                for image in self._convert_to_images(matrix)
            ]
            rankings = model.recognizer.matcher.rank_faces(
                model.recognizer.prepare_faces(faces), top
            )
            class_ids = np.array(model.faces.labels, np.intp)
        return [[(int(class_ids[i]), distance) for i, distance in ranking] for ranking in rankings]

    def _rescale_intensities(self, matrix: RealArray) -> RealArray:
        low, high = self._range
        return (matrix - low) * (255 / ((high - low) or 1))

    def _convert_to_images(self, matrix: RealArray) -> UInt8Array:
        pixels = self._rescale_intensities(matrix).round().clip(0, 255).astype(np.uint8)
        return FaceSet(pixels.reshape(len(matrix), *(self._shape or (1, -1)))).images


def _get_image_shape(X: ArrayLike) -> tuple[int, ...] | None:
    shape = np.shape(X) if isinstance(X, list | tuple) else getattr(X, "shape", ())
    return shape[1:] if len(shape) > 2 else None


def _flatten_images(X: ArrayLike) -> ArrayLike:
    return np.reshape(X, (np.shape(X)[0], -1)) if _get_image_shape(X) else X
