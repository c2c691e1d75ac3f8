# Each target sets up all that it needs in $(VENV), at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := PYTHONWARNINGS="ignore:Editable installation" $(BIN)/python -m pip install \
	--quiet --prefer-binary --no-compile --disable-pip-version-check --constraint constraints.txt
# Nothing is compiled at install time, so each module's first import must be able to save its bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-oldest lint constraints clean

run: $(VENV)/.core  ## Evaluate the default baseline. Pass options as ARGS="--agent oracle".
	$(BIN)/scout run $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

# The oldest Gymnasium that setup.cfg allows, which is the one that RLlib pins.
OLDEST_GYMNASIUM := 1.2.2
OLDEST := $(VENV)/gymnasium-$(OLDEST_GYMNASIUM)
OLDEST_TESTS ?= checker_passes or autoreset or sync_vector_env or synchronous_one or closing_ends

test-oldest: $(VENV)/.dev $(OLDEST)  ## The envs' contracts on it. For all their tests, pass OLDEST_TESTS="".
	PYTHONPATH=$(OLDEST) $(BIN)/python -c 'import gymnasium; assert gymnasium.__version__ == "$(OLDEST_GYMNASIUM)"'
	PYTHONPATH=$(abspath $(OLDEST)) $(BIN)/python -m pytest -W error::pytest.PytestUnraisableExceptionWarning \
		tests/envs/test_contract.py tests/envs/test_vector.py tests/explorer/test_env.py -k "$(OLDEST_TESTS)"

$(OLDEST): | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --target $@ gymnasium==$(OLDEST_GYMNASIUM)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# OpenCV's newest wheels need macOS 15, so a Mac takes the newest that it can.
constraints:  ## Pin what is installed in $(VENV) now. Use a new environment.
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//; /^opencv/s/$$/; sys_platform != "darwin"/' > constraints.txt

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

# The tests on a GPU, and a compile to PTX that needs none. Then, with a GPU, its speed beside moderngl's.
.PHONY: gpu
gpu:  ## Check and measure device="cuda". The CUDA wheels are a large download.
	$(MAKE) VENV=$(VENV)-gpu $(VENV)-gpu/.gpu
	$(VENV)-gpu/bin/python -m pytest tests/batched
	$(VENV)-gpu/bin/python -m benchmarks.gpu $(ARGS)

$(VENV)/.gpu: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[cuda,train,window]' hypothesis moderngl pytest trimesh
	@touch $@
