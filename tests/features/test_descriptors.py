import numpy as np

import eigenfaces as ef
from eigenfaces.features.gabor import extract_gabor_features, flip_gabor_features


def test_flipped_gabor_features_equal_those_of_flipped_faces(references):
    expected = extract_gabor_features(references.images[:3, :, ::-1])
    np.testing.assert_allclose(
        flip_gabor_features(extract_gabor_features(references.images[:3])), expected, atol=1e-5
    )


def test_embedding_is_nearly_invariant_to_a_horizontal_flip(probes):
    assert ef.verify(probes.images[0], probes.images[0, :, ::-1]).distance < 0.05
