import os
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import eigenfaces as ef
from eigenfaces.cli.app import run_command
from scripts.datasets import get_data_directory
from tests.helpers import compose_photo, select_subjects, serve_model, write_images

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores SIGINT, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_directory():
    if not os.environ.get("EIGENFACES_DATA"):
        pytest.skip("needs real faces: set EIGENFACES_DATA as data/README.md describes")
    return get_data_directory()


@pytest.fixture(scope="session")
def all_faces():
    return ef.synthetic_faces(people=14, photos=8)


@pytest.fixture(scope="session")
def references(all_faces):
    """Six crops of each of the subjects 1 to 10."""
    return select_subjects(all_faces, *range(1, 11))[np.arange(80) % 8 < 6]


@pytest.fixture(scope="session")
def probes(all_faces):
    """Two other crops of each of the subjects 1 to 10."""
    return select_subjects(all_faces, *range(1, 11))[np.arange(80) % 8 >= 6]


@pytest.fixture(scope="session")
def impostors(all_faces):
    """Eight crops of each of the subjects 11 to 14, who are not enrolled."""
    return select_subjects(all_faces, 11, 12, 13, 14)


@pytest.fixture(scope="session")
def model(references):
    return ef.train(references)


@pytest.fixture(scope="session")
def face_directory(references, tmp_path_factory):
    return write_images(tmp_path_factory.mktemp("faces"), references.paths, references.images)


@pytest.fixture(scope="session")
def photo_faces(references, tmp_path_factory):
    """The references, detected in photos that are rotated by up to 8 degrees."""
    photos = [
        compose_photo(crop, roll=4 * (index % 5 - 2))
        for index, crop in enumerate(references.images)
    ]
    return ef.load_faces(write_images(tmp_path_factory.mktemp("photos"), references.paths, photos))


@pytest.fixture(scope="session")
def photo_model(photo_faces):
    return ef.train(photo_faces)


@pytest.fixture
def model_file(model, tmp_path):
    model.save(path := tmp_path / "model.safetensors")
    return path


@pytest.fixture
def impostor_directory(impostors, tmp_path):
    return write_images(tmp_path / "new", impostors.paths, impostors.images)


@pytest.fixture
def working_directory(model_file, face_directory, probes, impostors, monkeypatch):
    """The current directory, with model.safetensors, faces/, empty/ and four probe images."""
    directory = model_file.parent
    shutil.copytree(face_directory, directory / "faces")
    (directory / "empty").mkdir()
    group_photo = compose_photo(*probes.images[[0, 2]], size=(640, 360))
    images = probes.images[0], impostors.images[0], group_photo, 0 * group_photo
    write_images(directory, ["mated.png", "impostor.png", "group.png", "blank.png"], images)
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def run_cli(capsys):
    def capture_command(*arguments):
        capsys.readouterr()
        status = run_command([str(argument) for argument in arguments])
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(status=status, stdout=stdout, stderr=stderr)

    return capture_command


@pytest.fixture
def url(model_file):
    with serve_model(model_file) as address:
        yield address
