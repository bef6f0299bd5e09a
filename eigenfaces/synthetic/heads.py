"""Parametric 3-D heads with Lambertian shading, generated from a seed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray, Size, UInt8Array
from eigenfaces.errors import OptionError
from eigenfaces.images.filters import blur_images

DEFAULT_SIZE = (92, 112)


class _Expression(NamedTuple):
    smile: float
    mouth_open: float
    brow_lift: float
    eyes_open: float


EXPRESSIONS = {
    "neutral": _Expression(0.0, 0.0, 0.0, 1.0),
    "happy": _Expression(1.0, 0.35, 0.1, 0.8),
    "sad": _Expression(-0.8, 0.0, -0.4, 0.75),
    "surprised": _Expression(-0.1, 1.0, 1.0, 1.35),
}

# The range of each parameter. Lengths are in half image widths from the center; y points down.
_PARAMETER_RANGES = {
    "width": (0.70, 0.86),
    "height": (1.00, 1.13),
    "jaw": (0.08, 0.36),
    "eye_x": (0.27, 0.36),
    "eye_y": (-0.19, -0.07),
    "eye_size": (0.115, 0.15),
    "brow_gap": (0.13, 0.20),
    "brow_weight": (0.018, 0.042),
    "brow_slope": (-0.2, 0.2),
    "nose_y": (0.20, 0.33),
    "nose_width": (0.075, 0.125),
    "nose_height": (0.13, 0.22),
    "mouth_gap": (0.23, 0.31),
    "mouth_width": (0.20, 0.30),
    "lips": (0.035, 0.065),
    "cheeks": (0.02, 0.09),
    "skin": (0.45, 0.92),
    "hair": (0.06, 0.3),
    "hairline": (-0.82, -0.52),
    "parting": (-0.25, 0.25),
    "hair_length": (-0.25, 0.9),
    "beard": (-1.2, 0.6),
}


@dataclass(frozen=True)
class Head:
    """A surface in frontal view: its depth map and its albedo, both ``(h, w)``."""

    depth: FloatArray
    albedo: FloatArray

    def shade(self, light_x: float = 0.0, light_y: float = 0.0) -> UInt8Array:
        """Render the head under a light from the direction ``(light_x, light_y, 1)``."""
        dy, dx = np.gradient(self.depth, 2 / self.depth.shape[1])
        cosine = (1 - light_x * dx - light_y * dy) / np.sqrt(1 + dx**2 + dy**2)
        cosine = np.maximum(cosine / np.sqrt(1 + light_x**2 + light_y**2), 0)
        specular = 14 * cosine**40 * (self.depth > 0)
        pixels: FloatArray = 255 * self.albedo * (0.3 + 0.72 * cosine) + specular
        return pixels.clip(0, 255).astype(np.uint8)


def sculpt_head(
    person: int,
    expression: str = "neutral",
    *,
    seed: int = 0,
    size: Size = DEFAULT_SIZE,
    turn: float = 0.0,
    shift: complex = 0j,
) -> Head:
    """Generate the head of the subject with the index ``person``, at a yaw of ``turn`` radians."""
    if expression not in EXPRESSIONS:
        raise OptionError(f"expression must be one of {', '.join(EXPRESSIONS)}, got {expression!r}")
    if person < 0:
        raise OptionError(f"person must be 0 or more, got {person}")
    validate_seed_and_size(seed, size)
    rng = np.random.default_rng([seed, person])
    traits = {name: rng.uniform(*bounds) for name, bounds in _PARAMETER_RANGES.items()}
    width, height = size
    y, x = (np.mgrid[:height, :width].astype(np.float32) + 0.5) * 2 / width
    x, y = x - 1 - shift.real, y - height / width - shift.imag

    narrowing = 1 - traits["jaw"] * np.clip(y, 0, 1.2) ** 2
    radius = np.hypot(x / (traits["width"] * narrowing), y / traits["height"])
    dome = np.sqrt(np.maximum(1 - radius**2.6, 0))
    features = _generate_features(x - turn * dome, y, traits, EXPRESSIONS[expression])
    depth_noise, skin_noise, hair_noise = blur_images(
        rng.normal(size=(3, 30, 24)), width / 30, size
    )
    depth = 0.62 * dome + (features.depth + 0.022 * depth_noise) * np.minimum(2 * dome, 1)
    albedo = features.albedo + traits["skin"] * 0.09 * skin_noise

    neck = _compute_mask(np.abs(x) - 0.55 * traits["width"]) * (y > 0)
    background = 0.42 + neck * (traits["skin"] * 0.6 * np.cos(1.6 * x) - 0.42)
    albedo = background + _compute_mask(radius - 1) * (albedo - background)

    crown = np.hypot(
        x / (traits["width"] + 0.11), np.minimum(y + 0.1, 0.45 * y) / (traits["height"] + 0.02)
    )
    fringe = (
        y - traits["hairline"] - 1.0 * (x - traits["parting"]) ** 2 * np.abs(x) - 0.08 * hair_noise
    )
    sides = np.maximum(0.95 - radius, y - traits["hair_length"])
    hair = _compute_mask(crown - 1) * _compute_mask(
        np.minimum(np.maximum(fringe, y + 0.15), sides), 0.03
    )
    hair_texture = 1 + 0.22 * np.sin(
        46 * np.arctan2(x - traits["parting"], y + 1.5) + 9 * hair_noise
    )
    albedo += hair * (traits["hair"] * hair_texture - albedo)
    return Head(depth + 0.03 * hair, albedo.clip(0, 1))


def validate_seed_and_size(seed: int, size: Size) -> None:
    if seed < 0:
        raise OptionError(f"seed must be 0 or more, got {seed}")
    if min(size) < 1:
        raise OptionError(f"each side must be 1 pixel or more, got {size[0]}x{size[1]}")


def _generate_features(
    x: FloatArray, y: FloatArray, traits: dict[str, float], expression: _Expression
) -> Head:
    """Return the depth and the albedo of the eyes, eyebrows, nose and mouth on flat skin."""
    abs_x = np.abs(x)  # The face is symmetric.
    eye_x, eye_y = abs_x - traits["eye_x"], y - traits["eye_y"]
    nose_y = y - traits["nose_y"]
    mouth_x = x / (
        traits["mouth_width"] * (1 + 0.18 * expression.smile - 0.22 * expression.mouth_open)
    )
    mouth_y = (
        nose_y - traits["mouth_gap"] + 0.06 * expression.smile * (np.minimum(mouth_x**2, 1.5) - 0.4)
    )
    brow_y = (
        eye_y
        + traits["brow_gap"]
        + 0.06 * expression.brow_lift
        - 1.5 * eye_x**2
        + traits["brow_slope"] * eye_x
    )

    bridge = np.clip((eye_y + 0.12) / (traits["nose_y"] - traits["eye_y"] + 0.12), 0, 1)
    nose = bridge * _compute_gaussian(
        x, np.maximum(nose_y, 0), traits["nose_width"] * (0.6 + 0.4 * bridge), 0.07
    )
    depth = traits["nose_height"] * nose
    depth += 0.04 * _compute_gaussian(abs_x - 1.1 * traits["nose_width"], nose_y - 0.02, 0.05, 0.05)
    depth += 0.03 * _compute_gaussian(eye_x, eye_y, 0.11, 0.06) - 0.085 * _compute_gaussian(
        eye_x, eye_y + 0.02, 0.2, 0.13
    )
    depth += (traits["cheeks"] + 0.025 * expression.smile) * _compute_gaussian(
        abs_x - 0.4, nose_y + 0.04, 0.2, 0.17
    )
    depth += 0.045 * _compute_gaussian(mouth_x, mouth_y, 0.9, 0.1) - 0.02 * _compute_gaussian(
        mouth_x, mouth_y, 1, 0.025
    )
    depth += 0.05 * _compute_gaussian(x, mouth_y - 0.3, 0.2, 0.12)

    albedo = np.full(x.shape, traits["skin"], np.float32)

    def blend_albedo(mask: FloatArray, value: float) -> None:
        albedo[...] += mask * (value - albedo)

    blend_albedo(
        max(traits["beard"], 0) * _compute_mask(0.12 - nose_y - 0.45 * x**2, 0.05), traits["hair"]
    )
    blend_albedo(0.22 * _compute_gaussian(eye_x, eye_y + 0.02, 0.18, 0.1), 0.1)
    blend_albedo(
        0.9 * _compute_gaussian((eye_x / 0.17) ** 2, brow_y, 1, 1.3 * traits["brow_weight"]),
        0.6 * traits["hair"],
    )
    lid = 0.4 * traits["eye_size"] * expression.eyes_open * (1 - (eye_x / traits["eye_size"]) ** 2)
    blend_albedo(0.85 * _compute_mask(np.abs(eye_y + 0.012) - lid - 0.012, 0.008), 0.1)
    eye = _compute_mask(np.abs(eye_y) - lid + 0.004, 0.008)
    blend_albedo(eye, 0.45 + 0.45 * traits["skin"])
    blend_albedo(
        eye * _compute_mask(np.hypot(eye_x, eye_y + 0.008) - 0.055, 0.008),
        0.04 + 0.4 * traits["hair"],
    )
    blend_albedo(
        0.75 * _compute_gaussian(abs_x - 0.7 * traits["nose_width"], nose_y - 0.065, 0.036, 0.02),
        0.08,
    )
    arch = 1 - mouth_x**2
    gap = 0.07 * expression.mouth_open
    blend_albedo(
        _compute_mask(np.abs(mouth_y) - (traits["lips"] + gap) * arch), 0.66 * traits["skin"]
    )
    blend_albedo(_compute_mask(np.abs(mouth_y) - (0.012 + gap) * arch, 0.008) * (arch > 0), 0.1)
    blend_albedo(
        max(expression.smile, 0)
        * _compute_mask(np.abs(mouth_y + 0.004) - gap * (arch - 0.2), 0.006),
        0.85,
    )
    return Head(depth, albedo)


def _compute_gaussian(
    x: FloatArray, y: FloatArray, width: float | FloatArray, height: float
) -> FloatArray:
    gaussian: FloatArray = np.exp(-np.minimum((x / width) ** 2 + (y / height) ** 2, 30))
    return gaussian


def _compute_mask(distance: FloatArray, softness: float = 0.012) -> FloatArray:
    """Return a soft mask that is 1 mask a signed distance is negative, and 0 elsewhere."""
    mask: FloatArray = 0.5 - 0.5 * np.tanh(distance / softness)
    return mask
