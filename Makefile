# `make demo` and `make test` do all their own set-up on Debian and Ubuntu.
PYTHON ?= python3
BIN := .venv/bin
JS := .tools/node_modules/.bin
PYTEST := $(BIN)/python -m pytest
# Most of what the tests install is never imported, so modules are compiled on first use, and kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test gate lint sweep benchmark schemas install install-dev

demo: install
	@$(BIN)/worldseal doctor || $(BIN)/worldseal image build
	@echo; echo 'Grading two examples: one should be accepted and one rejected.'
	@rm -rf build/demo
	$(BIN)/worldseal grade examples/orrery examples/stopped-orrery --store build/demo; test $$? -eq 1
	$(BIN)/worldseal verify build/demo/*
	$(BIN)/worldseal report build/demo/* -o build/report

# After `make install-dev`: the tests that need no browser.
quick:
	$(PYTEST) --numprocesses 2 --dist loadfile tests/unit

test: lint gate
	$(PYTEST) --numprocesses 2 --dist loadgroup

# With --replay the gate sees a change to a page script too; the tests gate from evidence.
gate: install-dev
	$(BIN)/worldseal gate snapshots/reference --replay --sandbox bubblewrap --junit build/gate.xml

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(JS)/biome ci --config-path .biome.json --error-on-warnings sandbox grader
	$(JS)/tsc --project .ci/tsconfig.json

# Every case that `make test` only samples: three hours on two cores. `make sweep-NAME` runs one part.
sweep:
	$(MAKE) --keep-going $(addprefix sweep-,$(shell $(PYTHON) tests/support/sweeps.py))

sweep-%: install-dev
	$(PYTEST) -m sweep --part=$* --numprocesses 2 --dist loadgroup

benchmark: install-dev
	$(BIN)/python benchmarks/speed.py ../shared/corpus/worlds

schemas: install-dev
	$(BIN)/python .ci/schemas.py

install:
	@sh .ci/packages run
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@sh .ci/packages run $(BIN)/python

install-dev:
	@sh .ci/packages test
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	@sh .ci/packages test $(BIN)/python
	@mkdir -p .tools && cp .ci/package.json .tools/
	npm install --prefix .tools --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel error
