"""Access to the bundled weights. docs/weights.md describes them; ``make weights`` rebuilds them."""

import mmap
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from eigenfaces.arrays import ComplexArray, UInt8Array, read_safetensors_header

WEIGHTS_FILE = Path(__file__).with_name("weights.safetensors")


class Tensor(StrEnum):
    """The name of each tensor in the file."""

    FERN_PIXEL_PAIRS = "probes"
    FERN_LEAF_SCORES = "votes"
    FERN_STAGE_ENDS = "ends"
    FERN_STAGE_THRESHOLDS = "vote_floors"
    MEAN_LANDMARKS = "mean_shape"
    LANDMARK_REGRESSORS = "regressions"
    LANDMARK_STAGE_THRESHOLDS = "evidence_floors"
    DESCRIPTOR_MEAN = "row_mean"
    DESCRIPTOR_SCALE = "row_scale"
    PROJECTION = "directions"
    PROJECTION_GAINS = "gains"
    EMBEDDING_VARIANCES = "variances"
    IMPOSTOR_TAIL = "stranger_tail"
    APPEARANCE_MEAN = "look_mean"
    APPEARANCE_MODES = "look_modes"
    APPEARANCE_MODE_SCALES = "look_steps"
    APPEARANCE_STDS = "look_spreads"
    EXPRESSION_MODES = "look_moods"
    SUBJECT_NAME_HASHES = "seen_people"


def load_tensor[T: np.number](tensor: Tensor, dtype: type[T]) -> NDArray[T]:
    """Return a tensor, which is a read-only view of the file if it is stored as ``dtype``."""
    header, data = _map_weights()
    entry = header[tensor]
    # A dtype's code is its kind and its width in bits, such as F16, I8 or U32.
    stored_dtype = np.dtype(f"<{entry['dtype'][0].lower()}{int(entry['dtype'][1:]) // 8}")
    values = data[slice(*entry["data_offsets"])].view(stored_dtype)
    return np.asarray(values.reshape(entry["shape"]), dtype)


def load_mean_landmarks() -> ComplexArray:
    """Return the mean landmarks of the pretraining set, in face coordinates."""
    return load_tensor(Tensor.MEAN_LANDMARKS, np.float64).view(np.complex128)


def get_weights_id() -> str:
    """Return the hash of the weights, in hex. Embeddings are comparable only if theirs is equal."""
    return str(_map_weights()[0]["__metadata__"]["identity"])


@cache
def _map_weights() -> tuple[dict[str, Any], UInt8Array]:
    """Return the header and a memory map of the data, whose pages all worker processes share."""
    with WEIGHTS_FILE.open("rb") as file:
        header, data_start = read_safetensors_header(file)
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return header, np.frombuffer(content, np.uint8, offset=data_start)
