"""Draws docs/images, and stores the notebooks' outputs: ``python -m scripts.figures``."""

import io
import os
from base64 import b64decode, b64encode
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient
from PIL import Image

import eigenfaces as ef
from eigenfaces import visualizer
from eigenfaces.visualizer.style import encode_figure
from scripts.datasets import get_data_directory

ROOT = Path(__file__).parent.parent
_MAX_IMAGE_SIDE = 760


def write_doc_images() -> None:
    space = visualizer.FaceSpace(ef.load_faces(get_data_directory() / "orl"))
    faces = ef.synthetic_faces(people=5, photos=4, seed=3)
    # The first four subjects are enrolled, and each subject's second face is a probe.
    model = ef.train(faces[[index for index in range(16) if index % 4 != 1]])
    probes = faces.images[1::4][[0, 1, 4, 2, 3]]
    group_image = np.hstack([np.pad(probe, 14, constant_values=88) for probe in probes])
    figures = {
        "eigenfaces": visualizer.eigenface_grid(space, count=8),
        "spectrum": visualizer.spectrum(space),
        "names": visualizer.annotated_photo(group_image, model.identify_all(group_image)),
    }
    for name, figure in figures.items():
        (ROOT / f"docs/images/{name}.png").write_bytes(encode_figure(figure))


def update_notebook_outputs(path: Path) -> None:
    """Execute a notebook on synthetic faces, and store its outputs with compressed images."""
    # With FACES set, the notebook would store images of real people.
    environment = {name: value for name, value in os.environ.items() if name != "FACES"}
    notebook = NotebookClient(nbformat.read(path, 4), record_timing=False).execute(env=environment)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if encoded_png := output.get("data", {}).get("image/png"):
            image = Image.open(io.BytesIO(b64decode(encoded_png))).convert("RGB")
            image.thumbnail((_MAX_IMAGE_SIDE, _MAX_IMAGE_SIDE))
            quantized = image.quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=5)
            quantized.save(buffer := io.BytesIO(), "PNG", optimize=True)
            output.data["image/png"] = b64encode(buffer.getvalue()).decode()
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    write_doc_images()
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        update_notebook_outputs(path)
