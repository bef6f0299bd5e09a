import unicodedata
import zipfile

JOSE_NFD = unicodedata.normalize("NFD", "José")


def write_zip(directory, prefix=""):
    with zipfile.ZipFile(archive := directory.with_suffix(".zip"), "w") as target:
        for path in directory.rglob("*"):
            target.write(path, prefix + path.relative_to(directory).as_posix())
        target.writestr("__MACOSX/._1.png", b"junk")
    return archive
