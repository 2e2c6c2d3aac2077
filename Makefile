# The everyday commands. CMake does the building.
BUILD = build
JOBS ?= $(shell nproc)
# The station's tests mostly wait, so more tests run at once than there are cores.
CTEST = ctest --output-on-failure --parallel $$(($(JOBS) + 2))
PEERS = $(BUILD)/peers
export LINEWISE_BUILD = $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all packages demo test lint fuzz bench bench-tables bench-curves check-peers \
	check-exports bench-networks bench-station bench-sizes studies install deb wheel \
	bench-verdicts bench-throughput test-quick test-threads soak test-builds clean

all:
	@scripts/packages check build
	@cmake -S . -B $(BUILD) >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS)

packages:
	@scripts/packages install build

install: all
	cmake --install $(BUILD) --prefix $(or $(PREFIX),/usr/local)

deb: all
	@scripts/packages install package
	cd $(BUILD) && cpack

wheel:
	@scripts/packages install build package
	mkdir -p $(BUILD) && cd $(BUILD) && python3 -B $(CURDIR)/python/backend.py

demo: packages
	@$(MAKE) all
	$(BUILD)/linewise demo -o $(BUILD)/demo

test-builds:
	@scripts/packages install build test arm
	@cmake -S . -B $(BUILD) -DLINEWISE_TESTS=ON >/dev/null
	@$(MAKE) all

test-quick: test-builds
	$(CTEST) --test-dir $(BUILD) --label-exclude slow

test: test-builds
	$(CTEST) --test-dir $(BUILD)
	@cmake -S . -B $(BUILD)/sanitized -DLINEWISE_TESTS=ON -DLINEWISE_SANITIZE=ON >/dev/null
	@$(MAKE) all BUILD=$(BUILD)/sanitized
	$(CTEST) --test-dir $(BUILD)/sanitized

# libgomp is not instrumented, so OpenMP gets one thread; the station's own threads all run.
test-threads:
	@scripts/packages install build test
	@cmake -S . -B $(BUILD)/threads -DLINEWISE_TESTS=ON -DLINEWISE_SANITIZE_THREADS=ON >/dev/null
	@cmake --build $(BUILD)/threads --parallel $(JOBS) --target linewise
	OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1 \
	$(CTEST) --test-dir $(BUILD)/threads -R test_station

soak: test-builds
	LINEWISE=$(BUILD)/linewise SOAK_KILLS=$(or $(KILLS),100) SOAK_REQUESTS=$(or $(REQUESTS),1000000) \
	SOAK_SEED=$(or $(SEED),0) /usr/bin/python3 -B tests/test_station_faults.py

lint: test-builds
	@scripts/packages install lint
	scripts/lint $(BUILD)

$(PEERS)/.installed: bench/environment.yml
	scripts/peers $(PEERS) $<
	@touch $@

$(BUILD)/aeon/.installed: bench/aeon.yml
	scripts/peers $(BUILD)/aeon $<
	@touch $@

bench-tables: test-builds $(PEERS)/.installed
	$(PEERS)/bin/python bench/tables.py $(DATA)

bench-curves: test-builds $(BUILD)/aeon/.installed
	$(BUILD)/aeon/bin/python bench/curves.py $(DATA)

bench-station: test-builds $(BUILD)/aeon/.installed
	$(BUILD)/aeon/bin/python bench/station.py $(DATA)

bench-verdicts: test-builds
	/usr/bin/python3 -B bench/verdicts.py $(DATA)

bench-throughput: test-builds
	/usr/bin/python3 -B bench/throughput.py $(DATA)

bench-sizes: test-builds $(BUILD)/aeon/.installed
	$(BUILD)/aeon/bin/python bench/sizes.py $(ONLY)

bench:
	@$(MAKE) bench-networks
	@$(MAKE) bench-networks ONLY=shapes
	@for name in sizes tables curves station throughput; do $(MAKE) bench-$$name || exit; done

bench-networks: test-builds $(PEERS)/.installed
	$(PEERS)/bin/python bench/speed.py $(ONLY)

studies: test-builds $(PEERS)/.installed
	$(PEERS)/bin/python bench/studies.py $(ONLY)

check-peers: test-builds $(PEERS)/.installed
	$(PEERS)/bin/python bench/check_peers.py

check-exports: test-builds $(PEERS)/.installed
	$(PEERS)/bin/python bench/check_exports.py $(DATA)

fuzz:
	@scripts/packages install build test fuzz
	@CC=clang CXX=clang++ cmake -S . -B $(BUILD)/fuzz -DLINEWISE_FUZZ=ON -DLINEWISE_SANITIZE=ON >/dev/null
	@$(MAKE) all BUILD=$(BUILD)/fuzz
	python3 -B tests/fuzz/run.py $(BUILD)/fuzz $(or $(SECONDS),300) $(ONLY)

clean:
	rm -rf $(BUILD)
