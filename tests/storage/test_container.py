import json
from pathlib import Path

import numpy as np
import psutil
import pytest
from safetensors.numpy import save_file

import eigenfaces as ef
from eigenfaces import parallel
from eigenfaces.storage import container
from tests.helpers import METHODS, compose_photo, write_images


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("face_count", [1, 12, 60])
def test_saved_model_gives_the_same_results(references, probes, method, face_count, lazy, tmp_path):
    model = ef.train(
        references[: max(face_count, 7 * (method == "fisher"))],
        method=method,
        standardize=face_count == 12,
    )
    model.save(tmp_path / "m")
    loaded = ef.load_model(tmp_path / "m", lazy=lazy)
    assert loaded.identify_many(probes.images, top=3) == model.identify_many(probes.images, top=3)
    assert loaded.info() == model.info()


@pytest.mark.parametrize("method", ["universal", "robust"])
def test_training_is_reproducible_byte_for_byte(method, references, tmp_path, monkeypatch):
    directory = write_images(
        tmp_path / "faces",
        references.paths,
        [compose_photo(face) for face in references.images[:18]],
    )
    for name, seconds in (("in process", 10**6), ("in workers", 0)):
        monkeypatch.setattr(parallel, "_MIN_SECONDS_TO_START", seconds)
        monkeypatch.setattr(parallel, "_MIN_SECONDS_TO_DISPATCH", seconds)
        ef.train(directory, method=method).save(tmp_path / name)
    assert (tmp_path / "in process").read_bytes() == (tmp_path / "in workers").read_bytes()


def test_overwriting_a_lazily_loaded_model_raises_an_error(model_file, probes, monkeypatch):
    monkeypatch.setattr(container, "_MIN_LAZY_BYTES", 0)
    model = ef.load_model(model_file, lazy=True)
    assert model.identify(probes.images[0]).name == "synthetic-01"
    model_file.write_bytes(b"words")
    with pytest.raises(ef.EigenfacesError, match="overwritten while in use"):
        model.identify(probes.images[2])


@pytest.fixture
def lazy_loading(monkeypatch):
    monkeypatch.setattr(container, "_MIN_LAZY_BYTES", 0)
    monkeypatch.setattr(container, "_BLOCK_BYTES", 70_000)


@pytest.mark.usefixtures("lazy_loading")
@pytest.mark.parametrize("method", ["universal", "classic"])
@pytest.mark.parametrize("fixture_name", ["references", "photo_faces"])
def test_streamed_enrollment_writes_the_same_bytes(
    fixture_name, method, request, run_cli, impostor_directory, tmp_path
):
    ef.train(request.getfixturevalue(fixture_name), method=method).save(file := tmp_path / "m")
    photos = sorted(impostor_directory.glob("synthetic-11/*"))
    ef.enroll(ef.load_model(file), "new", photos).model.save(tmp_path / "in memory")
    assert run_cli("enroll", file, "new", *photos).status == 0
    assert file.read_bytes() == (tmp_path / "in memory").read_bytes()


@pytest.mark.usefixtures("lazy_loading")
def test_enrollment_does_not_propagate_corruption(run_cli, model_file, impostor_directory):
    damaged = bytearray(model_file.read_bytes())
    damaged[-100_000] ^= 1
    model_file.write_bytes(damaged)
    result = run_cli("enroll", model_file, "new", impostor_directory / "synthetic-11")
    assert (result.status, "checksum of its crops" in result.stderr) == (1, True)
    assert model_file.read_bytes() == damaged


@pytest.mark.usefixtures("lazy_loading")
def test_save_closes_the_file_before_replacing_it(model, model_file, monkeypatch):
    """Windows cannot replace an open file."""
    open_paths, replace = [], Path.replace

    def record_replace(temporary_file, target):
        open_paths.extend(file.path for file in psutil.Process().open_files())
        return replace(temporary_file, target)

    monkeypatch.setattr(Path, "replace", record_replace)
    model.save(model_file)
    assert open_paths  # The lock file is open.
    assert str(model_file) not in open_paths


def test_corrupted_file_raises_a_one_line_error(references, tmp_path):
    ef.train(references[:12], method="robust", k=4).save(path := tmp_path / "m")
    content, random = path.read_bytes(), np.random.default_rng(0)
    header_end = 8 + len(content[8 : 8 + int.from_bytes(content[:8], "little")].rstrip())
    mutants = [content[:n] for n in (0, 5, 8, 300, header_end, len(content) - 1)] + [
        content + b"\0"
    ]
    for position in [
        *random.integers(header_end, size=300),
        *random.integers(header_end + 8, len(content), 100),
    ]:
        mutants.append(flipped := bytearray(content))
        flipped[position] ^= 1 << random.integers(8)
    for index, mutant in enumerate(mutants):
        (path := tmp_path / f"{index % 2}").write_bytes(mutant)
        with pytest.raises(ef.EigenfacesError, match=r"\A.*(damaged|newer).*\Z"):
            ef.load_model(path, lazy=bool(index % 2))


def test_foreign_newer_and_oversized_files_name_the_cause(tmp_path):
    save_file({"weights": np.zeros(3)}, tmp_path / "foreign")
    save_file({"a": np.zeros(3)}, tmp_path / "newer", {"format": "eigenfaces", "version": "3"})
    metadata = {"format": "eigenfaces", "version": "1", "checksums": '{"crops": "0"}'}
    tensor_entry = {"dtype": "U8", "shape": [10**15], "data_offsets": [0, 0]}
    header = json.dumps({"__metadata__": metadata, "crops": tensor_entry}).encode()
    (tmp_path / "oversized").write_bytes(len(header).to_bytes(8, "little") + header)
    for name, cause in (
        ("foreign", "not an eigenfaces"),
        ("newer", "upgrade"),
        ("oversized", "does not match"),
    ):
        with pytest.raises(ef.EigenfacesError, match=cause):
            ef.load_model(tmp_path / name)
