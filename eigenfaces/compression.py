"""Compression of a face to its quantized coordinates on a model's eigenfaces."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_digest, xxh32_digest

from eigenfaces.arrays import FloatArray, UInt8Array
from eigenfaces.errors import EigenfacesError, ModelFileError, OptionError
from eigenfaces.images.decode import ImageSource
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.model import Model, select_basis_faces
from eigenfaces.storage.atomic import lock_file, write_atomically
from eigenfaces.storage.container import read_container, write_container
from eigenfaces.subspace.pca import fit_pca_up_to_rank
from eigenfaces.subspace.projection import Subspace

type _Directory = str | os.PathLike[str]

SIGNATURE = b"EFZ1"
# The signature, the basis id and the quantization step. One int8 for each coordinate follows, and
# then a checksum.
_HEADER = struct.Struct("<4s8sf")
_CHECKSUM_SIZE = 4
_DEFAULT_K = 40
_BASIS_TENSORS = "mean", "components", "variances"


class _Basis(NamedTuple):
    space: Subspace
    image_shape: tuple[int, ...]


def compress(
    model: Model,
    image: ImageSource,
    k: int | None = None,
    *,
    basis_folder: _Directory | None = None,
) -> bytes:
    """Encode the main face of an image in ``k + 20`` bytes. By default, k is at most 40.

    The eigenfaces are saved once in the directory ``basis_folder``. With them, the face can be
    decoded regardless of later changes to the model. Without them, ``forget`` invalidates it.
    """
    return compress_crop(model, model.crop(image), k, basis_folder)


def compress_crop(
    model: Model, crop: UInt8Array, k: int | None, basis_directory: _Directory | None
) -> bytes:
    space = model.eigenfaces(_DEFAULT_K if k is None else k)
    if not space.k:
        raise EigenfacesError("compression needs a model of at least two different faces")
    if k not in (None, space.k):
        raise OptionError(
            f"k must be between 1 and {space.k}, the model's number of eigenfaces, got {k}"
        )
    basis_id = _compute_basis_id(select_basis_faces(model.faces))
    if basis_directory is not None and not _read_basis(basis_directory, basis_id, space.k):
        arrays = space.mean.reshape(crop.shape), space.components, space.variances
        tensors = dict(zip(_BASIS_TENSORS, arrays, strict=True))
        with lock_file(path := _get_basis_path(basis_directory, basis_id)):
            write_atomically(path, lambda file: write_container(file, tensors))
    scaled = space.project(crop.ravel()) / _compute_step_scales(space.variances)
    step = max(float(np.abs(scaled).max()) / 127, 1e-9)
    quantized = np.round(scaled / step).astype(np.int8)
    payload = _HEADER.pack(SIGNATURE, basis_id, step) + quantized.tobytes()
    return payload + xxh32_digest(payload)


def decompress(model: Model, data: bytes, *, basis_folder: _Directory | None = None) -> UInt8Array:
    """Decode a face with the basis in ``basis_folder``, or else with one from the model's faces."""
    payload, checksum = data[:-_CHECKSUM_SIZE], data[-_CHECKSUM_SIZE:]
    if not data.startswith(SIGNATURE):
        raise EigenfacesError("not a compressed face")
    if len(payload) <= _HEADER.size or xxh32_digest(payload) != checksum:
        raise EigenfacesError("the compressed face is damaged")
    _, basis_id, step = _HEADER.unpack_from(payload)
    quantized = np.frombuffer(payload, np.int8, offset=_HEADER.size)
    stored = None if basis_folder is None else _read_basis(basis_folder, basis_id, len(quantized))
    space, image_shape = stored or _recompute_basis(model, basis_id, len(quantized))
    pixels = space.reconstruct(quantized * step * _compute_step_scales(space.variances))
    return pixels.round().clip(0, 255).astype(np.uint8).reshape(image_shape)


def _get_basis_path(directory: _Directory, basis_id: bytes) -> Path:
    return Path(directory, f"basis-{basis_id.hex()}.efb")


def _read_basis(directory: _Directory, basis_id: bytes, k: int) -> _Basis | None:
    """Return the first ``k`` components of a saved basis, if it exists and has that many."""
    if not (path := _get_basis_path(directory, basis_id)).exists():
        return None
    try:
        tensors = read_container(path).tensors
        mean, components, variances = (np.asarray(tensors[n], np.float32) for n in _BASIS_TENSORS)
    except (ModelFileError, KeyError) as error:
        raise EigenfacesError(
            f"the basis {path} is damaged: restore a copy, or move it to use the model's faces"
        ) from error
    space = Subspace(mean.ravel(), components, variances, float(variances.sum()))
    return _Basis(space.leading(k), mean.shape) if space.k >= k else None


def _recompute_basis(model: Model, basis_id: bytes, k: int) -> _Basis:
    """Find the prefix of the faces that has this id. Enrollment only appends faces."""
    faces = model.faces
    if _compute_basis_id(select_basis_faces(faces)) == basis_id:
        return _Basis(model.eigenfaces(k), faces.size[::-1])
    for face_count in np.flatnonzero(faces.columns.is_enrolled)[::-1].tolist():
        if _compute_basis_id(prefix := select_basis_faces(faces, face_count)) == basis_id:
            return _Basis(fit_pca_up_to_rank(prefix.matrix, k), faces.size[::-1])
    raise EigenfacesError(
        f"the face was compressed with another basis: put {_get_basis_path('', basis_id)} in its "
        "directory, or use the model as it was then"
    )


def _compute_step_scales(variances: FloatArray) -> FloatArray:
    """Compromise between equal steps, which minimize the error, and steps that fill each byte."""
    return variances**0.25


def _compute_basis_id(faces: FaceSet) -> bytes:
    """Hash the pixels, because the eigenfaces' own bytes depend on the machine's rounding."""
    return xxh3_64_digest(faces.matrix.ravel().data, seed=faces.size[0])
