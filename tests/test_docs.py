"""The examples in the docs and the notebooks run, and the reference covers the interface."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import eigenfaces as ef
from eigenfaces.cli.app import COMMAND_NAMES
from tests.helpers import compose_photo, select_subjects, write_images, write_video

ROOT = Path(__file__).parent.parent


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page",
    [path for path in PAGES if re.search(r"```python|```sh\neigenfaces", path.read_text("utf-8"))],
    ids=lambda path: path.name,
)
def test_every_command_and_snippet_runs(
    page, run_cli, face_directory, model_file, references, probes, impostors, monkeypatch
):
    monkeypatch.chdir(directory := model_file.parent)
    shutil.copytree(face_directory, "faces")
    write_images(directory / "more", probes.paths, probes.images)
    write_images(directory / "ada", ["1.png", "2.png"], select_subjects(impostors, 11).images)
    write_images(directory / "strangers", ["1.png", "2.png"], select_subjects(impostors, 12).images)
    photos = (
        compose_photo(probes.images[0]),
        compose_photo(probes.images[1]),
        compose_photo(*probes.images[1:3]),
    )
    write_images(directory, ["photo.jpg", "other.jpg", "group.jpg"], photos)
    write_video(directory / "party.mp4", [(1, [probes.images[0]])])
    write_video(directory / "ada.mp4", [(1, [impostors.images[3]])])
    write_images(
        directory / "photos",
        [f"{index}.png" for index in range(12)],
        [compose_photo(face) for face in references.images[:12]],
    )
    Path("pairs.csv").write_text(
        "".join(
            f"{references.paths[index]},{references.paths[index + 1]},{index % 6 < 5}\n"
            for index in range(30)
        )
    )
    Path("list.csv").write_text(
        "path,name,mood\n"
        + "".join(f"faces/{path},{path[:12]},{path[16:-4]}\n" for path in references.paths)
    )

    namespace, executed_count = {}, 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(block, namespace)
            executed_count += 1
        for line in block.splitlines() if language == "sh" else []:
            # These commands do not exit, or need the network. Their own tests use loopback.
            if re.match(r"eigenfaces (?!serve|fetch|watch \S+ (0|rtsp))", line):
                result = run_cli(*shlex.split(line, comments=True)[1:])
                assert result.status == 0, f"{line}: {result.stderr}"
                executed_count += 1
    assert executed_count


NOTEBOOKS = sorted(file.name for file in ROOT.glob("notebooks/*.ipynb"))


@pytest.mark.parametrize(
    ("name", "uses_real_faces"), [*((name, False) for name in NOTEBOOKS), (NOTEBOOKS[0], True)]
)
def test_notebook_runs(name, uses_real_faces, request, tmp_path, monkeypatch):
    notebook = ROOT / "notebooks" / name
    monkeypatch.setenv(
        "FACES", str(request.getfixturevalue("data_directory") / "orl") if uses_real_faces else ""
    )
    client = NotebookClient(
        nbformat.read(notebook, 4), timeout=300, resources={"metadata": {"path": tmp_path}}
    )
    outputs = [output for cell in client.execute().cells for output in cell.get("outputs", [])]
    stored = [
        output for cell in nbformat.read(notebook, 4).cells for output in cell.get("outputs", [])
    ]
    assert sum("image/png" in output.get("data", {}) for output in stored) >= 3
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 3


def test_relative_links_point_to_existing_files():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_reference_documents_every_command_option_and_public_name(run_cli):
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    code_spans = re.findall(r"```.*?```|`[^`]+`", reference, re.DOTALL)
    documented = set(re.findall(r"[\w-]+", " ".join(code_spans)))
    options = {
        option
        for command in COMMAND_NAMES
        for option in re.findall(r"--[a-z-]+", run_cli(command, "--help").stdout)
    }
    assert {*COMMAND_NAMES, *options, *ef.__all__} - documented == set()
    assert all(getattr(ef, name) for name in ef.__all__)
