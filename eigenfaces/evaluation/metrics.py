"""Biometric performance metrics, as pure functions of distances and ranks."""

import numpy as np

from eigenfaces.arrays import BoolArray, FloatArray, IndexArray

_Z_95 = 1.96


def compute_wilson_interval(rate: float, subject_count: int) -> tuple[float, float]:
    """Return the 95% Wilson interval, with one trial per subject, whose errors are correlated.

    SciPy's implementation needs an integer number of successes, which this rate does not give.
    """
    n, z = max(subject_count, 1), _Z_95
    center = rate + z**2 / (2 * n)
    half_width = z * (rate * (1 - rate) / n + (z / (2 * n)) ** 2) ** 0.5
    denominator = 1 + z**2 / n
    return max((center - half_width) / denominator, 0), min((center + half_width) / denominator, 1)


def compute_cmc(ranks: FloatArray, max_rank: int) -> list[float]:
    """Return the cumulative match characteristic: the fraction of all probes within each rank."""
    return [float((ranks <= rank).mean()) for rank in range(1, max_rank + 1)]


def compute_open_set_roc(
    correct_scores: FloatArray, mated_count: int, non_mated_scores: FloatArray
) -> list[tuple[float, float]]:
    """Return up to 100 points of FPIR and TPIR for a rising threshold. Smaller scores are closer.

    ``correct_scores`` belong to the mated probes with rank 1. TPIR is over all ``mated_count``.
    """
    correct, non_mated = np.sort(correct_scores), np.sort(non_mated_scores)
    tpirs = np.append(np.searchsorted(correct, non_mated), len(correct)) / mated_count
    counts = np.unique(np.geomspace(1, len(non_mated) + 1, 100).round().astype(int)) - 1
    return [(float(count / len(non_mated)), float(tpirs[count])) for count in counts]


def compute_roc(distances: FloatArray, is_genuine: BoolArray) -> FloatArray:
    """Return rows of the accepted fractions of the impostor pairs and of the genuine pairs."""
    _, genuine_counts, impostor_counts = _count_accepted_pairs(distances, is_genuine)
    false_rates = impostor_counts / max(int(np.sum(~is_genuine)), 1)
    return np.column_stack([false_rates, genuine_counts / np.sum(is_genuine)])


def compute_equal_error_rate(roc: FloatArray) -> float:
    false_rates, true_rates = roc.T
    index = np.abs(false_rates - (1 - true_rates)).argmin()
    return float((false_rates[index] + 1 - true_rates[index]) / 2)


def compute_true_accept_rate(roc: FloatArray, max_false_accept_rate: float) -> float:
    false_rates, true_rates = roc.T
    return float(true_rates[false_rates <= max_false_accept_rate].max(initial=0))


def compute_fold_accuracies(
    distances: FloatArray, is_genuine: BoolArray, fold_ids: IndexArray
) -> list[float]:
    """Return each fold's accuracy over all its pairs, at the other folds' best threshold."""
    accuracies = []
    for fold_id in np.unique(fold_ids):
        is_test = fold_ids == fold_id
        thresholds, genuine_counts, impostor_counts = _count_accepted_pairs(
            distances[~is_test], is_genuine[~is_test]
        )
        is_accepted = distances[is_test] <= thresholds[(genuine_counts - impostor_counts).argmax()]
        accuracies.append(float(np.mean(is_accepted == is_genuine[is_test])))
    return accuracies


def _count_accepted_pairs(
    distances: FloatArray, is_genuine: BoolArray
) -> tuple[FloatArray, IndexArray, IndexArray]:
    """Return the midpoints of the distances, and the genuine and impostor pairs below each."""
    values = np.unique([-1, *distances[np.isfinite(distances)], 3])
    thresholds = (values[1:] + values[:-1]) / 2
    genuine, impostor = np.sort(distances[is_genuine]), np.sort(distances[~is_genuine])
    return thresholds, np.searchsorted(genuine, thresholds), np.searchsorted(impostor, thresholds)
