# The relay's tests start their own anvil, Mosquitto and PostgreSQL. Prometheus has promtool.
TEST_PACKAGES += mosquitto postgresql prometheus

# geth takes minutes to build, so it is built once, outside $(BUILD), by the targets that need it.
# `make test` uses it if it is there.
GETH_VERSION := v1.17.12
export GETH ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/etch/geth-$(GETH_VERSION)/geth

.PHONY: test-geth test-feed

# These start many processes, which the built command does in a fraction of the time.
check-relay-server check-relay-feed: relay/dist/cli.js

$(GETH):
	@command -v go >/dev/null || { echo "Building geth needs Go; or set GETH to a geth of your own." >&2; false; }
	GOBIN=$(@D) go install github.com/ethereum/go-ethereum/cmd/geth@$(GETH_VERSION)

test-geth: $(NODE_MODULES) $(GETH) ## Check the relay's replacement rule on geth, which it builds
	$(call node_tests,tests/relay/server/geth.test.ts)

test-feed: $(NODE_MODULES) relay/dist/cli.js ## Kill relays and the feed's consumers through 100,000 readings
	FEED_READINGS=100000 FEED_KILLS=10 $(call node_tests,tests/relay/feed/delivery.test.ts)
