# Host-side entry points. Firmware is built with west; see docs/firmware/firmware.md.
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
SHELL := bash
MAKEFLAGS += --no-print-directory

BUILD ?= build

# mk/base/ holds what the others build on; each file in mk/ adds one area's targets.
include mk/base/tools.mk mk/base/host.mk mk/base/checks.mk mk/base/fuzz.mk
include $(sort $(wildcard mk/*.mk))

.PHONY: help test clean

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 18

# Many checks spend their time waiting on servers, so one more runs than there are cores. The
# longest start first, so that none of them runs alone at the end. Make puts off a target whose
# prerequisites are still being built, so theirs are built before.
LONGEST := $(addprefix check-,relay-server faults relay-cli clang-tidy relay-evidence relay-service)

test: ## Lint, types and every test that needs no Zephyr tree
	@rm -rf $(RESULTS)
	@$(MAKE) setup
	@$(MAKE) -s -k -j$(JOBS) $(DIST) $(ADDON) $(BUILD)/etch-device $(BUILD)/etch-driver || true
	@$(MAKE) -k -j$$(($(JOBS) + 1)) $(LONGEST) $(CHECKS) || true
	@tests/harness/summarise $(RESULTS) $(CHECKS)

clean: ## Remove everything built
	rm -rf $(BUILD) relay/dist
