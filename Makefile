PYTHON ?= python3
VENV ?= .venv
# A folder with the labelled data sets. Without it, the tests on real faces skip.
DATA_DIR ?=

BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml setup.py custom_ops/sources.bzl $(wildcard custom_ops/kernels/*)
PHOTO = $$($(BIN)/python -c "from matplotlib import cbook; print(cbook.get_sample_data('grace_hopper.jpg', False))")

.PHONY: demo install test lint

demo: install
	$(BIN)/mnemoface align "$(PHOTO)" --save overlay,pts --out out
	@echo "The picture is in out/"

install: $(VENV)/.installed

$(VENV)/.installed: $(BUILD_INPUTS)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@

test: install
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile $(if $(DATA_DIR),--data-dir="$(DATA_DIR)")

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
