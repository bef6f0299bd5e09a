"""Exported embeddings give the results of a model, and invalid ones are refused."""

import numpy as np
import pytest

import eigenfaces as ef
from eigenfaces.pretrained import weights
from tests.helpers import compose_photo, get_names

# A scan for small faces can propose the main face again, which moves its landmarks slightly.
TOLERANCE = 0.005


def embed_images(images):
    return np.array([ef.extract_faces(image)[0].embedding for image in images])


@pytest.fixture(scope="module")
def photos(references, probes, impostors):
    """18 references of three subjects, then 6 mated and 4 non-mated probes."""
    crops = [*references.images[:18], *probes.images[:6], *impostors.images[::8]]
    return [compose_photo(crop) for crop in crops]


@pytest.fixture(scope="module")
def embeddings(photos):
    return embed_images(photos)


@pytest.fixture(scope="module")
def reference_set(embeddings, references):
    return ef.ReferenceSet(embeddings[:18], references.labels[:18])


def test_reference_set_gives_the_results_of_a_model(reference_set, embeddings, photos, probes):
    model = ef.train(ef.FaceSet(photos[:18], reference_set.labels))
    expected = model.identify_many(photos[18:], top=3)
    actual = reference_set.identify(embeddings[18:], top=3)
    assert get_names(actual) == get_names(expected) == [*probes.labels[:6], *[None] * 4]
    assert reference_set.threshold == pytest.approx(model.threshold, abs=TOLERANCE)
    for result, expected_result in zip(actual, expected, strict=True):
        assert result.distance == pytest.approx(expected_result.distance, abs=TOLERANCE)
        assert [(candidate.name, candidate.row) for candidate in result.candidates] == [
            (candidate.name, candidate.row) for candidate in expected_result.candidates
        ]


def test_compare_embeddings_gives_the_distances_of_verify(embeddings, photos):
    expected = [
        [ef.verify(photos[row], photos[column]).distance for column in (0, 1, 6)] for row in (0, 20)
    ]
    actual = ef.compare_embeddings(embeddings[[0, 20]], embeddings[[0, 1, 6]])
    np.testing.assert_allclose(actual, expected, atol=TOLERANCE)
    assert ef.compare_embeddings(embeddings[0], embeddings).shape == (1, 28)
    assert ef.compare_embeddings([], embeddings).shape == (0, 28)


@pytest.mark.parametrize(
    "store",
    [
        lambda vectors: vectors.tolist(),
        iter,
        lambda vectors: vectors.astype(np.float16),
        lambda vectors: vectors.round(4),
        lambda vectors: vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
        lambda vectors: [np.frombuffer(vector.tobytes(), np.float32) for vector in vectors],
    ],
    ids=["json", "iterator", "float16", "rounded", "normalized", "blob"],
)
def test_embeddings_survive_a_database(store, reference_set, embeddings):
    expected = get_names(reference_set.identify(embeddings))
    assert get_names(reference_set.identify(store(embeddings))) == expected


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda vector: vector[:128], r"632 numbers.*\(1, 128\)"),
        (lambda vector: vector[:600], "only the identity part"),
        (lambda vector: vector * np.nan, "NaN"),
        (lambda vector: np.r_[vector[:600] / 2, vector[600:]], "unit length"),
        (lambda vector: "text", "632 numbers"),
        (lambda vector: vector.tobytes(), r"\A.{0,250}np\.frombuffer"),
    ],
)
def test_malformed_embedding_is_refused(corrupt, cause, reference_set, embeddings):
    vectors = [corrupt(embeddings[0])]
    for call in (
        lambda: ef.compare_embeddings(vectors, embeddings),
        lambda: ef.compare_embeddings(embeddings, vectors),
        lambda: ef.ReferenceSet(vectors, ["a"]),
        lambda: reference_set.identify(vectors),
    ):
        with pytest.raises(ef.EigenfacesError, match=cause):
            call()


def test_embedding_of_other_weights_is_refused(embeddings, photos, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(weights, "get_weights_id", lambda: "0123456789abcdef")
        [stale] = embed_images(photos[:1])
    with pytest.raises(ef.EigenfacesError, match=r"references\[1\] .* other weights"):
        ef.compare_embeddings(embeddings, [embeddings[0], stale])


def test_box_without_a_face_matches_nothing(reference_set, embeddings, photos):
    [background] = ef.extract_faces(photos[0], boxes=[[10, 10, 80, 80]])
    assert ef.compare_embeddings(background.embedding, background.embedding) == 1
    assert reference_set.identify([background.embedding])[0].status == "no_face"
    with pytest.raises(ef.EigenfacesError, match=r"embeddings\[1\] .* no face"):
        ef.ReferenceSet([embeddings[0], background.embedding], ["a", "b"])


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["a"], "labels"),
        (["a", ""], "empty"),
        (["a", None], "empty"),
        (["a", np.nan], "empty"),
        ({"a", "b"}, "list"),
        (None, "list"),
    ],
)
def test_invalid_labels_are_refused(labels, cause, embeddings):
    with pytest.raises(ef.EigenfacesError, match=cause):
        ef.ReferenceSet(embeddings[:2], labels)
