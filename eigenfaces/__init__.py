"""Small, fast, offline face recognition with eigenfaces.

>>> import eigenfaces as ef
>>> faces = ef.synthetic_faces(people=4, photos=6)
>>> model = ef.train(faces[1:])
>>> model.identify(faces.images[0]).name == faces.labels[0]
True
"""

# A submodule would hide a lazy import of the same name, so no module is named like an export.
lazy from eigenfaces.compression import compress, decompress
lazy from eigenfaces.errors import EigenfacesError
lazy from eigenfaces.evaluation.identification import evaluate
lazy from eigenfaces.evaluation.verification import evaluate_pairs
lazy from eigenfaces.features.face import Face
lazy from eigenfaces.images.decode import read_image
lazy from eigenfaces.library.grouping import group
lazy from eigenfaces.loader.faceset import FaceSet
lazy from eigenfaces.loader.load import load_faces
lazy from eigenfaces.model import Model
lazy from eigenfaces.pipeline import detect, extract_faces
lazy from eigenfaces.recognizer.options import Options
lazy from eigenfaces.recognizer.references import ReferenceSet
lazy from eigenfaces.recognizer.results import Result
lazy from eigenfaces.recognizer.verification import compare_embeddings, verify
lazy from eigenfaces.subspace.pca import fit_pca
lazy from eigenfaces.subspace.projection import Subspace
lazy from eigenfaces.subspace.search import Index
lazy from eigenfaces.synthetic.photos import synthetic_faces
lazy from eigenfaces.trainer.audit import check
lazy from eigenfaces.trainer.enrollment import enroll
lazy from eigenfaces.trainer.removal import forget
lazy from eigenfaces.trainer.training import train
lazy from eigenfaces.trainer.upgrade import editing, load_model
lazy from eigenfaces.visits import watch

__version__ = "2.1.0"

__all__ = [
    "EigenfacesError",
    "Face",
    "FaceSet",
    "Index",
    "Model",
    "Options",
    "ReferenceSet",
    "Result",
    "Subspace",
    "check",
    "compare_embeddings",
    "compress",
    "decompress",
    "detect",
    "editing",
    "enroll",
    "evaluate",
    "evaluate_pairs",
    "extract_faces",
    "fit_pca",
    "forget",
    "group",
    "load_faces",
    "load_model",
    "read_image",
    "synthetic_faces",
    "train",
    "verify",
    "watch",
]
