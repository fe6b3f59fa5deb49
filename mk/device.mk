# The journal, the account, the notary and the Linux port.
LINUX_PORT_SOURCES := $(wildcard modules/port/linux/*.c)
RIG_SOURCES := $(addprefix tests/support/,ram_flash.c rig.c model_relay.c cut_life.c signer_doubles.c)
TIDY_SOURCES += $(LINUX_PORT_SOURCES)

# The Linux device reports the package's version as its firmware's.
HOST_CFLAGS += -DETCH_VERSION=$(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' package.json)
$(call fast,modules/port/linux/main.c): package.json

$(BUILD)/etch-device: $(call fast,$(LINUX_PORT_SOURCES)) $(FAST_CORE)
	@$(CC) $^ -o $@

$(eval $(call c_suite,device,$(wildcard tests/device/src/*.c) $(RIG_SOURCES) tests/support/model_asker.c))
$(eval $(call c_suite,packetizer,tests/link/packetizer.c $(RIG_SOURCES)))
$(eval $(call c_suite,device-vault,tests/device/vault/flash_vault.c tests/support/ram_flash.c))
$(eval $(call c_suite,device-wake,tests/device/wake/cost.c $(RIG_SOURCES)))

$(eval $(call fuzzer,packets,$(RIG_SOURCES) tests/fuzz/abort_on_failure.c))
$(eval $(call fuzzer,downlink,$(RIG_SOURCES) tests/fuzz/abort_on_failure.c))
$(eval $(call fuzzer,journal,$(RIG_SOURCES) tests/fuzz/abort_on_failure.c))
$(eval $(call fuzzer,console,$(RIG_SOURCES) tests/fuzz/abort_on_failure.c))
$(eval $(call fuzzer,answer,$(addprefix tests/support/,model_asker.c signer_doubles.c) tests/fuzz/abort_on_failure.c))
$(eval $(call fuzzer,frame,tests/fuzz/abort_on_failure.c))
TIDY_SOURCES += tests/fuzz/abort_on_failure.c
