# The hashes and the curve, and the evidence for them. bench.mk has the Cortex-M build rules.
CRYPTO_TESTS := $(wildcard tests/crypto/src/*.c)
TRANSCRIPT := tests/crypto/evidence/transcript.c
TIDY_SOURCES += $(TRANSCRIPT) $(addprefix tests/crypto/evidence/,leaks.c scenes.c)
TIDY_FLAGS += -Itests/bench
CHECKS += check-crypto-tables check-crypto-types check-crypto-boards check-crypto-equality \
	check-crypto-kernels check-crypto-transactions check-crypto-glitches
EVIDENCE := $(addprefix evidence-,portable cortex kernels glitches)
.PHONY: $(filter check-crypto-%,$(CHECKS)) evidence $(EVIDENCE)

$(eval $(call c_suite,crypto,$(CRYPTO_TESTS)))

QUICK_FLAVOURS := m4 m3-Os m4-Os m0-Os m4-Os-small m33-Os-nodsp

define crypto_programs
$(ARM)/$(1)/crypto-tests.elf: $(call arm_objects,$(1),$(ARM_RUNNER) $(CRYPTO_TESTS)) $(ARM)/$(1)/etch.lib
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/transcript.elf: $(call arm_objects,$(1),tests/bench/board.S $(TRANSCRIPT)) $(ARM)/$(1)/etch.lib
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/driver.elf: $(call arm_objects,$(1),tests/bench/board.S $(wildcard tests/driver/*.c) \
		$(wildcard modules/eth/*.c) modules/notary/merkle.c) $(ARM)/$(1)/etch.lib
	@$(call arm_link,$(1)) $$^ -o $$@

$(ARM)/$(1)/library.elf: $(call arm_objects,$(1),$(ARM_CRYPTO))
	@$(call bare_link,$(1)) $$^ -o $$@
endef
$(foreach flavour,$(ARM_FLAVOURS),$(eval $(call crypto_programs,$(flavour))))

# Each mistake in leaks.c, and the function that it replaces.
LEAKS := index branch condition residue
leak.index := etch_comb_scan
leak.branch := etch_field_square
leak.condition := etch_field_square
leak.residue := etch_wipe_stack

$(LEAKS:%=$(ARM)/m4/leak-%.elf): $(ARM)/m4/leak-%.elf: \
		$(call arm_objects,m4,$(ARM_CRYPTO) tests/crypto/evidence/leaks.c)
	@$(call bare_link,m4) $^ -o $@ \
		-Wl,--wrap=$(leak.$*),--defsym=__wrap_$(leak.$*)=leak_$*

# The signer with its policy, for glitches.py.
SCENES := $(ARM)/m4/scenes.elf
$(SCENES): $(call arm_objects,m4,tests/crypto/evidence/scenes.c tests/support/signer_doubles.c \
		$(ARM_CRYPTO) $(wildcard modules/eth/*.c modules/signer/*.c modules/signer/software/*.c) \
		modules/signer/stm32_pka/pka.c)
	@$(call bare_link,m4,$(addprefix scene_,provision restart prepare request policy_version)) \
		$^ -o $@ -Wl,-Map,$(@:.elf=.map)

REFERENCE := $(PEERS)/transcript
$(REFERENCE): $(TRANSCRIPT) tests/bench/subject_libsecp256k1.c $(PEERS)/libsecp256k1
	@$(CC) -O2 $(LIBSECP_FLAGS) -Itests/harness $< $(LIBSECP_SOURCES) -o $@

$(BUILD)/fast/$(TRANSCRIPT:.c=.o): HOST_CFLAGS += -Itests/harness -Itests/bench
$(BUILD)/checked/$(TRANSCRIPT:.c=.o): HOST_CFLAGS += -Itests/bench
$(BUILD)/fast/transcript: $(call fast,$(TRANSCRIPT) tests/bench/subject_etch.c) $(FAST_CORE)
	@$(CC) $^ -o $@
$(BUILD)/checked/transcript: $(call checked,$(TRANSCRIPT) tests/bench/subject_etch.c) $(CHECKED_CORE)
	@$(CC) $(SANITIZE) $^ -o $@

SEED ?= 1
kernel_programs = $(1:%=$(ARM)/%/library.elf) $(LEAKS:%=$(ARM)/m4/leak-%.elf)
check_kernels = $(VENV)/bin/python -B tests/crypto/evidence/run.py --keys $(1) $(filter %.elf,$^) \
	--wycheproof $(LIBSECP)/src/wycheproof/ecdsa_secp256k1_sha256_bitcoin_test.json

check-crypto-tables:
	$(call check,bash -c 'python3 modules/crypto/generate_tables.py | cmp - modules/crypto/tables.c')

check-crypto-types: $(PYTHON_TOOLS)
	$(call check,$(VENV)/bin/mypy --strict --cache-dir $(BUILD)/mypy \
		modules/crypto/generate_tables.py tests/bench/report.py)

check-crypto-boards: $(foreach flavour,m3-Os m4 m0-Os,$(ARM)/$(flavour)/crypto-tests.elf)
	$(call suite,bash -ec 'for program in $^; do tests/bench/run-qemu $$program; done')

check-crypto-equality: $(REFERENCE) $(BUILD)/checked/transcript $(BUILD)/fast/transcript \
		$(foreach flavour,m3-Os m4 m0-Os m33-Os-nodsp m4-Os-small,$(ARM)/$(flavour)/transcript.elf)
	$(call check,tests/crypto/evidence/compare $(SEED) 200 $^)

check-crypto-kernels: $(call kernel_programs,$(QUICK_FLAVOURS)) $(PEERS)/libsecp256k1 $(PYTHON_TOOLS)
	$(call check,$(call check_kernels,3))

glitches = $(VENV)/bin/python -B tests/crypto/evidence/glitches.py --seed $(SEED) $(SCENES)

check-crypto-glitches: $(SCENES) $(PYTHON_TOOLS)
	$(call suite,$(glitches) --share 0.005)

$(ARM)/m4/driver: $(ARM)/m4/driver.elf
	@printf '#!/bin/sh\nexec tests/bench/run-qemu %s\n' $< >$@ && chmod +x $@

# The host driver's tests against ethers, with the M4 kernel answering.
check-crypto-transactions: $(ARM)/m4/driver $(NODE_MODULES)
	$(call suite,env ETCH_DRIVER=$< $(call node_tests,tests/eth/differential/transactions.test.ts))

EVIDENCE_CASES ?= 50000
EVIDENCE_KEYS ?= 32

evidence: ## The long comparison with libsecp256k1, the trace check on many keys, and every glitch
	@$(call debian,build-essential python3-venv $(ARM_PACKAGES) $(RISCV_PACKAGES))
	@$(MAKE) -j$(JOBS) $(EVIDENCE)

evidence-portable: $(REFERENCE) $(BUILD)/fast/transcript
	@tests/crypto/evidence/compare $(SEED) $$((20 * $(EVIDENCE_CASES))) $^

evidence-cortex: $(REFERENCE) $(foreach flavour,m4 m33 m33-Os-nodsp m3 m0 rv32im,$(ARM)/$(flavour)/transcript.elf)
	@tests/crypto/evidence/compare $(SEED) $(EVIDENCE_CASES) $^

evidence-kernels: $(call kernel_programs,$(ARM_FLAVOURS)) $(PEERS)/libsecp256k1 $(PYTHON_TOOLS)
	@$(call check_kernels,$(EVIDENCE_KEYS))

evidence-glitches: $(SCENES) $(PYTHON_TOOLS)
	@$(glitches)
