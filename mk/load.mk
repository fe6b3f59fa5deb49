.PHONY: load

# DEVICES, ROUNDS, RATE and HISTORY shrink or grow the run; see docs/operators/relay.md.
load: $(NODE_MODULES) ## Run 10,000 devices through Mosquitto to geth, and compare with the obvious relay
	@$(call debian,mosquitto)
	@$(MAKE) --silent $(GETH)
	@npm run --silent build
	@ulimit -n $$(ulimit -Hn); node --import tsx tests/bench/load/run.ts $(BUILD)
