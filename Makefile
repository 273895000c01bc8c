VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
UV := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
# Nothing is byte-compiled on installing, so let Python keep what it does compile.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint kernels browser

# Through the environment, DATA reaches the command whole, with any spaces or quotes in it.
export DATA
demo: .venv/plain-$(VERSION).installed
	$(BIN)/dedup demo $(if $(DATA),--data "$$DATA")

test: .venv/all-$(VERSION).installed browser
	$(MAKE) --no-print-directory --jobs 2 lint kernels
	$(BIN)/pytest -n 2 --dist worksteal

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Compiled once beside the linters, instead of once by each test process.
kernels:
	$(BIN)/python -c "import dedup, dedup.demo.feed as feed; dedup.run(feed.generate(2))"

$(BIN)/python$(VERSION):
	@$(PYTHON) --version 2>/dev/null | grep -qF ' $(VERSION).' || \
		{ echo "Python $(VERSION) is needed. Install it, or name it: make demo PYTHON=/path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/plain-$(VERSION).installed: pyproject.toml constraints.txt | $(BIN)/python$(VERSION)
	@echo "Installing into .venv, which takes a few minutes."
	$(PIP) --editable .
	@touch $@

# PyTorch takes gigabytes, which uv installs much sooner than pip.
.venv/all-$(VERSION).installed: pyproject.toml constraints.txt | $(BIN)/python$(VERSION)
	$(PIP) uv
	$(UV) --editable '.[dev,semantic,dask]'
	@touch $@ .venv/plain-$(VERSION).installed

browser:
	@if command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-noto-cjk >/dev/null; \
	else \
		echo "The browser test needs chromium on PATH. On Debian: sudo apt-get install chromium fonts-noto-cjk" >&2; \
	fi
