"""The info command."""

import json
from pathlib import Path

import click

import eigenfaces as ef
from eigenfaces.cli import parameters
from eigenfaces.cli.console import print_stdout, print_table
from eigenfaces.text import format_distance


@click.command("info")
@parameters.model_argument
@parameters.json_option
def run_info(model_path: Path, as_json: bool) -> None:
    """Describe a model, and verify its file's checksums.

    \b
    Example:
      eigenfaces info model.safetensors
    """
    model = ef.load_model(model_path)
    if as_json:
        print(json.dumps(model.info()))
        return
    options, faces, recognizer = model.options, model.faces, model.recognizer
    method = options.method + ", whitened" * options.whiten + ", standardized" * options.standardize
    dropped = f" after dropping {options.drop}" if options.drop else ""
    variance_ratio = recognizer.embedder.explained_variance_ratio
    target = f"aiming to name {100 * options.false_accept:g}% of strangers"
    if fusion_weight := recognizer.identification_rule.fusion_weight:
        target += f"; the universal distance has a weight of {fusion_weight:.0%}"
    enrolled_count = faces.columns.is_enrolled.sum()
    megabytes = model_path.stat().st_size / 1e6
    print_table(
        ["model", str(model_path)],
        [
            ["method", method],
            ["components", f"{model.k}{dropped}, keeping {variance_ratio:.0%} of the variance"],
            [
                "faces",
                f"{faces.format_counts()}, {enrolled_count} enrolled after training",
            ],
            ["size", "{}x{}, from {}".format(*faces.size, faces.preprocessing.input_mode)],
            ["threshold", f"{format_distance(model.threshold)} ({target})"],
            ["for verify", format_distance(recognizer.verification_rule.threshold)],
            ["file", f"{megabytes:.1f} MB, format {model.history.format_version}"],
        ],
    )
    print_stdout()
    print_table(["person", "faces"], [[name, str(count)] for name, count in faces.people.items()])
