"""The only route from an image to its faces: decode, locate, align and embed."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeGuard

import numpy as np
from PIL import Image
lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import FloatArray, UInt8Array, generate_batch_slices
from eigenfaces.detection.alignment import (
    AlignmentTemplate,
    InputMode,
    PreprocessingConfig,
    compare_aspect_ratios,
    locate_faces_in_crops,
)
from eigenfaces.detection.crop_classifier import classify_by_landmarks
from eigenfaces.detection.locators import (
    COARSE_LONG_SIDE,
    EXPORTED_FACES,
    MAIN_FACE,
    BoxLocator,
    FaceLocator,
    FaceSearch,
)
from eigenfaces.detection.records import Detection, DetectionResult
from eigenfaces.detection.regions import fit_landmarks_at
from eigenfaces.errors import ImageError, NoFaceError, OptionError
from eigenfaces.features.embedding import get_embedding_size, load_pretrained_space
from eigenfaces.features.face import Face
from eigenfaces.images.decode import ImageSource, add_path_to_error, get_source_path, is_blank
from eigenfaces.images.geometry import (
    SimilarityTransform,
    compute_fill_transform,
    get_center,
    resize_to_fill,
)
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.parallel import (
    ProgressCallback,
    ignore_progress,
    map_adaptively,
    map_with_estimate,
    single_blas_thread,
)

type ExtractionResult = list[Face] | ImageError
"""The faces of an image, or the error that prevented decoding it."""

CONTEXT_CROP_SIZE = (128, 128)
CONTEXT_ALIGNMENT = AlignmentTemplate(SimilarityTransform(get_center(CONTEXT_CROP_SIZE) - 4j, 80))

_PHOTO_CONFIG = PreprocessingConfig.for_photos()
_MAX_RESIZED_CROP_ASPECT_DIFFERENCE = 0.35  # See compare_aspect_ratios.
_EMBEDDING_BATCH_SIZE = 16
_SECONDS_PER_EMBEDDING = 0.002


@dataclass(frozen=True)
class FacePipeline:
    """Extracts faces for training, enrollment, queries, grouping and video alike.

    Attributes:
        config: How the faces are aligned, and which images are used as crops.
        computes_embeddings: Whether detected faces get an embedding. An image that is used as a
            crop never does, because ``add_embeddings`` is faster in batches and often not needed.
        keeps_context: Whether detected faces get a ``context_crop``.
    """

    config: PreprocessingConfig = _PHOTO_CONFIG
    computes_embeddings: bool = True
    keeps_context: bool = False

    def extract_faces(self, source: ImageSource, locator: FaceLocator = MAIN_FACE) -> list[Face]:
        """Return the faces that ``locator`` selects. An ``ImageError`` names the source's path."""
        result = self.try_extract_faces(source, locator)
        if isinstance(result, ImageError):
            raise add_path_to_error(result, source)
        return result

    def require_faces(self, source: ImageSource, locator: FaceLocator = MAIN_FACE) -> list[Face]:
        """Run ``extract_faces``, and raise ``NoFaceError`` instead of returning no face."""
        if not (faces := self.extract_faces(source, locator)):
            raise add_path_to_error(NoFaceError(), source)
        return faces

    def try_extract_faces(
        self, source: ImageSource | ImageError, locator: FaceLocator = MAIN_FACE
    ) -> ExtractionResult:
        """Return the faces or the error. An error in place of the source is passed through."""
        if isinstance(source, ImageError):
            return source
        try:
            return self._run_stages(source, locator)
        except ImageError as error:
            return ImageError(str(error))  # Drops the traceback, which references the pixels.

    def extract_batch(
        self, sources: Sequence[ImageSource], locator: FaceLocator = MAIN_FACE
    ) -> Iterator[ExtractionResult]:
        """Run ``try_extract_faces`` on each source, in worker processes where that is faster."""
        extract = partial(self.try_extract_faces, locator=locator)
        if not len(sources) or self._is_prepared_crop(sources[0]):
            return map(extract, sources)
        return map_sources(extract, sources)

    def _run_stages(self, source: ImageSource, locator: FaceLocator) -> list[Face]:
        if self._is_prepared_crop(source):
            return [] if is_blank(source) else [Face(source.copy())]
        crop_size = self.config.crop_size
        image = locator.decode_source(source, max(COARSE_LONG_SIDE, *crop_size))
        if not self.config.has_photos and is_blank(image.pixels):
            return []
        if self.config.skips_detection(image.original_size):
            return [Face(resize_to_fill(image.pixels, crop_size).copy())]
        with single_blas_thread:
            result = locator.locate_faces(source, image)
            if not self._is_resized_crop(result):
                return self._build_faces(result)
            crop = resize_to_fill(image.pixels, crop_size).copy()
            return [Face(crop)] if result.detections or classify_by_landmarks(crop[None])[0] else []

    def _build_faces(self, result: DetectionResult) -> list[Face]:
        image, detections, downscale = result
        alignment = self.config.alignment
        assert alignment is not None
        embeddings = None
        if self.computes_embeddings and detections:
            embeddings = _embed_detections([image] * len(detections), detections)
        return [
            Face(
                crop=alignment.warp_face(image, detection.transform, self.config.crop_size),
                detection=detection.scale_to_original(downscale),
                context_crop=CONTEXT_ALIGNMENT.warp_face(
                    image, detection.transform, CONTEXT_CROP_SIZE
                )
                if self.keeps_context
                else None,
                identity_vector=None if embeddings is None else embeddings[index],
                is_verified=True,
                saliency=detection.saliency,
            )
            for index, detection in enumerate(detections)
        ]

    def _is_prepared_crop(self, source: ImageSource) -> TypeGuard[UInt8Array]:
        """Return whether a source is an array that already has the crops' size and dtype."""
        return (
            isinstance(source, np.ndarray)
            and source.shape == self.config.crop_size[::-1]
            and source.dtype == np.uint8
            and not self.config.has_photos
        )

    def _is_resized_crop(self, result: DetectionResult) -> bool:
        """Return whether an image is framed like the set's crops, at another resolution."""
        input_mode, source_size, crop_size, alignment = self.config
        if input_mode is not InputMode.CROPS or alignment is None:
            return False
        to_crop = compute_fill_transform(result.image.size, crop_size)
        aspect_difference = compare_aspect_ratios(result.image.size, source_size)
        return aspect_difference <= _MAX_RESIZED_CROP_ASPECT_DIFFERENCE and all(
            (to_crop @ detection.transform).is_near(alignment.transform)
            for detection in result.detections
        )


def extract_faces(
    image: ImageSource, *, boxes: ArrayLike | None = None, smallest: int | None = None
) -> list[Face]:
    """Return every face of an image with its embedding, the main face first. It needs no model.

    Args:
        boxes: ``[x, y, width, height]`` boxes from any detector, which replace the search. There is
            then one face for each box, in the same order. A box without a face gets a
            ``confidence`` near 0, and its embedding matches nothing.
        smallest: The side of the smallest face to search for, in pixels. A larger value is faster.
    """
    if boxes is None:
        return FacePipeline().extract_faces(image, replace(EXPORTED_FACES, min_face_size=smallest))
    if smallest is not None:
        raise OptionError("smallest limits the search, which boxes replaces: pass only one of them")
    locator = BoxLocator.from_boxes(boxes)
    return [
        replace(face, detection=locator.restore_box(face.get_detection(), index))
        for index, face in enumerate(FacePipeline().extract_faces(image, locator))
    ]


def detect(image: ImageSource, *, smallest: int | None = None) -> list[Detection]:
    """Return every face of an image, the main face first. A larger ``smallest`` side is faster."""
    faces = FacePipeline(computes_embeddings=False).extract_faces(image, FaceSearch(smallest))
    return [face.get_detection() for face in faces]


def convert_empty_to_error(result: ExtractionResult) -> ExtractionResult:
    """Replace an empty list of faces by ``NoFaceError``."""
    return result or NoFaceError()


def map_sources[R](
    function: Callable[[ImageSource], R], sources: Sequence[ImageSource]
) -> Iterator[R]:
    """Map over images in order, in worker processes where that is faster."""
    if any(isinstance(source, Image.Image) for source in sources):  # An open file has no pickle.
        return map(function, sources)
    # A reused worker may have another working directory.
    absolute = [os.path.abspath(p) if (p := get_source_path(s)) else s for s in sources]  # noqa: PTH100
    return map_adaptively(function, absolute, len(absolute))


def add_embeddings(faces: Sequence[Face], alignment: AlignmentTemplate | None) -> list[Face]:
    """Compute the missing embeddings of faces whose crops have this alignment."""
    if not (crops := [face.crop for face in faces if face.identity_vector is None]):
        return list(faces)
    embeddings = iter(embed_crops(np.array(crops), alignment))
    return [
        replace(face, identity_vector=next(embeddings)) if face.identity_vector is None else face
        for face in faces
    ]


def embed_crops(
    crops: UInt8Array,
    alignment: AlignmentTemplate | None,
    progress: ProgressCallback = ignore_progress,
) -> FloatArray:
    """Embed ``(n, h, w)`` crops in which the face is expected near ``alignment``."""
    return _embed_in_batches(crops, partial(locate_faces_in_crops, alignment=alignment), progress)


def embed_warped_faces(
    images: UInt8Array, alignment: AlignmentTemplate, progress: ProgressCallback = ignore_progress
) -> FloatArray:
    """Embed ``(n, h, w)`` images that ``alignment.warp_face`` produced, such as context crops."""
    locate = partial(fit_landmarks_at, transform=alignment.transform)
    return _embed_in_batches(images, locate, progress)


type _LocateFunction = Callable[[list[Pyramid]], list[Detection]]


def _embed_in_batches(
    images: UInt8Array, locate: _LocateFunction, progress: ProgressCallback
) -> FloatArray:
    embed = partial(_locate_and_embed, locate=locate)
    batches = list(generate_batch_slices(len(images), _EMBEDDING_BATCH_SIZE))
    estimated_seconds = len(images) * _SECONDS_PER_EMBEDDING
    results = map_with_estimate(embed, (images[batch] for batch in batches), estimated_seconds)
    embeddings = np.empty((len(images), get_embedding_size()), np.float32)
    for result, batch in zip(results, batches, strict=True):
        embeddings[batch] = result
        progress("Computing embeddings", batch.stop, len(images))
    return embeddings


def _locate_and_embed(images: UInt8Array, locate: _LocateFunction) -> FloatArray:
    pyramids = [Pyramid(image) for image in images]
    return _embed_detections(pyramids, locate(pyramids))


def _embed_detections(images: Sequence[Pyramid], detections: Sequence[Detection]) -> FloatArray:
    """Every embedding in the package is computed by this call."""
    return load_pretrained_space().embed_detections(images, detections)
