PYTHON ?= python3
VENV ?= .venv
# A folder with the labelled data sets. Without it, the tests on real faces skip.
DATA_DIR ?=

BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml setup.py custom_ops/sources.bzl $(wildcard custom_ops/kernels/*.*)
PHOTO = $$($(BIN)/python -c "from matplotlib import cbook; print(cbook.get_sample_data('grace_hopper.jpg', False))")

.PHONY: demo install test lint gpu-check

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

# Needs only nvcc. With CHECK=--on-host it needs no GPU either.
gpu-check: _build/gpu_check
	$< $(CHECK)

_build/gpu_check: $(wildcard custom_ops/kernels/*.* custom_ops/kernels/gpu/*)
	mkdir -p _build
	cd custom_ops/kernels && nvcc -std=c++17 -O3 -Xcompiler=-fopenmp-simd,-Wno-psabi -o "$(CURDIR)/$@" \
		gpu/check.cc gpu/kernels.cu patches_cpu.cc raster_cpu.cc threads.cc
