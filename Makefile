# Short commands over CMake. Each installs the Debian or Ubuntu packages that it lacks first.

BUILD ?= build
CMAKE_FLAGS ?=
CONFIGURE = cmake -S . -B "$(BUILD)" -G Ninja $(CMAKE_FLAGS)

.PHONY: all demo test bench-spd bench-python clean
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

bench-spd: all
	@scripts/install-packages bench
	python3 bench/spd.py --polyvis "$(BUILD)/polyvis"

bench-python: all
	@scripts/install-packages bench-python
	python3 -m venv "$(BUILD)/bench-venv"
	"$(BUILD)/bench-venv/bin/pip" install --quiet --requirement scripts/packages/bench-python-pypi.txt
	PYTHONPATH=python POLYVIS_LIBRARY="$(abspath $(BUILD))/libpolyvis.so" "$(BUILD)/bench-venv/bin/python" bench/python.py $(MODELS)

clean:
	rm -rf "$(BUILD)" demo.png
