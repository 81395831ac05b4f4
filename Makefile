PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint export sync-check docs bench

demo: .venv/.data
	$(BIN)/puregam demo

# Two workers whose torch each takes every core would run twenty times slower.
test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/nbdev_test --n_workers 2
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

export: .venv/.dev
	$(BIN)/ruff format -q
	$(BIN)/nbdev_clean
	$(BIN)/nbdev_export

sync-check: .venv/.dev quarto
	bash .ci/sync-check

# Quarto links two scripts from a CDN, for Jupyter widgets, on any page with an HTML table. We have no widgets.
docs: .venv/.dev quarto
	$(BIN)/nbdev_docs
	perl -i -pe 's{<script src="https://cdn[^>]*></script>|<script[^>]*>define\(.jquery.*?</script>}{}g' _docs/*.html

bench: .venv/.bench
	$(BIN)/python -m benchmarks --data "$(DATA)"

# Without this check, nbdev would try to download Quarto.
.PHONY: quarto
quarto:
	@command -v quarto >/dev/null || { echo "This needs Quarto on the PATH: see quarto.org" >&2; exit 1; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One marker for each installed extra.
.venv/.%: settings.ini setup.py | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
