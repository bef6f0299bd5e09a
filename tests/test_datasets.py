import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import requests

import eigenfaces as ef
from eigenfaces import datasets


@pytest.mark.parametrize(("format", "base_directory"), [("zip", "."), ("gztar", "faces")])
def test_fetch_verifies_unpacks_and_caches_and_reports_offline(
    run_cli, working_directory, monkeypatch, format, base_directory
):
    archive = working_directory / shutil.make_archive(
        "set", format, "faces" if base_directory == "." else ".", base_directory
    )
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=working_directory)
    )
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
    dataset = datasets.Dataset(url, hashlib.sha256(archive.read_bytes()).hexdigest(), "synthetic")
    monkeypatch.setattr(
        datasets, "DATASETS", {"orl": dataset, "lfw": dataset._replace(sha256="0" * 64)}
    )
    monkeypatch.setattr("pooch.os_cache", lambda name: working_directory / "cache")

    directory = run_cli("fetch", "orl").stdout
    assert len(ef.load_faces(directory.strip()).people) == 10
    assert "hash differs" in run_cli("fetch", "lfw").stderr
    (working_directory / "cache/orl/.DS_Store").touch()
    server.shutdown()
    server.server_close()
    assert run_cli("fetch", "orl").stdout == directory
    offline = run_cli("fetch", "lfw")
    assert (offline.status, offline.stderr.count("\n"), "offline" in offline.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    ("error", "cause"),
    [("SSLError", "certificate"), ("ProxyError", "proxy"), ("InvalidProxyURL", "bad proxy")],
)
def test_fetch_names_the_cause_and_expands_the_home_directory(error, cause, monkeypatch):
    def raise_error(url, known_hash, name, directory, processor):
        assert "~" not in str(directory)
        raise getattr(requests.exceptions, error)("bad proxy")

    monkeypatch.setattr("pooch.retrieve", raise_error)
    with pytest.raises(ef.EigenfacesError, match=cause):
        datasets.fetch("orl", "~/faces")
