# Has TF-M's build include project.cmake, which mends ST's port from outside.
if(NOT CONFIG_TFM_MCUBOOT_SIGNATURE_TYPE MATCHES "^RSA")
  message(FATAL_ERROR "ST's port of TF-M holds only RSA keys. Set "
    "CONFIG_TFM_MCUBOOT_SIGNATURE_TYPE to RSA-3072.")
endif()

string(CONFIGURE "${CONFIG_TFM_KEY_FILE_S};${CONFIG_TFM_KEY_FILE_NS}" keys)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${keys})
execute_process(
  COMMAND ${PYTHON_EXECUTABLE} -B ${CMAKE_CURRENT_LIST_DIR}/../scripts/tfm_keys.py otp ${keys}
  OUTPUT_VARIABLE header COMMAND_ERROR_IS_FATAL ANY
)
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/otp/otp_values.h CONTENT "${header}")

set_property(TARGET zephyr_property_target APPEND PROPERTY TFM_CMAKE_OPTIONS
  -DCMAKE_PROJECT_INCLUDE=${CMAKE_CURRENT_LIST_DIR}/project.cmake
  -DETCH_OTP_VALUES=${CMAKE_CURRENT_BINARY_DIR}/otp
  # Zephyr encrypts no image, and the key that would decrypt one is MCUboot's sample.
  -DMCUBOOT_ENC_IMAGES=OFF
)
