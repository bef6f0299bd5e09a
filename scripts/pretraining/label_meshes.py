# /// script
# requires-python = "==3.12.*"
# dependencies = ["mediapipe==0.10.14", "numpy", "pillow"]
# ///
"""Model-labels photos with MediaPipe's face mesh: ``uv run label_meshes.py DIRECTORY MESHES.npy``.

It writes the ``(photos, 468, 3)`` vertices in pixels, and NaN for a photo without a face. MediaPipe
0.10.14 is the last release that bundles the model, and needs Python 3.12, so this script runs in
its own environment and imports nothing from the project.
"""

import sys
from pathlib import Path

import mediapipe
import numpy as np
from PIL import Image

_VERTEX_COUNT = 468


def label_photos(directory: Path, output_path: Path) -> None:
    paths = sorted(directory.glob("*/*.jpg"))
    if not paths:
        raise SystemExit(f"{directory} contains no photos: see docs/weights.md")
    meshes = np.full((len(paths), _VERTEX_COUNT, 3), np.nan, np.float32)
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, max_num_faces=3) as model:
        for index, path in enumerate(paths):
            image = Image.open(path).convert("RGB")
            faces = model.process(np.asarray(image)).multi_face_landmarks or []
            normalized = [np.array([(p.x, p.y, p.z) for p in face.landmark]) for face in faces]
            if normalized:
                central = min(normalized, key=lambda mesh: np.hypot(*(mesh[:, :2].mean(0) - 0.5)))
                meshes[index] = central * image.width
    np.save(output_path, meshes)


if __name__ == "__main__":
    label_photos(Path(sys.argv[1]), Path(sys.argv[2]))
