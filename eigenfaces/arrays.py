"""Array types, their conventions, and the operations that every package needs.

An image is a grayscale uint8 array of shape ``(height, width)``, and a stack of images has the
shape ``(n, height, width)``. A size is ``(width, height)``, as in Pillow. A matrix has one sample
per row. A point in an image is the complex number ``x + iy``, so that one multiplication both
scales and rotates it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO, Protocol, override
lazy import json

import numpy as np
lazy from numpy.typing import NDArray

type BoolArray = NDArray[np.bool]
type Int8Array = NDArray[np.int8]
type Int16Array = NDArray[np.int16]
type UInt8Array = NDArray[np.uint8]
type IndexArray = NDArray[np.intp]
type FloatArray = NDArray[np.floating]
type RealArray = NDArray[np.integer | np.floating]
type ComplexArray = NDArray[np.complex128]
type Size = tuple[int, int]
type RowSelector = int | np.integer | slice | IndexArray

_MAX_HEADER_BYTES = 1 << 20


def group_indices(group_ids: IndexArray) -> list[IndexArray]:
    """Return, for each id from 0 to the maximum, the indices at which it occurs."""
    return np.split(np.argsort(group_ids, kind="stable"), np.cumsum(np.bincount(group_ids))[:-1])


def generate_batch_slices(length: int, batch_size: int) -> Iterator[slice]:
    """Split ``range(length)`` into consecutive slices of at most ``batch_size`` elements."""
    batch_size = max(batch_size, 1)
    return (slice(start, min(start + batch_size, length)) for start in range(0, length, batch_size))


def sample_evenly(length: int, max_count: int) -> IndexArray:
    """Return at most ``max_count`` evenly spaced indices from ``range(length)``."""
    return np.linspace(0, length - 1, min(length, max_count)).round().astype(np.intp)


def compute_median(values: FloatArray) -> float:
    """Return the median. ``np.median`` imports ``numpy.ma``, which slows a query's start-up."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def compute_squared_norms(vectors: FloatArray) -> FloatArray:
    """Return the squared Euclidean norms along the last axis."""
    squared_norms: FloatArray = np.vecdot(vectors, vectors)
    return squared_norms


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale the vectors along the last axis to unit length. A zero vector stays zero."""
    return vectors / np.sqrt(compute_squared_norms(vectors) + 1e-30)[..., None]


def compute_euclidean_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the ``(n, m)`` float64 distances between ``(n, d)`` and ``(m, d)`` vectors."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    norm_sums = compute_squared_norms(first)[:, None] + compute_squared_norms(second)
    distances: FloatArray = np.sqrt(np.maximum(norm_sums - 2 * first @ second.T, 0))
    return distances


class ArrayProtocol[T: np.generic](Protocol):
    """The operations that ``np.ndarray`` and ``LazyArray`` have in common."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[T]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, selector: RowSelector, /) -> NDArray[T]: ...
    def __array__(self) -> NDArray[T]: ...


class LazyArray[T: np.generic](ABC):
    """An array that loads indexed rows on demand. Once loaded completely, it is cached."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[T]) -> None:
        self.shape, self.dtype = shape, dtype
        self._cache: NDArray[T] | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, selector: RowSelector, /) -> NDArray[T]:
        if self._cache is not None or isinstance(selector, slice):
            return np.asarray(self.__array__()[selector])
        rows = np.empty((*np.shape(selector), *self.shape[1:]), self.dtype)
        self._load_rows(np.ravel(selector), rows.reshape(-1, *self.shape[1:]))
        return rows

    def __array__(self, dtype: None = None, copy: None = None) -> NDArray[T]:
        if self._cache is None:
            self._cache = self._load_all()
        return self._cache

    def iter_blocks(self) -> Iterator[NDArray[T]]:
        return self._load_blocks() if self._cache is None else iter([self._cache])

    def _load_all(self) -> NDArray[T]:
        array, end = np.empty(self.shape, self.dtype), 0
        for block in self._load_blocks():
            array[end : end + len(block)] = block
            end += len(block)
        return array

    @abstractmethod
    def _load_rows(self, indices: IndexArray, out: NDArray[T]) -> None: ...

    @abstractmethod
    def _load_blocks(self) -> Iterator[NDArray[T]]: ...


def iter_blocks[T: np.generic](array: ArrayProtocol[T]) -> Iterator[NDArray[T]]:
    """Yield all rows in consecutive blocks, so that a lazy array is never completely in memory."""
    return array.iter_blocks() if isinstance(array, LazyArray) else iter([array.__array__()])


def concatenate_arrays[T: np.generic](
    first: ArrayProtocol[T], second: ArrayProtocol[T]
) -> ArrayProtocol[T]:
    """Concatenate along the first axis. The result is lazy if ``first`` is."""
    if isinstance(first, LazyArray):
        return _LazyConcatenation(first, second)
    return np.concatenate([first.__array__(), second.__array__()])


class _LazyConcatenation[T: np.generic](LazyArray[T]):
    def __init__(self, first: ArrayProtocol[T], second: ArrayProtocol[T]) -> None:
        super().__init__((len(first) + len(second), *first.shape[1:]), first.dtype)
        self._first, self._second = first, second

    @override
    def _load_rows(self, indices: IndexArray, out: NDArray[T]) -> None:
        in_first = indices < len(self._first)
        out[in_first] = self._first[indices[in_first]]
        out[~in_first] = self._second[indices[~in_first] - len(self._first)]

    @override
    def _load_blocks(self) -> Iterator[NDArray[T]]:
        return chain(iter_blocks(self._first), iter_blocks(self._second))


def read_safetensors_header(file: BinaryIO) -> tuple[dict[str, Any], int]:
    """Return the header of a safetensors file, and the offset at which its data starts.

    The safetensors package is not used for reading, because it copies every tensor.
    """
    length = int.from_bytes(file.read(8), "little")
    return json.loads(file.read(min(length, _MAX_HEADER_BYTES))), 8 + length
