FITS := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python3.14; do \
	$$name -c '$(FITS)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin

.PHONY: install recipe run test lint docs constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing into .venv; the first time, this takes a minute or two."
	$(or $(PYTHON),$(error Python 3.11 to 3.14 is needed; see docs/installation.md)) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/developing: .venv/installed
	@echo "Installing the extras and the test tools; this takes another minute or two."
	$(BIN)/pip install --quiet --constraint constraints.txt --upgrade pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train,batch,tables,osc,lsl]' --group dev
	touch $@

# PyTorch, which only rebuilding the default model needs. On Linux it can be several gigabytes.
recipe: .venv/developing
	$(BIN)/pip install --quiet --constraint constraints.txt --group recipe

run: .venv/installed
	$(BIN)/risorius serve

test: .venv/developing
	$(BIN)/risorius models fetch
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/documenting: .venv/developing
	$(BIN)/pip install --quiet --constraint constraints.txt --group docs
	touch $@

docs: .venv/documenting
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --nitpicky --conf-dir docs . build/site
	@echo "The manual is at build/site/index.html"

# Older Macs have no wheels of these at their newest, so each gets a ceiling instead of a pin.
CEILINGS := av|jax|jaxlib|llvmlite|numba|numpy|onnxruntime|opencv-python-headless|optax

# Pins what is in .venv. For newer versions, empty constraints.txt and delete .venv first.
constraints: recipe .venv/documenting
	echo '# Made by `make constraints`. With <=, each platform takes its newest wheel.' > constraints.txt
	printf -- '--only-binary %s\n' $(subst |, ,$(CEILINGS)) >> constraints.txt
	$(BIN)/pip freeze --all --exclude-editable \
		| sed -E 's/\+cpu$$//; s/^($(CEILINGS))==/\1<=/' >> constraints.txt
