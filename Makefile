# A thin layer over CMake.
#
#   make            the library and the command, in build/
#   make run        the worked example, on the best device
#   make test       every test, on every device; it first installs what the tests need
#   make test-gpu   every test, on a GPU, with no network
#   make bench      the benchmarks, with no network; BENCH passes options, such as BENCH=--help

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# The environment that `make test` creates; without it, whatever Python is installed.
PYTHON ?= $(firstword $(wildcard .venv/bin/python) python3)

MAKEFLAGS += --no-print-directory
BUILD_PATH = $(abspath $(BUILD))
WITH_KILN = KILN_BUILD=$(BUILD_PATH) KILN_LIBRARY=$(BUILD_PATH)/libkiln.so PYTHONPATH=$(CURDIR)/python$${PYTHONPATH:+:$$PYTHONPATH}
compile = cmake -S . -B $(BUILD) $(1) $(CMAKE_FLAGS) >/dev/null && cmake --build $(BUILD) -j $(JOBS) --target $(2)

.PHONY: all run test test-c test-python test-gpu bench clean

all:
	$(call compile,,kiln kiln_static kiln_command)

run: all
	$(call compile,,example_nearest)
	$(BUILD)/example_nearest

test:
	tools/set-up-tests
	$(MAKE) test-c test-python

test-c:
	$(call compile,-DKILN_BUILD_TESTS=ON,all)
	cd $(BUILD) && KILN_PTXAS=$${KILN_PTXAS:-$$($(CURDIR)/tools/find-ptxas)} ctest -j $(JOBS) --output-on-failure

test-python: all
	$(WITH_KILN) $(PYTHON) -m pytest -q tests/python $$($(PYTHON) -c 'import xdist; print("-n $(JOBS)")' 2>/dev/null)

test-gpu:
	KILN_TEST_DEVICES=$${KILN_DEVICE:-cuda:0} $(MAKE) test-c test-python

bench: all
	$(call compile,,bench_latency)
	$(WITH_KILN) $(PYTHON) bench/run.py --build $(BUILD) $(BENCH)

clean:
	rm -rf $(BUILD)
