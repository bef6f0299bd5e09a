import pytest

import eigenfaces as ef
from eigenfaces.evaluation.splits import generate_cross_validation_splits
from tests.helpers import encode_image


def test_folds_are_seeded_and_stratified_and_keep_duplicates_together(references, impostors):
    faces = references + references[:9] + references[:1].with_labels(["alias"]) + impostors[:1]
    splits = list(generate_cross_validation_splits(faces, 3, seed=1))
    assert sum(len(split.test) for split in splits) == len(faces) - 1
    for train, test in splits:
        assert not set(train.compute_face_ids()) & set(test.compute_face_ids())
        assert all(test.people[name] == 2 for name in list(references.people)[2:])
    assert (
        splits[0].test.paths == next(generate_cross_validation_splits(faces, 3, seed=1)).test.paths
    )
    assert (
        splits[0].test.paths != next(generate_cross_validation_splits(faces, 3, seed=2)).test.paths
    )


def test_near_duplicates_share_a_fold(references):
    copies = ef.FaceSet(
        [encode_image(image, "JPEG", quality=90) for image in references.images],
        references.labels,
        references.paths,
    )
    for train, test in generate_cross_validation_splits(
        ef.train(references + copies).faces, 3, seed=0
    ):
        assert not set(train.paths) & set(test.paths)


@pytest.mark.parametrize("has_test_set", [False, True])
def test_no_test_face_is_used_for_training(
    references, probes, impostors, has_test_set, monkeypatch
):
    training_sets, probe_sets, identify = [], [], ef.Model.identify_faces

    def record_call(model, faces, **options):
        training_sets.append({image.tobytes() for image in model.faces.images})
        probe_sets.append({face.crop.tobytes() for face in faces})
        return identify(model, faces, **options)

    monkeypatch.setattr(ef.Model, "identify_faces", record_call)
    test = probes + references[:3] + impostors if has_test_set else None
    scores = ef.evaluate(references, test=test, method="classic", folds=3).methods["classic"]
    assert len(training_sets) == (2 if has_test_set else 6)
    assert not any(
        training_set & probe_set
        for training_set, probe_set in zip(training_sets, probe_sets, strict=True)
    )
    assert (len(scores.attempts), len(scores.strangers)) == ((20, 32) if has_test_set else (60, 48))
