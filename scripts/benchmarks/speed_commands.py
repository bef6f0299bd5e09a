"""The speed of entire commands and of very large models."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import eigenfaces as ef
from scripts.benchmarks.protocols import get_standard_protocol
from scripts.benchmarks.tables import print_header, print_row
from scripts.benchmarks.timing import (
    EIGENFACES,
    create_command,
    format_duration,
    generate_cpu_load,
    measure_process,
    measure_seconds,
    print_comparison_header,
    print_time_ratio,
)
from scripts.benchmarks.workloads import (
    generate_faces,
    write_subject_directories,
)
from scripts.datasets import get_data_directory


def report_start_up() -> None:
    print_comparison_header("The whole `identify` process, against all ORL")
    orl, photo = get_data_directory() / "orl", get_standard_protocol("LFW-62").test[0][0]
    cases = [(method, "a crop", orl / "s7/3.pgm") for method in ("universal", "robust", "classic")]
    with TemporaryDirectory() as directory:
        for method, kind, image in [*cases, ("universal", "a photo", photo)]:
            ef.train(orl, method=method).save(file := Path(directory, method))
            seconds, baseline = measure_seconds(
                create_command(EIGENFACES, "identify", file, image),
                create_command(sys.executable, "-c", "import numpy, PIL.Image"),
                round_count=15,
                call_count=2,
            )
            print_time_ratio(f"`{method}`, {kind}", seconds, "importing NumPy and Pillow", baseline)


def report_contention() -> None:
    print_comparison_header("`identify_all` on a group photo, beside six busy processes")
    program = (
        "import sys, eigenfaces as ef; from scripts.benchmarks.timing import measure_seconds; "
        "model = ef.load_model(sys.argv[1]); model.identify_all(sys.argv[2]); "
        "print(*measure_seconds(lambda: model.identify_all(sys.argv[2]), round_count=3))"
    )
    photo = get_data_directory() / "groups/wider_24.jpg"
    with TemporaryDirectory() as directory:
        for method in ("universal", "robust"):
            ef.train(get_data_directory() / "orl", method=method).save(
                path := Path(directory, method)
            )
            arguments = [sys.executable, "-c", program, str(path), str(photo)]
            with generate_cpu_load(6):
                durations = [
                    [
                        float(subprocess.check_output(arguments, env=os.environ | variables))
                        for variables in ({}, {"OPENBLAS_NUM_THREADS": "1"})
                    ]
                    for _ in range(3)
                ]
            default, single_threaded = np.median(durations, axis=0)
            print_time_ratio(f"`{method}`", default, "one BLAS thread", single_threaded)


def report_relative_costs() -> None:
    print_comparison_header("One command beside another")
    lfw, yale_b, new = (
        get_data_directory() / "lfw62",
        get_data_directory() / "yaleb",
        get_data_directory() / "yale/subject01.normal",
    )
    with TemporaryDirectory() as directory:
        model, subset_model = Path(directory, "model"), Path(directory, "subset_model")
        train, enroll, evaluate = measure_seconds(
            create_command(EIGENFACES, "train", lfw, "-o", model, "--force"),
            create_command(EIGENFACES, "enroll", model, "new", new),
            create_command(EIGENFACES, "evaluate", lfw),
            round_count=3,
        )
        print_time_ratio("`enroll` one photo into LFW-62", enroll, "`train`", train)
        print_time_ratio("`evaluate` on LFW-62", evaluate, "`train`", train)

        faces = ef.load_faces(yale_b)
        ef.train(faces).save(model, force=True)
        ef.train(faces[::10]).save(subset_model)
        (full, peak), (tenth, _) = (
            measure_process(EIGENFACES, "gallery", m, "-o", Path(directory, "gallery"))
            for m in (model, subset_model)
        )
        print_time_ratio("`gallery` on Yale B", full, "a tenth of it", tenth, f"; {peak:.0f} MB")

        robust = (
            EIGENFACES,
            "train",
            get_data_directory() / "orl",
            "-o",
            subset_model,
            "--method",
            "robust",
        )
        with generate_cpu_load(os.cpu_count() or 1):
            default, single_threaded = measure_seconds(
                create_command(*robust), create_command("env", "OPENBLAS_NUM_THREADS=1", *robust)
            )
        print_time_ratio(
            "`train --method robust` on ORL, all cores busy",
            default,
            "one BLAS thread",
            single_threaded,
        )


def report_scale() -> None:
    print_comparison_header("Very large models, from 92x112 files on disk")
    faces = generate_faces(10_000, 10, (92, 112))
    with TemporaryDirectory() as name:
        directory, times = Path(name), []
        for count in (10_000, 100_000):
            write_subject_directories(directory / str(count), faces[:count], 10)
            seconds, peak = measure_process(
                EIGENFACES, "train", directory / str(count), "-o", directory / "large"
            )
            times.append(seconds)
        print_time_ratio(
            "`train`, 100,000 faces of 10,000 people",
            times[1],
            "10,000 faces",
            times[0],
            f"; {peak:.0f} MB",
        )
        ef.train(get_data_directory() / "orl").save(directory / "orl")
        query = directory / "10000/p7/3.pgm"
        large, small = measure_seconds(
            *(
                create_command(EIGENFACES, "identify", directory / m, query)
                for m in ("large", "orl")
            ),
            call_count=3,
        )
        print_time_ratio("`identify` against that model", large, "against ORL", small)
        enrollments = (
            (EIGENFACES, "enroll", directory / "large", photo.parent.name, photo)
            for photo in get_data_directory().glob("orl/*/1.pgm")
        )
        peak = measure_process(*next(enrollments))[1]
        seconds, copy = measure_seconds(
            lambda: create_command(*next(enrollments))(),
            lambda: _copy_and_flush(directory / "large", directory / "copy"),
        )
        print_time_ratio("`enroll` into it", seconds, "copying the file", copy, f"; {peak:.0f} MB")


def report_wide() -> None:
    print_header("Many large faces", "Work", "Time", "Peak memory, pixels included")
    with TemporaryDirectory() as directory:
        np.save(file := Path(directory, "faces.npy"), generate_faces(2000, 10, (200, 200)))
        for call in ("fit_pca(faces.matrix, 100)", "train(faces, method='robust')"):
            load = "faces = ef.FaceSet(numpy.load(sys.argv[1]), numpy.arange(20000) // 10)"
            program = f"import sys, numpy, eigenfaces as ef; {load}; ef.{call}"
            seconds, peak = measure_process(sys.executable, "-c", program, file)
            print_row(
                f"`{call}`, 20,000 faces of 200x200", format_duration(seconds), f"{peak:.0f} MB"
            )


def report_commands() -> None:
    print_header(
        "Every command, whole process",
        "Command",
        "ORL: 400 crops",
        "Yale B: 2,470 crops",
        "LFW-62: 1,240 photos",
    )
    datasets = [
        (get_data_directory() / n, next((get_data_directory() / n).glob(q)))
        for n, q in (
            ("orl", "s1/1.pgm"),
            ("yaleb", "*01/*A+000E+00.pgm"),
            ("lfw62", "Tony*/*01.jpg"),
        )
    ]
    enrolled_images = [
        get_data_directory() / "orl/s2/1.pgm",
        get_data_directory() / "orl/s2/1.pgm",
        get_data_directory() / "yale/subject01.normal",
    ]
    lines = (
        "--help",
        "train FACES -o MODEL",
        "info MODEL",
        "identify MODEL IMAGE",
        "identify MODEL FACES",
        "verify MODEL IMAGE IMAGE",
        "detect FACES",
        "embed MODEL FACES -o NPZ",
        "check MODEL",
        "group FACES -o LIBRARY",
        "gallery MODEL -o DIR",
        "compress MODEL IMAGE -o FILE",
        "decompress MODEL FILE -o PNG",
        "enroll MODEL NAME NEW",
        "forget MODEL NAME",
        "evaluate FACES",
    )
    decoding = (
        "import sys, pathlib; from PIL import Image; "
        "[Image.open(f).load() for f in pathlib.Path(sys.argv[1]).glob('*/*.[pj][gp][mg]')]"
    )
    baselines = (measure_process(sys.executable, "-c", decoding, faces)[0] for faces, _ in datasets)
    print_row("Baseline: Pillow decodes FACES", *map(format_duration, baselines))
    with TemporaryDirectory() as directory:
        for line in lines:
            cells = []
            for (faces, image), new in zip(datasets, enrolled_images, strict=True):
                values = {
                    key: Path(directory, f"{faces.name}.{key.lower()}")
                    for key in ("MODEL", "DIR", "FILE", "PNG", "NPZ", "LIBRARY")
                }
                values |= {"FACES": faces, "IMAGE": image, "NEW": new}
                seconds, peak = measure_process(
                    EIGENFACES, *(values.get(word, word) for word in line.split())
                )
                cells.append(f"{format_duration(seconds)}, {peak:.0f} MB")
            print_row(f"`{line}`", *cells)


def _copy_and_flush(source: Path, target: Path) -> None:
    with shutil.copyfile(source, target).open("rb+") as file:
        os.fsync(file.fileno())
