# Sysbuild's snippets override those that CMakeLists.txt sets, so they are named here again.
set(snippets etch ${SNIPPET} ${app_SNIPPET})
list(REMOVE_DUPLICATES snippets)
set(app_SNIPPET ${snippets} CACHE STRING "The application's snippets" FORCE)
set(mcuboot_SNIPPET etch-mcuboot CACHE STRING "MCUboot's snippets")
