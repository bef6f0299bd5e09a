PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint accuracy benchmark weights

demo: .venv/product.stamp
	$(BIN)/eigenfaces demo

test: .venv/test.stamp
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: .venv/test.stamp .venv/lint.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

accuracy: .venv/benchmark.stamp
	$(BIN)/python -m scripts.benchmarks.accuracy $(SECTIONS)

benchmark: .venv/benchmark.stamp
	$(BIN)/python -m scripts.benchmarks.speed $(SECTIONS)

# docs/weights.md describes the data that this needs.
weights: .venv/weights.stamp .venv/meshes.npy
	$(BIN)/python -m scripts.pretraining .venv/meshes.npy

# uv runs the labeler with the Python version and the packages in its inline metadata. Under pyenv,
# .python-version would hide an installed Python 3.12 from it.
.venv/meshes.npy: scripts/pretraining/label_meshes.py | .venv/weights.stamp
	PYENV_VERSION=3.12 $(BIN)/uv run --script $< "$(EIGENFACES_DATA)/lfw-population" $@

.venv/pip.stamp:
	$(PYTHON) -m venv .venv
	touch $@

.venv/product.stamp: pyproject.toml .venv/pip.stamp
	$(INSTALL) --editable ".[web]"
	touch $@

.venv/%.stamp: pyproject.toml .venv/pip.stamp
	$(INSTALL) --editable ".[heic,sklearn,video,web]" --group $*
	touch $@
