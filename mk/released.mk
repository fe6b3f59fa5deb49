# What a release stored, opened by today's programs. tests/released/README.md describes it.
TEST_PACKAGES += postgresql

# mk/tools.mk has the rule for the command, and is read after this file.
check-released: relay/dist/cli.js $(BUILD)/etch-device
