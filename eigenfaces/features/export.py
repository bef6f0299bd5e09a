"""The exported form of an embedding, which users store outside the package.

It is one float32 vector: the unit identity vector, the detector's logit, and a tag of the weights.
The values after the identity vector are so small that an index of the entire vectors ranks them
like the identity vectors. The tag is encoded in signs, so it survives float16 storage, decimal
rounding and normalization.
"""

from collections.abc import Iterator, ValuesView
from typing import NamedTuple
lazy import reprlib

import numpy as np
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import (
    BoolArray,
    FloatArray,
    compute_squared_norms,
)
from eigenfaces.detection.records import MIN_CROP_LOGIT
from eigenfaces.errors import EmbeddingError
from eigenfaces.features.embedding import get_embedding_size
from eigenfaces.pretrained import weights

_TAG_BIT_COUNT = 31  # With the logit, 32 values follow the identity vector.
_UNIT = 2.0**-10  # The magnitude of a tag value, and the scale of the logit.
_MAX_LOGIT = 16  # Beyond this magnitude, the confidence is 0 or 1 in float32.
_MAX_NORM_ERROR = 0.01


class ImportedEmbeddings(NamedTuple):
    """``(n, k)`` unit identity vectors, and whether the detector accepted each as a face."""

    identity_vectors: FloatArray
    is_face: BoolArray


def export_embedding(identity_vector: FloatArray, logit: float) -> FloatArray:
    scaled_logit = _UNIT * min(max(logit, -_MAX_LOGIT), _MAX_LOGIT)
    return np.concatenate([identity_vector, [scaled_logit], _build_tag()], dtype=np.float32)


def import_embeddings(embeddings: ArrayLike, name: str) -> ImportedEmbeddings:
    """Validate one exported embedding or a sequence of them. Errors refer to them as ``name``."""
    size = get_embedding_size()
    length = size + 1 + _TAG_BIT_COUNT
    requirement = f"{name} must be vectors of {length} numbers, as in `.embedding` of extract_faces"
    values = list(embeddings) if isinstance(embeddings, Iterator | ValuesView) else embeddings
    try:
        vectors = np.array(values, np.float32, ndmin=1, copy=None)
    except TypeError, ValueError:  # NumPy's message would quote an entire blob.
        raise EmbeddingError(
            f"{requirement}, got {reprlib.repr(values)}. For a Face, pass its `.embedding`, "
            "and for bytes, `np.frombuffer(blob, np.float32)`"
        ) from None
    if vectors.shape != (0,) and (vectors.ndim > 2 or vectors.shape[-1] != length):
        hint = ". Model.embed returns only the identity part" if vectors.shape[-1] == size else ""
        raise EmbeddingError(f"{requirement}, got the shape {vectors.shape}{hint}")
    vectors = vectors.reshape(-1, length)
    identity_vectors, logits, tags = vectors[:, :size], vectors[:, size], vectors[:, size + 1 :]

    def require_all(is_valid: BoolArray, problem: str) -> None:
        if not is_valid.all():
            raise EmbeddingError(f"{name}[{is_valid.argmin()}] {problem}")

    with np.errstate(over="ignore", invalid="ignore"):  # Such vectors are refused below.
        norms = np.sqrt(compute_squared_norms(identity_vectors))
    require_all(np.isfinite(vectors).all(axis=1), "contains NaN or infinite values")
    require_all(
        (np.abs(tags - _build_tag()) < _UNIT / 2).all(axis=1),
        "was computed with other weights than this release's, or was modified: "
        "run extract_faces on its image again",
    )
    require_all(
        np.abs(norms - 1) <= _MAX_NORM_ERROR,
        f"was modified: its first {size} values must have unit length. To combine several "
        "embeddings of a person, pass them all to ReferenceSet",
    )
    return ImportedEmbeddings(identity_vectors / norms[:, None], logits / _UNIT >= MIN_CROP_LOGIT)


def _build_tag() -> FloatArray:
    bits = int(weights.get_weights_id(), 16) >> np.arange(_TAG_BIT_COUNT, dtype=np.uint64) & 1
    return np.where(bits, _UNIT, -_UNIT).astype(np.float32)
