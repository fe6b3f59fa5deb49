# The command line, the contracts, proofs and the fleet page.
TEST_PACKAGES += chromium mosquitto procps socat
CHECKS += check-page-types

DIST := relay/dist/cli.js

.PHONY: check-page-types test-package hashes audit-bench

$(DIST): $(shell find relay/src relay/page -type f) relay/bundle.ts $(NODE_MODULES)
	@npm run --silent build && touch $@

check-relay-evidence: $(DIST) $(PYTHON_TOOLS) $(BUILD)/etch-driver

# With FIRMWARE= a native_sim image, that is killed in mid-run too.
check-relay-cli check-relay-fleet: $(DIST) $(BUILD)/etch-device

check-relay-page: $(DIST)

check-page-types: $(NODE_MODULES)
	$(call check,npx tsc --project relay/page)

test-package: $(NODE_MODULES) ## Install the package elsewhere and run its demo, on Node 20 and 24
	$(call node_tests,tests/relay/package/*.test.ts)

hashes: $(NODE_MODULES) ## Compare the gas and CPU cost of each hash
	@node --import tsx tests/relay/contracts/compare-hashes.ts

audit-bench: $(DIST) ## Export and audit a million readings, and one day of a long history
	@node --import tsx tests/relay/evidence/million.ts
	@node --import tsx tests/relay/evidence/window-cost.ts

.PHONY: verifier-bench
verifier-bench: $(DIST) ## Check 100,000 readings in the browser's verifier
	@node --import tsx --test --test-reporter=spec tests/relay/page/verifier-bench.ts

.PHONY: command-bench
command-bench: $(DIST) ## Time the etch commands and the API, at a usual size and at ten times it
	@$(call debian,postgresql)
	@node --import tsx tests/bench/commands/run.ts

.PHONY: shipper
shipper: $(NODE_MODULES) ## Play the dishonest shipper against the verifiers, in 10,000 cases
	@CASES=10000 SEED=$(SEED) node --import tsx --test --test-reporter=spec tests/relay/evidence/shipper.test.ts
