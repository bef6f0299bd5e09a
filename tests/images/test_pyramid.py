import numpy as np
import pytest

from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.pyramid import Pyramid


@pytest.mark.parametrize("corner", [-30 - 30j, -3 + 2j, 4 + 4j, 40 - 5j, 3 + 40j])
def test_warp_replicates_the_border(corner):
    pixels = np.arange(120, dtype=np.uint8).reshape(10, 12)
    x, y = int(corner.real) + 50, int(corner.imag) + 50
    region = Pyramid(pixels).warp_region(SimilarityTransform(corner + 5 + 4j, 1), 1, (10, 8))
    np.testing.assert_array_equal(region, np.pad(pixels, 50, "edge")[y : y + 8, x : x + 10])
