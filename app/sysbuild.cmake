set(mcuboot_SNIPPET etch-mcuboot CACHE STRING "MCUboot's snippets")
