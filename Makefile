# Each target sets up all that it needs in $(VENV), at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint constraints clean

run: $(VENV)/.core  ## Evaluate the default baseline. Pass options as ARGS="--agent oracle".
	$(BIN)/scout run $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints:  ## Pin what is installed in $(VENV) now. Use a new environment.
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --upgrade pip

$(VENV)/.core: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.core

# The peers get an environment of their own, since Miniworld needs an old pyglet.
.PHONY: bench
bench:  ## Measure speed and rewrite docs/speed.md. Pass options as ARGS="--quick".
	$(MAKE) VENV=$(VENV)-bench $(VENV)-bench/.benchmarks
	$(VENV)-bench/bin/python -m benchmarks $(ARGS)

$(VENV)/.benchmarks: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[benchmarks]'
	@touch $@
