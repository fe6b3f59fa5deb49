.PHONY: load

# RUNS, DATABASE, RELAYS, DEVICES and others change what is run; see docs/operators/relay.md.
load: $(NODE_MODULES) ## Run 10,000 devices through Mosquitto to geth, and compare with the obvious relay
	@$(call debian,mosquitto)
	@[[ $$DATABASE != postgres ]] || $(call debian,postgresql)
	@$(MAKE) --silent $(GETH)
	@npm run --silent build
	@ulimit -n $$(ulimit -Hn); node --import tsx tests/bench/load/run.ts $(BUILD)
