"""The evaluate command."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stderr, print_stdout, print_table, print_warning
from eigenfaces.cli.files import save_figure, validate_figure_path
from eigenfaces.cli.progress import show_progress
from eigenfaces.cli.reports import report_loaded_faces, report_skipped_files
from eigenfaces.errors import OptionError
from eigenfaces.text import format_truncated_list, pluralize
lazy from eigenfaces.arrays import Size
lazy from eigenfaces.evaluation.results import SWEPT_DROPS, Evaluation, MethodScores
lazy from eigenfaces.evaluation.sweep import validate_ks
lazy from eigenfaces.evaluation.verification import REPORTED_FALSE_ACCEPT_RATES, PairScores
lazy from eigenfaces.loader.inspection import DetectMode
lazy from eigenfaces.recognizer.methods import FALLBACK_METHOD
lazy from eigenfaces.recognizer.options import OptionKeywords
lazy from eigenfaces.storage.outputs import write_with_checksum
lazy from eigenfaces.visualizer.curves import accuracy_by_k, plot_roc
lazy from eigenfaces.visualizer.report import render_report

_LISTED_FAILURE_COUNT = 3


def _parse_ks(text: str) -> list[int]:
    try:
        ks = [int(k) for k in text.split(",")]
    except ValueError as error:
        raise OptionError(f"--ks must look like 5,10,40, got {text!r}") from error
    validate_ks(ks)
    return ks


@click.command("evaluate")
@click.argument(
    "source",
    metavar="FACES",
    type=parameters.PATH,
    help="A directory for each person, a directory of named files, a CSV or a zip.",
)
@click.option(
    "--test",
    metavar="FACES",
    type=parameters.PATH,
    help="Test on these, instead of cross-validating.",
)
@click.option(
    "--strangers",
    metavar="FOLDER",
    type=parameters.PATH,
    help="Images of people who should get no name.",
)
@click.option(
    "--method",
    "methods",
    metavar="M",
    multiple=True,
    default=["universal"],
    help="universal, robust, classic or fisher; repeat to compare.",
)
@click.option(
    "--folds",
    metavar="N",
    type=click.IntRange(2),
    default=5,
    help="The folds of the cross-validation.",
)
@click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    help="The seed of the assignment to folds.",
)
@parameters.add_training_options
@parameters.json_option
@click.option(
    "--report",
    "report_path",
    metavar="HTML",
    type=parameters.PATH,
    help="Write a page with the plots and the failed faces.",
)
@click.option(
    "--ks",
    metavar="LIST",
    callback=parameters.convert_with(_parse_ks),
    help="The values of k to compare, as in 5,10,40.",
)
@parameters.add_figure_option("Draw accuracy against k; with --pairs, the ROC.")
@click.option(
    "--pairs",
    metavar="FILE",
    type=parameters.PATH,
    help="Verify these pairs: LFW's pairs.txt, or a CSV.",
)
def run_evaluate(
    source: Path,
    test: Path | None,
    strangers: Path | None,
    methods: Sequence[str],
    folds: int,
    seed: int,
    size: Size | None,
    detect: DetectMode,
    labels: str,
    as_json: bool,
    report_path: Path | None,
    ks: list[int] | None,
    figure_path: Path | None,
    pairs: Path | None,
    **keywords: Unpack[OptionKeywords],
) -> None:
    """Measure how well your faces would be recognized, and with which settings.

    \b
    Examples:
      eigenfaces evaluate faces/ --method universal --method classic --report report.html
      eigenfaces evaluate faces/ --test more/ --strangers strangers/
      eigenfaces evaluate lfw/ --pairs pairs.txt
    """
    # Constructing the options validates them before any image is read.
    all_options = {replace(ef.Options(**keywords), method=method) for method in methods}
    validate_figure_path(report_path, (".html", ".htm"))
    validate_figure_path(figure_path)
    if pairs:
        has_defaults = (all_options, folds, seed, detect, labels) == (
            {ef.Options()},
            5,
            0,
            "auto",
            "auto",
        )
        if not has_defaults or any((test, strangers, report_path, ks, size)):
            raise OptionError("--pairs trains nothing: it accepts only --json and --figure")
        _evaluate_pairs(source, pairs, as_json, figure_path)
        return
    with show_progress() as progress:
        faces = ef.load_faces(source, size=size, detect=detect, labels=labels, progress=progress)
    report_loaded_faces(faces)
    with show_progress() as progress:
        evaluation = ef.evaluate(
            faces,
            test=test,
            strangers=strangers,
            methods=methods,
            folds=folds,
            seed=seed,
            ks=ks,
            labels=labels,
            progress=progress,
            **keywords,
        )
    report_skipped_files(evaluation.skipped)
    if replaced := [method for method in methods if method not in evaluation.methods]:
        print_warning(
            f"The {replaced[0]} method needs detected faces, so {FALLBACK_METHOD} is used."
        )
    for method, scores in evaluation.methods.items():
        if omitted := [str(k) for k in ks or () if k not in scores.accuracy_by_k(0)]:
            print_warning(f"{method} has too few components here for k = {', '.join(omitted)}.")
    if as_json:
        print(json.dumps(evaluation.to_dict()))
    else:
        _print_evaluation(evaluation)
    if report_path:
        write_with_checksum(
            report_path, render_report(evaluation).encode(errors="backslashreplace")
        )
        print_stderr(f"Wrote {report_path}")
    if figure_path:
        save_figure(accuracy_by_k(evaluation), figure_path)


def _evaluate_pairs(directory: Path, pairs: Path, as_json: bool, figure_path: Path | None) -> None:
    with show_progress() as progress:
        scores = ef.evaluate_pairs(directory, pairs, progress=progress)
    if missing := scores.missing_images:
        print_warning(
            f"Left out {scores.omitted_pair_count:,} pairs, as {len(missing):,} images are "
            f"missing: {format_truncated_list(missing)}"
        )
    if subjects := scores.pretraining_subjects:
        print_warning(
            f"The bundled weights were fitted on {len(subjects):,} of these people "
            f"({format_truncated_list(subjects)}), so these figures are optimistic."
        )
    if as_json:
        print(json.dumps(scores.to_dict()))
    else:
        _print_pair_scores(scores)
    if figure_path:
        save_figure(plot_roc(scores), figure_path)


def _print_pair_scores(scores: PairScores) -> None:
    print_stdout(
        f"{len(scores.pairs):,} pairs, {scores.is_genuine.sum():,} of one person; "
        f"{scores.acquisition_failure_count:,} count as wrong because no face was found"
    )
    rates = {"equal error": scores.equal_error} | {
        f"true accepts at {100 * rate:g}% false": scores.true_accepts(rate)
        for rate in REPORTED_FALSE_ACCEPT_RATES
    }
    print_table(
        [
            f"accuracy over {len(scores.fold_accuracies)} folds",
            "{:.1%} ± {:.1%} (standard error)".format(*scores.accuracy),
        ],
        [[name, _format_rate(rate, scores.compute_interval(rate))] for name, rate in rates.items()],
    )


def _print_evaluation(evaluation: Evaluation) -> None:
    all_scores = list(evaluation.methods.values())
    print_stdout(f"{evaluation.faces.format_counts()}; {evaluation.protocol}")
    print_stdout()
    header = [
        "method",
        "tested",
        "accuracy",
        "in top 3",
        "named rightly",
        "named wrongly",
        "strangers named",
    ]
    print_table(header, [_format_summary_row(scores) for scores in all_scores])
    print_stdout(
        "Accuracy counts the nearest person; a name also needs a distance within the threshold."
    )
    print_stdout(
        "In parentheses is the 95% interval. It counts people, so few people make it wide."
    )
    curves = {
        f"{scores.method}, drop {drop}" if drop else scores.method: scores.accuracy_by_k(drop)
        for scores in all_scores
        for drop in SWEPT_DROPS
    }
    if ks := sorted({*curve for curve in curves.values()}):
        print_stdout()
        rows = [
            [name, *(f"{curve[k]:.0%}" if k in curve else "" for k in ks)]
            for name, curve in curves.items()
        ]
        print_table(["accuracy at k", *map(str, ks)], rows)
    for scores in all_scores:
        if paths := [str(failure.result.path) for failure in scores.failures]:
            print_stdout()
            examples = format_truncated_list(paths, _LISTED_FAILURE_COUNT)
            print_stdout(f"{scores.method} failed on {len(paths)}: {examples}")
            for person, nearest, count in scores.confusions[:_LISTED_FAILURE_COUNT]:
                print_stdout(f"  {person} taken for {nearest}: {count}")


def _format_summary_row(scores: MethodScores) -> list[str]:
    intervals, strangers = scores.intervals, "not tested"
    if scores.strangers_named is not None:
        people = pluralize(scores.stranger_people, "person", "people")
        strangers = (
            f"{_format_rate(scores.strangers_named, intervals['strangers_named'])} of {people}"
        )
    return [
        scores.method,
        str(len(scores.attempts)),
        _format_rate(scores.accuracy, scores.interval),
        f"{scores.rank_curve[:3][-1]:.1%}",
        _format_rate(scores.named_rightly, intervals["named_rightly"]),
        _format_rate(scores.named_wrongly, intervals["named_wrongly"]),
        strangers,
    ]


def _format_rate(rate: float, interval: tuple[float, float]) -> str:
    return f"{rate:.1%} ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})"
