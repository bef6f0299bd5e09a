import numpy as np
from safetensors.numpy import load_file

from eigenfaces.pretrained.weights import WEIGHTS_FILE, Tensor, load_tensor


def test_mapped_tensors_equal_those_of_the_safetensors_package():
    stored = load_file(WEIGHTS_FILE)
    assert set(stored) == set(Tensor)
    for name, expected in stored.items():
        actual = load_tensor(Tensor(name), expected.dtype.type)
        np.testing.assert_array_equal(actual, expected, strict=True)
        assert actual.flags.aligned
