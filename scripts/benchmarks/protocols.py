"""The identification protocols on public datasets, which tests and benchmarks share."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Unpack

import numpy as np
from PIL import Image

import eigenfaces as ef
from eigenfaces.features.face import Face
from eigenfaces.pipeline import FacePipeline, add_embeddings
from eigenfaces.recognizer.decision import Threshold
from eigenfaces.recognizer.options import OptionKeywords
from scripts.datasets import get_data_directory, list_files, list_subject_files

type LabeledPaths = list[tuple[Path, str]]

_WOMEN = "Amelie Angelina Gloria Jennifer Laura Lindsay Megawati Naomi Serena Winona"
_NAME_PREFIXES = {"women": tuple(_WOMEN.split()), "east-asian": ("Jiang", "Junichiro", "Roh")}

_face_cache: dict[tuple[Path, object], Face | None] = {}


class OpenSetRates(NamedTuple):
    """The fractions of mated probes with the correct name, and of non-mated probes with any."""

    tpir: float
    fpir: float

    def __str__(self) -> str:
        return f"{100 * self.tpir:.1f} / {100 * self.fpir:.1f}"


@dataclass(frozen=True)
class Protocol:
    train: LabeledPaths
    test: LabeledPaths
    non_mated: list[Path] = field(default_factory=list)

    def load_training_faces(self) -> ef.FaceSet:
        """Load the references through a manifest with all defaults, as a user would."""
        with TemporaryDirectory() as directory:
            manifest = Path(directory, "train.csv")
            manifest.write_text("".join(f"{path};{label}\n" for path, label in self.train))
            return ef.load_faces(manifest)

    def count_correct(self, model: ef.Model, threshold: Threshold = None) -> int:
        """Count the mated probes that get the correct name, by default without a threshold."""
        names = predict_names(model, [path for path, _ in self.test], threshold)
        return sum(name == label for name, (_, label) in zip(names, self.test, strict=True))

    def measure_open_set_rates(self, model: ef.Model) -> OpenSetRates:
        is_named = [name is not None for name in predict_names(model, self.non_mated, "auto")]
        tpir = self.count_correct(model, "auto") / len(self.test)
        return OpenSetRates(tpir, sum(is_named) / len(is_named))

    def select_subjects(self, labels: Iterable[str]) -> Protocol:
        """Keep these subjects enrolled. The images of all others become non-mated probes."""
        labels = set(labels)
        return Protocol(
            [item for item in self.train if item[1] in labels],
            [item for item in self.test if item[1] in labels],
            [path for path, label in self.train + self.test if label not in labels]
            + self.non_mated,
        )

    def sample_subjects(self, subject_count: int, draw_count: int) -> Iterator[Protocol]:
        rng, labels = (
            np.random.default_rng(subject_count),
            sorted({label for _, label in self.train}),
        )
        for _ in range(draw_count):
            yield self.select_subjects(rng.choice(labels, subject_count, replace=False))


def predict_names(model: ef.Model, paths: Sequence[Path], threshold: Threshold) -> list[str | None]:
    """Return the names of ``identify_many``, caching the faces, which many small models share."""
    config = model.faces.preprocessing
    assert config.alignment is not None
    # An embedding is the same for every model, while a crop depends on the model's preprocessing.
    cache_key: object = config if model.options.fitted_method else None
    with Image.open(paths[0]) as image:
        if config.skips_detection(image.size):
            cache_key = config.crop_size, config.alignment.is_registered and config.alignment
    if missing := [path for path in paths if (path, cache_key) not in _face_cache]:
        for path, faces in zip(missing, FacePipeline(config).extract_batch(missing), strict=True):
            _face_cache[path, cache_key] = faces[0] if isinstance(faces, list) and faces else None
    faces_by_path = {path: face for path in paths if (face := _face_cache[path, cache_key])}
    faces = list(faces_by_path.values())
    if model.recognizer.templates:
        faces = add_embeddings(faces, config.alignment)
        _face_cache.update(zip([(path, cache_key) for path in faces_by_path], faces, strict=True))
    results = dict(
        zip(faces_by_path, model.identify_faces(faces, threshold=threshold), strict=True)
    )
    return [results[path].name if path in results else None for path in paths]


def build_orl(train_numbers: Iterable[int], subjects: Iterable[int] = range(1, 41)) -> Protocol:
    """Train on the numbered images of some subjects. The other subjects are non-mated."""
    stems, root = {str(number) for number in train_numbers}, get_data_directory()
    paths = [root / f"orl/s{subject}/{n}.pgm" for subject in range(1, 41) for n in range(1, 11)]
    protocol = _split_by_directory(paths, lambda path: path.stem in stems)
    labels = {f"s{subject}" for subject in subjects}
    non_mated = [path for path in paths if path.parent.name not in labels]
    return replace(protocol.select_subjects(labels), non_mated=non_mated)


def build_orl_open() -> list[Protocol]:
    """Return four rounds, each with ten consecutive subjects as non-mated."""
    return [build_orl(range(1, 6), [s + 1 for s in range(40) if s // 10 != r]) for r in range(4)]


def build_yale_b(max_degrees: float = 12.5) -> Protocol:
    """Train on the faces that are lit from near the camera's axis, and test on the others."""

    def is_frontally_lit(path: Path) -> bool:
        azimuth, elevation = (math.radians(int(a)) for a in re.findall(r"[AE]([+-]\d+)", path.name))
        return math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation))) <= max_degrees

    return _split_by_directory(list_files("yaleb/*/*A[+-]*.pgm"), is_frontally_lit)


def build_yale() -> Protocol:
    items = [(path, path.stem) for path in list_files("yale/subject*")]
    train = [item for item in items if item[0].suffix in (".normal", ".happy", ".sleepy")]
    return Protocol(train, [item for item in items if item not in train])


def build_lfw(train_count: int = 10) -> Protocol:
    return _split_leading(
        list_subject_files("lfw62"), train_count, list_files("lfw-strangers/*.jpg")
    )


def build_caltech(train_count: int) -> Protocol:
    """Subjects with five images or fewer are always non-mated."""
    subjects = list_subject_files("caltech")
    non_mated = [*paths for paths in subjects if len(paths) <= 5]
    return _split_leading([paths for paths in subjects if len(paths) > 5], train_count, non_mated)


def sample_small_protocols(
    dataset: str, subject_count: int, train_count: int, draw_count: int = 20
) -> Iterator[Protocol]:
    """Yield seeded draws of subjects of "LFW", "ORL" or "Caltech", with their first images."""
    if dataset == "LFW":
        protocol = replace(build_lfw(train_count), non_mated=[])
    else:
        protocol = (
            build_orl(range(1, train_count + 1)) if dataset == "ORL" else build_caltech(train_count)
        )
    return protocol.sample_subjects(subject_count, draw_count)


def sample_demographic_protocols(group: str, draw_count: int = 20) -> list[Protocol]:
    """Enroll subjects of one model-labelled group, with non-mated probes of the same group."""
    protocol = build_lfw(5)
    labels = (label for _, label in protocol.train if label.startswith(_NAME_PREFIXES[group]))
    members = protocol.select_subjects(labels)
    rounds = members.sample_subjects(5, draw_count) if group == "women" else [members]
    return [replace(draw, non_mated=list_files(f"lfw-alike/{group}/*.jpg")) for draw in rounds]


def measure_cross_camera_rates(train_count: int = 5, draw_count: int = 10) -> OpenSetRates:
    """Enroll one Caltech subject into an ORL model, with the rest of Caltech as non-mated."""
    model, rates = ef.train(get_standard_protocol("ORL-5").load_training_faces()), []
    for protocol in sample_small_protocols("Caltech", 1, train_count, draw_count):
        extended = ef.enroll(
            model, protocol.train[0][1], [path for path, _ in protocol.train]
        ).model
        rates.append(protocol.measure_open_set_rates(extended))
    return OpenSetRates(*np.mean(rates, axis=0).tolist())


def measure_mean_rates(
    protocols: Iterable[Protocol], **options: Unpack[OptionKeywords]
) -> OpenSetRates:
    rates = [
        p.measure_open_set_rates(ef.train(p.load_training_faces(), **options)) for p in protocols
    ]
    return OpenSetRates(*np.mean(rates, axis=0).tolist())


def write_lfw_pairs(path: Path, genuine_count: int = 3000) -> Path:
    """Write a CSV of seeded pairs from ``lfw62``, with equally many genuine and impostor pairs."""
    rng, subjects, lines = np.random.default_rng(0), list_subject_files("lfw62"), []
    for index in range(2 * genuine_count):
        (subject, other), (first, second) = rng.choice(62, 2, False), rng.choice(20, 2, False)
        is_genuine = index < genuine_count
        images = subjects[subject][first], subjects[subject if is_genuine else other][second]
        lines.append(f"{images[0].name},{images[1].name},{is_genuine:d}\n")
    path.write_text("".join(lines))
    return path


STANDARD_PROTOCOLS: dict[str, Callable[[], Protocol]] = {
    "ORL-5": lambda: build_orl(range(1, 6)),
    "ORL-1": lambda: build_orl([1]),
    "YaleB-light": build_yale_b,
    "Yale-3": build_yale,
    "LFW-62": build_lfw,
}


@cache
def get_standard_protocol(name: str) -> Protocol:
    return STANDARD_PROTOCOLS[name]()


def _split_by_directory(paths: Sequence[Path], is_train: Callable[[Path], bool]) -> Protocol:
    train = [(path, path.parent.name) for path in paths if is_train(path)]
    return Protocol(train, [(path, path.parent.name) for path in paths if not is_train(path)])


def _split_leading(subjects: list[list[Path]], train_count: int, non_mated: list[Path]) -> Protocol:
    train_paths = {*paths[:train_count] for paths in subjects}
    protocol = _split_by_directory([*paths for paths in subjects], train_paths.__contains__)
    return replace(protocol, non_mated=non_mated)
