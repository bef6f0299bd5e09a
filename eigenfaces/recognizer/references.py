"""Identification against exported embeddings, for users who keep faces in their own database."""

from collections.abc import Iterable

lazy from numpy.typing import ArrayLike

from eigenfaces.arrays import generate_batch_slices
from eigenfaces.errors import CollectionError, EmbeddingError
from eigenfaces.features.export import import_embeddings
from eigenfaces.recognizer.decision import Threshold
from eigenfaces.recognizer.identification import Recognizer, ReferenceMetadata
from eigenfaces.recognizer.labels import normalize_labels
from eigenfaces.recognizer.options import Options
from eigenfaces.recognizer.results import Result
from eigenfaces.text import pluralize

_PROBE_BATCH_SIZE = 1024  # Bounds the size of the probe-by-subject distance matrix.


class ReferenceSet:
    """Labeled embeddings from ``extract_faces``, which identify like a model of those faces.

    Args:
        embeddings: One embedding for each reference face.
        labels: The name of each one's person. Labels are converted to strings.
        false_accept: The fraction of faces of other people that may get a name.

    >>> import eigenfaces as ef
    >>> faces = ef.synthetic_faces(people=3, photos=4)
    >>> embeddings = [ef.extract_faces(image)[0].embedding for image in faces.images]
    >>> references = ReferenceSet(embeddings[1:], faces.labels[1:])
    >>> references.identify(embeddings[:1])[0].name
    'synthetic-01'
    """

    def __init__(
        self,
        embeddings: ArrayLike,
        labels: Iterable[object],
        *,
        false_accept: float = Options().false_accept,
    ) -> None:
        vectors, is_face = import_embeddings(embeddings, "embeddings")
        self.labels = normalize_labels(labels, len(vectors), "embeddings")
        if not self.labels:
            raise CollectionError("embeddings is empty: a ReferenceSet needs at least one face")
        if not all(self.labels):
            raise CollectionError(f"labels[{self.labels.index('')}] is empty")
        if not is_face.all():
            raise EmbeddingError(
                f"embeddings[{is_face.argmin()}] is of a box in which no face was found: remove it"
            )
        metadata = ReferenceMetadata(self.labels, tuple(map(str, range(len(vectors)))), None)
        options = Options(false_accept=false_accept)
        self._recognizer = Recognizer.from_embeddings(metadata, vectors, options)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        people = pluralize(len(set(self.labels)), "person", "people")
        return f"<ReferenceSet: {pluralize(len(self), 'face')} of {people}>"

    @property
    def threshold(self) -> float:
        """The maximum distance of a match."""
        return self._recognizer.identification_rule.threshold

    def identify(
        self, embeddings: ArrayLike, *, top: int = 1, threshold: Threshold = "auto"
    ) -> list[Result]:
        """Return a ``Result`` for each embedding, with the options of ``Model.identify``.

        A candidate's ``row`` is the index of that person's nearest reference.
        """
        vectors, is_face = import_embeddings(embeddings, "embeddings")
        results = [
            *self._recognizer.identify_vectors(vectors[batch], top, threshold)
            for batch in generate_batch_slices(len(vectors), _PROBE_BATCH_SIZE)
        ]
        for result, is_valid in zip(results, is_face.tolist(), strict=True):
            if not is_valid:
                result.reject_as_non_face()
        return results
