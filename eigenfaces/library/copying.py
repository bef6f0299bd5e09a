"""Copying of photos into a directory per person, without replacing any file."""

import filecmp
import os
import shutil
from pathlib import Path

from eigenfaces.errors import OptionError
from eigenfaces.text import generate_numbered_names, sanitize_file_name


def copy_photo(photo: Path, name: str, output_directory: Path) -> bool:
    """Copy a photo into the subdirectory for ``name``. Returns False if it is already there."""
    directory = output_directory / sanitize_file_name(name)
    if directory.is_symlink():
        raise OptionError(
            f"{directory} is a link, which may lead out of {output_directory}: remove it"
        )
    directory.mkdir(parents=True, exist_ok=True)
    for target in (
        directory / (stem + photo.suffix) for stem in generate_numbered_names(photo.stem)
    ):
        if not os.path.lexists(target):
            break
        if target.is_file() and filecmp.cmp(photo, target, shallow=False):
            return False
    with photo.open("rb") as source_file, target.open("xb") as target_file:
        try:
            shutil.copyfileobj(source_file, target_file)
        except BaseException:
            target.unlink()
            raise
    os.utime(target, ns=(photo.stat().st_atime_ns, photo.stat().st_mtime_ns))
    return True
