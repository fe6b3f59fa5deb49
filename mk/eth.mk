# Ethereum's encodings: their own tests, and the driver that holds them to ethers.
DRIVER_SOURCES := tests/driver/driver.c tests/driver/main.c
TIDY_SOURCES += $(DRIVER_SOURCES) samples/call_contract/src/report.c

.PHONY: driver

driver: $(BUILD)/etch-driver ## Build etch-driver, the program that differential tests talk to

$(BUILD)/etch-driver: $(call fast,$(DRIVER_SOURCES)) $(FAST_CORE)
	@$(CC) $^ -o $@

$(BUILD)/tests/etch-driver: $(call checked,$(DRIVER_SOURCES)) $(CHECKED_CORE)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $^ -o $@

SENDER_SOURCES := tests/eth/sender/sender.c $(filter-out %/main.c,$(wildcard modules/port/linux/*.c))
TIDY_SOURCES += tests/eth/sender/sender.c

$(BUILD)/tests/etch-sender: modules/port/linux/main.c $(call checked,$(SENDER_SOURCES)) $(CHECKED_CORE)
	@mkdir -p $(@D)
	@$(CC) $(HOST_CFLAGS) $(SANITIZE) -Detch_console_run=sender_console_run $^ -o $@

# Generated bindings are compiled with ETCH_CC and linked with ETCH_CORE.
check-eth-differential: $(BUILD)/tests/etch-driver $(BUILD)/tests/etch-sender
check-eth-differential: TEST_ENV = ETCH_DRIVER=$(BUILD)/tests/etch-driver \
	ETCH_SENDER=$(BUILD)/tests/etch-sender ETCH_CORE=$(CHECKED_CORE) \
	ETCH_CC='$(CC) $(HOST_CFLAGS) $(SANITIZE)'

$(eval $(call c_suite,eth,$(wildcard tests/eth/src/*.c)))
$(eval $(call fuzzer,abi_decode,tests/fuzz/abort_on_failure.c))
