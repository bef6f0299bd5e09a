"""Batching of images from sequences, arrays and iterators."""

import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from eigenfaces.errors import ImageError
from eigenfaces.images.decode import ImageSource

_BATCH_SIZE = 256


def batch_images(
    images: Iterable[ImageSource], *, buffer_paths: bool
) -> Iterator[list[ImageSource]]:
    """Yield batches, each of which must be processed before the next one is requested.

    An iterator may reuse its pixel buffer, so each array or Pillow image from one ends the batch.
    Its paths and bytes do too unless ``buffer_paths`` is set, because the iterator may block.
    """
    shape: tuple[int, ...] = images.shape if isinstance(images, np.ndarray) else ()
    is_single_array = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_single_array or isinstance(images, str | bytes | os.PathLike | Image.Image):
        raise ImageError("expected a list of images, got a single image")
    is_sequence, batch = bool(shape) or isinstance(images, Sequence), []
    for image in images:
        batch.append(image)
        can_buffer = is_sequence or (buffer_paths and isinstance(image, str | bytes | os.PathLike))
        if len(batch) == _BATCH_SIZE or not can_buffer:
            yield batch
            batch = []
    if batch:
        yield batch
