"""Fitting of a model's recognizer and decision rules to prepared faces."""

from contextlib import nullcontext

from eigenfaces.errors import CollectionError
from eigenfaces.loader.faceset import FaceSet
from eigenfaces.model import Model
from eigenfaces.parallel import ProgressCallback, ignore_progress, single_blas_thread
from eigenfaces.recognizer.decision import DecisionRule, compute_fusion_weight
from eigenfaces.recognizer.fitted import NeighborMatcher
from eigenfaces.recognizer.identification import Recognizer
from eigenfaces.recognizer.options import Options
from eigenfaces.storage.history import EditHistory
from eigenfaces.trainer.calibration import Thresholds, calibrate_thresholds, get_nominal_thresholds
from eigenfaces.trainer.subspaces import MAX_SINGLE_THREADED_FACE_COUNT, SubspaceFit, fit_to_faces


def fit_model(
    faces: FaceSet,
    options: Options,
    history: EditHistory | None = None,
    progress: ProgressCallback = ignore_progress,
    *,
    matcher: NeighborMatcher | None = None,
) -> Model:
    """Fit a model to faces whose alignment is final. A given ``matcher`` is only calibrated."""
    history = history or EditHistory({})
    if not all(faces.labels):
        raise CollectionError("training needs a name for every face")
    if (method := options.fitted_method) is None:
        faces = faces.with_embeddings(progress)
        recognizer = Recognizer.from_embeddings(faces.metadata, faces.get_embeddings(), options)
        return Model(faces, options, recognizer, history)
    if len(faces.people) < method.min_subject_count:
        raise CollectionError(
            f"the {options.method} method discriminates between people, so it needs two people "
            "or more: use the default method for one"
        )
    has_faces = faces.preprocessing.has_faces
    fusion_weight = compute_fusion_weight(len(faces.people)) if has_faces else 0.0
    with single_blas_thread if len(faces) <= MAX_SINGLE_THREADED_FACE_COUNT else nullcontext():
        fit = SubspaceFit(matcher) if matcher else fit_to_faces(method, options, faces, progress)
        progress("Calibrating", 0, 1)
        thresholds = calibrate_thresholds(fit, options, faces.images) if fusion_weight < 1 else None
    progress("Calibrating", 1, 1)
    if thresholds is None:
        fusion_weight, thresholds = float(has_faces), get_nominal_thresholds(fit.matcher)
    if fusion_weight:
        faces = faces.with_embeddings(progress)
    recognizer = build_fitted_recognizer(faces, options, fit.matcher, thresholds, fusion_weight)
    return Model(faces, options, recognizer, history)


def build_fitted_recognizer(
    faces: FaceSet,
    options: Options,
    matcher: NeighborMatcher,
    thresholds: Thresholds,
    fusion_weight: float,
) -> Recognizer:
    """Combine a matcher with its thresholds. For fusion, ``faces`` must have embeddings."""
    if not fusion_weight:
        return Recognizer(faces.metadata, matcher, None, *map(DecisionRule, thresholds))
    pretrained = Recognizer.from_embeddings(
        faces.metadata, faces.get_embeddings(), Options(false_accept=options.false_accept)
    )
    return Recognizer(
        faces.metadata,
        matcher,
        pretrained.templates,
        DecisionRule(
            thresholds.identification, fusion_weight, pretrained.identification_rule.threshold
        ),
        DecisionRule(
            thresholds.verification, fusion_weight, pretrained.verification_rule.threshold
        ),
    )
