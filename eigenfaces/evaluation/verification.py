"""The verification protocol on listed pairs, as LFW defines it (Huang et al., 2007)."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from eigenfaces.arrays import BoolArray, FloatArray, generate_batch_slices
from eigenfaces.errors import CollectionError, ImageError
from eigenfaces.evaluation import metrics
from eigenfaces.evaluation.pairs import Pair, read_pairs
from eigenfaces.images.decode import add_path_to_error
from eigenfaces.loader.files import list_directory
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.pipeline import FacePipeline
from eigenfaces.pretrained.weights import Tensor, load_tensor
from eigenfaces.recognizer.embedders import compute_cosine_distances

REPORTED_FALSE_ACCEPT_RATES = (0.01, 0.001)


class MeanAccuracy(NamedTuple):
    mean: float
    standard_error: float


@dataclass(frozen=True)
class PairScores:
    """The pretrained space's distances for a list of pairs.

    Attributes:
        pairs: The pairs whose images both exist.
        distances: One for each pair. If a face was not found, it is the infinity that makes the
            decision wrong.
        missing_images: The listed images that do not exist.
        omitted_pair_count: The number of pairs with such an image.
        pretraining_subjects: The people in the pairs on whom the bundled weights were fitted.
    """

    pairs: list[Pair]
    distances: FloatArray
    missing_images: list[str]
    omitted_pair_count: int
    pretraining_subjects: list[str]

    @property
    def is_genuine(self) -> BoolArray:
        return np.array([pair.same for pair in self.pairs])

    @property
    def acquisition_failure_count(self) -> int:
        """The number of pairs in which a face was not found."""
        return int(np.isinf(self.distances).sum())

    @property
    def fold_accuracies(self) -> list[float]:
        """Each fold's accuracy at the threshold that is best for the other folds."""
        fold_ids = np.array([pair.fold for pair in self.pairs])
        return metrics.compute_fold_accuracies(self.distances, self.is_genuine, fold_ids)

    @property
    def accuracy(self) -> MeanAccuracy:
        """The mean over the folds, and its standard error."""
        accuracies = self.fold_accuracies
        standard_error = np.std(accuracies, ddof=1) / np.sqrt(len(accuracies))
        return MeanAccuracy(float(np.mean(accuracies)), float(standard_error))

    @property
    def roc(self) -> FloatArray:
        """Rows of the false accept rate and the true accept rate, for a rising threshold.

        A pair without a face is never accepted. If it is genuine, that is a false rejection. If it
        is an impostor pair, it is omitted, since it would count as a correct rejection.
        """
        is_included = self.distances > -np.inf
        return metrics.compute_roc(self.distances[is_included], self.is_genuine[is_included])

    @property
    def equal_error(self) -> float:
        return metrics.compute_equal_error_rate(self.roc)

    def true_accepts(self, false_accepts: float) -> float:
        """Return the true accept rate at a false accept rate."""
        return metrics.compute_true_accept_rate(self.roc, false_accepts)

    def compute_interval(self, rate: float) -> tuple[float, float]:
        """Return the 95% confidence interval of a rate, over the subjects in the pairs."""
        subjects = {_infer_subject(image) for pair in self.pairs for image in pair[:2]}
        return metrics.compute_wilson_interval(rate, len(subjects))

    def to_dict(self) -> dict[str, object]:
        true_rates = {str(rate): self.true_accepts(rate) for rate in REPORTED_FALSE_ACCEPT_RATES}
        rates = {"equal_error": self.equal_error}
        rates |= {f"true_accepts_{key}": rate for key, rate in true_rates.items()}
        return {
            "pairs": len(self.pairs),
            "same": int(self.is_genuine.sum()),
            "pairs_with_missing_images": self.omitted_pair_count,
            "missing_images": len(self.missing_images),
            "pairs_without_a_face": self.acquisition_failure_count,
            "people_seen_by_the_weights": len(self.pretraining_subjects),
            "accuracy": self.accuracy.mean,
            "standard_error": self.accuracy.standard_error,
            "fold_accuracies": self.fold_accuracies,
            "equal_error": self.equal_error,
            "true_accepts": true_rates,
            "intervals": {name: self.compute_interval(rate) for name, rate in rates.items()},
            "roc": self.roc.tolist(),
            "distances": [None if np.isinf(d) else d for d in self.distances.tolist()],
        }


def evaluate_pairs(
    folder: str | os.PathLike[str],
    pairs: str | os.PathLike[str],
    *,
    progress: ProgressCallback = ignore_progress,
) -> PairScores:
    """Score LFW's ``pairs.txt``, or a CSV of two images, 1 or 0, and optionally a fold."""
    listed, files = read_pairs(Path(pairs)), _index_files(Path(folder))
    missing = sorted({image for pair in listed for image in pair[:2]} - files.keys())
    usable = [pair for pair in listed if pair.first in files and pair.second in files]
    if len({pair.same for pair in usable}) < 2 or len({pair.fold for pair in usable}) < 2:
        example = f"; {len(missing):,} images are missing, such as {missing[0]}" if missing else ""
        genuine_count = sum(pair.same for pair in usable)
        raise CollectionError(
            f"of the pairs in {pairs}, {folder} contains {genuine_count:,} of one person and "
            f"{len(usable) - genuine_count:,} of two, but both kinds and two folds are needed"
            + example
        )
    images = sorted({image for pair in usable for image in pair[:2]})
    embeddings: dict[str, FloatArray] = {}
    for batch in generate_batch_slices(len(images), 1024):
        results = FacePipeline().extract_batch([files[image] for image in images[batch]])
        for faces, image in zip(results, images[batch], strict=True):
            if isinstance(faces, ImageError):
                raise add_path_to_error(faces, files[image])
            if faces:
                embeddings[image] = faces[0].get_identity_vector()[None]
        progress("Reading images", batch.stop, len(images))

    def compute_distance(pair: Pair) -> float:
        if pair.first in embeddings and pair.second in embeddings:
            return compute_cosine_distances(embeddings[pair.first], embeddings[pair.second]).item()
        return np.inf if pair.same else -np.inf

    hashes = set(load_tensor(Tensor.SUBJECT_NAME_HASHES, np.uint32).tolist())
    subjects = sorted(set(map(_infer_subject, images)))
    pretraining_subjects = [name for name in subjects if xxh32_intdigest(name.encode()) in hashes]
    distances = np.array(list(map(compute_distance, usable)))
    return PairScores(usable, distances, missing, len(listed) - len(usable), pretraining_subjects)


def _index_files(directory: Path) -> dict[str, str]:
    """Map each file's relative path, its absolute path and, if unique, its base name to it."""
    files = {path: str(file) for path, file in list_directory(directory).items()}
    base_names = {path: path.rpartition("/")[2] for path in files}
    counts = Counter(base_names.values())
    by_base_name = {name: files[path] for path, name in base_names.items() if counts[name] == 1}
    return (
        by_base_name | {Path(file).absolute().as_posix(): file for file in files.values()} | files
    )


def _infer_subject(image: str) -> str:
    """Return an image's directory name, or else its stem without a trailing number."""
    return Path(image).parent.name or re.sub(r"_\d+$", "", Path(image).stem)
