"""Data augmentation: photometric and geometric degradations of the pretraining faces."""

import cmath
import io
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy.ndimage import shift
from skimage import exposure, filters, transform, util

from eigenfaces.arrays import FloatArray, UInt8Array
from eigenfaces.images.encode import encode_jpeg
from eigenfaces.images.geometry import SimilarityTransform
from scripts.pretraining.examples import FACE_SIZE, FLIPPED_INDICES, IMAGE_SIZE, Example


def augment_example(example: Example, rng: np.random.Generator) -> Example:
    """Apply random illumination, exposure, occlusion, truncation, flipping, scaling and noise."""
    image, landmarks = util.img_as_float32(example.pixels), example.landmarks
    if rng.random() < 0.3:
        image = image * _render_illumination(example.depth, rng)
    image = exposure.adjust_gamma(image, np.exp(rng.normal(0, 0.25)), np.exp(rng.normal(-0.1, 0.4)))
    if rng.random() < 0.12:  # An occluder, such as a hand or a microphone.
        (x, y), (width, height) = rng.integers(40, 130, 2), rng.integers(20, 50, 2)
        image[y : y + height, x : x + width] = image[:height, :width]
    if rng.random() < 0.3:
        image = _truncate_borders(image, rng)
    if rng.random() < 0.5:
        image, landmarks = image[:, ::-1], (IMAGE_SIZE[0] - landmarks.conj())[FLIPPED_INDICES]
    scale = rng.uniform(0.3, 0.7) if rng.random() < 0.4 else 1.0
    stretch = np.exp(rng.normal(0, 0.11)) if rng.random() < 0.4 else 1.0
    width, height = round(IMAGE_SIZE[0] * scale * stretch), round(IMAGE_SIZE[1] * scale / stretch)
    if (width, height) != IMAGE_SIZE:
        image = transform.resize(image, (height, width), mode="edge")
    landmarks = (
        landmarks.real * width / IMAGE_SIZE[0] + 1j * landmarks.imag * height / IMAGE_SIZE[1]
    )
    image = image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0, 2.5 / 255)
    return example._replace(pixels=_convert_to_uint8(image), landmarks=landmarks)


def jitter_transform(
    face: SimilarityTransform,
    rng: np.random.Generator,
    shift_std: float,
    scale_std: float,
    roll_std: float,
) -> SimilarityTransform:
    """Perturb a transform. The deviations are in box sides, log scale and radians."""
    stds = shift_std, shift_std, scale_std, roll_std
    x, y, log_scale, roll = rng.normal(size=4).clip(-2.5, 2.5) * stds
    return face @ SimilarityTransform(complex(x, y), cmath.exp(complex(log_scale, roll)))


def list_camera_effects(rng: np.random.Generator) -> list[Callable[[UInt8Array], UInt8Array]]:
    """Return changes that a camera applies to every face, which raise impostor similarities."""

    def on_floats(effect: Callable[[FloatArray], FloatArray]) -> Callable[[UInt8Array], UInt8Array]:
        return lambda pixels: _convert_to_uint8(effect(util.img_as_float(pixels)))

    return [
        on_floats(lambda image: filters.gaussian(image, 2)),
        on_floats(lambda image: filters.unsharp_mask(image, 1, 2)),
        lambda pixels: np.asarray(Image.open(io.BytesIO(encode_jpeg(pixels, 20)))),
        on_floats(lambda image: util.random_noise(image, var=(6 / 255) ** 2, rng=rng)),
        on_floats(lambda image: exposure.rescale_intensity(image, (0, 1), (0.4, 0.8))),
        on_floats(lambda image: exposure.adjust_gamma(image, 1.8)),
        on_floats(lambda image: exposure.adjust_gamma(image, gain=1.7)),
        lambda pixels: np.pad(
            pixels[42:-40, 55:-55], ((42, 40), (55, 55)), "edge"
        ),  # A tight crop.
    ]


def _convert_to_uint8(image: FloatArray) -> UInt8Array:
    return util.img_as_ubyte(image.clip(0, 1))


def _render_illumination(depth: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return Lambertian shading with cast shadows, for a random light and ambient level."""
    azimuth, elevation = rng.uniform(-1.5, 1.5), rng.uniform(-0.9, 0.6)
    x, y, z = (
        np.cos(elevation) * np.sin(azimuth),
        np.sin(elevation),
        np.cos(elevation) * np.cos(azimuth),
    )
    dy, dx = np.gradient(depth)
    shading = np.maximum(z - x * dx - y * dy, 0) / np.sqrt(1 + dx**2 + dy**2)
    for distance in (2, 4, 8):
        occluder_depth = shift(depth, (-distance * y, -distance * x), order=0, mode="nearest")
        shading *= np.clip(1.5 + depth + distance * z - occluder_depth, 0, 1)
    ambient = np.exp(rng.uniform(np.log(0.03), np.log(0.5)))
    illumination = filters.gaussian(ambient + shading, 0.5, mode="reflect").astype(np.float32)
    return transform.resize(illumination, IMAGE_SIZE[::-1], mode="edge")


def _truncate_borders(image: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Replace the image near the face on random sides, as a tight crop or a black border does."""
    max_margins = (0.5 * IMAGE_SIZE[0] - FACE_SIZE * np.array([0.3, 0.45, 0.36, 0.36])).astype(int)
    top, bottom, left, right = (max_margins - rng.integers(0, 26, 4)) * (rng.random(4) < 0.7)
    inner = image[top : IMAGE_SIZE[1] - bottom, left : IMAGE_SIZE[0] - right]
    return np.pad(
        inner, ((top, bottom), (left, right)), "edge" if rng.random() < 0.8 else "constant"
    )
