"""Fitting of a method's subspace and matcher, for any number of faces."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import (
    FloatArray,
    IndexArray,
    RealArray,
    UInt8Array,
    generate_batch_slices,
    group_indices,
    sample_evenly,
)
from eigenfaces.errors import OptionError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.recognizer.fitted import FittedEmbedder, NeighborMatcher
from eigenfaces.recognizer.methods import FittedMethod
from eigenfaces.recognizer.options import Options
from eigenfaces.subspace.pca import fit_pca_up_to_rank
from eigenfaces.subspace.projection import BLOCK_SIZE

# With more faces a Gabor subspace barely improves, while its cost grows cubically.
MAX_SAMPLE_SIZE = 1500
# Up to this many faces, one BLAS thread for each cross-validation fold is fastest.
MAX_SINGLE_THREADED_FACE_COUNT = 600
# Every query reads all n x k coordinates, so the default k decreases for a very large model.
_MAX_DEFAULT_COORDINATE_COUNT = 30_000_000


class SubspaceFit(NamedTuple):
    """A matcher, and the training descriptors of ``sample_training_faces`` if available."""

    matcher: NeighborMatcher
    sample_descriptors: RealArray | None = None


def fit_to_faces(
    method: FittedMethod,
    options: Options,
    faces: FaceSet,
    progress: ProgressCallback = ignore_progress,
) -> SubspaceFit:
    """Fit a matcher that has all faces as references. Its subspace may come from a sample."""
    progress("Fitting the subspace", 0, 1)
    subject_ids = faces.compute_subject_ids()
    k = options.k or min(method.default_k, max(_MAX_DEFAULT_COORDINATE_COUNT // len(faces), 100))
    sample = sample_training_faces(subject_ids)
    # Pixel descriptors are a view of the crops, so their PCA can always use all faces.
    selector = slice(None) if len(sample) == len(faces) or method.uses_pixels else sample
    descriptors = method.extract_training_descriptors(faces.images[selector])
    matcher = fit_matcher(method, replace(options, k=k), descriptors, subject_ids[selector])
    embedder = matcher.embedder
    if options.drop and embedder.space.k <= options.drop:
        raise OptionError(
            f"drop={options.drop} leaves nothing to match on: these faces have "
            f"{embedder.space.k} components"
        )
    if len(matcher.embeddings) < len(faces):
        embeddings = embedder.embed_coordinates(project_crops(embedder, faces.images, progress))
        embedder = replace(embedder, uses_residual=False)
        return SubspaceFit(NeighborMatcher(embedder, embeddings, subject_ids), descriptors)
    return SubspaceFit(matcher, descriptors if len(sample) == len(faces) else None)


def fit_matcher(
    method: FittedMethod, options: Options, descriptors: RealArray, subject_ids: IndexArray
) -> NeighborMatcher:
    """Fit to the result of ``method.extract_training_descriptors``."""
    space = fit_pca_up_to_rank(
        descriptors,
        options.k or method.default_k,
        extra_count=options.drop,
        standardize=options.standardize,
    )
    projection = space.compute_projection(descriptors)
    embedder = FittedEmbedder.from_projection(method, space, projection, subject_ids, options)
    embeddings = embedder.embed_coordinates(projection.coordinates[: len(subject_ids)])
    return NeighborMatcher(embedder, embeddings, subject_ids)


def project_crops(
    embedder: FittedEmbedder, crops: UInt8Array, progress: ProgressCallback = ignore_progress
) -> FloatArray:
    """Return the principal coordinates of crops, whose descriptors are computed in batches."""
    coordinates = np.empty((len(crops), embedder.space.k), np.float32)
    for batch in generate_batch_slices(len(crops), BLOCK_SIZE // len(embedder.space.mean)):
        coordinates[batch] = embedder.space.project(
            embedder.method.extract_descriptors(crops[batch])
        )
        progress("Projecting faces", batch.stop, len(crops))
    return coordinates


def sample_training_faces(subject_ids: IndexArray) -> IndexArray:
    """Return at most ``MAX_SAMPLE_SIZE`` indices: many subjects, with several faces of each."""
    if len(subject_ids) <= MAX_SAMPLE_SIZE:
        return np.arange(len(subject_ids))
    groups = group_indices(subject_ids)
    per_subject = max(MAX_SAMPLE_SIZE // len(groups), 4)
    order = np.random.default_rng(0).permutation(len(groups))
    samples = [groups[i][sample_evenly(len(groups[i]), per_subject)] for i in order]
    return np.sort(np.concatenate(samples)[:MAX_SAMPLE_SIZE])
