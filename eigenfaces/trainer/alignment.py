"""Estimation and validation of the alignment that a set's crops have in common."""

import numpy as np

from eigenfaces.arrays import group_indices, sample_evenly
from eigenfaces.detection.alignment import AlignmentTemplate, estimate_alignment
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.pipeline import embed_crops

_MIN_SUBJECT_COUNT = 3  # With fewer, constant landmarks may only mean that they did not move.
_SAMPLED_SUBJECT_COUNT, _SAMPLED_IMAGE_COUNT = 8, 4


def update_alignment(faces: FaceSet) -> FaceSet:
    """Return the faces with an alignment template that was estimated from all their crops."""
    config = faces.preprocessing
    # Photos are aligned by construction, and stored embeddings depend on a registered template.
    if config.alignment and (config.has_photos or config.alignment.is_registered):
        return faces
    alignment = estimate_alignment(faces.columns.crops) or config.alignment
    if alignment and alignment.is_registered:
        if not config.has_photos and _is_template_better(faces, alignment):
            faces = faces.without_embeddings()
        else:
            alignment = AlignmentTemplate(alignment.transform)
    return faces.with_preprocessing(config._replace(alignment=alignment))


def _is_template_better(faces: FaceSet, registered: AlignmentTemplate) -> bool:
    """Return whether the template's landmarks separate the subjects as well as fitted ones do."""
    groups = [indices for indices in group_indices(faces.compute_subject_ids()) if len(indices) > 1]
    if len(groups) < _MIN_SUBJECT_COUNT:
        return False
    samples = [
        groups[index][sample_evenly(len(groups[index]), _SAMPLED_IMAGE_COUNT)]
        for index in sample_evenly(len(groups), _SAMPLED_SUBJECT_COUNT)
    ]
    crops = faces.columns.crops[np.concatenate(samples)]
    subject_ids = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    pairs = np.triu_indices(len(subject_ids), 1)
    is_genuine = subject_ids[pairs[0]] == subject_ids[pairs[1]]

    def measure_separation(alignment: AlignmentTemplate | None) -> float:
        embeddings = embed_crops(crops, alignment)
        similarities = (embeddings @ embeddings.T)[pairs]
        return float(similarities[is_genuine].mean() - similarities[~is_genuine].mean())

    return measure_separation(registered) >= measure_separation(None)
