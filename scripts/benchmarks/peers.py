"""The recognizers of OpenCV, scikit-learn and dlib, behind a common interface."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
lazy import dlib

from eigenfaces.arrays import FloatArray, UInt8Array
from scripts.benchmarks.tables import MissingInputError

type Predictor = Callable[[UInt8Array], str]

OPENCV_RECOGNIZERS: dict[str, Callable[[], cv2.face.FaceRecognizer]] = {
    "OpenCV Eigen": lambda: cv2.face.EigenFaceRecognizer_create(100),
    "OpenCV Fisher": lambda: cv2.face.FisherFaceRecognizer_create(),
    "OpenCV LBPH": lambda: cv2.face.LBPHFaceRecognizer_create(),
}
SKLEARN_RECOGNIZER = "scikit-learn PCA + SVM"
MIN_FACE_SIZE = 40
"""The smallest face for which both sides of a comparison search."""
_YUNET_DOWNSCALE = 2  # The fastest scale at which it still finds faces of MIN_FACE_SIZE.
_YUNET_SCORE_THRESHOLD = 0.8


def fit_peer(
    peer: str, images: Sequence[UInt8Array] | UInt8Array, labels: Sequence[str]
) -> Predictor:
    names, class_ids = np.unique(labels, return_inverse=True)
    if peer == SKLEARN_RECOGNIZER:
        pca = PCA(min(150, len(images) - 1), whiten=True, random_state=0)
        svm = make_pipeline(pca, SVC(C=1000)).fit(np.reshape(images, (len(images), -1)), class_ids)
        return lambda image: str(names[svm.predict(image.reshape(1, -1))[0]])
    recognizer = OPENCV_RECOGNIZERS[peer]()
    recognizer.train(list(images), class_ids.astype(np.int32))
    return lambda image: str(names[recognizer.predict(image)[0]])


def extract_haar_crops(path: Path) -> list[UInt8Array]:
    """Return every face that OpenCV's Haar cascade detects, the most central first."""
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    boxes = _load_haar_cascade().detectMultiScale(image, 1.1, 5, minSize=(MIN_FACE_SIZE,) * 2)
    center = np.divide(image.shape[::-1], 2)
    boxes = sorted(boxes, key=lambda box: np.hypot(*(box[:2] + box[2:] / 2 - center)))
    return [cv2.resize(image[y : y + h, x : x + w], (100, 100)) for x, y, w, h in boxes]


class YuNetSFace(threading.local):
    """OpenCV's YuNet detector and SFace network. Each thread gets its own, as they keep state."""

    def __init__(self) -> None:
        if not (directory := os.environ.get("EIGENFACES_PEER_MODELS")):
            raise MissingInputError("set EIGENFACES_PEER_MODELS as docs/benchmarks.md describes")
        self._detector = cv2.FaceDetectorYN.create(
            f"{directory}/yunet.onnx", "", (320, 320), _YUNET_SCORE_THRESHOLD
        )
        self._recognizer = cv2.FaceRecognizerSF.create(f"{directory}/sface.onnx", "")

    def detect_faces(self, image: UInt8Array) -> FloatArray:
        """Return ``(n, 14)``: each face's box and five landmarks, in pixels of the BGR image."""
        scale = 1 / _YUNET_DOWNSCALE
        reduced = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._detector.setInputSize(reduced.shape[1::-1])
        faces = self._detector.detect(reduced)[1]
        return np.empty((0, 14)) if faces is None else faces[:, :14] * _YUNET_DOWNSCALE

    def compute_embeddings(self, path: Path) -> list[FloatArray]:
        """Embed the faces of the size that this package searches for. Smaller ones cost time."""
        image = cv2.imread(str(path))
        return [
            self._recognizer.feature(self._recognizer.alignCrop(image, face))
            for face in self.detect_faces(image)
            if face[2:4].max() >= MIN_FACE_SIZE
        ]


def compute_dlib_embeddings(
    image: Path | UInt8Array, *, main_only: bool = False
) -> list[FloatArray]:
    """Embed each face with dlib's ResNet. One upsampling lets its detector find 40-pixel faces.

    With ``main_only``, an image without a detection is used as a crop.
    """
    pixels = np.array(Image.open(image).convert("RGB")) if isinstance(image, Path) else image
    detect_faces, predict_landmarks, network = _load_dlib_models()
    boxes, (height, width) = list(detect_faces(pixels, 1)), pixels.shape[:2]
    if main_only:
        boxes.sort(
            key=lambda box: np.hypot(box.center().x - width / 2, box.center().y - height / 2)
        )
        boxes = boxes[:1] or [dlib.rectangle(0, 0, width, height)]
    shapes = (predict_landmarks(pixels, box) for box in boxes)
    return [np.array(network.compute_face_descriptor(pixels, shape)) for shape in shapes]


@cache
def _load_dlib_models() -> tuple[
    dlib.fhog_object_detector, dlib.shape_predictor, dlib.face_recognition_model_v1
]:
    # Importing that package would need pkg_resources, which setuptools no longer provides.
    models = distribution("face_recognition_models").locate_file("face_recognition_models/models")
    return (
        dlib.get_frontal_face_detector(),
        dlib.shape_predictor(f"{models}/shape_predictor_5_face_landmarks.dat"),
        dlib.face_recognition_model_v1(f"{models}/dlib_face_recognition_resnet_model_v1.dat"),
    )


@cache
def _load_haar_cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
