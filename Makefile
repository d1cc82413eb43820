PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the shipped model was trained with.
TORCH ?= torch==2.13.0

.PHONY: demo review test check-real system-packages

demo: $(VENV)/daemon-installed
	$(BIN)/slidescout-sim demo --out out/demo

review: $(VENV)/review-installed
	$(BIN)/slidescout-sim review --out out/review

test: $(VENV)/all-installed system-packages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q --ignore tests/real

# Needs the real images: see docs/model-card.md.
check-real: $(VENV)/all-installed system-packages
	$(BIN)/pytest -q tests/real

system-packages:
	@bash .ci/system-packages

$(VENV)/daemon-installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/review-installed: $(VENV)/daemon-installed
	$(BIN)/pip install -q -e '.[review]'
	touch $@

$(VENV)/all-installed: $(VENV)/daemon-installed
	$(BIN)/pip install -q '$(TORCH)' -e '.[review,scan,train,dev]'
	touch $@
