"""Selection of the labeled subject's face in images that have several faces."""

from collections.abc import Sequence

import numpy as np

from eigenfaces.arrays import FloatArray, sample_evenly
from eigenfaces.features.face import Face, stack_identity_vectors

MAX_REFERENCE_COUNT = 40

_MIN_SIMILARITY = 0.12  # Impostor similarities have a mean of 0 and a deviation of 0.05.
_MIN_SIMILARITY_RATIO = 1.5  # Between the best face and the second best.
_MIN_SALIENCY_RATIO = 2.0  # A face this much more salient than the next is the image's subject.


def select_subject_faces(
    images: Sequence[Sequence[Face]], references: Sequence[FloatArray]
) -> list[int | None]:
    """Return the index of one subject's face in each image, or None where it is ambiguous.

    ``references`` are identity vectors that are known to be the subject's, and may be empty.
    """
    embeddings = [stack_identity_vectors(faces) for faces in images]
    selected: list[int | None] = [None] * len(images)
    for _ in range(2):  # The faces that the first pass selects are references for the second.
        # Each entry is an image's index, or -1 for a reference, with that image's candidates.
        evidence = [(-1, reference[None]) for reference in references] + [
            (index, embeddings[index][face_index : face_index + 1])
            for index, face_index in enumerate(selected)
            if face_index is not None
        ]
        # Without references, the subject is the face that recurs across the images.
        evidence = evidence or list(enumerate(embeddings))
        evidence = [evidence[i] for i in sample_evenly(len(evidence), MAX_REFERENCE_COUNT)]
        for index, candidates in enumerate(embeddings):
            others = [vectors for source_index, vectors in evidence if source_index != index]
            if selected[index] is None and others:
                similarities = [(candidates @ vectors.T).max(axis=1) for vectors in others]
                selected[index] = _select_by_similarity(np.mean(similarities, axis=0))
    return [
        _select_by_saliency(faces) if face_index is None else face_index
        for faces, face_index in zip(images, selected, strict=True)
    ]


def _select_by_similarity(similarities: FloatArray) -> int | None:
    second, best = np.sort(similarities)[-2:]
    is_unambiguous = best >= max(_MIN_SIMILARITY, _MIN_SIMILARITY_RATIO * second)
    return int(similarities.argmax()) if is_unambiguous else None


def _select_by_saliency(faces: Sequence[Face]) -> int | None:
    return 0 if faces[0].saliency >= _MIN_SALIENCY_RATIO * faces[1].saliency else None
