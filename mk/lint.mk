# Linters see all code; type checkers see source alone.
TEST_PACKAGES += clang-format clang-tidy
CHECKS += check-clang-format check-clang-tidy check-biome check-typescript check-ruff

SOURCE_TREES := $(wildcard app boards modules optional relay samples tests)
C_FILES = $(shell find $(SOURCE_TREES) -name '*.[ch]')

# clang-tidy needs a file's headers, so it sees what builds without Zephyr. Areas add to this.
TIDY_SOURCES += $(CORE_SOURCES) tests/harness/host_runner.c

.PHONY: format check-clang-format check-clang-tidy check-biome check-typescript check-ruff

check-clang-format:
	$(call check,clang-format --dry-run --Werror $(C_FILES))

# One file to a run: clang-tidy 14 carries va_list state from one file into the next.
check-clang-tidy:
	$(call check,bash -c 'printf "%s\n" $(sort $(TIDY_SOURCES)) | xargs -I{} \
		clang-tidy --quiet {} -- $(HOST_CFLAGS) -Itests/harness -Itests/support $(TIDY_FLAGS)')

check-biome: $(NODE_MODULES)
	$(call check,npx biome ci --error-on-warnings .)

check-typescript: $(NODE_MODULES)
	$(call check,bash -c 'npx tsc --noEmit && npx tsc --project relay/tsconfig.browser.json')

check-ruff: $(PYTHON_TOOLS)
	$(call check,bash -c '$(VENV)/bin/ruff check . && $(VENV)/bin/ruff format --check .')

format: $(NODE_MODULES) $(PYTHON_TOOLS) ## Format all code
	clang-format -i $(C_FILES)
	npx biome check --write .
	$(VENV)/bin/ruff format .
