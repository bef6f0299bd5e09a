"""The results of identification and verification."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from eigenfaces.arrays import UInt8Array
from eigenfaces.images.geometry import Box


class Candidate(NamedTuple):
    """An enrolled person, represented by their reference face that is nearest to the probe.

    Attributes:
        image: The path of that reference.
        row: Its index in ``model.faces``.
    """

    name: str
    distance: float
    image: str
    row: int


@dataclass(slots=True)
class Result:
    """The identification of one face, or the status of an image without one.

    Attributes:
        path: The image's path, if it was passed as one.
        name: The person, if the status is ``match``.
        distance: The value that was compared with ``threshold``; smaller is closer. It is the first
            candidate's distance, unless that was fused with the distance in the pretrained space.
        box: The face's x, y, width and height, or None if the image was used as a crop.
        candidates: Distinct people by ascending distance, also if the status is ``unknown``.
        message: The cause of an ``error``.
        crop: The pixels that were matched.
    """

    status: Literal["match", "unknown", "no_face", "error"]
    path: str | None = None
    name: str | None = None
    distance: float | None = None
    threshold: float | None = None
    box: Box | None = None
    candidates: list[Candidate] = field(default_factory=list)
    message: str | None = None
    crop: UInt8Array | None = field(default=None, repr=False, compare=False)

    def reject_as_non_face(self) -> None:
        self.status, self.name, self.distance = "no_face", None, None

    def to_dict(self) -> dict[str, object]:
        """Return the fields as ``identify --json`` prints them."""
        fields: dict[str, object] = {
            "path": self.path,
            "status": self.status,
            "name": self.name,
            "distance": self.distance,
            "threshold": self.threshold,
            "box": self.box and list(self.box),
            "candidates": [candidate._asdict() for candidate in self.candidates],
        }
        return fields | {"message": self.message} if self.message else fields


class VerificationResult(NamedTuple):
    """Whether two faces show one person, which they do if ``distance <= threshold``."""

    same: bool
    distance: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same
