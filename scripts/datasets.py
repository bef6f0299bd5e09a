"""The location of the research datasets. data/README.md describes their layout."""

import os
from pathlib import Path


def get_data_directory() -> Path:
    if not os.environ.get("EIGENFACES_DATA"):
        raise SystemExit("set EIGENFACES_DATA to the datasets' directory: see data/README.md")
    return Path(os.environ["EIGENFACES_DATA"]).resolve()


def list_files(pattern: str) -> list[Path]:
    return sorted(get_data_directory().glob(pattern))


def list_subject_files(dataset: str, pattern: str = "*.jpg") -> list[list[Path]]:
    """Return the sorted files of each subject's directory."""
    return [sorted(directory.glob(pattern)) for directory in list_files(f"{dataset}/*")]


def list_non_face_images(*, held_out: bool) -> list[Path]:
    """Return images without faces. Every fifth category is held out of the pretraining."""
    paths = list_files("clutter/*.jpg")
    categories = sorted({path.stem.rpartition("_")[0] for path in paths})[::5]
    return [path for path in paths if (path.stem.rpartition("_")[0] in categories) == held_out]
