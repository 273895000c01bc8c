PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test browser

# Through the environment, DATA reaches the command whole, with any spaces or quotes in it.
export DATA
demo: .venv/plain.installed
	$(BIN)/dedup demo $(if $(DATA),--data "$$DATA")

test: .venv/all.installed browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/plain.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes."
	$(PIP) --editable .
	@touch $@

# PyTorch goes first and alone, so that pip takes a CPU build where it has one at hand.
.venv/all.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) torch
	$(PIP) --editable '.[dev,semantic,dask]'
	@touch $@ .venv/plain.installed

browser:
	@if command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-noto-cjk >/dev/null; \
	else \
		echo "The browser test needs chromium on PATH. On Debian: sudo apt-get install chromium fonts-noto-cjk" >&2; \
	fi
