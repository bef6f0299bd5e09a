"""Faces together with their pixel PCA, from which the figures are drawn."""

from dataclasses import replace

from eigenfaces.arrays import FloatArray, UInt8Array
from eigenfaces.images.decode import ImageSource, read_image
from eigenfaces.images.geometry import resize_to_fill
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.inspection import DetectMode
from eigenfaces.model import Model, select_basis_faces
from eigenfaces.pipeline import FacePipeline
from eigenfaces.recognizer.fitted import FittedEmbedder
from eigenfaces.subspace.pca import fit_pca_up_to_rank
from eigenfaces.subspace.projection import Subspace
from eigenfaces.text import pluralize
from eigenfaces.trainer.alignment import update_alignment

type FaceSpaceLike = FaceSpace | Model | FaceSet

# A small set gets all its eigenfaces, and a larger one the default number.
_MAX_FULL_RANK_FACE_COUNT, _DEFAULT_COMPONENT_COUNT = 1200, 100


class FaceSpace:
    """The pixel PCA of a model's faces, or of any labeled or unlabeled faces.

    Attributes:
        embedder: That of a ``classic`` or ``fisher`` model, which matches on these eigenfaces.
        matched_components: The indices of the components that it uses.
        is_full_rank: Whether ``pca`` holds all eigenfaces.
    """

    def __init__(self, source: Model | FaceSet) -> None:
        faces = source.faces if isinstance(source, Model) else source
        self.faces = select_basis_faces(
            faces if faces.report.is_inspected else update_alignment(faces)
        )
        self.embedder: FittedEmbedder | None = None
        self.matched_components = range(0)
        embedder = source.recognizer.embedder if isinstance(source, Model) else None
        if isinstance(embedder, FittedEmbedder) and embedder.method.uses_pixels:
            self.embedder, self.matched_components = (
                embedder,
                range(embedder.drop, embedder.space.k),
            )
        self.is_full_rank = False
        self._pca: Subspace | None = None

    @property
    def pca(self) -> Subspace:
        return self._pca or self.extend_pca(
            max(_DEFAULT_COMPONENT_COUNT, self.matched_components.stop)
        )

    @property
    def description(self) -> str:
        """A phrase such as "400 faces of 40 people"."""
        if all(label.startswith("synthetic-") for label in self.faces.labels):
            return pluralize(len(self.faces), "synthetic face")
        is_unlabeled = len(self.faces.people) == 1
        return pluralize(len(self.faces), "face") if is_unlabeled else self.faces.format_counts()

    def extend_pca(self, k: int) -> Subspace:
        """Return ``pca``, refitted if necessary to have ``k`` components or the full rank."""
        if self._pca is None or (self._pca.k < k and not self.is_full_rank):
            k = k if len(self.faces) > _MAX_FULL_RANK_FACE_COUNT else len(self.faces)
            self._pca = fit_pca_up_to_rank(self.faces.matrix, k)
            self.is_full_rank = self._pca.k < k
        return self._pca

    def extract_crop(self, image: ImageSource, detect: DetectMode = "auto") -> UInt8Array:
        """Return an image's aligned main face, or the entire image at the size of these faces."""
        config = self.faces.preprocessing
        pipeline = FacePipeline(config, computes_embeddings=False)
        if detect == "always":
            return replace(pipeline, config=config.require_detection()).require_faces(image)[0].crop
        if detect == "auto" and (faces := pipeline.extract_faces(image)):
            return faces[0].crop
        return resize_to_fill(read_image(image), self.faces.size)

    def reshape_to_images(self, vectors: FloatArray) -> FloatArray:
        return vectors.reshape(*vectors.shape[:-1], *self.faces.size[::-1])


def to_face_space(source: FaceSpaceLike) -> FaceSpace:
    return source if isinstance(source, FaceSpace) else FaceSpace(source)
