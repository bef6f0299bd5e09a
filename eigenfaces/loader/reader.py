"""Extraction of the faces from a collection's images and videos."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from eigenfaces.arrays import UInt8Array
from eigenfaces.detection.alignment import PreprocessingConfig
from eigenfaces.detection.locators import MAIN_FACE, PROMINENT_FACES
from eigenfaces.errors import ImageError, NoFaceError, VideoError
from eigenfaces.images.decode import ImageSource
from eigenfaces.loader.assembly import ImageInfo, assemble_face_set
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.files import VIDEO_SUFFIX, File, resolve_file
from eigenfaces.loader.manifest import ManifestEntry
from eigenfaces.parallel import ProgressCallback, ignore_progress, map_adaptively
from eigenfaces.pipeline import ExtractionResult, FacePipeline
lazy from eigenfaces.video.sampler import sample_video


class ArrayEntry(NamedTuple):
    """The counterpart of ``ManifestEntry`` for an image in memory."""

    path: str
    label: str
    pixels: UInt8Array


type Entry = ManifestEntry | ArrayEntry


def list_array_entries(faces: FaceSet) -> list[ArrayEntry]:
    """Return the images from which a ``FaceSet`` was constructed, to be read like files."""
    images = faces.columns.originals or faces.images
    return list(map(ArrayEntry, faces.paths, faces.labels, images, strict=True))


def create_loading_pipeline(config: PreprocessingConfig) -> FacePipeline:
    """Return the pipeline for faces that will be stored in a set with this preprocessing."""
    return FacePipeline(config, keeps_context=config.has_photos)


def read_entries(
    entries: Sequence[Entry],
    config: PreprocessingConfig,
    *,
    is_labeled: bool,
    progress: ProgressCallback = ignore_progress,
) -> FaceSet:
    """Read one face from each image: the labeled subject's, or else the main face."""
    pipeline = create_loading_pipeline(config)
    images: list[Entry] = []
    video_results: list[tuple[ImageInfo, ExtractionResult]] = []
    for entry in entries:
        if isinstance(entry, ManifestEntry) and is_video(entry) and (entry.label or not is_labeled):
            video_results += read_video(ImageInfo(entry.path, entry.label), entry.file, pipeline)
        else:
            images.append(entry)
    extract = partial(
        pipeline.try_extract_faces, locator=PROMINENT_FACES if is_labeled else MAIN_FACE
    )
    sources = (resolve_entry(entry, is_labeled) for entry in images)
    results = chain(
        map_adaptively(extract, sources, len(images)), (result for _, result in video_results)
    )
    infos = [ImageInfo(e.path, e.label) for e in images] + [info for info, _ in video_results]
    return assemble_face_set(infos, results, config, progress=progress)


def is_video(entry: Entry) -> bool:
    return isinstance(entry, ManifestEntry) and bool(VIDEO_SUFFIX.search(entry.path))


def resolve_entry(entry: Entry, requires_label: bool = False) -> ImageSource | ImageError:
    """Return the pipeline's input for an entry, or the error that makes it unusable."""
    try:
        source = entry.pixels if isinstance(entry, ArrayEntry) else resolve_file(entry.file)
    except ImageError as error:
        return error
    if requires_label and not entry.label:
        return ImageError("no name: no row lists one, or the file is in no person's directory")
    return source


def read_video(
    info: ImageInfo, file: File, pipeline: FacePipeline
) -> Iterator[tuple[ImageInfo, ExtractionResult]]:
    """Yield a few frames' faces as if they were photos, or else one error."""
    try:
        if not pipeline.config.has_faces:
            raise ImageError("a video, among images that are not faces")
        if not (samples := sample_video(resolve_file(file), pipeline)):
            raise NoFaceError
    except (ImageError, VideoError) as error:
        yield info, error if isinstance(error, NoFaceError) else ImageError(str(error))
        return
    for time, faces in samples:
        yield info._replace(path=f"{info.path} at {time:.1f} s"), faces
