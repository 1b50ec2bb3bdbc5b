# A thin front to CMake. Each target first installs what it needs, and says what that is.
PRESET = default
PREFIX = $(HOME)/.local
BUILD = $(if $(filter debug,$(PRESET)),build-debug,build)

all:
	@scripts/install-dependencies build
	@scripts/build $(PRESET) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-DRESIL_TESTS=OFF)

install: export RESIL_DEPS = $(PREFIX)/lib/resil
install: all
	cmake --install $(BUILD) --prefix '$(PREFIX)'

package: all
	cd $(BUILD) && cpack

demo: all
	@scripts/demo $(BUILD)

# ONLY names suites or tests, as in ONLY='cli recover/parity.c'.
test:
	@scripts/install-dependencies build test
	@scripts/build $(PRESET) -DRESIL_TESTS=ON
	$(if $(ONLY),$(BUILD)/test/lit $(addprefix $(BUILD)/test/,$(ONLY)),ctest --preset $(PRESET))

bench: all
	@scripts/install-dependencies build test
	test/bench/overhead.py --build $(BUILD)
	test/bench/overhead.py --build $(BUILD) --fortran
	test/bench/costs.py --build $(BUILD)
	test/bench/local_recovery.py --build $(BUILD)
	test/bench/scaling.py --build $(BUILD)
	test/bench/health.py --build $(BUILD)
	/usr/bin/python3 test/bench/stage.py --build $(BUILD)
	test/bench/append.py --build $(BUILD)
	test/bench/transports.py --build $(BUILD)
	test/bench/build_time.py --build $(BUILD)

# Needs nvcc and a GPU.
test-gpu:
	@scripts/install-dependencies build test
	@scripts/build $(PRESET) -DRESIL_TESTS=ON
	$(BUILD)/test/lit --param gpu=1 $(BUILD)/test/cuda
	test/bench/device.py --build $(BUILD)

chaos: all
	@scripts/install-dependencies build test
	test/chaos/campaign.py --build $(BUILD) --steps
	test/chaos/campaign.py --build $(BUILD) --steps --parity
	test/chaos/campaign.py --build $(BUILD) $(CHAOS)
	test/chaos/campaign.py --build $(BUILD) --recovery local $(CHAOS)
	test/chaos/campaign.py --build $(BUILD) --only fortran --runs 100
	test/chaos/campaign.py --build $(BUILD) --only memory --runs 100
	test/chaos/campaign.py --build $(BUILD) --only devices --runs 100
	test/chaos/campaign.py --build $(BUILD) --only devices --runs 100 --seed 101 --recovery local
	test/chaos/host_campaign.py --build $(BUILD)
	test/chaos/host_campaign.py --build $(BUILD) --mpi mpich
	test/chaos/host_campaign.py --build $(BUILD) --runs 50 --slurm
	test/chaos/host_campaign.py --build $(BUILD) --runs 50 --slurm --mpi mpich
	test/chaos/libc_campaign.py --build $(BUILD)
	test/chaos/library_campaign.py --build $(BUILD)
	test/chaos/stranger_campaign.py --build $(BUILD)
	BUILD_DIR=$(abspath $(BUILD)) test/support/with-mpi openmpi5 \
	    test/chaos/write_kills.py --work $(BUILD)/write-kills

fuzz:
	@scripts/install-dependencies build test
	@scripts/build $(PRESET) -DRESIL_TESTS=ON
	test/support/fuzz-reader $(BUILD) $(BUILD)/fuzz -max_total_time=600
	test/group/fuzz-parsers $(BUILD) $(BUILD)/fuzz-group -max_total_time=600

soak:
	@scripts/install-dependencies build test
	@scripts/build $(PRESET) -DRESIL_TESTS=ON
	test/bench/group_soak.py --build $(BUILD)

install-test:
	@scripts/install-dependencies build test
	test/install/from-git

lint:
	@scripts/install-dependencies build test lint
	@scripts/build $(PRESET) -DRESIL_TESTS=ON
	@scripts/lint $(BUILD)

clean:
	$(RM) -r $(BUILD)

.PHONY: all install package demo test test-gpu bench chaos fuzz soak install-test lint clean
.NOTPARALLEL:
