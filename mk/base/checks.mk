# A check is a target named check-<name>, listed in CHECKS, whose recipe is
#     $(call check,command)
# The command prints TAP, or counts as one test judged by its exit status.
RESULTS := $(BUILD)/results
CHECKS :=

check = @tests/harness/run-check $(RESULTS) $@ $(1)

# $(eval $(call c_suite,name,sources[,libraries])) runs test bodies that Twister also runs.
define c_suite
CHECKS += check-$(1)
TIDY_SOURCES += $(2)
.PHONY: check-$(1)
$(BUILD)/tests/$(1): $(call checked,tests/harness/host_runner.c $(2)) $(CHECKED_CORE)
	@mkdir -p $$(@D)
	@$(CC) $(SANITIZE) $$^ $(3) -o $$@
check-$(1): $(BUILD)/tests/$(1)
	$$(call check,$$<)
endef

# $(call node_tests,files) runs TypeScript tests.
node_tests = node --import tsx --test --test-reporter=tap --test-concurrency=1 $(1)
