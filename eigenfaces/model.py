"""The trained model that users hold: identify, verify, embed and save."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.arrays import BoolArray, FloatArray, UInt8Array, sample_evenly
from eigenfaces.detection.crop_classifier import classify_by_references, sample_edge_descriptors
from eigenfaces.detection.locators import MAIN_FACE, FaceSearch
from eigenfaces.errors import ImageError, NoFaceError
from eigenfaces.features.face import Face, stack_crops
from eigenfaces.images.batching import batch_images
from eigenfaces.images.decode import ImageSource, add_path_to_error, get_source_path
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.parallel import single_blas_thread
from eigenfaces.pipeline import ExtractionResult, FacePipeline, convert_empty_to_error
from eigenfaces.pretrained import weights
from eigenfaces.recognizer.decision import Threshold
from eigenfaces.recognizer.identification import Recognizer
from eigenfaces.recognizer.options import Options
from eigenfaces.recognizer.results import Result, VerificationResult
from eigenfaces.storage.history import EditHistory
from eigenfaces.storage.schema import serialize_model
from eigenfaces.subspace.rules import ComponentRule
lazy from eigenfaces.storage.safeguards import save_model
lazy from eigenfaces.subspace.pca import fit_pca_up_to_rank
lazy from eigenfaces.subspace.projection import Subspace

_MAX_BASIS_FACE_COUNT = 3000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model. It is immutable: ``enroll`` and ``forget`` return a new one.

    The identifying methods share three options. ``top`` is the number of people to list as
    candidates. ``threshold`` is a distance, ``"auto"`` for the calibrated one, or None to always
    name the nearest person. ``smallest`` is the minimum side of a face, in pixels.
    """

    faces: FaceSet
    options: Options
    recognizer: Recognizer
    history: EditHistory = field(default_factory=lambda: EditHistory({}))

    def __repr__(self) -> str:
        return f"<Model: {self.options.method}, k={self.k}, {self.faces.format_counts()}>"

    @property
    def k(self) -> int:
        """The number of principal components that matching uses."""
        return self.recognizer.embedder.k

    @property
    def threshold(self) -> float:
        """The maximum distance of a match."""
        return self.recognizer.identification_rule.threshold

    @cached_property
    def pipeline(self) -> FacePipeline:
        uses_pretrained_space = self.recognizer.templates is not None
        return FacePipeline(self.faces.preprocessing, computes_embeddings=uses_pretrained_space)

    def identify(
        self, image: ImageSource, *, top: int = 1, threshold: Threshold = "auto"
    ) -> Result:
        """Identify the main face of a path, bytes, Pillow image or array."""
        faces = self.pipeline.extract_faces(image)
        return self._identify_batch([image], [faces], top, threshold)[0][0]

    def identify_all(
        self,
        image: ImageSource,
        *,
        top: int = 1,
        threshold: Threshold = "auto",
        smallest: int | None = None,
    ) -> list[Result]:
        """Identify every face, the main face first. An image with none gives one ``no_face``."""
        faces = self.pipeline.extract_faces(image, FaceSearch(smallest))
        return self._identify_batch([image], [faces], top, threshold)[0]

    def identify_many(
        self, images: Iterable[ImageSource], *, top: int = 1, threshold: Threshold = "auto"
    ) -> list[Result]:
        """Identify the main face of each image. An unreadable image gets the status ``error``."""
        results = []
        for batch in batch_images(images, buffer_paths=True):
            extracted = self.pipeline.extract_batch(batch)
            results += [main for [main] in self._identify_batch(batch, extracted, top, threshold)]
        return results

    def stream(
        self,
        images: Iterable[ImageSource],
        *,
        top: int = 1,
        threshold: Threshold = "auto",
        every: bool = True,
        smallest: int | None = None,
    ) -> Iterator[list[Result]]:
        """Yield the results for each image, in bounded memory.

        An iterator's image is processed before the next one is requested, so it may be a camera.
        """
        search = FaceSearch(smallest) if every else MAIN_FACE
        for batch in batch_images(images, buffer_paths=False):
            extracted = self.pipeline.extract_batch(batch, search)
            yield from self._identify_batch(batch, extracted, top, threshold)

    def identify_faces(
        self, faces: Sequence[Face], *, top: int = 1, threshold: Threshold = "auto"
    ) -> list[Result]:
        """Identify faces that ``pipeline`` has extracted.

        For speed, a crop is classified as a face or a non-face only if it would get a name.
        """
        # Matching takes a negligible time after detection, unless BLAS threads stall under load.
        with single_blas_thread if faces and faces[0].detection else nullcontext():
            results = self.recognizer.identify_faces(faces, top, threshold)
        named = [i for i, result in enumerate(results) if result.name and not faces[i].is_verified]
        if named and threshold is not None:
            is_face = self._classify_crops(stack_crops([faces[index] for index in named]))
            for position in np.flatnonzero(~is_face):
                results[named[position]].reject_as_non_face()
        return results

    def verify(
        self, first: ImageSource, second: ImageSource, *, threshold: float | None = None
    ) -> VerificationResult:
        """Decide whether two images show the same person, who need not be enrolled."""
        pair = [self.require_verified_faces(image)[0] for image in (first, second)]
        return self.recognizer.verify_faces(pair, threshold)

    def require_verified_faces(
        self, image: ImageSource, search: FaceSearch = MAIN_FACE
    ) -> list[Face]:
        """Return an image's faces. A non-face crop is an error, since two of those would match."""
        faces = self.pipeline.require_faces(image, search)
        if not faces[0].is_verified and not self._classify_crops(faces[0].crop[None])[0]:
            raise add_path_to_error(NoFaceError(), image)
        return faces

    def embed(self, images: Iterable[ImageSource]) -> FloatArray:
        """Return the vectors that the method compares, for each main face: ``(n, k)`` float32."""
        embeddings = [self.embed_faces([])]
        for batch in batch_images(images, buffer_paths=True):
            faces = []
            results = map(convert_empty_to_error, self.pipeline.extract_batch(batch))
            for image, result in zip(batch, results, strict=True):
                if isinstance(result, ImageError):
                    raise add_path_to_error(result, image)
                faces += result
            embeddings.append(self.embed_faces(faces))
        return np.concatenate(embeddings)

    def embed_faces(self, faces: Sequence[Face]) -> FloatArray:
        """Embed faces that ``pipeline`` has extracted."""
        embedder = self.recognizer.embedder
        if not faces:
            return np.empty((0, embedder.embedding_size), np.float32)
        return np.asarray(embedder.embed_faces(self.recognizer.prepare_faces(faces)), np.float32)

    def crop(self, image: ImageSource) -> UInt8Array:
        """Return the main face of an image, aligned like the enrolled faces."""
        return self.pipeline.require_faces(image)[0].crop

    def eigenfaces(self, k: ComponentRule = "all") -> Subspace:
        """Return the mean face and at most ``k`` eigenfaces of the pixels, for any method."""
        if k not in self._pixel_subspaces:
            self._pixel_subspaces[k] = fit_pca_up_to_rank(select_basis_faces(self.faces).matrix, k)
        return self._pixel_subspaces[k]

    def info(self) -> dict[str, Any]:
        """Return the model's properties, as ``eigenfaces info --json`` prints them."""
        return asdict(self.options) | {
            "k": self.k,
            "variance_kept": self.recognizer.embedder.explained_variance_ratio,
            "size": list(self.faces.size),
            "kind": self.faces.preprocessing.input_mode.value,
            "threshold": self.threshold,
            "verify_threshold": self.recognizer.verification_rule.threshold,
            "stand_in": self.recognizer.identification_rule.fusion_weight,
            "weights": weights.get_weights_id(),
            "format_version": self.history.format_version,
            "faces": len(self.faces),
            "enrolled_faces": int(self.faces.columns.is_enrolled.sum()),
            "people": self.faces.people,
        }

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model atomically, readable by its owner only.

        Without ``force``, it refuses to replace a read-only file or a file that is not a model, to
        lose enrolled faces, and to restore faces that were forgotten since this model was loaded.
        """
        tensors = serialize_model(self.faces, self.options, self.recognizer)
        save_model(Path(path), tensors, self.faces, self.history, force)

    @cached_property
    def _pixel_subspaces(self) -> dict[ComponentRule, Subspace]:
        return {}

    @cached_property
    def _reference_edges(self) -> FloatArray:
        return sample_edge_descriptors(self.faces.columns.crops)

    def _classify_crops(self, crops: UInt8Array) -> BoolArray:
        """Return whether each crop is a face. A model of non-face images accepts every crop."""
        if not self.faces.preprocessing.has_faces:
            return np.ones(len(crops), bool)
        return classify_by_references(crops, self._reference_edges)

    def _identify_batch(
        self,
        images: Sequence[ImageSource],
        extracted: Iterable[ExtractionResult],
        top: int,
        threshold: Threshold,
    ) -> list[list[Result]]:
        """Identify the faces of all images in one call, and regroup the results by image."""
        extracted = list(extracted)
        all_faces = [*faces for faces in extracted if isinstance(faces, list)]
        identified = iter(self.identify_faces(all_faces, top=top, threshold=threshold))
        results_by_image = []
        for image, faces in zip(images, extracted, strict=True):
            if isinstance(faces, ImageError):
                results = [Result("error", message=str(faces))]
            else:
                results = [next(identified) for _ in faces] or [Result("no_face")]
            for result in results:
                result.path = get_source_path(image)
            results_by_image.append(results)
        return results_by_image


def select_basis_faces(faces: FaceSet, face_count: int | None = None) -> FaceSet:
    """Return the faces that define the eigenfaces: the first ``face_count``, evenly subsampled."""
    indices = sample_evenly(face_count or len(faces), _MAX_BASIS_FACE_COUNT)
    if len(indices) == len(faces):
        return faces
    return faces.with_columns(replace(faces.columns, context_crops=None, embeddings=None))[indices]
