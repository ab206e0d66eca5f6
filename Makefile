.PHONY: demo test lint figures setup-demo setup-test setup-figures

demo: setup-demo
	.venv/bin/python -m benchmarks.demo

test: setup-test
	.venv/bin/python -m pytest -q -n 3 --dist worksteal

lint: setup-test
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

figures: setup-figures
	.venv/bin/python -m benchmarks.figures

setup-demo setup-test setup-figures: setup-%:
	@sh toolchain/setup.sh $*
