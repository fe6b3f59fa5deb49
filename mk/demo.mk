ETCH := node --import tsx relay/src/cli.ts

.PHONY: demo

# The shell reads these from the environment, so that any character in a path is safe.
demo: $(NODE_MODULES) ## Notarise and verify readings [INPUT=file] [DEVICES=n] [FIRMWARE=zephyr.elf] [COMMITS=aggregated] [REPORT=file]
	@command -v $(firstword $(CC)) >/dev/null || $(call debian,build-essential)
	@[[ -z $$FIRMWARE ]] || command -v qemu-system-arm >/dev/null || $(call debian,qemu-system-arm)
	@$(ETCH) demo $${INPUT:+--input "$${INPUT/#\~/$$HOME}"} $${DEVICES:+--devices "$$DEVICES"} \
		$${REPORT:+--report "$${REPORT/#\~/$$HOME}"} \
		$${COMMITS:+--commits "$$COMMITS"} $${FIRMWARE:+--firmware "$${FIRMWARE/#\~/$$HOME}"}
