# Etch's port on the AN386's simulated flash. Include this in place of find_package(Zephyr).
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
set(EXTRA_CONF_FILE ${CMAKE_CURRENT_LIST_DIR}/prj.conf)
list(PREPEND EXTRA_DTC_OVERLAY_FILE
  ${root}/boards/emulated/mps2_an386.overlay ${CMAKE_CURRENT_LIST_DIR}/link.overlay)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})

target_sources(app PRIVATE ${CMAKE_CURRENT_LIST_DIR}/port_rig.c ${root}/tests/support/signer_doubles.c)
target_include_directories(app PRIVATE
  ${CMAKE_CURRENT_LIST_DIR} ${root}/modules/port/zephyr)
