import numpy as np

import eigenfaces as ef
from eigenfaces import visualizer


def test_reconstructions_range_from_the_mean_to_the_face_despite_drop(references):
    space = visualizer.FaceSpace(ef.train(references, method="classic", k=5, drop=3))
    [axes] = visualizer.reconstructions(space, references.images[4], [0, 10, "all"]).axes
    mean, _, full_rank, _ = (image.get_array() for image in axes.images)
    np.testing.assert_allclose(mean, references.images.mean(axis=0), atol=0.501)
    np.testing.assert_array_equal(full_rank, references.images[4])
    assert [text.get_text() for text in axes.texts[4:6]] == ["k = 59 (all)", "exact"]


def test_only_the_training_reconstruction_error_reaches_zero(model):
    training_errors, held_out_errors = (
        line.get_ydata() for line in visualizer.reconstruction_error(model).axes[0].lines
    )
    assert (np.diff(training_errors) <= 0).all()
    assert training_errors[-1] < 0.1 < 3 < held_out_errors[-1] < held_out_errors[0]
    assert visualizer.mean_face(model).axes[0].images[0].get_array().shape == (112, 92)
