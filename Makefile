# Short commands over CMake. Each installs the Debian or Ubuntu packages that it lacks first.

BUILD ?= build
CMAKE_FLAGS ?=
CONFIGURE = cmake -S . -B "$(BUILD)" -G Ninja $(CMAKE_FLAGS)

.PHONY: all demo test bench clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	$(CONFIGURE) -DPOLYVIS_TESTS=OFF
	cmake --build "$(BUILD)"

demo: all
	"$(BUILD)/polyvis" render examples/demo.nff -o demo.png --max-depth 10
	@echo "Wrote demo.png"

test:
	@scripts/install-packages build test
	$(CONFIGURE) -DPOLYVIS_TESTS=ON
	cmake --build "$(BUILD)"
	cd "$(BUILD)" && ctest --output-on-failure --parallel "$$(getconf _NPROCESSORS_ONLN)"

# DATA is an optional folder of real models, and ONLY a pattern that picks cases: see docs/performance.md.
DATA ?= $(POLYVIS_DATA)
EMBREE ?= $(BUILD)/embree
VENV ?= $(BUILD)/bench-venv

bench: $(EMBREE)
	@scripts/install-packages build bench
	$(CONFIGURE) -DPOLYVIS_BENCH=ON -DCMAKE_PREFIX_PATH="$(abspath $(EMBREE))"
	cmake --build "$(BUILD)" --target polyvis polyvis_shared bench_mesa bench_rays
	test -x "$(VENV)/bin/pip" || python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --requirement scripts/packages/bench-pypi.txt
	POLYVIS_DATA="$(DATA)" POLYVIS_LIBRARY="$(abspath $(BUILD))/libpolyvis.so" PYTHONPATH="$(CURDIR)/python" \
		"$(VENV)/bin/python" bench/run.py $(BENCH_FLAGS) '$(value ONLY)'

# Debian 12 has only Embree 3.
$(EMBREE):
	micromamba create --yes --prefix "$(abspath $@)" --channel conda-forge "embree=4"

clean:
	rm -rf "$(BUILD)" demo.png
