"""The JSON part of a model file, with the keys that docs/file-formats.md defines."""

from typing import Any, NotRequired, TypedDict

from eigenfaces.detection.alignment import AlignmentTemplate
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.recognizer.decision import DecisionRule


class StoredRule(TypedDict):
    threshold: float
    stand_in: float
    universal_threshold: float


class StoredAlignment(TypedDict):
    pose: list[float]
    aligned: bool


class Description(TypedDict):
    options: dict[str, Any]
    weights: str | None
    naming: StoredRule
    pairing: StoredRule
    kind: str
    source_size: tuple[int, int]
    framing: StoredAlignment | None
    labels: tuple[str, ...]
    paths: tuple[str, ...]
    total_variance: NotRequired[float]
    counts_off_space: NotRequired[bool]
    plain_texture: NotRequired[bool]  # Format 1 only.


def encode_rule(rule: DecisionRule) -> StoredRule:
    return StoredRule(
        threshold=rule.threshold,
        stand_in=rule.fusion_weight,
        universal_threshold=rule.pretrained_threshold,
    )


def decode_rule(stored: StoredRule) -> DecisionRule:
    return DecisionRule(stored["threshold"], stored["stand_in"], stored["universal_threshold"])


def encode_alignment(alignment: AlignmentTemplate) -> StoredAlignment:
    center, axis = map(complex, alignment.transform)
    pose = [center.real, center.imag, axis.real, axis.imag]
    return StoredAlignment(pose=pose, aligned=alignment.is_registered)


def decode_alignment(stored: StoredAlignment) -> AlignmentTemplate:
    center_x, center_y, axis_x, axis_y = stored["pose"]
    transform = SimilarityTransform(complex(center_x, center_y), complex(axis_x, axis_y))
    return AlignmentTemplate(transform, stored["aligned"])
