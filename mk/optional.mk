# The parts in optional/, which no default build contains: their checks and their tables.
OPTIONAL_INCLUDES := $(addprefix -I,$(wildcard optional/*/include))
TIDY_FLAGS += $(OPTIONAL_INCLUDES)
$(foreach tree,optional tests/optional/passphrase tests/optional/sawtooth,$(BUILD)/fast/$(tree)/%.o $(BUILD)/checked/$(tree)/%.o): \
	HOST_CFLAGS += $(OPTIONAL_INCLUDES) -Itests/support

# $(call cortex_program,cpu) builds the prerequisites for QEMU. Add flags after it.
CORTEX_SUPPORT = tests/bench/board.S tests/bench/meter.c
cortex_program = @mkdir -p $(@D) && $(call arm_link,$(1)) $(HOST_CFLAGS) $(OPTIONAL_INCLUDES) \
	-Itests/bench -Itests/harness -Itests/support $^ -o $@

# Password hashing and the lock.
PASSPHRASE := $(wildcard optional/passphrase/*.c)
PASSPHRASE_DRIVER := tests/optional/passphrase/driver.c tests/support/signer_doubles.c $(PASSPHRASE)
COMPARISON_PACKAGES := libargon2-dev libssl-dev libmbedtls-dev
TEST_PACKAGES += $(COMPARISON_PACKAGES)
TIDY_SOURCES += $(wildcard tests/optional/passphrase/*.c)
.PHONY: password-hashing

$(eval $(call c_suite,passphrase,$(addprefix tests/optional/passphrase/src/,hashes.c lock.c) $(PASSPHRASE) \
	$(RIG_SOURCES),-lmbedcrypto))

$(BUILD)/tests/passphrase-driver: $(call checked,$(PASSPHRASE_DRIVER)) $(CHECKED_CORE)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $^ -lmbedcrypto -o $@

check-optional-passphrase: $(BUILD)/tests/passphrase-driver
check-optional-passphrase: TEST_ENV = ETCH_DRIVER=$(BUILD)/tests/passphrase-driver

$(BUILD)/fast/password-comparison: $(call fast,tests/optional/passphrase/compare.c $(PASSPHRASE)) $(FAST_CORE)
	@$(CC) $^ -lmbedcrypto -largon2 -lcrypto -o $@

$(ARM)/m4/unlock-cost.elf: tests/optional/passphrase/unlock_cost.c optional/passphrase/pbkdf2.c \
		$(call arm_objects,m4,$(CORTEX_SUPPORT) $(ARM_CRYPTO))
	$(call cortex_program,m4)

PASSWORD_PROGRAMS := $(BUILD)/fast/password-comparison $(BUILD)/tests/passphrase-driver \
	$(ARM)/m4/unlock-cost.elf

password-hashing: $(NODE_MODULES) ## Compare the password hashes, and test AESCTR-f's costs
	@$(call debian,build-essential $(COMPARISON_PACKAGES) $(ARM_PACKAGES))
	@$(MAKE) -s $(PASSWORD_PROGRAMS)
	@$(word 1,$(PASSWORD_PROGRAMS))
	@ETCH_DRIVER=$(word 2,$(PASSWORD_PROGRAMS)) node --import tsx tests/optional/passphrase/shortcut.ts
	@tests/bench/run-qemu --count $(word 3,$(PASSWORD_PROGRAMS))

# Sawtooth.
SAWTOOTH := $(wildcard optional/sawtooth/*.c) tests/support/signer_doubles.c
TIDY_SOURCES += tests/optional/sawtooth/driver.c

$(eval $(call c_suite,sawtooth,tests/optional/sawtooth/src/client.c $(SAWTOOTH)))

$(BUILD)/tests/sawtooth-driver: $(call checked,tests/optional/sawtooth/driver.c $(SAWTOOTH)) $(CHECKED_CORE)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $^ -o $@

check-optional-sawtooth: $(BUILD)/tests/sawtooth-driver $(PYTHON_TOOLS)
check-optional-sawtooth: TEST_ENV = ETCH_DRIVER=$(BUILD)/tests/sawtooth-driver \
	ETCH_PYTHON=$(VENV)/bin/python

# The Keccak core.
KECCAK_CORE := $(wildcard optional/keccak_core/*.v)
KECCAK_BUILD := $(BUILD)/keccak_core
KECCAK_BENCH := $(KECCAK_BUILD)/Vbench
KECCAK_LOGS := $(foreach rounds,1 2 3 4 6 8 12,$(KECCAK_BUILD)/$(rounds).log)
TEST_PACKAGES += verilator
.PHONY: keccak-core

# Compiling takes longer than simulating, so it is not optimised.
$(KECCAK_BENCH): tests/optional/keccak_core/bench.v $(KECCAK_CORE)
	@mkdir -p $(@D)
	@verilator --lint-only -Wall $(KECCAK_CORE)
	@MAKEFLAGS= verilator --binary --top-module bench --Mdir $(@D) $^ \
		-MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0' >$@.log
	@touch $@

check-optional-keccak_core: $(KECCAK_BENCH)
check-optional-keccak_core: TEST_ENV = ETCH_KECCAK_BENCH=$(KECCAK_BENCH)

# Six-input LUTs, as in the paper's Virtex. The round is mapped once, and then laid end to end.
$(KECCAK_BUILD)/%.log: $(KECCAK_CORE)
	@mkdir -p $(@D)
	@yosys -q -p 'read_verilog -defer $^; hierarchy -top keccak_core -chparam ROUNDS_PER_CLOCK $*' \
		-p 'proc; opt; techmap; opt -fast; abc -lut 6; flatten; opt_clean' \
		-p 'tee -q -o $@ stat; tee -q -a $@ ltp -noff'

keccak-core: $(NODE_MODULES) ## Count the Keccak core's clocks, area and depth at each unrolling
	@$(call debian,build-essential verilator yosys)
	@$(MAKE) -s -j$(JOBS) $(KECCAK_BENCH) $(KECCAK_LOGS)
	@ETCH_KECCAK_BENCH=$(KECCAK_BENCH) node --import tsx tests/optional/keccak_core/table.ts $(KECCAK_BUILD)

# The accelerator model.
COUNT := $(ARM)/m4/count.elf
COUNTED_CALLS := secp256k1_sign keccak_update keccak_final sha256_final sha256 sha512
TIDY_SOURCES += optional/accelerator/count.c
.PHONY: accelerator

$(COUNT): optional/accelerator/count.c $(addprefix optional/sawtooth/,batch.c sha512.c) \
		$(call arm_objects,m4,$(CORTEX_SUPPORT) $(ARM_CRYPTO) tests/support/signer_doubles.c \
		modules/notary/merkle.c $(filter modules/eth/% modules/signer/%,$(CORE_SOURCES)))
	$(call cortex_program,m4) $(COUNTED_CALLS:%=-Wl,--wrap=etch_%)

check-optional-accelerator: $(COUNT)
check-optional-accelerator: TEST_ENV = ETCH_COUNT=$(COUNT)

accelerator: $(NODE_MODULES) ## Model whether hardware would pay off; ARGS=--help lists the inputs
	@$(call debian,python3 $(ARM_PACKAGES))
	@$(MAKE) -s -j$(JOBS) $(COUNT)
	@ETCH_COUNT=$(COUNT) node --import tsx optional/accelerator/main.ts $(ARGS)
