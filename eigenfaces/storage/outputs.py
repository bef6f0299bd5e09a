"""Writing of figures and pages, which replaces only this program's unmodified output."""

from pathlib import Path

from eigenfaces.errors import OptionError
from eigenfaces.images.trailer import append_trailer, has_valid_trailer


def write_with_checksum(path: Path, content: bytes) -> None:
    require_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # A new inode leaves any hard link to the old file unchanged.
    with path.open("xb") as file:
        file.write(append_trailer(content))


def require_replaceable(path: Path) -> None:
    if path.is_symlink():
        raise OptionError(f"{path} is a link: remove it, or choose another name")
    if path.exists() and not has_valid_trailer(path) and (path.is_dir() or path.stat().st_size):
        raise OptionError(
            f"{path} exists and is not a figure or page as eigenfaces wrote it: move it, or "
            "choose another name"
        )
