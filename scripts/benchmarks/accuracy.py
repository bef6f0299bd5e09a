"""Prints the accuracy tables: ``python -m scripts.benchmarks.accuracy [SECTION...]``."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import eigenfaces as ef
from eigenfaces.arrays import UInt8Array
from eigenfaces.recognizer.verification import get_default_pair_threshold
from scripts.benchmarks import experiments, peers, protocols
from scripts.benchmarks.compression import report_compression
from scripts.benchmarks.protocols import (
    OpenSetRates,
    Protocol,
    get_standard_protocol,
    measure_mean_rates,
    sample_small_protocols,
)
from scripts.benchmarks.tables import print_header, print_row, run_sections
from scripts.datasets import (
    get_data_directory,
    list_files,
    list_non_face_images,
    list_subject_files,
)

METHODS = ("universal", "robust", "fisher", "classic")


def report_closed_set() -> None:
    print_header("Rank-1 accuracy, %", "", *protocols.STANDARD_PROTOCOLS)
    loaded = [
        (p, p.load_training_faces())
        for p in map(get_standard_protocol, protocols.STANDARD_PROTOCOLS)
    ]
    for method in METHODS:
        rates = [
            p.count_correct(ef.train(faces, method=method)) / len(p.test) for p, faces in loaded
        ]
        print_row(f"`{method}`", *map(_format_percent, rates))
    for peer in (*peers.OPENCV_RECOGNIZERS, peers.SKLEARN_RECOGNIZER):
        rates = [
            _measure_peer_accuracy(peer, p, faces.preprocessing.has_photos) for p, faces in loaded
        ]
        print_row(peer, *map(_format_percent, rates))


def report_deep() -> None:
    names = "ORL-5", "ORL-1", "Yale-3", "LFW-62"
    print_header("dlib's network: rank-1, %", *names)
    embed = cache(lambda path: peers.compute_dlib_embeddings(path, main_only=True)[0])
    rates = []
    for protocol in map(get_standard_protocol, names):
        references, probes = (
            [embed(path) for path, _ in items] for items in (protocol.train, protocol.test)
        )
        predicted = [
            protocol.train[index][1] for index in ef.Index(references).search(probes)[1][:, 0]
        ]
        rates.append(np.mean(np.array(predicted) == [label for _, label in protocol.test]))
    print_row(*map(_format_percent, rates))


def report_strangers() -> None:
    print_header("Known faces named rightly / strangers named, %", "", *METHODS)
    cases = {
        "ORL-open": protocols.build_orl_open(),
        "LFW-62": [get_standard_protocol("LFW-62")],
        "ORL 3x5": list(sample_small_protocols("ORL", 3, 5)),
    }
    for name, rounds in cases.items():
        print_row(name, *(measure_mean_rates(rounds, method=method) for method in METHODS))


def report_few() -> None:
    sizes = (1, 1), (1, 5), (3, 1), (3, 5), (5, 5)
    columns = (f"{subject_count}x{train_count}" for subject_count, train_count in sizes)
    print_header("Small models: named rightly / strangers named, %", "People x photos", *columns)
    for dataset in ("LFW", "Caltech", "ORL"):
        print_row(
            dataset,
            *(measure_mean_rates(sample_small_protocols(dataset, *size, 40)) for size in sizes),
        )
    print_header("Harder cases, %", "", "Named rightly / strangers named")
    for group in ("women", "east-asian"):
        print_row(
            f"Alike: {group}", measure_mean_rates(protocols.sample_demographic_protocols(group))
        )
    print_row("ORL plus one Caltech person", protocols.measure_cross_camera_rates())
    for name, subject_count in (("Yale-3", 3), ("YaleB-light", 10)):
        rounds = get_standard_protocol(name).sample_subjects(subject_count, 20)
        print_row(f"{name}, {subject_count} people", measure_mean_rates(rounds))


def report_rates() -> None:
    targets = 0.001, 0.01, 0.05
    print_header("Strangers named, %, for each --false-accept", "", *map(str, targets))
    cases = (
        ("ORL", get_standard_protocol("ORL-5"), 36, 30, METHODS),
        ("ORL", get_standard_protocol("ORL-5"), 20, 10, METHODS),
        ("LFW", protocols.build_lfw(5), 40, 4, METHODS),
        ("Caltech", protocols.build_caltech(5), 5, 40, METHODS[:1]),
    )
    for name, protocol, subject_count, draw_count, methods in cases:
        faces = protocol.load_training_faces().with_embeddings()
        rounds = [
            (draw, faces[np.isin(faces.labels, [label for _, label in draw.train])])
            for draw in protocol.sample_subjects(subject_count, draw_count)
        ]
        for method in methods:
            fpirs = (
                [
                    draw.measure_open_set_rates(
                        ef.train(subset, method=method, false_accept=target)
                    ).fpir
                    for draw, subset in rounds
                ]
                for target in targets
            )
            print_row(
                f"`{method}`, {name} {subject_count}x5", *(f"{100 * np.mean(f):.2f}" for f in fpirs)
            )


def report_pairs() -> None:
    columns = "Accuracy at equal error", "True accepts at 1%", "At 0.1%"
    print_header(
        "`verify` on 6,000 pairs of LFW-62, %", *columns, "Same / different accepted by default"
    )
    with TemporaryDirectory() as directory:
        pairs = protocols.write_lfw_pairs(Path(directory, "pairs.csv"))
        scores = ef.evaluate_pairs(get_data_directory() / "lfw62", pairs)
    is_accepted, is_genuine = scores.distances <= get_default_pair_threshold(), scores.is_genuine
    rates = 1 - scores.equal_error, scores.true_accepts(0.01), scores.true_accepts(0.001)
    default_rates = OpenSetRates(is_accepted[is_genuine].mean(), is_accepted[~is_genuine].mean())
    print_row(*map(_format_percent, rates), default_rates)


def report_finding() -> None:
    print_header("Finding faces", "Test", "Result")
    print_row(
        "Group photos",
        "{1} of {0} faces, {2} false".format(*experiments.count_group_photo_detections()),
    )
    print_row(
        "A 12-megapixel school photo", f"{experiments.count_school_photo_detections()} of 96 faces"
    )
    print_row("LFW-62", f"{experiments.measure_main_face_recall():.2%} of main faces")
    paths = list_non_face_images(held_out=True)
    false_count = sum(bool(ef.detect(path)) for path in paths)
    print_row("Things kept out of the fit", f"a face in {false_count} of {len(paths)}")
    rates = [
        experiments.measure_robustness(ef.train(protocol.load_training_faces()), protocol.test[::2])
        for protocol in (get_standard_protocol("LFW-62"), protocols.build_caltech(5))
    ]
    print_header("Names kept, % of the plain photos'", "", "LFW-62", "Caltech")
    for name in experiments.PERTURBATIONS:
        print_row(name, *(f"{100 * rate_by_name[name]:.0f}" for rate_by_name in rates))


def report_scenes() -> None:
    print_header("Faces in scenes", "", "Found", "False detections")
    peer = peers.YuNetSFace()
    detectors = {
        "eigenfaces": lambda path: [face.box for face in ef.detect(path)],
        "YuNet": lambda path: peer.detect_faces(cv2.imread(str(path)))[:, :4],
    }
    for name, detect_boxes in detectors.items():
        labeled, found, false = experiments.count_scene_detections(detect_boxes)
        print_row(name, f"{found} of {labeled} ({found / labeled:.0%})", false)


def report_quality() -> None:
    columns = "Below 0.25", "To 0.5", "To 0.75", "To 1"
    print_header("Named rightly, % (probes), by `Face.quality`", "", *columns)
    # The quality's constants were chosen on the other subjects of LFW-62.
    for dataset, selection in (("lfw62", slice(1, None, 2)), ("caltech", slice(None))):
        results = experiments.identify_with_quality(list_subject_files(dataset, "*.jpg")[selection])
        qualities, is_named = map(np.array, zip(*results, strict=True))
        bin_indices = np.digitize(qualities, [0.25, 0.5, 0.75])
        bins = (is_named[bin_indices == index] for index in range(len(columns)))
        print_row(dataset, *(f"{100 * named.mean():.0f} ({len(named)})" for named in bins))


def report_grouping() -> None:
    print_header("Grouping", "", "BCubed precision", "Recall", "Single people who give one group")
    for dataset, pattern in (("orl", "*.pgm"), ("caltech", "*.jpg"), ("lfw62", "*.jpg")):
        subjects = [paths for paths in list_subject_files(dataset, pattern) if len(paths) > 1]
        group_counts = [
            len(set(experiments.group_main_faces(paths).values()) - {None}) for paths in subjects
        ]
        rates = experiments.measure_bcubed(list_files(f"{dataset}/*/{pattern}"))
        print_row(
            dataset,
            *(f"{rate:.3f}" for rate in rates),
            f"{group_counts.count(1)} of {len(subjects)}",
        )


def report_clips() -> None:
    print_header(
        "Three people from one clip each",
        "Enrolled from",
        "Their clips named",
        "Others' clips named",
    )
    for index, description in enumerate(("each one's first clip", "their second")):
        results = list(experiments.identify_clips(index))
        mated = [actual == expected for expected, actual in results if expected]
        non_mated = [bool(actual) for expected, actual in results if not expected]
        print_row(
            description, f"{sum(mated)} of {len(mated)}", f"{sum(non_mated)} of {len(non_mated)}"
        )


def _measure_peer_accuracy(peer: str, protocol: Protocol, has_photos: bool) -> float:
    """Where this package detects faces, the peer gets the crops of OpenCV's Haar cascade."""
    train, test = (
        [(crop, label) for path, label in items for crop in _load_peer_crop(path, has_photos)]
        for items in (protocol.train, protocol.test)
    )
    predict = peers.fit_peer(peer, [crop for crop, _ in train], [label for _, label in train])
    return sum(predict(crop) == label for crop, label in test) / len(protocol.test)


@cache
def _load_peer_crop(path: Path, is_photo: bool) -> list[UInt8Array]:
    return peers.extract_haar_crops(path)[:1] if is_photo else [ef.read_image(path)]


def _format_percent(rate: float) -> str:
    return f"{100 * rate:.1f}"


if __name__ == "__main__":
    run_sections(
        [
            report_closed_set,
            report_deep,
            report_strangers,
            report_few,
            report_rates,
            report_pairs,
            report_finding,
            report_quality,
            report_grouping,
            report_clips,
            report_compression,
            report_scenes,
        ]
    )
