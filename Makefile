PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
BIN := .venv/bin
INSTALLED := .venv/installed
RUNNABLE := .venv/runnable
AIRFLOW := .venv-airflow/installed
SHOP := build/demo/sales.csv
KERNEL_TESTS := -m "not spark" -k "brute_force or test_vectors or sparse_baskets or dense_baskets or the_definition or each_orbit or equals_filtering or in_any_dialect"
# A JVM that lives for a minute spends more on optimising its code than that saves.
SHORT_LIVED := -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=200m
SUBMIT := PATH="$(CURDIR)/$(BIN):$$PATH" SPARK_LOCAL_IP=127.0.0.1 spark-submit --properties-file conf/spark/local.properties
# Without bytecode, each start of Python would compile again all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo demo-spark test test-quick test-clusters test-kernels test-checked test-generic lint bench dist archive lock clean

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@ $(RUNNABLE)

# Only what the demo needs.
$(RUNNABLE): requirements.lock pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile -c requirements.lock -e .
	touch $@

# Airflow's Spark provider brings a pyspark of its own, so it cannot share an environment with ours.
$(AIRFLOW): jobs/dags/requirements.lock .python-version
	$(PYTHON) -m venv --clear .venv-airflow
	.venv-airflow/bin/pip install --quiet --no-deps --no-compile -r $<
	touch $@

$(SHOP): | $(RUNNABLE)
	$(BIN)/basketry demo build/demo

demo: $(RUNNABLE) $(SHOP)
	$(BIN)/basketry run conf/demo.toml --date 2026-01-28
	$(BIN)/basketry report build/demo/gold --out build/demo/report.html --overwrite

demo-spark: $(INSTALLED) $(SHOP)
	$(SUBMIT) jobs/run.py conf/demo.toml --date 2026-01-28

test: $(INSTALLED) $(AIRFLOW)
	JDK_JAVA_OPTIONS="$(SHORT_LIVED)" $(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

test-quick: $(INSTALLED)
	$(BIN)/pytest -m "not spark and not slow" $(ARGS)

test-clusters: $(INSTALLED) $(AIRFLOW)
	JDK_JAVA_OPTIONS="$(SHORT_LIVED)" $(BIN)/pytest -n 2 --dist loadfile tests/clusters $(ARGS)

test-kernels: test-checked test-generic

test-checked: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -p no:cacheprovider $(KERNEL_TESTS)

test-generic: $(INSTALLED)
	NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=build/generic $(BIN)/pytest -q -p no:cacheprovider $(KERNEL_TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(INSTALLED)
	$(BIN)/pip install --quiet -c requirements.lock -r tests/bench/requirements.txt
	$(BIN)/python -m tests.bench $(ONLY)

dist: $(INSTALLED)
	$(BIN)/python scripts/build_wheel.py dist $(LEVELS)

archive: $(INSTALLED)
	$(BIN)/python scripts/build_archive.py dist/basketry-env.tar.gz $(EXTRAS)

lock: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --all-extras --group dev -o requirements.lock
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate jobs/dags/requirements.in -o jobs/dags/requirements.lock

clean:
	rm -rf build dist
