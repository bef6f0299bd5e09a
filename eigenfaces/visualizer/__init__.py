"""Figures of a face space. Each function returns a matplotlib figure, and needs no display.

>>> import eigenfaces as ef
>>> from eigenfaces import visualizer
>>> space = visualizer.FaceSpace(ef.synthetic_faces(people=3, photos=4))
>>> len(visualizer.eigenface_grid(space, count=6).axes)
1
"""

lazy from eigenfaces.visualizer.charts import face_map, reconstruction_error, spectrum
lazy from eigenfaces.visualizer.curves import accuracy_by_k
lazy from eigenfaces.visualizer.faceness import face_or_not
lazy from eigenfaces.visualizer.facespace import FaceSpace
lazy from eigenfaces.visualizer.gallery import write_gallery
lazy from eigenfaces.visualizer.grids import (
    eigenface_grid,
    fisherface_grid,
    mean_face,
    reconstructions,
    swing_frames,
)
lazy from eigenfaces.visualizer.matches import (
    annotated_photo,
    detections_figure,
    findings_figure,
    match_figure,
)

__all__ = [
    "FaceSpace",
    "accuracy_by_k",
    "annotated_photo",
    "detections_figure",
    "eigenface_grid",
    "face_map",
    "face_or_not",
    "findings_figure",
    "fisherface_grid",
    "match_figure",
    "mean_face",
    "reconstruction_error",
    "reconstructions",
    "spectrum",
    "swing_frames",
    "write_gallery",
]
