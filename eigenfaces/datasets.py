"""Downloads of public face datasets into the user's cache directory."""

import os
from pathlib import Path
from typing import NamedTuple

lazy import pooch
lazy from requests import exceptions

from eigenfaces.errors import EigenfacesError, OptionError


class Dataset(NamedTuple):
    url: str
    sha256: str
    credit: str


DATASETS = {
    "orl": Dataset(
        "https://www.cl.cam.ac.uk/Research/DTG/attarchive/pub/data/att_faces.zip",
        "509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec",
        "The ORL Database of Faces, by AT&T Laboratories Cambridge (Samaria and Harter, 1994)",
    ),
    "lfw": Dataset(
        "https://ndownloader.figshare.com/files/5976018",
        "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
        "Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007)",
    ),
}


def fetch(name: str, cache: str | os.PathLike[str] | None = None) -> Path:
    """Download, verify and extract ``"orl"`` or ``"lfw"``, and return its directory.

    A dataset that is already in the directory ``cache`` is not downloaded again.
    """
    if name not in DATASETS:
        raise OptionError(f"the dataset must be one of {', '.join(DATASETS)}, got {name!r}")
    url, sha256, _ = DATASETS[name]
    cache_directory = Path(cache or pooch.os_cache("eigenfaces")).expanduser()
    is_zip = url.endswith(".zip")
    extractor = (pooch.Unzip if is_zip else pooch.Untar)(extract_dir=name)
    pooch.get_logger().setLevel("WARNING")
    archive_name = f"{name}.{'zip' if is_zip else 'tgz'}"
    try:
        pooch.retrieve(url, f"sha256:{sha256}", archive_name, cache_directory, extractor)
    except OSError as error:  # Comes first, because some requests errors are also ValueErrors.
        raise EigenfacesError(f"could not download {url}: {_describe_error(error)}") from error
    except ValueError as error:
        if "hash" not in str(error):  # For example, a proxy URL that cannot be parsed.
            raise EigenfacesError(f"could not download {url}: {error}") from error
        raise EigenfacesError(f"{url} did not send the expected file: its hash differs") from error
    entries = list((cache_directory / name).glob("[!.]*"))  # File managers add hidden files.
    return entries[0] if len(entries) == 1 else cache_directory / name


def _describe_error(error: OSError) -> str:
    messages = {
        exceptions.SSLError: "the TLS connection failed, possibly for an untrusted certificate",
        exceptions.ProxyError: "the proxy is unreachable or refused the connection",
        exceptions.Timeout: "the connection timed out",
        exceptions.ConnectionError: "no connection; this computer may be offline",
    }
    matches = (message for error_type, message in messages.items() if isinstance(error, error_type))
    return next(matches, error.strerror or str(error))
