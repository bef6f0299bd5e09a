"""Large inputs for the speed benchmarks, derived from the real datasets."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from PIL import Image

import eigenfaces as ef
from eigenfaces.arrays import FloatArray, Size, UInt8Array, generate_batch_slices, normalize_vectors
from eigenfaces.pretrained.weights import Tensor, load_tensor
from scripts.benchmarks.protocols import get_standard_protocol
from scripts.datasets import get_data_directory


def generate_faces(subject_count: int, image_count: int, size: Size) -> UInt8Array:
    """Sample subjects from ORL's PCA, with within-subject variation and sensor noise."""
    space = ef.fit_pca(ef.load_faces(get_data_directory() / "orl", size=size).matrix, whiten=True)
    rng = np.random.default_rng(0)
    faces = np.empty((subject_count * image_count, size[1] * size[0]), np.uint8)
    for batch in generate_batch_slices(len(faces), 100 * image_count):
        count = batch.stop - batch.start
        identity = rng.standard_normal((count // image_count, space.k), np.float32).repeat(
            image_count, 0
        )
        pixels = space.reconstruct(
            0.85 * identity + 0.5 * rng.standard_normal(identity.shape, np.float32)
        )
        faces[batch] = (pixels + rng.integers(-4, 5, pixels.shape, np.int8)).clip(0, 255)
    return faces.reshape(-1, size[1], size[0])


def write_subject_directories(directory: Path, faces: UInt8Array, image_count: int) -> None:
    for index, face in enumerate(faces):
        path = directory / f"p{index // image_count}" / f"{index % image_count}.pgm"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(path)


def write_phone_photo(path: Path, rows: int = 1) -> None:
    """Write a grid of LFW photos as a 12-megapixel JPEG. Noise makes its decoding realistic."""
    side, columns = 3000 // rows, 4 * rows // 3
    tiles = [
        Image.open(file).resize((side, side))
        for file, _ in get_standard_protocol("LFW-62").test[::10][: rows * columns]
    ]
    grid = np.vstack([np.hstack(tiles[row * columns : (row + 1) * columns]) for row in range(rows)])
    margin = (4000 - grid.shape[1]) // 2
    padded = np.pad(grid, ((0, 0), (margin, margin), (0, 0)), "edge")
    noise = np.random.default_rng(0).normal(0, 3, (*padded.shape[:2], 1))
    Image.fromarray((padded + noise).clip(0, 255).astype(np.uint8)).save(path, "JPEG", quality=92)


def write_video(path: Path, subject_clips: list[list[Path]], duration: int) -> int:
    """Write two subjects' clips side by side at 720p, looped for ``duration`` seconds."""

    def iter_half_frames(clips: list[Path]) -> Iterator[UInt8Array]:
        for clip in cycle(clips):
            for frame in av.open(clip).decode(video=0):
                yield frame.to_ndarray(format="rgb24", width=960, height=720)[:, 160:800]

    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", 30, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for pair in islice(zip(*map(iter_half_frames, subject_clips), strict=False), 30 * duration):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.hstack(pair), "rgb24")))
        container.mux(stream.encode())
    return duration


def generate_embeddings(subject_count: int, image_count: int) -> FloatArray:
    """Sample embeddings with the pretrained spectrum and a genuine similarity of about 0.5."""
    rng, stds = (
        np.random.default_rng(0),
        np.sqrt(load_tensor(Tensor.EMBEDDING_VARIANCES, np.float32)),
    )
    embeddings = rng.standard_normal((subject_count, image_count, len(stds)), np.float32)
    embeddings += rng.standard_normal((subject_count, 1, len(stds)), np.float32)
    return normalize_vectors(embeddings.reshape(subject_count * image_count, -1) * stds)
