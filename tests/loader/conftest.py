import pytest

from tests.helpers import write_images


@pytest.fixture
def write_collection(references, tmp_path):
    return lambda names: write_images(tmp_path / "set", names, references.images)
