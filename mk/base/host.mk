# The portable core for this machine, twice: optimised, and under ASan and UBSan for tests.
CORE_MODULES := crypto eth signer journal account notary query port/common
CORE_SOURCES := $(wildcard $(CORE_MODULES:%=modules/%/*.c) modules/signer/software/*.c)
INCLUDES := $(addprefix -I,$(wildcard modules/*/include modules/*/*/include))

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Werror
HOST_CFLAGS := -std=c11 -D_DEFAULT_SOURCE -g $(WARNINGS) $(INCLUDES)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

# $(call fast,sources) and $(call checked,sources) name the objects of each flavour.
fast = $(1:%.c=$(BUILD)/fast/%.o)
checked = $(1:%.c=$(BUILD)/checked/%.o)

$(BUILD)/fast/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(HOST_CFLAGS) -O2 -MMD -MP -c $< -o $@

$(BUILD)/checked/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(HOST_CFLAGS) -Itests/harness -Itests/support -O1 $(SANITIZE) -MMD -MP -c $< -o $@

FAST_CORE := $(BUILD)/fast/libetch.a
CHECKED_CORE := $(BUILD)/checked/libetch.a

$(FAST_CORE): $(call fast,$(CORE_SOURCES))
$(CHECKED_CORE): $(call checked,$(CORE_SOURCES))
$(FAST_CORE) $(CHECKED_CORE):
	@rm -f $@ && $(AR) rcs $@ $^

-include $(shell find $(BUILD)/fast $(BUILD)/checked -name '*.d' 2>/dev/null)
