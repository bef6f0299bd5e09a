"""The package has the structure that docs/architecture.md describes."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "eigenfaces"


def read_layer_indices():
    """Map each top-level module or subpackage to its row in the table."""
    section = (ROOT / "docs/architecture.md").read_text("utf-8").split("\n## ")[1]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {
        name: index
        for index, cell in enumerate(cells)
        for name in re.findall(r"`(\w+)(?:/|\.py)`", cell)
    }


def read_imports():
    """Map each module to the names that it imports, lazily too."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): {
            f"{node.module}{suffix}"
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom)
            for suffix in ("", *(f".{alias.name}" for alias in node.names))
        }
        for path in PACKAGE.rglob("*.py")
    }


def test_table_lists_every_top_level_module():
    assert set(read_layer_indices()) == {path.stem for path in PACKAGE.glob("[a-z]*")} - {"py"}


def test_imports_point_down_the_table_and_have_no_cycle():
    layers, imports = read_layer_indices(), read_imports()
    edges = {
        (module.split(".")[1], name.split(".")[1])
        for module, names in imports.items()
        for name in names
        if name.startswith("eigenfaces.")
    }
    edges = {(source, target) for source, target in edges if source != target}
    assert ("cli", "trainer") in edges
    assert [
        (source, target)
        for source, target in edges
        if source in layers and target in layers and layers[source] >= layers[target]
    ] == []
    TopologicalSorter(imports).prepare()  # Raises CycleError.


def test_only_the_pipeline_computes_pretrained_embeddings():
    callers = [
        path.name
        for path in PACKAGE.rglob("*.py")
        for _ in re.findall(r"\.embed_detections\(", path.read_text("utf-8"))
    ]
    assert callers == ["pipeline.py"]
