# Installs what the targets need, from Debian, npm and PyPI.
JOBS ?= $(shell nproc)
NODE_MODULES := node_modules/.package-lock.json
VENV := $(BUILD)/venv
PYTHON_TOOLS := $(VENV)/installed

# $(call debian,package ...) installs those that are missing.
debian = tests/harness/install-debian $(1)

# Each area adds the Debian packages that its checks need.
TEST_PACKAGES := build-essential python3-venv

$(NODE_MODULES): package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

$(PYTHON_TOOLS): tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	@touch $@

.PHONY: setup test-packages
test-packages:
	@$(call debian,$(TEST_PACKAGES))

setup: test-packages $(NODE_MODULES) $(PYTHON_TOOLS)
