PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the shipped model was trained with.
TORCH ?= torch==2.13.0

.PHONY: demo review test check-real browser

demo: $(VENV)/daemon-installed
	$(BIN)/slidescout-sim demo --out out/demo

review: $(VENV)/review-installed
	$(BIN)/slidescout-sim review --out out/review

test: browser $(VENV)/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q --ignore tests/real

# Needs the real images: see docs/model-card.md.
check-real: browser $(VENV)/all-installed
	$(BIN)/pytest -q tests/real

# pip cannot install these. tests/browser.py looks for the same names.
browser:
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null \
		&& command -v chromedriver >/dev/null \
		|| { echo "The review page's tests need Chromium and chromedriver on PATH."; \
		     echo "On Debian: apt-get install chromium chromium-driver"; exit 1; }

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
