import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigenfaces.sklearn import EigenfacesClassifier, EigenfacesPCA


@parametrize_with_checks([EigenfacesPCA(), EigenfacesClassifier()])
def test_estimators_pass_the_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pca_pipeline_equals_the_classic_classifier(references, probes):
    pipeline = make_pipeline(EigenfacesPCA(5), KNeighborsClassifier(1)).fit(
        references.matrix, references.labels
    )
    classifier = EigenfacesClassifier("classic", k=5).fit(references.matrix, references.labels)
    assert classifier.predict(probes.matrix).tolist() == pipeline.predict(probes.matrix).tolist()


def test_model_selection(references):
    targets = 7 * references.compute_subject_ids()
    assert cross_val_score(EigenfacesClassifier(), references.images, targets, cv=3).min() > 0.9
    grid = GridSearchCV(EigenfacesClassifier(image_shape=(112, 92)), {"k": [1, 30]}, cv=2)
    assert grid.fit(references.matrix / np.float32(255), targets).best_params_ == {"k": 30}


def test_flat_input_needs_image_shape_for_robust(references):
    with pytest.raises(ValueError, match="image_shape"):
        EigenfacesClassifier("robust").fit(references.matrix, references.labels)


def test_pca_has_scikit_learn_attributes_and_accepts_images(references):
    actual, expected = (
        EigenfacesPCA(n_components=5).fit(references.images),
        PCA(5, svd_solver="full").fit(references.matrix),
    )
    np.testing.assert_allclose(np.abs(actual.components_), np.abs(expected.components_), atol=1e-4)
    np.testing.assert_allclose(
        actual.explained_variance_ratio_, expected.explained_variance_ratio_, rtol=1e-4
    )
    np.testing.assert_array_equal(
        actual.transform(references.images), actual.transform(references.matrix)
    )


@pytest.mark.parametrize("method", [None, "robust", "classic", "fisher"])
def test_classifier_accepts_scaled_input_and_scores_each_class(references, probes, method):
    pipeline = make_pipeline(StandardScaler(), EigenfacesClassifier(method, image_shape=(112, 92)))
    scores = pipeline.fit(references.matrix, references.labels).decision_function(probes.matrix)
    assert (
        pipeline.classes_[scores.argmax(axis=1)].tolist()
        == pipeline.predict(probes.matrix).tolist()
    )
    assert pipeline.score(probes.matrix, probes.labels) >= 0.9


def test_continuous_target_is_refused(references):
    with pytest.raises(ValueError, match="continuous"):
        EigenfacesClassifier().fit(references.images, np.linspace(0, 1, 60))


@pytest.mark.parametrize("method", ["classic", "fisher"])
def test_pixel_methods_accept_color_images_and_any_sequence(references, probes, method):
    train, test = (tuple(np.stack([faces.images] * 3, axis=-1)) for faces in (references, probes))
    gray_classifier = EigenfacesClassifier(method).fit(references.images, references.labels)
    color_classifier = EigenfacesClassifier(method).fit(train, references.labels)
    assert (
        color_classifier.predict(test).tolist() == gray_classifier.predict(probes.images).tolist()
    )


def test_mismatched_image_shape_is_refused(references):
    with pytest.raises(ValueError, match="does not fit rows of 10304"):
        EigenfacesClassifier(image_shape=(10, 10)).fit(references.matrix, references.labels)
    classifier = EigenfacesClassifier("classic", image_shape=(92, 112))
    with pytest.raises(ValueError, match=r"shape \(112, 92\)"):
        classifier.fit(references.matrix, references.labels).predict(references.images)
