"""An evaluation as one self-contained HTML page."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment
from matplotlib.figure import Figure

from eigenfaces.arrays import UInt8Array
from eigenfaces.evaluation.results import Evaluation
from eigenfaces.images.encode import encode_png
from eigenfaces.visualizer import curves
from eigenfaces.visualizer.style import encode_figure

_MAX_FAILURE_COUNT = 60


def render_report(evaluation: Evaluation) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"png": _encode_data_url, "percent": lambda rate: f"{rate:.1%}"}
    template = files(__spec__.parent).joinpath("report.html").read_text()
    scores = list(evaluation.methods.values())
    return environment.from_string(template).render(
        evaluation=evaluation,
        scores=scores,
        plots={
            "Rank curve": curves.plot_cmc(scores),
            "Strangers named against known faces accepted": curves.plot_open_set_roc(scores),
            "Accuracy as k grows": curves.accuracy_by_k(scores),
        },
        max_failure_count=_MAX_FAILURE_COUNT,
    )


def _encode_data_url(image: Figure | UInt8Array) -> str:
    content = encode_figure(image) if isinstance(image, Figure) else encode_png(image)
    return "data:image/png;base64," + b64encode(content).decode()
