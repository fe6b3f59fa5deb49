# The drivers for STM32 peripherals and the SE05x, against models built on Mbed TLS.
TEST_PACKAGES += libmbedtls-dev
TIDY_FLAGS += -Itests/models
$(BUILD)/checked/tests/%.o: HOST_CFLAGS += -Itests/models

SE05X := modules/signer/se05x
MODEL_SUPPORT := tests/models/model_curve.c tests/support/signer_doubles.c
CHIP_CONFORMANCE := $(addprefix tests/signer/conformance/src/,conformance.c device.c)
SE05X_BENCH := tests/signer/se05x/src/bench.c $(wildcard tests/models/se05x_*.c) $(MODEL_SUPPORT) \
	$(filter-out %/zephyr.c,$(wildcard $(SE05X)/*.c))

$(eval $(call c_suite,se05x,$(wildcard tests/signer/se05x/src/test_*.c) $(SE05X_BENCH),-lmbedcrypto))
$(eval $(call c_suite,signer-se05x,$(CHIP_CONFORMANCE) tests/signer/conformance/src/se05x.c \
	$(SE05X_BENCH),-lmbedcrypto))
$(eval $(call c_suite,stm32,$(wildcard tests/signer/stm32/src/*.c) tests/models/pka_model.c \
	tests/models/hash_model.c modules/signer/stm32_pka/pka.c modules/hash/stm32_hash.c \
	$(MODEL_SUPPORT) $(CHIP_CONFORMANCE) tests/signer/conformance/src/stm32_pka.c,-lmbedcrypto))

$(eval $(call fuzzer,se05x_t1,$(SE05X)/t1.c))
$(eval $(call fuzzer,se05x_tlv,$(SE05X)/tlv.c,-lmbedcrypto))
$(eval $(call fuzzer,se05x_scp03,$(SE05X)/scp03.c,-lmbedcrypto))

TWISTER_OUT ?= twister-out
CHECKS += check-comparison check-comparison-types
.PHONY: comparison check-comparison check-comparison-types

comparison: ## Tables and a chart of the backends, from a Twister run of tests/comparison
	@python3 -B tests/comparison/report.py $(TWISTER_OUT) $(BUILD)

check-comparison-types: $(PYTHON_TOOLS)
	$(call check,$(VENV)/bin/mypy --strict --cache-dir $(BUILD)/mypy-comparison tests/comparison)

check-comparison:
	$(call check,python3 -B -m unittest discover -s tests/comparison)
