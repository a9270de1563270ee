# Needs Python 3.11 to 3.13, git and make. `make run PYTHON=python3.12` picks the interpreter.
PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11 python,$(shell \
	$(name) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) and print("$(name)")' 2>/dev/null)))
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test lint pins

run: .venv/installed
	@test -e .git || .venv/bin/python -m dvc config --local core.no_scm true
	@test -d data || rm -f .ratinglab/fetched.json
	.venv/bin/python -m dvc repro

test: lint
	.venv/bin/python -m pytest -n 2 --dist loadgroup

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/python -m mypy

.venv/bin/python:
	@test -n "$(PYTHON)" || { echo "ratinglab needs Python 3.11, 3.12 or 3.13" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/bin/python
	@echo "Installing into .venv; this takes a few minutes, once."
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed

# Brings constraints.txt into line with pyproject.toml. Needs uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt
