import pytest

from tests.helpers import compose_photo, select_subjects, write_images


@pytest.fixture
def photo_directory(references, impostors, tmp_path):
    """Six photos of subject 1, four of them with subject 2; three of subject 3; one of 11."""
    first, second, third = (select_subjects(references, subject).images for subject in (1, 2, 3))
    compositions = [
        *zip(first, second[:4], strict=False),
        *first[4:, None],
        *third[:3, None],
        impostors.images[:1],
    ]
    return write_images(
        tmp_path / "photos",
        [f"{index % 2}/{index // 2}.png" for index in range(10)],
        [compose_photo(*crops) for crops in compositions],
    )
