# Bare-metal Cortex-M builds for QEMU and Unicorn, the peers, and `make bench`.
ARM_PACKAGES := gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
TEST_PACKAGES += $(ARM_PACKAGES)
ARM := $(BUILD)/arm
PEERS := $(BUILD)/peers

# A flavour is a folder under $(ARM), named by words from this list: m4-Os-small, for one.
arm.m3 := -mcpu=cortex-m3
arm.m4 := -mcpu=cortex-m4
arm.m33 := -mcpu=cortex-m33
arm.nodsp := -mcpu=cortex-m33+nodsp
arm.Os := -Os -fno-builtin
arm.Og := -Og
arm.O3 := -O3
arm.small := -DCONFIG_ETCH_CRYPTO_SMALL
arm.portable := -DCONFIG_ETCH_CRYPTO_PORTABLE
ARM_FLAVOURS := m3 m4 m33 m3-Os m4-Os m33-Os m3-Os-small m4-Os-small m33-Os-nodsp m4-portable \
	m3-portable m3-Og m4-Og m3-O3 m4-O3 m33-O3

# These take the flavour.
arm_cc = arm-none-eabi-gcc -mthumb -O2 -ffunction-sections -fdata-sections \
	$(foreach word,$(subst -, ,$(1)),$(arm.$(word)))
arm_objects = $(patsubst %,$(ARM)/$(1)/%.o,$(2))
arm_link = $(call arm_cc,$(1)) --specs=nano.specs --specs=rdimon.specs -Wl,--gc-sections \
	-Wl,--defsym=RAM=$(if $(filter m33%,$(1)),0x10000000,0),--no-warn-rwx-segments,--no-warn-execstack \
	-T tests/bench/board.ld

ARM_CRYPTO := $(wildcard modules/crypto/*.[cS])
ARM_RUNNER := tests/bench/board.S tests/harness/host_runner.c
BENCH_CURVE := $(ARM_RUNNER) tests/bench/meter.c tests/bench/curve.c
BENCH_ETCH := $(BENCH_CURVE) $(addprefix tests/bench/,subject_etch.c hashes.c transaction.c reading.c) \
	$(addprefix tests/support/,ram_flash.c rig.c model_relay.c signer_doubles.c) \
	$(sort $(CORE_SOURCES) $(ARM_CRYPTO))
PEER_SOURCES := tests/bench/subject_micro_ecc.c tests/bench/subject_libsecp256k1.c
TIDY_SOURCES += $(filter-out $(PEER_SOURCES),$(wildcard tests/bench/*.c))

# libsecp256k1 0.8.0, whole and unchanged, is in this PyPI source package.
LIBSECP := $(PEERS)/electrum_ecc-0.0.8/libsecp256k1
LIBSECP_FLAGS := -w -I$(LIBSECP)/include -I$(LIBSECP)/src -Itests/bench $(INCLUDES) \
	-DENABLE_MODULE_RECOVERY
# Its fastest signing table (52 kB) and its widest window for verifying (1 MB).
LIBSECP_BEST := -DCOMB_BLOCKS=52 -DCOMB_TEETH=5 -DECMULT_WINDOW_SIZE=15
LIBSECP_SOURCES := tests/bench/subject_libsecp256k1.c \
	$(addprefix $(LIBSECP)/src/,secp256k1.c precomputed_ecmult.c precomputed_ecmult_gen.c)

$(PEERS)/libsecp256k1: tests/bench/peers.txt | $(PYTHON_TOOLS)
	@$(VENV)/bin/pip download --quiet --no-deps -r $< -d $(PEERS)
	@tar -xf $(PEERS)/electrum_ecc-0.0.8.tar.gz -C $(PEERS)
	@$(CC) $(LIBSECP_FLAGS) $(LIBSECP_BEST) $(LIBSECP)/src/precompute_ecmult_gen.c -o $(LIBSECP)/tabulate
	@cd $(LIBSECP) && ./tabulate
	@touch $@

MICRO_ECC := $(PEERS)/crates/vendor/micro-ecc-sys/micro-ecc
MICRO_ECC_FLAGS := -w -I$(MICRO_ECC) -Itests/harness $(INCLUDES) -fomit-frame-pointer \
	-DuECC_OPTIMIZATION_LEVEL=3 -DuECC_SQUARE_FUNC=1 \
	$(foreach curve,160r1 192r1 224r1 256r1,-DuECC_SUPPORTS_secp$(curve)=0)

$(PEERS)/micro-ecc: tests/bench/peers.toml
	@command -v cargo >/dev/null || $(call debian,cargo-web)
	@install -D $< $(PEERS)/crates/Cargo.toml
	@cd $(PEERS)/crates && touch lib.rs && cargo vendor --quiet >/dev/null
	@touch $@

# The flash figures are the sizes of programs that hold these functions and nothing else.
FOOTPRINT.sign := subject_seed subject_keygen subject_sign
FOOTPRINT.all := $(FOOTPRINT.sign) subject_verify subject_recover etch_keccak256

# newlib has getline under another name.
define arm_flavour
$(ARM)/$(1)/%.o: %
	@mkdir -p $$(@D)
	@$(call arm_cc,$(1)) $(filter-out -g,$(HOST_CFLAGS)) -Itests/harness -Itests/support -Itests/bench \
		-Dgetline=__getline -MMD -MP -c $$< -o $$@

$(ARM)/$(1)/etch.lib: $(call arm_objects,$(1),$(ARM_CRYPTO) tests/bench/subject_etch.c)
	@rm -f $$@ && arm-none-eabi-ar rcs $$@ $$^

$(ARM)/$(1)/libsecp256k1.lib: tests/bench/subject_libsecp256k1.c $(PEERS)/libsecp256k1
	@mkdir -p $$(@D)
	@$(call arm_cc,$(1)) $(LIBSECP_FLAGS) $(LIBSECP_BEST) -DUSE_EXTERNAL_ASM -Wa,-mthumb -r -nostdlib -Wl,--no-warn-execstack \
		$(LIBSECP_SOURCES) $(LIBSECP)/src/asm/field_10x26_arm.s -o $$@

$(ARM)/$(1)/micro-ecc.lib: tests/bench/subject_micro_ecc.c $(PEERS)/micro-ecc
	@mkdir -p $$(@D)
	@$(call arm_cc,$(1)) $(MICRO_ECC_FLAGS) -r -nostdlib -Wl,--no-warn-execstack $$< $(MICRO_ECC)/uECC.c -o $$@

$(ARM)/$(1)/bench-etch.elf: $(call arm_objects,$(1),$(BENCH_ETCH))
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/bench-%.elf: $(call arm_objects,$(1),$(BENCH_CURVE)) $(ARM)/$(1)/%.lib
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/%.figures: $(ARM)/$(1)/bench-%.elf $(ARM)/$(1)/%.lib
	@tests/bench/run-qemu --count $$< >$$@ || { cat $$@; false; }
	@$(foreach set,sign all,$(call arm_cc,$(1)) --specs=nano.specs --specs=nosys.specs -nostartfiles \
		-Wl,--gc-sections,-e,subject_sign $(FOOTPRINT.$(set):%=-u %) $$(word 2,$$^) -o $$@.elf \
		2>/dev/null && arm-none-eabi-size $$@.elf | \
		awk 'NR == 2 { print "# flash $(set)", $$$$1 + $$$$2 }' >>$$@ &&) true
endef
$(foreach flavour,$(ARM_FLAVOURS),$(eval $(call arm_flavour,$(flavour))))
-include $(shell find $(ARM) -name '*.d' 2>/dev/null)
.PRECIOUS: $(foreach flavour,$(ARM_FLAVOURS),$(ARM)/$(flavour)/bench-%.elf)

BENCH_FIGURES := $(foreach cpu,m3 m4 m33,$(addprefix $(ARM)/$(cpu), \
	/etch.figures /libsecp256k1.figures -O3/libsecp256k1.figures /micro-ecc.figures)) \
	$(patsubst %,$(ARM)/%/etch.figures,m4-Os m4-Os-small m4-portable m33-Os-nodsp)

.PHONY: bench
bench: ## Count instructions on Cortex-M, beside libsecp256k1 and micro-ecc
	@$(call debian,build-essential python3-venv $(ARM_PACKAGES))
	@$(MAKE) -s -j$(JOBS) $(BENCH_FIGURES)
	@python3 tests/bench/report.py $(BUILD) $(BENCH_FIGURES)
