"""The speed of fitting, identification and search, compared with OpenCV, scikit-learn and FAISS."""

import gzip
import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import faiss
import numpy as np
from scipy.linalg import eigvalsh
from sklearn.decomposition import PCA

import eigenfaces as ef
from eigenfaces.arrays import FloatArray, UInt8Array
from eigenfaces.parallel import map_with_estimate
from scripts.benchmarks.peers import (
    OPENCV_RECOGNIZERS,
    fit_peer,
)
from scripts.benchmarks.protocols import get_standard_protocol
from scripts.benchmarks.tables import print_row
from scripts.benchmarks.timing import (
    map_on_all_cores,
    measure_seconds,
    print_comparison_header,
    print_speedup,
)
from scripts.benchmarks.workloads import (
    generate_faces,
)
from scripts.datasets import get_data_directory


def report_pca() -> None:
    print_comparison_header("PCA, k = 100")
    orl = ef.load_faces(get_data_directory() / "orl").matrix
    _compare_pca("All ORL", orl, ("randomized", "arpack", "full"), round_count=5)
    seconds, peer_seconds = measure_seconds(
        lambda: ef.fit_pca(orl, 100),
        lambda: cv2.PCACompute(orl, None, maxComponents=100),
        round_count=3,
        call_count=3,
    )
    print_speedup("All ORL", seconds, "OpenCV `PCACompute`", peer_seconds)
    protocol = get_standard_protocol("YaleB-light")
    yale_b = ef.FaceSet([path for path, _ in protocol.train + protocol.test]).matrix
    _compare_pca("All Yale B", yale_b, ("randomized", "arpack"), round_count=3)


def report_large_pca() -> None:
    print_comparison_header("Large PCA, k = 100")
    pixels = generate_faces(10_000, 10, (64, 64)).reshape(100_000, -1)
    _compare_pca("100,000 faces", pixels, ("randomized", "covariance_eigh"), round_count=1)


def report_identify() -> None:
    print_comparison_header("Identifying on ORL-5, for each face")
    protocol = get_standard_protocol("ORL-5")
    faces, queries = (
        protocol.load_training_faces(),
        [ef.read_image(path) for path, _ in protocol.test],
    )
    # Starts the worker processes, which are then reused.
    list(map_with_estimate(abs, range(8), estimated_seconds=10))
    for method, peer in (
        ("classic", "OpenCV Eigen"),
        ("robust", "OpenCV LBPH"),
        ("universal", "OpenCV LBPH"),
    ):
        model, predict = ef.train(faces, method=method), fit_peer(peer, faces.images, faces.labels)
        single_seconds, batch_seconds, peer_seconds, threaded_seconds = measure_seconds(
            lambda model=model: [model.identify(query) for query in queries],
            partial(model.identify_many, queries),
            lambda predict=predict: [predict(query) for query in queries],
            partial(map_on_all_cores, predict, queries),
            call_count=3,
        )
        suffix = ""
        if method == "classic":
            names = [result.name for result in model.identify_many(queries, threshold=None)]
            equal_count = sum(
                name == predict(query) for name, query in zip(names, queries, strict=True)
            )
            suffix = f"; {equal_count} of {len(queries)} answers the same"
        print_speedup(
            f"`{method}`, one at a time",
            single_seconds / len(queries),
            peer,
            peer_seconds / len(queries),
        )
        best_seconds, best_peer = min(
            (peer_seconds, peer), (threaded_seconds, f"{peer} on both cores")
        )
        print_speedup(
            f"`{method}`, in a batch",
            batch_seconds / len(queries),
            best_peer,
            best_seconds / len(queries),
            suffix,
        )

    seconds, peer_seconds = measure_seconds(
        lambda: ef.train(faces, method="robust").identify_many(queries),
        lambda: list(map(fit_peer("OpenCV LBPH", faces.images, faces.labels), queries)),
    )
    print_speedup("`robust`: train, calibrate, identify all", seconds, "OpenCV LBPH", peer_seconds)

    with TemporaryDirectory() as directory:
        model_path, peer_path = Path(directory, "model.safetensors"), Path(directory, "model.yml")
        ef.train(faces, method="classic").save(model_path)
        recognizer = OPENCV_RECOGNIZERS["OpenCV Eigen"]()
        recognizer.train(list(faces.images), faces.compute_subject_ids().astype(np.int32))
        recognizer.write(str(peer_path))
        megabytes, yaml = model_path.stat().st_size / 1e6, peer_path.read_bytes()
    for encoding, content in (("YAML", yaml), ("gzipped", gzip.compress(yaml, 6))):
        peer_megabytes = len(content) / 1e6
        print_row(
            "`classic` model file",
            f"{megabytes:.1f} MB",
            f"OpenCV Eigen, {encoding}: {peer_megabytes:.1f} MB",
            f"{megabytes / peer_megabytes:.0%} of the size",
        )


def report_query_cost() -> None:
    print_comparison_header("One query among faces of 40,000 pixels, k = 40")
    for count in (500, 5000):
        pixels = generate_faces(count // 10, 10, (200, 200)).reshape(count, -1)
        space, query = ef.fit_pca(pixels[:500], 40), pixels[7]
        index, pixel_index, point = (
            ef.Index(space.project(pixels)),
            ef.Index(pixels),
            space.project(query),
        )
        search_seconds, total_seconds, peer_seconds = measure_seconds(
            partial(index.search, point),
            lambda: index.search(space.project(query)),  # noqa: B023
            partial(pixel_index.search, query),
            call_count=20,
        )
        print_speedup(f"{count:,} faces: the search", search_seconds, "raw pixels", peer_seconds)
        print_speedup(
            f"{count:,} faces: projection and search", total_seconds, "raw pixels", peer_seconds
        )


def report_search() -> None:
    print_comparison_header("`Index.search` in 1,000,000 x 100, top 5")
    orl = ef.fit_pca(ef.load_faces(get_data_directory() / "orl").matrix, 100).variances
    _compare_search("Variances of ORL's eigenfaces", orl)
    _compare_search("Variances falling as 1/i²", np.arange(1, 101, dtype=np.float32) ** -2)


def _compare_search(name: str, variances: FloatArray) -> None:
    rng = np.random.default_rng(0)
    points, queries = (
        rng.standard_normal((n, 100), np.float32) * np.sqrt(variances) for n in (10**6, 1000)
    )
    index, flat = ef.Index(points), faiss.IndexFlatL2(100)
    flat.add(points)
    equal_count = (index.search(queries, 5)[1] == flat.search(queries, 5)[1]).all(axis=1).sum()
    seconds, peer_seconds = measure_seconds(
        lambda: [index.search(query[None], 5) for query in queries[:10]],
        lambda: [flat.search(query[None], 5) for query in queries[:10]],
    )
    print_speedup(f"{name}, 1 query", seconds / 10, "FAISS `IndexFlatL2`", peer_seconds / 10)
    seconds, peer_seconds = measure_seconds(
        lambda: index.search(queries, 5), lambda: flat.search(queries, 5), round_count=3
    )
    print_speedup(
        f"{name}, 1,000 queries",
        seconds,
        "FAISS",
        peer_seconds,
        f"; {equal_count:,} rankings the same",
    )


def _compare_pca(name: str, pixels: UInt8Array, solvers: tuple[str, ...], round_count: int) -> None:
    """Compare with scikit-learn's fastest solver, which gets the data as float32."""
    floats = pixels.astype(np.float32)
    ef.fit_pca(pixels[:2000], 100)  # Imports are not part of the work.
    fits = [partial(PCA(100, svd_solver=solver, random_state=0).fit, floats) for solver in solvers]
    seconds, *peer_seconds = measure_seconds(
        lambda: ef.fit_pca(pixels, 100),
        *fits,
        round_count=round_count,
        call_count=3 if round_count > 3 else 1,
    )
    del floats, fits

    tracemalloc.start()
    variances = ef.fit_pca(pixels, 100).variances
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    centered = pixels - pixels.mean(axis=0)
    scatter = centered @ centered.T if len(pixels) < pixels.shape[1] else centered.T @ centered
    error = np.abs(variances * (len(pixels) - 1) / eigvalsh(scatter)[::-1][:100] - 1).max()
    solver = solvers[int(np.argmin(peer_seconds))]
    suffix = f"; error {error:.0e}; {peak:.0f} MB"
    print_speedup(
        f"{name}, {len(pixels):,} x {pixels.shape[1]:,}",
        seconds,
        f"scikit-learn `{solver}`",
        min(peer_seconds),
        suffix,
    )
