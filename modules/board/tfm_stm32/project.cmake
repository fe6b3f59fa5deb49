# Part of TF-M's build, not Zephyr's. It runs once all of TF-M's targets exist.
include_guard(GLOBAL)

function(etch_mend_stm32_port)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})

  get_target_property(sources bl2 SOURCES)
  list(FILTER sources EXCLUDE REGEX "/otp_provision\\.c$")
  set_target_properties(bl2 PROPERTIES SOURCES "${sources};${here}/otp.c")
  target_include_directories(bl2 PRIVATE ${ETCH_OTP_VALUES})

  target_compile_definitions(platform_s PRIVATE NMI_Handler=st_nmi_handler)
  target_sources(tfm_s PRIVATE ${here}/nmi.c)
endfunction()

cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL etch_mend_stm32_port)
