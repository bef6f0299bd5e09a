"""The container format: a safetensors file with a format version and a checksum for each tensor.

The header is written here, because the safetensors package orders it nondeterministically.
"""

import json
import math
import os
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import BinaryIO, NamedTuple, TypedDict, override

import numpy as np
from xxhash import xxh3_64, xxh3_64_hexdigest
lazy from numpy.typing import NDArray

from eigenfaces.arrays import (
    ArrayProtocol,
    IndexArray,
    LazyArray,
    generate_batch_slices,
    iter_blocks,
    read_safetensors_header,
)
from eigenfaces.errors import ModelFileError

type StoredTensor = ArrayProtocol[np.generic]

FORMAT_NAME = "eigenfaces"
FORMAT_VERSION = 2
_MIN_LAZY_BYTES = 16 << 20
_BLOCK_BYTES = 1 << 20
_DTYPES: dict[str, np.dtype[np.generic]] = {"F32": np.dtype("<f4"), "U8": np.dtype("u1")}


class Container(NamedTuple):
    """A file's tensors and format version. ``revision`` is a hash of all their checksums."""

    tensors: dict[str, StoredTensor]
    version: int
    revision: str


class _TensorHeader(TypedDict):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


class _Header(NamedTuple):
    tensors: dict[str, _TensorHeader]
    checksums_json: str
    version: int
    data_start: int


def write_container(path: Path, tensors: Mapping[str, StoredTensor]) -> str:
    """Write the tensors deterministically, and return the revision."""
    # Sorting by descending item size keeps every tensor aligned.
    tensors = dict(sorted(tensors.items(), key=lambda item: (-item[1].dtype.itemsize, item[0])))
    digests = {name: _start_digest(name, tensor) for name, tensor in tensors.items()}

    def format_checksums() -> str:
        return json.dumps({name: digest.hexdigest() for name, digest in digests.items()})

    with path.open("wb") as file:
        file.write(_encode_header(tensors, format_checksums()))  # A placeholder of the final size.
        for name, tensor in tensors.items():
            for block in map(_view_bytes, iter_blocks(tensor)):
                digests[name].update(block)
                file.write(block)
        file.seek(0)
        file.write(_encode_header(tensors, format_checksums()))
    return xxh3_64_hexdigest(format_checksums().encode())


def read_container(path: Path, lazy_names: Collection[str] = ()) -> Container:
    """Read and verify the tensors. Large ones among ``lazy_names`` are read on first use."""
    with _convert_errors(path):
        reader = _FileReader(path)
        header = _read_header(path, reader.file)
        checksums = json.loads(header.checksums_json)
        data_size = max(entry["data_offsets"][1] for entry in header.tensors.values())
        if header.data_start + data_size != reader.size:
            raise build_damage_error(path, "it is truncated, or has trailing bytes")
        if header.tensors.keys() != checksums.keys():
            raise build_damage_error(path, "its header and its checksums list different tensors")
        tensors: dict[str, StoredTensor] = {}
        for name, entry in header.tensors.items():
            tensor = _FileTensor(reader, name, entry, header.data_start, checksums[name])
            is_lazy = name in lazy_names and tensor.nbytes > _MIN_LAZY_BYTES
            tensors[name] = tensor if is_lazy else tensor.__array__()
        return Container(tensors, header.version, xxh3_64_hexdigest(header.checksums_json.encode()))


def build_damage_error(path: Path, cause: str) -> ModelFileError:
    return ModelFileError(f"{path} is damaged: {cause}. Restore a copy, or train again")


class _FileReader:
    """Thread-safe positioned reads. A memory map would crash the process on truncation."""

    def __init__(self, path: Path) -> None:
        self.path, self.file, self._lock = path, path.open("rb"), Lock()
        weakref.finalize(self, self.file.close)
        self.size, self._mtime = self._get_size_and_mtime()

    def read_into(self, array: NDArray[np.generic], offset: int) -> None:
        with self._lock, _convert_errors(self.path):
            self.file.seek(offset)
            self.file.readinto(_view_bytes(array))
            if self._get_size_and_mtime() != (self.size, self._mtime):
                raise ModelFileError(f"{self.path} was overwritten while in use: load it again")

    def _get_size_and_mtime(self) -> tuple[int, int]:
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns


class _FileTensor(LazyArray[np.generic]):
    """A tensor in a file. Its checksum is verified by a complete read, not by indexed ones."""

    def __init__(
        self, reader: _FileReader, name: str, entry: _TensorHeader, data_start: int, checksum: str
    ) -> None:
        super().__init__(tuple(entry["shape"]), _DTYPES[entry["dtype"]])
        self._reader, self._name, self._checksum = reader, name, checksum
        start, end = entry["data_offsets"]
        self._offset, self.nbytes = data_start + start, math.prod(self.shape) * self.dtype.itemsize
        if start < 0 or self.nbytes != end - start:
            raise ValueError("shape and data_offsets are inconsistent")

    @override
    def _load_rows(self, indices: IndexArray, out: NDArray[np.generic]) -> None:
        for index, row in zip(indices.tolist(), out, strict=True):
            self._reader.read_into(row, self._offset + index * row.nbytes)

    @override
    def _load_all(self) -> NDArray[np.generic]:
        [array] = self._read_and_verify([self.shape])
        return array

    @override
    def _load_blocks(self) -> Iterator[NDArray[np.generic]]:
        blocks = generate_batch_slices(len(self), len(self) * _BLOCK_BYTES // self.nbytes)
        return self._read_and_verify((b.stop - b.start, *self.shape[1:]) for b in blocks)

    def _read_and_verify(self, shapes: Iterable[tuple[int, ...]]) -> Iterator[NDArray[np.generic]]:
        """Yield consecutive blocks of these shapes, and verify the checksum after the last one."""
        digest, offset = _start_digest(self._name, self), self._offset
        for shape in shapes:
            self._reader.read_into(block := np.empty(shape, self.dtype), offset)
            digest.update(_view_bytes(block))
            offset += block.nbytes
            yield block
        if digest.hexdigest() != self._checksum:
            raise build_damage_error(
                self._reader.path, f"the checksum of its {self._name} is wrong"
            )


@contextmanager
def _convert_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except ModelFileError:
        raise
    except OSError as error:
        raise ModelFileError(f"cannot read {path}: {str(error.strerror).lower()}") from error
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise build_damage_error(path, "its header does not match its content") from error


def _encode_header(tensors: Mapping[str, StoredTensor], checksums_json: str) -> bytes:
    metadata = {"format": FORMAT_NAME, "version": str(FORMAT_VERSION), "checksums": checksums_json}
    header: dict[str, object] = {"__metadata__": metadata}
    dtype_codes, end = {dtype: code for code, dtype in _DTYPES.items()}, 0
    for name, tensor in tensors.items():
        start, end = end, end + math.prod(tensor.shape) * tensor.dtype.itemsize
        header[name] = _TensorHeader(
            dtype=dtype_codes[tensor.dtype], shape=tensor.shape, data_offsets=(start, end)
        )
    encoded = json.dumps(header, separators=(",", ":")).encode()
    encoded += b" " * (-len(encoded) % 8)
    return len(encoded).to_bytes(8, "little") + encoded


def _read_header(path: Path, file: BinaryIO) -> _Header:
    try:
        tensors, data_start = read_safetensors_header(file)
        metadata = tensors["__metadata__"]
        version = int(metadata["version"]) if metadata["format"] == FORMAT_NAME else 0
    except LookupError, RecursionError, TypeError, ValueError:
        version = 0
    if version < 1:
        raise ModelFileError(f"{path} is not an eigenfaces model, or its header is damaged")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has model format {version}, newer than this release reads ({FORMAT_VERSION}): "
            "upgrade eigenfaces"
        )
    del tensors["__metadata__"]
    return _Header(tensors, metadata["checksums"], version, data_start)


def _start_digest(name: str, tensor: StoredTensor) -> xxh3_64:
    """Hash a tensor's name, dtype and shape. Its bytes complete the checksum."""
    return xxh3_64(f"{name} {tensor.dtype.name} {list(tensor.shape)}".encode())


def _view_bytes(array: NDArray[np.generic]) -> memoryview:
    return array.ravel().view(np.uint8).data
