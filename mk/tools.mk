# The command line, the contracts, proofs and the fleet page.
TEST_PACKAGES += chromium mosquitto procps socat
TOOL_CHECKS := check-tool-units check-contracts check-audit check-e2e check-page check-page-types
CHECKS += $(TOOL_CHECKS)

TOOL_UNITS := $(wildcard $(patsubst %,relay/src/%/*.test.ts,bridge fleet options pki proof))
DIST := relay/dist/cli.js

tool_tests = env ETCH_BUILD=$(BUILD) $(call node_tests,$(1))

.PHONY: $(TOOL_CHECKS) test-package hashes audit-bench

$(DIST): $(shell find relay/src -name '*.ts') $(NODE_MODULES)
	@npm run --silent build && touch $@

check-tool-units: $(NODE_MODULES)
	$(call check,$(call node_tests,$(TOOL_UNITS)))

check-contracts: $(NODE_MODULES)
	$(call check,$(call node_tests,tests/contracts/*.test.ts))

check-audit: $(DIST) $(PYTHON_TOOLS) $(BUILD)/etch-driver
	$(call check,$(call tool_tests,tests/audit/*.test.ts))

# With FIRMWARE= a native_sim image, that is killed in mid-run too.
check-e2e: $(DIST) $(BUILD)/etch-device
	$(call check,$(call tool_tests,tests/e2e/*.test.ts))

check-page: $(NODE_MODULES)
	$(call check,$(call node_tests,tests/page/*.test.ts))

check-page-types: $(NODE_MODULES)
	$(call check,npx tsc --project relay/page)

test-package: $(NODE_MODULES) ## Install the package elsewhere and run its demo, on Node 20 and 24
	$(call node_tests,tests/package/*.test.ts)

hashes: $(NODE_MODULES) ## Compare the gas and CPU cost of each hash
	@node --import tsx tests/contracts/compare-hashes.ts

audit-bench: $(DIST) ## Export and audit a million readings
	@node --import tsx tests/audit/million.ts

.PHONY: command-bench
command-bench: $(DIST) $(BUILD)/etch-device ## Time the shell and the etch commands, at two sizes
	@ETCH_BUILD=$(BUILD) node --import tsx tests/e2e/time-commands.ts
