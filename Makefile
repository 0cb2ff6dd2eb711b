# Short commands over CMake. Each installs the Debian or Ubuntu packages that it lacks first.

BUILD ?= build
CMAKE_FLAGS ?=
CONFIGURE = cmake -S . -B "$(BUILD)" -G Ninja $(CMAKE_FLAGS)

.PHONY: all demo test bench bench-spd bench-rays bench-raster bench-drawings bench-regions bench-files bench-python clean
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

# ---- Benchmarks. DATA is a folder of models: see docs/performance.md.

DATA ?= $(POLYVIS_DATA)
MODELS ?= $(addprefix $(DATA)/meshes/,$(addsuffix .ply,bunny conference engine igea sibenik sponza))
EMBREE ?= $(BUILD)/embree
VENV = $(BUILD)/bench-venv

bench: bench-spd bench-rays bench-raster bench-drawings bench-regions bench-files bench-python

define build_bench
@scripts/install-packages build $(1)
$(CONFIGURE) -DPOLYVIS_BENCH=ON -DCMAKE_PREFIX_PATH="$(abspath $(EMBREE))"
cmake --build "$(BUILD)" --target $(2)
endef

define make_venv
@scripts/install-packages bench-python
python3 -m venv "$(VENV)"
"$(VENV)/bin/pip" install --quiet --requirement scripts/packages/bench-$(1)-pypi.txt
endef

bench-spd: all
	@scripts/install-packages bench-spd
	python3 bench/spd.py --polyvis "$(BUILD)/polyvis" --data "$(DATA)"

# Debian 12 has only Embree 3.
$(EMBREE):
	micromamba create --yes --prefix "$(abspath $@)" --channel conda-forge "embree=4"

bench-rays: $(EMBREE)
	$(call build_bench,,bench_rays)
	"$(BUILD)/bench/rays/bench_rays" $(MODELS)

bench-raster:
	$(call build_bench,bench-raster,bench_raster)
	"$(BUILD)/bench/raster/bench_raster" $(MODELS)

bench-drawings:
	$(call build_bench,bench-drawings,bench_drawings bench_drawing_growth)
	"$(BUILD)/bench/drawings/bench_drawings" $(filter-out %/conference.ply %/sponza.ply,$(MODELS))
	"$(BUILD)/bench/drawings/bench_drawing_growth" $(firstword $(MODELS))

bench-regions: all
	$(call make_venv,regions)
	"$(VENV)/bin/python" bench/regions.py "$(BUILD)/libpolyvis.so" "$(DATA)/borders"

bench-files: all
	@scripts/install-packages bench-files
	python3 bench/files.py "$(BUILD)" "$(DATA)"

bench-python: all
	$(call make_venv,python)
	PYTHONPATH=python POLYVIS_LIBRARY="$(abspath $(BUILD))/libpolyvis.so" "$(VENV)/bin/python" bench/python.py $(MODELS)

clean:
	rm -rf "$(BUILD)" demo.png
