PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Many tests only wait for a server, so three workers pay even on two cores.
TEST := $(BIN)/pytest --numprocesses 3 --dist loadfile

.PHONY: demo test test-slow check

demo: .venv/demo
	$(BIN)/topicstream demo

test: .venv/dev
	$(TEST) $(PYTEST_OPTIONS)

test-slow: .venv/dev
	$(TEST) -m slow $(PYTEST_OPTIONS)

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each of these files marks an extra as installed.
.venv/demo .venv/dev .venv/peers: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$(@F)]"
	touch $@
