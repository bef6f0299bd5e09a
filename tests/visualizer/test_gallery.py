import re

import pytest
from matplotlib.figure import Figure
from PIL import Image
from skimage import data as samples

import eigenfaces as ef
from eigenfaces import visualizer
from eigenfaces.visualizer.style import write_figure
from tests.helpers import compose_photo, write_images


def test_labels_cannot_escape_the_gallery_directory(references, tmp_path):
    faces = ef.FaceSet(
        references.images,
        [f"$\\{label}^李$" for label in references.labels],
        [r"../../$\frac$ 李.png"] * 60,
    )
    model = ef.train(faces, method="fisher")
    written = visualizer.write_gallery(model, tmp_path / "a" / "b")
    assert sorted(written) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert {"fisherfaces.png", "spectrum.png", "face-map.png"} < {path.name for path in written}
    assert Image.open(written[-1]).n_frames > 10
    figure = visualizer.match_figure(model, model.identify(references.images[0], top=3))
    write_figure(figure, tmp_path / "match.png")
    assert len(figure.axes[0].images) == 4


@pytest.mark.parametrize(("image_count", "figure_count"), [(1, 2), (2, 6), (3, 8)])
def test_few_unlabeled_images_suffice(run_cli, references, tmp_path, image_count, figure_count):
    write_images(
        tmp_path / "in", [f"IMG_{i:04}.png" for i in range(image_count)], references.images
    )
    assert run_cli("gallery", tmp_path / "in", "-o", tmp_path / "out").status == 0
    assert len(list((tmp_path / "out").iterdir())) == figure_count


@pytest.mark.parametrize("kind", ["own figure", "edited", "link", "dangling link"])
def test_only_generated_figures_are_replaced(run_cli, model_file, face_directory, kind):
    directory, probe_path = model_file.parent, next(face_directory.rglob("*.png"))
    target, other_figure = directory / "spectrum.png", directory / "other.png"
    if kind == "own figure":
        Figure().savefig(target)
    elif kind != "dangling link":
        run_cli("identify", model_file, probe_path, "--figure", other_figure)
    if kind == "edited":
        Image.open(other_figure).save(target)
    elif "link" in kind:
        target.symlink_to(other_figure)
    before = {path: path.is_file() and path.read_bytes() for path in directory.iterdir()}
    assert run_cli("gallery", model_file, "-o", directory).status == 2
    assert run_cli("identify", model_file, probe_path, "--figure", target).status == 2
    assert {path: path.is_file() and path.read_bytes() for path in directory.iterdir()} == before


def test_gallery_is_not_loaded_as_a_subject_and_drops_removed_subjects(references, tmp_path):
    directory = write_images(tmp_path, references.paths[:18], references.images)
    model = ef.train(directory)
    visualizer.write_gallery(model, directory / "gallery")
    (directory / "gallery/reconstruction-mine.txt").write_text("keep")
    assert ef.load_faces(directory).people == model.faces.people
    visualizer.write_gallery(ef.forget(model, "synthetic-03"), directory / "gallery")
    assert not list(directory.glob("gallery/*synthetic-03*"))
    assert (directory / "gallery/reconstruction-mine.txt").exists()


def test_non_face_is_reconstructed_and_classified_as_one(photo_model, probes, tmp_path):
    written = visualizer.write_gallery(photo_model, tmp_path, [samples.rocket()])
    assert {"reconstruction-1-image-1.png", "face-or-not-1-image-1.png"} < {
        path.name for path in written
    }
    figures = [
        visualizer.face_or_not(photo_model, image)
        for image in (samples.rocket(), compose_photo(probes.images[0]))
    ]
    rocket, face = (figure.texts[1].get_text() for figure in figures)
    assert re.search(r"farther than nearly all faces.*finds no face", rocket)
    assert re.search(r"as near as a face.*finds 1 face", face)
