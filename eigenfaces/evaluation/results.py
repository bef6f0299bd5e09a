"""The results of an identification evaluation, and the rates that follow from them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import IndexArray, UInt8Array
from eigenfaces.evaluation.metrics import compute_cmc, compute_open_set_roc, compute_wilson_interval
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.failures import LoadFailure
from eigenfaces.recognizer.results import Result

MAX_RANK = 10
SWEPT_DROPS = (0, 3)
_MAX_CONFUSION_MATRIX_SIZE = 2000


class ProbeResult(NamedTuple):
    """A mated probe's true label and its result. An error also has the nearest reference's crop."""

    person: str
    result: Result
    nearest_crop: UInt8Array | None = None

    @property
    def rank(self) -> float:
        names = [candidate.name for candidate in self.result.candidates]
        return names.index(self.person) + 1 if self.person in names else math.inf

    @property
    def nearest(self) -> str | None:
        return self.result.candidates[0].name if self.result.candidates else None


@dataclass
class MethodScores:
    """The results of one method.

    Attributes:
        attempts: The mated probes, including those in which no face was found.
        strangers: The results of the non-mated probes.
        stranger_people: The number of subjects among those.
        correct_counts: For each ``(drop, k)``, the number of mated probes with rank 1.
    """

    method: str
    attempts: list[ProbeResult] = field(default_factory=list)
    strangers: list[Result] = field(default_factory=list)
    stranger_people: int = 0
    correct_counts: dict[tuple[int, int], int] = field(default_factory=dict)

    @property
    def failures(self) -> list[ProbeResult]:
        return [attempt for attempt in self.attempts if attempt.rank > 1]

    @property
    def accuracy(self) -> float:
        """The rank-1 rate: the fraction of mated probes whose nearest person is correct."""
        return 1 - len(self.failures) / len(self.attempts)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the accuracy."""
        return self.intervals["accuracy"]

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% confidence interval of each rate, by the name of its property."""
        subject_count = len({attempt.person for attempt in self.attempts})
        intervals = {
            "accuracy": compute_wilson_interval(self.accuracy, subject_count),
            "named_rightly": compute_wilson_interval(self.named_rightly, subject_count),
            "named_wrongly": compute_wilson_interval(self.named_wrongly, subject_count),
        }
        if (fpir := self.strangers_named) is not None:
            intervals["strangers_named"] = compute_wilson_interval(fpir, self.stranger_people)
        return intervals

    @property
    def named_rightly(self) -> float:
        """The TPIR: the fraction of mated probes that get the correct name."""
        return sum(a.result.name == a.person for a in self.attempts) / len(self.attempts)

    @property
    def named_wrongly(self) -> float:
        """The fraction of mated probes that get another person's name."""
        return sum(a.result.name not in (None, a.person) for a in self.attempts) / len(
            self.attempts
        )

    @property
    def strangers_named(self) -> float | None:
        """The FPIR: the fraction of non-mated probes that get a name, if there are such probes."""
        is_named = [result.name is not None for result in self.strangers]
        return sum(is_named) / len(is_named) if is_named else None

    @property
    def rank_curve(self) -> list[float]:
        """The CMC: the fraction of mated probes whose person is among the nearest 1, 2, ..."""
        max_rank = max(len(attempt.result.candidates) for attempt in self.attempts)
        return compute_cmc(np.array([attempt.rank for attempt in self.attempts]), max(max_rank, 1))

    @property
    def trade_off(self) -> list[tuple[float, float]]:
        """The open-set ROC: pairs of ``strangers_named`` and ``named_rightly`` by threshold."""
        if not self.strangers:
            return []
        correct = np.array([_normalize_distance(a.result) for a in self.attempts if a.rank == 1])
        non_mated = np.array([_normalize_distance(result) for result in self.strangers])
        return compute_open_set_roc(correct, len(self.attempts), non_mated)

    def accuracy_by_k(self, drop: int) -> dict[int, float]:
        counts = sorted((k, count) for (d, k), count in self.correct_counts.items() if d == drop)
        return {k: count / len(self.attempts) for k, count in counts}

    @property
    def confusions(self) -> list[tuple[str, str, int]]:
        """The most frequent rank-1 errors: the true person, the nearest person and the count."""
        counts = Counter((a.person, a.nearest) for a in self.failures if a.nearest)
        return [(person, nearest, count) for (person, nearest), count in counts.most_common(10)]

    @property
    def people(self) -> list[str]:
        """The true and the nearest people of all probes, in the order of the confusion matrix."""
        return sorted({name for a in self.attempts for name in (a.person, a.nearest) if name})

    @property
    def confusion_matrix(self) -> IndexArray:
        """Counts by true person (rows) and nearest person (columns), of the probes with a face."""
        index_by_name = {name: index for index, name in enumerate(self.people)}
        matrix = np.zeros((len(index_by_name), len(index_by_name)), np.intp)
        for attempt in self.attempts:
            if attempt.nearest:
                matrix[index_by_name[attempt.person], index_by_name[attempt.nearest]] += 1
        return matrix

    def to_dict(self) -> dict[str, object]:
        has_matrix = len(self.people) <= _MAX_CONFUSION_MATRIX_SIZE
        return {
            "method": self.method,
            "tested": len(self.attempts),
            "correct": len(self.attempts) - len(self.failures),
            "accuracy": self.accuracy,
            "interval": self.interval,
            "intervals": self.intervals,
            "named_rightly": self.named_rightly,
            "named_wrongly": self.named_wrongly,
            "strangers": len(self.strangers),
            "stranger_people": self.stranger_people,
            "strangers_named": self.strangers_named,
            "rank_curve": self.rank_curve,
            "trade_off": self.trade_off,
            "accuracy_by_drop_and_k": {drop: self.accuracy_by_k(drop) for drop in SWEPT_DROPS},
            "confusions": [
                {"person": person, "taken_for": nearest, "count": count}
                for person, nearest, count in self.confusions
            ],
            "people": self.people,
            "confusion_matrix": self.confusion_matrix.tolist() if has_matrix else None,
            "images": [
                *({"person": a.person, **a.result.to_dict()} for a in self.attempts),
                *({"person": None, **result.to_dict()} for result in self.strangers),
            ],
            "failures": [
                {
                    "path": a.result.path,
                    "person": a.person,
                    "nearest": a.nearest,
                    "status": a.result.status,
                }
                for a in self.failures
            ],
        }


@dataclass(frozen=True)
class Evaluation:
    """The scores of each method.

    Attributes:
        protocol: A description of the split.
        skipped: The test images and the strangers' images that yielded no face.
    """

    faces: FaceSet
    protocol: str
    methods: dict[str, MethodScores]
    skipped: list[LoadFailure]

    def to_dict(self) -> dict[str, object]:
        return {
            "protocol": self.protocol,
            "faces": len(self.faces),
            "people": len(self.faces.people),
            "methods": [scores.to_dict() for scores in self.methods.values()],
        }


def _normalize_distance(result: Result) -> float:
    """Divide by the threshold, which makes the models of different folds comparable."""
    return math.inf if result.distance is None else result.distance / (result.threshold or 1e-12)
