.PHONY: demo test lint setup-demo setup-test

demo: setup-demo
	.venv/bin/python -m benchmarks.demo

test: setup-test
	.venv/bin/python -m pytest -q -n 2

lint: setup-test
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

setup-demo setup-test: setup-%:
	@sh toolchain/setup.sh $*
