"""Face chips: the small color JPEGs that a library shows, and embeds again for new weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import FloatArray
from eigenfaces.detection.alignment import AlignmentTemplate
from eigenfaces.detection.locators import FaceSearch
from eigenfaces.detection.records import Detection
from eigenfaces.errors import ImageError
from eigenfaces.images.decode import ImageSource, decode_image, read_image
from eigenfaces.images.encode import encode_jpeg
from eigenfaces.images.geometry import Box, SimilarityTransform, get_center
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.pipeline import FacePipeline, embed_warped_faces

# The library format fixes this geometry. The margin lets `train` read a chip as a photo.
_CHIP_SIZE = (256, 256)
_CHIP_ALIGNMENT = AlignmentTemplate(SimilarityTransform(get_center(_CHIP_SIZE), 124))
_JPEG_QUALITY = 92


class ScannedFace(NamedTuple):
    """A face as the index stores it. ``chip`` is empty if no library is written."""

    box: Box
    embedding: FloatArray
    chip: bytes


def scan_photo(
    source: ImageSource, search: FaceSearch, renders_chips: bool
) -> list[ScannedFace] | ImageError:
    """Run the pipeline on a photo, and reduce each face to what the index stores."""
    faces = FacePipeline().try_extract_faces(source, search)
    if isinstance(faces, ImageError):
        return faces
    detections = [face.get_detection() for face in faces]
    try:
        chips = _render_chips(source, detections) if renders_chips and faces else [b""] * len(faces)
    except ImageError as error:
        return ImageError(str(error))
    return [
        ScannedFace(detection.box, face.get_identity_vector(), chip)
        for detection, face, chip in zip(detections, faces, chips, strict=True)
    ]


def embed_chips(chips: Sequence[bytes]) -> FloatArray:
    """Embed chips, with the landmark fit starting at the face's known position."""
    return embed_warped_faces(np.array([read_image(chip) for chip in chips]), _CHIP_ALIGNMENT)


def _render_chips(source: ImageSource, detections: Sequence[Detection]) -> list[bytes]:
    """Decode the photo in color, at the resolution that its smallest face needs."""
    min_face_size = min(detection.transform.scale for detection in detections)
    long_side = max(detections[0].image_size) * _CHIP_ALIGNMENT.transform.scale / min_face_size
    image = decode_image(source, round(long_side), color=True)
    planes = np.atleast_3d(image.pixels).transpose(2, 0, 1)
    channels = [Pyramid(np.ascontiguousarray(plane)) for plane in planes]
    chips = []
    for detection in detections:
        transform = detection.transform.scale_output(1 / image.downscale)
        warped = [_CHIP_ALIGNMENT.warp_face(channel, transform, _CHIP_SIZE) for channel in channels]
        chips.append(encode_jpeg(np.dstack(warped).squeeze(), _JPEG_QUALITY))
    return chips
