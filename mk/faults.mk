# The promise under faults. docs/reviewers/promise.md says what each part does.
NODE_HEADERS = node_modules/node-api-headers/include
ADDON := $(BUILD)/faults/device.node
ADDON_SOURCES := tests/faults/simulation/device_addon.c $(CORE_SOURCES) \
	$(addprefix tests/support/,ram_flash.c rig.c signer_doubles.c) tests/fuzz/abort_on_failure.c

TIDY_SOURCES += tests/faults/simulation/device_addon.c
TIDY_FLAGS += -isystem $(NODE_HEADERS)

$(BUILD)/shared/%.o: %.c | $(NODE_MODULES)
	@mkdir -p $(@D)
	@$(CC) $(HOST_CFLAGS) -Itests/harness -Itests/support -isystem $(NODE_HEADERS) -O2 -fPIC \
		-fno-semantic-interposition -MMD -MP -c $< -o $@

$(ADDON): $(ADDON_SOURCES:%.c=$(BUILD)/shared/%.o)
	@mkdir -p $(@D)
	@$(CC) -shared -Wl,-Bsymbolic $^ -o $@

-include $(shell find $(BUILD)/shared -name '*.d' 2>/dev/null)

SCHEDULES ?= 100000
FAULT_SECONDS ?= 600
# Where the system allows it, mounts that end with the test, for a disk that can be filled.
OWN_MOUNTS := unshare --map-root-user --mount env ETCH_OWN_MOUNTS=1
WITH_MOUNTS = $(shell $(OWN_MOUNTS) mount -t tmpfs etch /mnt 2>/dev/null && echo $(OWN_MOUNTS))
TEST_PACKAGES += mosquitto

.PHONY: faults fuzz

check-faults: $(ADDON) $(BUILD)/etch-device
check-faults: TEST_ENV = $(WITH_MOUNTS)

faults: $(ADDON) $(BUILD)/etch-device ## 100,000 fault schedules, and real processes killed at random
	@$(call debian,mosquitto)
	@ETCH_BUILD=$(BUILD) SCHEDULES=$(SCHEDULES) FAULT_SECONDS=$(FAULT_SECONDS) FIRMWARE="$(FIRMWARE)" \
		$(WITH_MOUNTS) node --import tsx tests/faults/campaign.ts

fuzz: ## Run each fuzzer for ten minutes (FUZZ_SECONDS)
	@$(call debian,clang libclang-rt-dev)
	@$(MAKE) -k -j$(JOBS) $(FUZZERS)

.PHONY: field
field: $(ADDON) ## The cost of a wake and of a day, with TLS, and flash wear, for a battery-powered logger
	@ETCH_BUILD=$(BUILD) node --import tsx tests/bench/field/bench.ts
