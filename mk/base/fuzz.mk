# libFuzzer under ASan and UBSan, and fast-check.
# `make test` runs a seeded share; `make fuzz` runs by the clock.
FUZZ_SECONDS ?= 600
FUZZ_QUICK_RUNS := 20000
FUZZERS :=
TEST_PACKAGES += clang libclang-rt-dev

fuzzed = $(1:%.c=$(BUILD)/fuzzed/%.o)
FUZZED_CORE := $(BUILD)/fuzzed/libetch.a

# Coverage of the hashes and the curve would guide nothing, and slows every run tenfold.
$(BUILD)/fuzzed/modules/crypto/%.o: modules/crypto/%.c
	@mkdir -p $(@D)
	@clang $(HOST_CFLAGS) -O2 -MMD -MP -c $< -o $@

$(BUILD)/fuzzed/%.o: %.c
	@mkdir -p $(@D)
	@clang $(HOST_CFLAGS) -Itests/harness -Itests/support -O1 $(SANITIZE) \
		-fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZED_CORE): $(call fuzzed,$(CORE_SOURCES))
	@rm -f $@ && $(AR) rcs $@ $^

-include $(shell find $(BUILD)/fuzzed -name '*.d' 2>/dev/null)

# $(eval $(call fuzzer,name[,sources[,libraries]])) adds tests/fuzz/<name>.c.
define fuzzer
FUZZERS += fuzz-$(1)
CHECKS += check-fuzz-$(1)
TIDY_SOURCES += tests/fuzz/$(1).c
.PHONY: fuzz-$(1) check-fuzz-$(1)
$(BUILD)/fuzz/$(1): $(call fuzzed,tests/fuzz/$(1).c $(2)) $(FUZZED_CORE)
	@mkdir -p $$@.corpus
	@clang $(SANITIZE) -fsanitize=fuzzer $$^ $(3) -o $$@
check-fuzz-$(1): $(BUILD)/fuzz/$(1)
	$$(call check,$$< -seed=1 -runs=$(FUZZ_QUICK_RUNS) -max_total_time=20 -artifact_prefix=$$<.)
fuzz-$(1): $(BUILD)/fuzz/$(1)
	@$$< -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$$<. $$<.corpus 2>$$<.log || { tail -n 40 $$<.log; false; }
	@echo "$(1): $$$$(tail -n 1 $$<.log)"
endef

RELAY_FUZZ_FILES := $(wildcard tests/fuzz/relay/*.test.ts)
RELAY_FUZZERS := $(RELAY_FUZZ_FILES:tests/fuzz/relay/%.test.ts=fuzz-relay-%)
FUZZERS += $(RELAY_FUZZERS)
.PHONY: fuzz-relay $(RELAY_FUZZERS)

check-fuzz-relay: TEST_ENV := FUZZ_SECONDS=

fuzz-relay: $(RELAY_FUZZERS)

# Each property in the file gets the whole time.
$(RELAY_FUZZERS): fuzz-relay-%: $(NODE_MODULES)
	@FUZZ_SECONDS=$(FUZZ_SECONDS) $(call node_tests,tests/fuzz/relay/$*.test.ts)
