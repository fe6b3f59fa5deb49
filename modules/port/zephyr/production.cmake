# Anyone can sign an image with a sample key. Contents are compared, so a copy is refused too.
function(etch_refuse_sample_key option)
  string(CONFIGURE "${CONFIG_${option}}" key)
  if(key STREQUAL "")
    message(FATAL_ERROR "A production image must be signed, but CONFIG_${option} is empty.")
  endif()
  find_file(path ${key} PATHS ${APPLICATION_CONFIG_DIR} ${WEST_TOPDIR} / NO_DEFAULT_PATH
    NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
  file(SHA256 ${path} digest)
  file(GLOB samples ${ZEPHYR_MCUBOOT_MODULE_DIR}/*.pem
    ${ZEPHYR_TRUSTED_FIRMWARE_M_MODULE_DIR}/bl2/ext/mcuboot/*.pem)
  foreach(sample ${samples})
    file(SHA256 ${sample} sample_digest)
    if(digest STREQUAL sample_digest)
      message(FATAL_ERROR "A production image must not be signed with the public sample key "
        "${sample}. Make your own with `imgtool keygen`; docs/firmware/firmware.md shows how.")
    endif()
  endforeach()
endfunction()

if(CONFIG_BUILD_WITH_TFM)
  etch_refuse_sample_key(TFM_KEY_FILE_S)
  etch_refuse_sample_key(TFM_KEY_FILE_NS)
elseif(CONFIG_BOOTLOADER_MCUBOOT)
  etch_refuse_sample_key(MCUBOOT_SIGNATURE_KEY_FILE)
endif()
