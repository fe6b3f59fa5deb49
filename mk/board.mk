# The checks that each firmware build runs on itself, tried on made-up builds.
TEST_PACKAGES += cmake openssl
BOARD_SCRIPTS := modules/board/scripts
CHECKS += check-board check-board-types
.PHONY: check-board check-board-types

check-board: $(PYTHON_TOOLS)
	$(call check,env PYTHONPATH=$(BOARD_SCRIPTS) $(VENV)/bin/python -B -m unittest discover -s tests/board)

check-board-types: $(PYTHON_TOOLS)
	$(call check,$(VENV)/bin/mypy --strict --cache-dir $(BUILD)/mypy-board $(BOARD_SCRIPTS))
