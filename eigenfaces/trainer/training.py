"""Training of a model on a collection, on faces in memory, or on another model's faces."""

from dataclasses import replace
from numbers import Integral
from typing import Unpack

from eigenfaces.detection.alignment import InputMode
from eigenfaces.errors import OptionError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.loader.load import FaceSource, inspect_images, load_faces
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress
from eigenfaces.recognizer.decision import compute_fusion_weight
from eigenfaces.recognizer.methods import FALLBACK_METHOD
from eigenfaces.recognizer.options import OptionKeywords, Options
from eigenfaces.storage.history import EditHistory
from eigenfaces.trainer.alignment import update_alignment
from eigenfaces.trainer.fitting import fit_model
from eigenfaces.trainer.label_validation import validate_inferred_labels


def train(
    faces: FaceSource | Model,
    options: Options | None = None,
    *,
    progress: ProgressCallback = ignore_progress,
    **overrides: Unpack[OptionKeywords],
) -> Model:
    """Train a model on a ``FaceSet``, on a path for ``load_faces``, or on a model's own faces.

    Pass an ``Options``, its fields as keywords, or both: ``train(faces, method="classic", k=40)``.
    Images that are not faces are trained with the ``robust`` method instead of ``universal``.
    """
    options = replace(options or Options(), **overrides)
    if isinstance(faces, Model):
        return train_without_copy(faces.faces, options, faces.history.derive_history(), progress)
    if isinstance(faces, FaceSet):  # The caller may modify the pixels later.
        faces = faces.with_columns(replace(faces.columns, crops=faces.images.copy()))
    else:
        faces = load_faces(faces, progress=progress)
    return train_without_copy(faces, options, progress=progress)


def train_without_copy(
    faces: FaceSet,
    options: Options,
    history: EditHistory | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Model:
    """Train a model that shares its pixels with ``faces``, which must not be modified."""
    faces, options = prepare_training(faces, options, progress)
    model = fit_model(faces, options, history, progress)
    if isinstance(options.k, Integral) and model.k < int(options.k):
        dropped = f" after dropping {options.drop}" if options.drop else ""
        allowed = f"between 1 and {model.k}" if model.k else "omitted"
        raise OptionError(
            f"k={options.k} is more than {len(faces)} faces allow{dropped}: it must be {allowed}"
        )
    return model


def prepare_training(
    faces: FaceSet, options: Options, progress: ProgressCallback = ignore_progress
) -> tuple[FaceSet, Options]:
    """Finalize the alignment, the embeddings and the method, which all subsets can then share."""
    if options.fitted_method:
        # The loader's alignment suffices unless the pretrained space takes part in the decision.
        is_final = faces.preprocessing.has_faces and not compute_fusion_weight(len(faces.people))
        return faces if is_final else update_alignment(faces), options
    faces = update_alignment(
        faces if faces.report.is_inspected else inspect_images(faces, progress)
    )
    if not faces.preprocessing.has_faces or faces.preprocessing.input_mode is InputMode.FRAMES:
        return faces, replace(options, method=FALLBACK_METHOD)
    faces = faces.with_embeddings(progress)
    if faces.report.has_inferred_labels:
        validate_inferred_labels(faces)
    return faces.confirm_labels(), options
