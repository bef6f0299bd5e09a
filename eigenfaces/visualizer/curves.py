"""Charts of an evaluation."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    LogLocator,
    MaxNLocator,
    NullFormatter,
    PercentFormatter,
    StrMethodFormatter,
)

from eigenfaces.evaluation.results import SWEPT_DROPS, Evaluation, MethodScores
from eigenfaces.evaluation.verification import PairScores
from eigenfaces.recognizer.methods import METHOD_NAMES
from eigenfaces.visualizer.style import BLUE, GREEN, ORANGE, PURPLE, create_chart

_METHOD_COLORS = dict(zip(METHOD_NAMES, (BLUE, PURPLE, ORANGE, GREEN), strict=True))
_CHART_SIZE = (5.2, 3.6)
_MAX_TICK_COUNT = 7


def plot_cmc(methods: Sequence[MethodScores]) -> Figure:
    """Plot the cumulative match characteristic."""
    figure, axes = create_chart(
        "Rank curve",
        "Is the right person among the nearest few?",
        "people listed",
        "right person listed",
        _CHART_SIZE,
    )
    for scores in methods:
        curve, color = scores.rank_curve, _METHOD_COLORS[scores.method]
        axes.plot(range(1, len(curve) + 1), curve, "o-", ms=4, c=color, label=scores.method)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _format_rate_axis(figure, axes)


def plot_open_set_roc(methods: Sequence[MethodScores]) -> Figure:
    """Plot the TPIR against the FPIR, and mark the calibrated threshold."""
    figure, axes = create_chart(
        "Open-set identification",
        "As the threshold rises; the dot is the calibrated one",
        "strangers named",
        "known faces named rightly",
        _CHART_SIZE,
    )
    for scores in methods:
        if scores.strangers_named is not None:
            color = _METHOD_COLORS[scores.method]
            fpirs, tpirs = zip(*scores.trade_off, strict=True)
            axes.step(fpirs, tpirs, where="post", c=color, label=scores.method)
            axes.plot(scores.strangers_named, scores.named_rightly, "o", c=color, clip_on=False)
    axes.set_xscale("symlog", linthresh=0.01, linscale=0.5)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return _format_rate_axis(figure, axes)


def accuracy_by_k(methods: Evaluation | Sequence[MethodScores]) -> Figure:
    """Plot the accuracy against the number of components, with and without the first three."""
    methods = list(methods.methods.values()) if isinstance(methods, Evaluation) else methods
    figure, axes = create_chart(
        "Accuracy as k grows",
        "Dashed: without the first three components",
        "components, k",
        "accuracy",
        _CHART_SIZE,
    )
    for scores in methods:
        for drop, line_style, label in zip(
            SWEPT_DROPS, ("-", "--"), (scores.method, None), strict=True
        ):
            curve, color = scores.accuracy_by_k(drop), _METHOD_COLORS[scores.method]
            axes.plot(
                list(curve), list(curve.values()), line_style, marker=".", c=color, label=label
            )
    ks = sorted({k for scores in methods for k in scores.accuracy_by_k(0)} or {1})
    axes.set_xlim(ks[0] / 1.1, ks[-1] * 1.1)
    axes.set_xscale("log")
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    if len(ks) <= _MAX_TICK_COUNT:
        axes.set_xticks(ks)
    return _format_rate_axis(figure, axes)


def plot_roc(scores: PairScores) -> Figure:
    subtitle = f"{len(scores.pairs):,} pairs; equal error {scores.equal_error:.1%}"
    figure, axes = create_chart(
        "Verification", subtitle, "different people accepted", "one person accepted", _CHART_SIZE
    )
    axes.step(*scores.roc.T, where="post", c=BLUE)
    axes.set_xscale("symlog", linthresh=0.001, linscale=0.5)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    return _format_rate_axis(figure, axes)


def _format_rate_axis(figure: Figure, axes: Axes) -> Figure:
    """Format the y axis as a rate that ends at 100%, and add the legend."""
    bottom = max(min(axes.get_ylim()[0], 0.9), 0)
    axes.set_ylim(bottom, 1 + 0.03 * (1 - bottom))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)
    return figure
