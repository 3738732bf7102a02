# Each target sets up the environment that it needs, from Python 3.11 or newer. See docs/development.md.
PYTHON ?= python3
TORCH ?= torch==2.13.0
REFERENCE_TESTS = tests/runtime/test_reference_outputs.py tests/runtime/test_properties.py
oldest = $(subst >=,==,$(shell grep '^$(1) = \[' pyproject.toml | grep -o '[a-z-]*>=[0-9.]*'))

.PHONY: demo test lint format test-install test-oldest test-oldest-train test-aarch64 test-frozen clean

demo: .venv-demo/ready
	@.venv-demo/bin/fewtab demo

test: .venv/ready
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/ready
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

format: .venv/ready
	.venv/bin/ruff check --fix
	.venv/bin/ruff format

test-install:
	$(PYTHON) -m venv --clear .venv-build
	.venv-build/bin/pip install --quiet build
	rm -rf dist
	.venv-build/bin/python -m build --quiet
	PYTHON=$(PYTHON) .ci/installed "$(CURDIR)"/dist/*.whl
	PYTHON=$(PYTHON) .ci/installed "git+file://$(CURDIR)"

test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet --editable . pytest $(call oldest,dependencies)
	.venv-oldest/bin/pytest $(REFERENCE_TESTS)

test-oldest-train:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet --editable ".[formats]" pytest $(call oldest,train)
	.venv-oldest/bin/pytest tests/train tests/export --ignore tests/export/freezing

# The test left out starts a second Python, which would not be emulated.
test-aarch64:
	PYTHON=$(PYTHON) .ci/aarch64 $(REFERENCE_TESTS) -k "not opens_no_socket"

# Needs Node, and Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
test-frozen: .venv/ready
	npm install --prefix examples/frozen --no-package-lock --silent
	.venv/bin/pytest tests/export/freezing/on_devices.py

clean:
	rm -rf .venv .venv-* dist examples/frozen/node_modules .mypy_cache .pytest_cache .ruff_cache

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet $(TORCH) --editable ".[dev]"
	touch $@
