PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --upgrade pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train,batch,tables,osc,lsl]' --group dev
	touch $@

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
constraints: .venv/developing
	$(BIN)/pip freeze --all --exclude-editable > constraints.txt
