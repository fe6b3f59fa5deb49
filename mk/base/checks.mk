# A check is a target named check-<name> and listed in CHECKS. Its recipe is one of
#     $(call suite,command)   the command prints TAP, and fails if it ran no test
#     $(call check,command)   the command is one test, judged by its exit status
RESULTS := $(BUILD)/results
CHECKS :=

suite = @tests/harness/run-check $(RESULTS) $@ tap $(1)
check = @tests/harness/run-check $(RESULTS) $@ status $(1)

# $(eval $(call c_suite,name,sources[,libraries])) runs test bodies that Twister also runs.
define c_suite
CHECKS += check-$(1)
TIDY_SOURCES += $(2)
.PHONY: check-$(1)
$(BUILD)/tests/$(1): $(call checked,tests/harness/host_runner.c $(2)) $(CHECKED_CORE)
	@mkdir -p $$(@D)
	@$(CC) $(SANITIZE) $$^ $(3) -o $$@
check-$(1): $(BUILD)/tests/$(1)
	$$(call suite,$$<)
endef

# $(call node_tests,files) runs TypeScript tests.
node_tests = node --import tsx --test --test-reporter=tap --test-concurrency=1 $(1)

# Each folder that holds a *.test.ts is a check: tests/relay/store is check-relay-store. An area
# gives that target its prerequisites, and its environment in TEST_ENV.
define node_suite
CHECKS += $(2)
.PHONY: $(2)
$(2): $(NODE_MODULES)
	$$(call suite,env ETCH_BUILD=$(BUILD) $$(TEST_ENV) $$(call node_tests,$(wildcard $(1)/*.test.ts)))
endef

# Twister runs the first of these, and `make test-package` the second.
RUN_ELSEWHERE := tests/app tests/relay/package
NODE_SUITES := $(filter-out $(RUN_ELSEWHERE), \
	$(sort $(patsubst %/,%,$(dir $(shell find tests -name '*.test.ts')))))
$(foreach folder,$(NODE_SUITES), \
	$(eval $(call node_suite,$(folder),$(subst /,-,$(folder:tests/%=check-%)))))

# A C file under tests/ that no rule builds, and that lies in no Zephyr application, never runs.
ZEPHYR_TESTS = $(dir $(shell find tests -name CMakeLists.txt -o -name '*.cmake'))
UNBUILT = $(filter-out $(TIDY_SOURCES) $(PEER_SOURCES) $(addsuffix %,$(ZEPHYR_TESTS)),$(shell find tests -name '*.c'))
STRAY = $(UNBUILT) $(shell find app modules optional relay samples -name '*.test.ts')
CHECKS += check-stray-tests
.PHONY: check-stray-tests
check-stray-tests:
	$(call check,bash -c '! printf "%s never runs\n" $(STRAY) | grep "^[^ ]"')
