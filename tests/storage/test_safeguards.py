import pytest

import eigenfaces as ef
from tests.helpers import select_subjects


def test_stale_model_does_not_restore_a_removed_subject(model_file, impostors):
    stale = ef.load_model(model_file)
    stale.save(model_file)
    ef.forget(ef.load_model(model_file), "synthetic-03").save(model_file)
    for model in (
        stale,
        ef.enroll(stale, "new", impostors.images[:2]).model,
        ef.train(stale, method="classic"),
    ):
        with pytest.raises(ef.EigenfacesError, match=r"restore forgotten .*synthetic-03"):
            model.save(model_file)
    assert "synthetic-03" not in ef.load_model(model_file).faces.people


def test_read_only_model_is_not_rewritten(run_cli, model_file, face_directory, impostor_directory):
    model_file.chmod(0o400)
    before = model_file.read_bytes()
    for arguments in (
        ["forget", model_file, "synthetic-01"],
        ["enroll", model_file, "new", impostor_directory / "synthetic-11"],
        ["train", face_directory, "-o", model_file],
    ):
        assert "read-only" in run_cli(*arguments).stderr
    assert model_file.read_bytes() == before


def test_train_replaces_neither_other_files_nor_enrolled_faces(
    run_cli, face_directory, model_file, impostor_directory
):
    (notes := model_file.with_name("notes.txt")).write_text("keep me")
    assert run_cli("train", face_directory, "-o", model_file).status == 0
    assert run_cli("enroll", model_file, "new", impostor_directory / "synthetic-11").status == 0
    for path in (notes, model_file):
        before = path.read_bytes()
        result = run_cli("train", face_directory, "-o", path)
        assert (result.status, "--force" in result.stderr, path.read_bytes()) == (1, True, before)
        assert run_cli("train", face_directory, "-o", path, "--force").status == 0
        assert len(ef.load_model(path).faces) == 60


def test_stale_model_does_not_overwrite_an_enrollment(model, model_file, impostors):
    extended = ef.enroll(model, "new", select_subjects(impostors, 11).images).model
    ef.train(extended.faces, method="classic").save(model_file)  # Retraining keeps is_enrolled.
    with pytest.raises(ef.EigenfacesError, match=r"nowhere else \(new\)"):
        model.save(model_file)
