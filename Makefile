PYTHON ?= python3
BIN := .venv/bin

.PHONY: install recipe run test lint constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing into .venv; the first time, this takes a minute or two."
	$(PYTHON) -m venv .venv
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

# Pins what is in .venv. For newer versions, empty constraints.txt and delete .venv first.
constraints: recipe
	$(BIN)/pip freeze --all --exclude-editable | sed 's/+cpu$$//' > constraints.txt
