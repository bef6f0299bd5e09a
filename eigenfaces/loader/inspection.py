"""Inference of a collection's preprocessing from a sample of its images."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Literal

import numpy as np

from eigenfaces.arrays import Size, sample_evenly
from eigenfaces.detection.alignment import (
    PHOTO_CROP_SIZE,
    AlignmentTemplate,
    InputMode,
    PreprocessingConfig,
    estimate_alignment,
    matches_crop_size,
)
from eigenfaces.detection.locators import MAIN_FACE
from eigenfaces.detection.records import HIGH_CONFIDENCE_LOGIT
from eigenfaces.errors import ImageError
from eigenfaces.images.decode import DecodedImage, ImageSource, is_blank
from eigenfaces.images.geometry import find_typical_size, resize_to_fill
from eigenfaces.loader.reader import Entry, is_video, resolve_entry
from eigenfaces.parallel import map_in_threads
from eigenfaces.pipeline import FacePipeline

type DetectMode = Literal["auto", "always", "never"]

_SAMPLE_SIZE = 21
_MAX_DEFAULT_AREA = 320 * 320  # More pixels cost time and memory, and do not improve accuracy.
# By its longer side, an image is a crop up to the first length and a photo beyond the second. In
# between, it is a photo if its face spans less than the given fraction of that side.
_MAX_CROP_SIDE, _MIN_PHOTO_SIDE, _MAX_PHOTO_FACE_RATIO = 128, 640, 0.55


def infer_preprocessing(
    entries: Sequence[Entry], crop_size: Size | None = None, detect: DetectMode = "auto"
) -> PreprocessingConfig:
    """Decide from an evenly spaced sample whether the images are photos or crops."""
    entries = [entry for entry in entries if not is_video(entry)]
    images = _decode_sample(entries, _SAMPLE_SIZE) or _decode_sample(entries, 50 * _SAMPLE_SIZE)
    if not images or detect == "always" or (detect == "auto" and _contains_photos(images)):
        return PreprocessingConfig.for_photos(crop_size or PHOTO_CROP_SIZE)
    source_size = find_typical_size([image.original_size for image in images])
    crop_size = crop_size or _limit_area(source_size)
    typical = [i for i in images if matches_crop_size(i.original_size, source_size)] or images
    alignment = estimate_alignment(np.stack([resize_to_fill(i.pixels, crop_size) for i in typical]))
    return PreprocessingConfig(
        InputMode.FRAMES if detect == "never" else InputMode.CROPS,
        source_size,
        crop_size,
        alignment
        and AlignmentTemplate(alignment.transform),  # Only training can set is_registered.
    )


def _decode_sample(entries: Sequence[Entry], max_count: int) -> list[DecodedImage]:
    """Decode up to ``max_count`` entries coarsely, omitting the unreadable and the blank ones."""

    def try_decode(source: ImageSource | ImageError) -> DecodedImage | None:
        try:
            return None if isinstance(source, ImageError) else MAIN_FACE.decode_source(source)
        except ImageError:
            return None

    sources = (resolve_entry(entries[index]) for index in sample_evenly(len(entries), max_count))
    images = map_in_threads(try_decode, sources)
    return [image for image in images if image is not None and not is_blank(image.pixels)]


def _contains_photos(images: Sequence[DecodedImage]) -> bool:
    """Return whether a third of the images are large, or show a face with a wide margin."""

    def is_photo(image: DecodedImage) -> bool:
        long_side = max(image.original_size)
        if not _MAX_CROP_SIDE < long_side <= _MIN_PHOTO_SIDE:
            return long_side > _MIN_PHOTO_SIDE
        faces = FacePipeline(computes_embeddings=False).extract_faces(image.pixels)
        # A low-confidence detection counts only if there are too few images for a better one.
        return any(
            (detection.logit >= HIGH_CONFIDENCE_LOGIT or len(images) < 3)
            and detection.transform.scale < _MAX_PHOTO_FACE_RATIO * long_side
            for detection in (face.get_detection() for face in faces)
        )

    required_count = math.ceil(len(images) / 3)
    return len(list(islice(filter(is_photo, images), required_count))) == required_count


def _limit_area(size: Size) -> Size:
    scale = min((_MAX_DEFAULT_AREA / (size[0] * size[1])) ** 0.5, 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
