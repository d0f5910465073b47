PYTHON ?= python3
EXTRAS ?= dev
ALL_EXTRAS := dev,train,bench,papers
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/.installed-$(EXTRAS)

demo: install
	$(BIN)/penstream demo

# Much of a test is waiting, so three at a time keep two cores busy.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile $(PYTEST_ARGS)

# mypy reads the types of every extra, and finds the four packages through a link with their installed name.
lint: .venv/.installed-$(ALL_EXTRAS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	mkdir -p build/mypy && ln -sfn ../.. build/mypy/penstream
	$(BIN)/mypy

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
