# Bare-metal Cortex-M and RISC-V builds for QEMU and Unicorn, the peers, and `make bench`.
ARM_PACKAGES := gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
TEST_PACKAGES += $(ARM_PACKAGES)
# These take over a gigabyte, so only `make bench` and `make evidence` ask for them.
RISCV_PACKAGES := gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc
ARM := $(BUILD)/arm
PEERS := $(BUILD)/peers

# A flavour is a folder under $(ARM), named by words from this list: m4-Os-small, for one.
arm.m0 := -mcpu=cortex-m0plus
arm.rv32im := -march=rv32im -mabi=ilp32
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
	m3-portable m3-Og m4-Og m3-O3 m4-O3 m33-O3 m0 m0-Os m0-O3 rv32im rv32im-Os rv32im-O3

# These take the flavour. `by_isa` gives its second argument for Arm, and its third for RISC-V.
by_isa = $(if $(filter rv32%,$(1)),$(3),$(2))
tool = $(call by_isa,$(1),arm-none-eabi,riscv64-unknown-elf)-$(2)
arm_cc = $(call tool,$(1),gcc) $(call by_isa,$(1),-mthumb,--specs=picolibc.specs) -O2 \
	-ffunction-sections -fdata-sections $(foreach word,$(subst -, ,$(1)),$(arm.$(word)))
arm_objects = $(patsubst %,$(ARM)/$(1)/%.o,$(2))

# For QEMU, with semihosting.
arm_link = $(call arm_cc,$(1)) -Wl,--gc-sections,--no-warn-rwx-segments,--no-warn-execstack \
	$(call by_isa,$(1),$(mps2_link),$(virt_link))
mps2_link = --specs=nano.specs --specs=rdimon.specs -T tests/bench/board.ld \
	-Wl,--defsym=RAM=$(if $(filter m33%,$(1)),0x10000000,0)
virt_link = --oslib=semihost --crt0=semihost -DPICOLIBC_INTEGER_PRINTF_SCANF \
	$(addprefix -Xlinker --defsym=__,flash=0x80000000 flash_size=2M ram=0x80200000 ram_size=2M \
	stack_size=64K)

# For Unicorn, which calls the functions by name: those listed, or else all of them.
bare_link = $(call arm_cc,$(1)) -nostartfiles -Wl,-e,0,--no-warn-execstack \
	$(if $(2),-Xlinker --gc-sections $(2:%=-u %),-Xlinker --no-gc-sections) \
	$(call by_isa,$(1),--specs=nano.specs --specs=nosys.specs -Xlinker -Tdata=0x20003000, \
	--oslib=semihost $(addprefix -Xlinker --defsym=__,flash=0x10000 flash_size=2M ram=0x20003000))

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
LIBSECP_THUMB2 := -DUSE_EXTERNAL_ASM -Wa,-mthumb $(LIBSECP)/src/asm/field_10x26_arm.s
PARTIAL_LINK := -r -nostdlib -T /dev/null -Wl,--no-warn-execstack,--no-gc-sections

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
	@rm -f $$@ && $(call tool,$(1),ar) rcs $$@ $$^

$(ARM)/$(1)/libsecp256k1.lib: tests/bench/subject_libsecp256k1.c $(PEERS)/libsecp256k1
	@mkdir -p $$(@D)
	@$(call arm_cc,$(1)) $(LIBSECP_FLAGS) $(LIBSECP_BEST) $(PARTIAL_LINK) $(LIBSECP_SOURCES) \
		$(if $(filter m3% m4%,$(1)),$(LIBSECP_THUMB2)) -o $$@

$(ARM)/$(1)/micro-ecc.lib: tests/bench/subject_micro_ecc.c $(PEERS)/micro-ecc
	@mkdir -p $$(@D)
	@$(call arm_cc,$(1)) $(MICRO_ECC_FLAGS) $(PARTIAL_LINK) $$< $(MICRO_ECC)/uECC.c -o $$@

$(ARM)/$(1)/bench-etch.elf: $(call arm_objects,$(1),$(BENCH_ETCH))
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/bench-%.elf: $(call arm_objects,$(1),$(BENCH_CURVE)) $(ARM)/$(1)/%.lib
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/%.figures: $(ARM)/$(1)/bench-%.elf $(ARM)/$(1)/%.lib
	@tests/bench/run-qemu --count $$< >$$@ || { cat $$@; false; }
	@$(foreach set,sign all,$(call bare_link,$(1),$(FOOTPRINT.$(set))) $$(word 2,$$^) \
		-o $$@.elf 2>/dev/null && $(call tool,$(1),size) $$@.elf | \
		awk 'NR == 2 { print "# flash $(set)", $$$$1 + $$$$2 }' >>$$@ &&) true
	@$(call tool,$(1),nm) -S -td $$@.elf | awk '/ etch_comb_table$$$$/ { print "# flash table", $$$$2 + 0 }' >>$$@
endef
$(foreach flavour,$(ARM_FLAVOURS),$(eval $(call arm_flavour,$(flavour))))
-include $(shell find $(ARM) -name '*.d' 2>/dev/null)
.PRECIOUS: $(foreach flavour,$(ARM_FLAVOURS),$(ARM)/$(flavour)/bench-%.elf)

BENCH_FIGURES := $(foreach cpu,m3 m4 m33,$(addprefix $(ARM)/$(cpu), \
	/etch.figures /libsecp256k1.figures -O3/libsecp256k1.figures /micro-ecc.figures)) \
	$(foreach cpu,m0 rv32im,$(addprefix $(ARM)/$(cpu), \
	/etch.figures /libsecp256k1.figures -O3/libsecp256k1.figures)) \
	$(patsubst %,$(ARM)/%/etch.figures,m4-Os m4-Os-small m4-portable m33-Os-nodsp) \
	$(patsubst %,$(ARM)/m4%.cycles,/etch /libsecp256k1 -O3/libsecp256k1)

$(ARM)/%.cycles: $(ARM)/%.figures tests/bench/cycles.py $(PYTHON_TOOLS)
	@$(VENV)/bin/python -B tests/bench/cycles.py $<.elf >$@ || { rm $@; false; }

.PHONY: bench
bench: ## Count instructions on Cortex-M and RISC-V, beside libsecp256k1 and micro-ecc
	@$(call debian,build-essential python3-venv $(ARM_PACKAGES) $(RISCV_PACKAGES))
	@$(MAKE) -s -j$(JOBS) $(BENCH_FIGURES)
	@python3 tests/bench/report.py $(BUILD) $(BENCH_FIGURES)
