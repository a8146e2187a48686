PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
WITH_TOOLS := .venv/installed-tools
# The tests start Python hundreds of times. Without bytecode, each start would compile again.
BYTECODE := PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX="$(CURDIR)/.venv/bytecode"
PYTEST := $(BYTECODE) $(BIN)/pytest --dist loadfile

.PHONY: demo quick test lint schemas bench soak verifier verifier-check agreement

demo: $(INSTALLED)
	$(BIN)/roundproof demo --kafka auto

quick: $(WITH_TOOLS)
	$(PYTEST) --numprocesses 2 --quick -m 'not slow' -r fE

test: $(WITH_TOOLS)
	$(PYTEST) --numprocesses 3

lint: $(WITH_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=examples/wallet $(BIN)/mypy --scripts-are-modules examples/table_server/*.py
	$(BIN)/lint-imports

schemas: $(INSTALLED)
	$(BIN)/python -m roundproof_schemas.json_schemas schemas/json
	$(BIN)/python -m roundproof_services.console.api.openapi schemas/openapi.json

bench: $(WITH_TOOLS)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

soak: $(WITH_TOOLS)
	$(BIN)/python -m tests.faults.soak --minutes $(or $(MINUTES),10) $(if $(SEED),--seed $(SEED)) $(ARGS)

verifier:
	verifier/build

verifier-check:
	verifier/cargo fmt --all --check
	verifier/cargo clippy --locked --workspace --all-targets -- -D warnings
	verifier/cargo clippy --locked --no-default-features --features web --target wasm32-unknown-unknown -- -D warnings
	verifier/cargo test --locked

agreement: $(WITH_TOOLS)
	$(BIN)/python -m tests.verifier.agreement $(if $(EVENTS),--events $(EVENTS)) $(if $(SEED),--seed $(SEED))

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(WITH_TOOLS): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(INSTALLED)
