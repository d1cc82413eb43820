PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the shipped model was trained with.
TORCH ?= torch==2.13.0

.PHONY: demo test check-real

demo: $(VENV)/daemon-installed
	$(BIN)/slidescout-sim demo --out out/demo

test: $(VENV)/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q --ignore tests/real

# Needs the real images: see docs/model-card.md.
check-real: $(VENV)/all-installed
	$(BIN)/pytest -q tests/real

$(VENV)/daemon-installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/all-installed: $(VENV)/daemon-installed
	$(BIN)/pip install -q '$(TORCH)' -e '.[scan,train,dev]'
	touch $@
