"""Builds the weights: ``python -m scripts.pretraining MESHES.npy [OUTPUT]``."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from eigenfaces.arrays import UInt8Array
from eigenfaces.detection.landmarks import LandmarkRegressor
from eigenfaces.images.decode import read_image
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.pretrained.weights import WEIGHTS_FILE, Tensor
from scripts.datasets import list_files, list_non_face_images
from scripts.pretraining.appearance import fit_appearance_model
from scripts.pretraining.augmentation import augment_example
from scripts.pretraining.cascade import train_cascade
from scripts.pretraining.embedding import fit_embedding_space
from scripts.pretraining.examples import Example, load_examples, measure_yaw
from scripts.pretraining.landmarks import sample_starts, train_regressors, train_verifier

_AUGMENTED_COPY_COUNT = 4
# News photos have few faces with a large yaw.
_MIN_PROFILE_YAW, _EXTRA_PROFILE_COPY_COUNT = 0.25, 8


def build_weights(meshes_path: Path) -> dict[Tensor, NDArray[np.number]]:
    rng, paths = np.random.default_rng(0), list_files("lfw-population/*/*.jpg")
    examples, mean_landmarks = load_examples(paths, meshes_path)
    yaws = measure_yaw(np.array([example.landmarks for example in examples]))
    profiles = [
        example for example, yaw in zip(examples, yaws, strict=True) if yaw > _MIN_PROFILE_YAW
    ]
    originals = examples * _AUGMENTED_COPY_COUNT + profiles * _EXTRA_PROFILE_COPY_COUNT
    augmented = [augment_example(example, rng) for example in originals]
    print(f"{len(examples)} faces, {len(profiles)} of them with a large yaw", flush=True)

    regressor = LandmarkRegressor(mean_landmarks, np.empty(0), np.empty(0))
    negatives = _collect_negative_images(paths, examples)
    cascade = train_cascade(augmented, negatives, regressor, rng)
    relaxed = cascade.relax_thresholds(3)
    false_starts = [
        (image, region)
        for image in map(Pyramid, negatives)
        for region in relaxed.propose_regions(image, 28, 1.3 * min(image.size))[:10]
    ]
    regressor = train_regressors(augmented, regressor, rng)
    regressor = train_verifier(regressor, sample_starts(augmented, regressor, rng, 1), false_starts)
    name_hashes = {xxh32_intdigest(path.parent.name.encode()) for path in paths}
    return {
        Tensor.FERN_PIXEL_PAIRS: cascade.pixel_pairs.astype(np.uint8),
        Tensor.FERN_LEAF_SCORES: cascade.leaf_scores,
        Tensor.FERN_STAGE_ENDS: cascade.stage_ends,
        Tensor.FERN_STAGE_THRESHOLDS: cascade.stage_thresholds,
        Tensor.MEAN_LANDMARKS: mean_landmarks.view(np.float64),
        Tensor.LANDMARK_REGRESSORS: regressor.regressors.astype(np.float16),
        Tensor.LANDMARK_STAGE_THRESHOLDS: regressor.stage_thresholds,
        Tensor.SUBJECT_NAME_HASHES: np.array(sorted(name_hashes), np.uint32),
        **fit_embedding_space(examples, regressor, rng),
        **fit_appearance_model(examples, regressor),
    }


def write_weights(weights: dict[Tensor, NDArray[np.number]], path: Path) -> None:
    tensors = {
        name.value: np.ascontiguousarray(tensor, np.float32 if tensor.dtype == np.float64 else None)
        for name, tensor in weights.items()
    }
    weights_id = xxh3_64_hexdigest(b"".join(tensor.tobytes() for tensor in tensors.values()))
    save_file(tensors, path, {"identity": weights_id})
    print(f"Wrote {path}: {path.stat().st_size / 1e6:.1f} MB, id {weights_id}")


def _collect_negative_images(paths: list[Path], examples: list[Example]) -> list[UInt8Array]:
    """Return non-face images and their transposes, rotated photos, and parts of faces."""
    objects = [read_image(path) for path in list_non_face_images(held_out=False)]
    rotated = [np.rot90(read_image(path), (2, 1, 2, 3)[i % 4]) for i, path in enumerate(paths[::2])]
    parts = [e.pixels[40 + i % 2 * 50 :, 50:142][:60] for i, e in enumerate(examples[::3])]
    return list(
        map(np.ascontiguousarray, objects + [image.T for image in objects] + rotated + parts)
    )


if __name__ == "__main__":
    write_weights(build_weights(Path(sys.argv[1])), Path(*sys.argv[2:] or [WEIGHTS_FILE]))
