# The relay's tests start their own anvil, Mosquitto and PostgreSQL. Prometheus has promtool.
TEST_PACKAGES += mosquitto postgresql prometheus

# geth takes minutes to build, so it is built once, outside $(BUILD), by the targets that need it.
# `make test` uses it if it is there.
GETH_VERSION := v1.17.12
export GETH ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/etch/geth-$(GETH_VERSION)/geth

.PHONY: test-geth

$(GETH):
	@command -v go >/dev/null || { echo "Building geth needs Go; or set GETH to a geth of your own." >&2; false; }
	GOBIN=$(@D) go install github.com/ethereum/go-ethereum/cmd/geth@$(GETH_VERSION)

test-geth: $(NODE_MODULES) $(GETH) ## Check the relay's replacement rule on geth, which it builds
	$(call node_tests,tests/relay/server/geth.test.ts)
