# The guard, and the conformance suite for the backends that need no Zephyr.
CONFORMANCE := tests/signer/conformance/src
CONFORMANCE_SOURCES := $(CONFORMANCE)/conformance.c $(CONFORMANCE)/device.c \
	tests/support/signer_doubles.c
BOUNDARY_SOURCES := $(addprefix modules/signer/tfm/,client.c service.c wire.c)

$(eval $(call c_suite,signer,$(wildcard tests/signer/src/*.c) $(CONFORMANCE)/software.c \
	$(CONFORMANCE_SOURCES)))
$(eval $(call fuzzer,signer_service,$(BOUNDARY_SOURCES) tests/support/signer_doubles.c))
$(eval $(call c_suite,signer-boundary,tests/signer/boundary/service.c $(CONFORMANCE)/boundary.c $(CONFORMANCE_SOURCES) \
	$(BOUNDARY_SOURCES)))
