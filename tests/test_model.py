import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

import eigenfaces as ef
from tests.helpers import (
    METHODS,
    compose_photo,
    encode_image,
    get_names,
)


@pytest.mark.parametrize("image", [np.zeros((112, 92)), np.zeros((112, 92, 3)), "a.png"])
def test_single_image_is_not_treated_as_a_batch(model, image):
    with pytest.raises(ef.EigenfacesError, match="single image"):
        model.identify_many(image)


def test_bad_image_in_a_batch_fails_alone(model, references):
    results = model.identify_many(
        [references.images[0], b"words", np.zeros((9, 9)), references.images[6]]
    )
    assert [result.status for result in results] == ["match", "error", "no_face", "match"]
    with pytest.raises(ef.EigenfacesError, match="not an image"):
        model.identify(b"words")


@pytest.mark.parametrize("method", METHODS)
def test_embed_returns_the_vectors_that_verify_compares(method, references, probes):
    model = ef.train(references, method=method)
    embeddings = model.embed([*probes.images[:3], compose_photo(probes.images[1])])
    assert (embeddings.dtype, embeddings.shape) == (
        np.float32,
        (4, 9 if method == "fisher" else model.k),
    )
    distances = np.linalg.norm(embeddings - embeddings[0], axis=1)
    assert max(distances[1], distances[3]) < distances[2]
    with pytest.raises(ef.EigenfacesError, match="no face"):
        model.embed([np.zeros((50, 50))])


def generate_from_one_buffer(images, kind):
    if kind == "pillow":
        first, *remaining = map(Image.fromarray, images)
        yield from ImageSequence.Iterator(
            Image.open(
                io.BytesIO(encode_image(first, "TIFF", save_all=True, append_images=remaining))
            )
        )
    else:
        buffer = np.empty_like(images[0])
        for image in images:
            buffer[:] = image
            yield buffer


@pytest.mark.parametrize("kind", ["pillow", "array"])
def test_iterator_may_reuse_its_buffer(model, probes, impostors, kind):
    images = probes.images[::4]
    results = model.identify_many(generate_from_one_buffer(images, kind))
    assert get_names(results) == list(probes.labels[::4])
    np.testing.assert_array_equal([result.crop for result in results], images)
    assert [
        first.name for [first] in model.stream(generate_from_one_buffer(images, kind))
    ] == get_names(results)
    np.testing.assert_array_equal(ef.FaceSet(generate_from_one_buffer(images, kind)).images, images)
    assert (
        len(ef.enroll(model, "new", generate_from_one_buffer(impostors.images[:5], kind)).added)
        == 5
    )


@pytest.mark.parametrize("method", METHODS)
def test_model_copies_the_input_array(references, method):
    pixels = references.images[:12].copy()
    model = ef.train(ef.FaceSet(pixels, np.reshape(references.labels[:12], (12, 1))), method=method)
    pixels[:] = 0
    np.testing.assert_array_equal(model.faces.images, references.images[:12])
    assert model.faces.labels == references.labels[:12]


def test_stream_yields_each_result_before_reading_the_next_frame(model, probes):
    frames = iter(probes.images)
    assert next(model.stream(frames))[0].name == "synthetic-01"
    assert len(list(frames)) == len(probes) - 1
