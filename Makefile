PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test floors engines bench calibrate pictures frozen

demo: .venv/.installed
	@mkdir -p build
	$(BIN)/partita analyze src/partita/datasets/penguins.csv --by species --categorical year --html build/penguins.html

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# The core tests, on the oldest versions that pyproject.toml accepts.
floors: .venv-floors/.installed
	.venv-floors/bin/pytest --numprocesses 2 --dist loadgroup --ignore tests/test_docs.py --ignore tests/test_architecture.py --ignore tests/inference/test_level.py

# Adds Dask and Spark, whose tests are skipped without them. Spark also needs Java.
engines: .venv/.installed
	$(INSTALL) --editable ".[dask,spark]"

pictures: .venv/.installed
	$(BIN)/python docs/draw.py

# One or more cases: make bench CASES="manova ca"
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(CASES)

# How often findings are false, and their power: the tables of docs/calibration.md.
calibrate: .venv/.installed
	$(BIN)/python -m calibration $(OPTIONS)
	$(if $(OPTIONS),,$(BIN)/python -m calibration.maps)

# Needs R with MASS, FactoMineR, ca, car, emmeans, survey, vegan and jsonlite.
frozen:
	cd tests/frozen && for script in *.R; do LANG=C.UTF-8 Rscript $$script || exit 1; done

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: .venv/.installed
	$(INSTALL) --group $*
	touch $@

.venv-floors/.installed: pyproject.toml constraints-floors.txt
	$(PYTHON) -m venv .venv-floors
	.venv-floors/bin/python -m pip install --quiet "pip>=25.1"
	.venv-floors/bin/python -m pip install --quiet --constraint constraints-floors.txt --editable . --group core-test
	touch $@
