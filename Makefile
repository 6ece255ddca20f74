PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench pictures

demo: $(VENV)/base.installed
	$(BIN)/neurocomp run textbook
	$(BIN)/neurocomp check textbook
	$(BIN)/neurocomp draw textbook -o textbook.svg

test: $(VENV)/test.installed
	$(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/lint.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench.installed
	$(BIN)/python -m benchmarks

pictures: $(VENV)/base.installed
	$(BIN)/neurocomp draw neuron --cycles backward --values -o docs/images/neuron.svg
	$(BIN)/neurocomp draw textbook --cycles backward --values -o docs/images/textbook.svg
	$(BIN)/neurocomp draw recurrent --cycles backward -o docs/images/recurrent.svg
	$(BIN)/neurocomp solve himmelblau --within x=-5:5 -o docs/images/himmelblau.svg
	$(BIN)/neurocomp solve crossing --ball 0.45 -o docs/images/balls.svg

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/%.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
