"""The speed on photos, photo collections and video, compared with OpenCV and dlib."""

import sys
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
from PIL import Image

import eigenfaces as ef
from eigenfaces.arrays import UInt8Array
from eigenfaces.parallel import map_with_estimate
from scripts.benchmarks.experiments import compose_school_photo
from scripts.benchmarks.peers import (
    MIN_FACE_SIZE,
    YuNetSFace,
    compute_dlib_embeddings,
    extract_haar_crops,
    fit_peer,
)
from scripts.benchmarks.protocols import get_standard_protocol
from scripts.benchmarks.tables import print_header, print_row
from scripts.benchmarks.timing import (
    EIGENFACES,
    format_duration,
    map_on_all_cores,
    measure_process,
    measure_seconds,
    print_comparison_header,
    print_speedup,
    print_time_ratio,
)
from scripts.benchmarks.workloads import (
    write_phone_photo,
    write_video,
)
from scripts.datasets import get_data_directory, list_files


def report_photos() -> None:
    print_comparison_header("From a photo's file to the name of every face")
    protocol = get_standard_protocol("LFW-62")
    model, paths = (
        ef.train(protocol.load_training_faces()),
        [path for path, _ in protocol.test[::5]],
    )
    references = [
        (crop, name) for path, name in protocol.train for crop in extract_haar_crops(path)[:1]
    ]
    predict = fit_peer(
        "OpenCV LBPH", [crop for crop, _ in references], [name for _, name in references]
    )

    def identify_with_lbph(path: Path) -> list[str]:
        return [predict(crop) for crop in extract_haar_crops(path)]

    _run_dlib_in_workers(paths[:8])  # Starts the workers, which are then reused.
    single, batch, haar, haar_batch, dlib, dlib_batch = (
        seconds / len(paths)
        for seconds in measure_seconds(
            lambda: [model.identify_all(path, smallest=MIN_FACE_SIZE) for path in paths],
            lambda: list(model.stream(paths, smallest=MIN_FACE_SIZE)),
            lambda: list(map(identify_with_lbph, paths)),
            lambda: _map_opencv_on_threads(identify_with_lbph, paths),
            lambda: list(map(compute_dlib_embeddings, paths)),
            lambda: _run_dlib_in_workers(paths),
            round_count=3,
        )
    )
    print_speedup("LFW-62, one at a time", single, "OpenCV Haar + LBPH", haar)
    print_speedup("LFW-62, one at a time", single, "dlib", dlib)
    print_speedup("LFW-62, in a batch", batch, "Haar + LBPH on both cores", haar_batch)
    print_speedup("LFW-62, in a batch", batch, "dlib on both cores", dlib_batch)


def report_scenes() -> None:
    print_comparison_header("From a photo's file to the name of every face, beside YuNet and SFace")
    protocol, peer = get_standard_protocol("LFW-62"), YuNetSFace()
    model = ef.train(protocol.load_training_faces())
    datasets = {
        "LFW-62": [path for path, _ in protocol.test[::10]],
        "Scenes": list_files("scenes/*.jpg")[::4],
    }
    for name, paths in datasets.items():
        single, batch, peer_single, peer_batch = (
            seconds / len(paths)
            for seconds in measure_seconds(
                lambda paths=paths: [model.identify_all(path) for path in paths],
                lambda paths=paths: list(model.stream(paths)),
                lambda paths=paths: list(map(peer.compute_embeddings, paths)),
                lambda paths=paths: _map_opencv_on_threads(peer.compute_embeddings, paths),
                round_count=3,
            )
        )
        print_speedup(f"{name}, one at a time", single, "YuNet + SFace", peer_single)
        print_speedup(f"{name}, in a batch", batch, "YuNet + SFace on both cores", peer_batch)


def _run_dlib_in_workers(images: Sequence[Path | UInt8Array]) -> None:
    """Use this package's worker pool. A second pool would restart it, which slows both sides."""
    list(map_with_estimate(compute_dlib_embeddings, images, estimated_seconds=10))


def _map_opencv_on_threads(function: Callable[[Path], object], paths: list[Path]) -> None:
    thread_count = cv2.getNumThreads()
    cv2.setNumThreads(1)  # One photo per core is faster than all cores per photo.
    map_on_all_cores(function, paths)
    cv2.setNumThreads(thread_count)


def report_large_photos() -> None:
    print_comparison_header("Twelve megapixels")
    model = ef.train(get_standard_protocol("LFW-62").load_training_faces())
    with TemporaryDirectory() as directory:
        portrait, group, school = (Path(directory, f"{name}.jpg") for name in "abc")
        write_phone_photo(portrait)
        write_phone_photo(group, rows=3)
        compose_school_photo()[0].save(school, quality=92)
        cases = {
            "Portrait, main face": (portrait, lambda: [model.identify(portrait)]),
            "Portrait, every face": (portrait, lambda: model.identify_all(portrait)),
            "Group": (group, lambda: model.identify_all(group)),
            "Group, `smallest=150`": (group, lambda: model.identify_all(group, smallest=150)),
            "School photo": (school, lambda: model.identify_all(school)),
        }
        for name, (file, function) in cases.items():
            seconds, decode_seconds = measure_seconds(
                function, lambda file=file: Image.open(file).load()
            )
            print_time_ratio(
                f"{name}: {len(function())} found", seconds, "Pillow's full decode", decode_seconds
            )


def report_video() -> None:
    print_comparison_header("A 720p video with two faces, at 30 frames a second")
    clips = [sorted(get_data_directory().glob(f"clips/signer-{letter}/*")) for letter in "bc"]
    model = ef.enroll(ef.enroll(None, "b", clips[0][:1]).model, "c", clips[1][:1]).model
    with TemporaryDirectory() as directory:
        model.save(model_path := Path(directory, "model"))
        duration = write_video(video_path := Path(directory, "video.mp4"), clips, duration=30)
        assert {visit.name for visit in ef.watch(model, video_path)} >= {"b", "c"}
        frames = [
            f.to_ndarray(format="rgb24")
            for f in islice(av.open(video_path).decode(video=0), 0, 200, 25)
        ]
        _run_dlib_in_workers(frames)
        seconds, decode_seconds, dlib_seconds = measure_seconds(
            lambda: list(ef.watch(model, video_path)),
            lambda: sum(1 for _ in av.open(video_path).decode(video=0)),
            lambda: _run_dlib_in_workers(frames),
            round_count=3,
        )
        print_speedup("`watch`, 30 s", seconds, "real time", duration)
        print_speedup(
            "The same",
            seconds,
            "dlib on every frame, both cores",
            dlib_seconds / len(frames) * 30 * duration,
        )
        print_time_ratio("The same", seconds, "decoding alone", decode_seconds)
        seconds, peak = measure_process(
            EIGENFACES, "watch", model_path, video_path, "-o", Path(directory, "out.mp4")
        )
        print_speedup(
            "`watch -o`, whole process", seconds, "real time", duration, f"; {peak:.0f} MB"
        )


def report_clustering() -> None:
    print_header("Clustering synthetic embeddings, ten for each subject", "Faces", "Time", "Memory")
    program = (
        "import sys; from scripts.benchmarks.workloads import generate_embeddings; import numpy; "
        "from eigenfaces.library.clustering import cluster_embeddings;"
        " n = int(sys.argv[1]); "
        "groups = cluster_embeddings(generate_embeddings(n // 10, 10), numpy.arange(n)); "
        "assert abs(groups.max() + 1 - n / 10) < n / 500"
    )
    for count in (10_000, 100_000):
        seconds, peak = measure_process(sys.executable, "-c", program, count)
        print_row(f"{count:,}", format_duration(seconds), f"{peak:.0f} MB")
