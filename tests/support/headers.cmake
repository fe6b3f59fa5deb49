# Gives a Zephyr test the harness, the doubles, and the headers that applications do not get.
get_filename_component(etch_root ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
file(GLOB etch_headers ${etch_root}/modules/*/include ${etch_root}/modules/*/*/include)
target_include_directories(app PRIVATE
  ${etch_headers} ${etch_root}/tests/harness ${etch_root}/tests/support)
