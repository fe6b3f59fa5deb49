cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(etch_signer_conformance)
include(../../support/headers.cmake)

target_sources(app PRIVATE src/conformance.c src/device.c ../../support/signer_doubles.c)

# Only these two keep their flash across a reboot.
if(CONFIG_REBOOT AND (CONFIG_ARCH_POSIX OR CONFIG_BUILD_WITH_TFM))
  target_sources(app PRIVATE src/reboot.c)
endif()

target_include_directories(app PRIVATE src)

target_sources_ifdef(CONFIG_ETCH_SIGNER_PSA app PRIVATE src/psa.c)
target_sources_ifdef(CONFIG_ETCH_SIGNER_SE05X app PRIVATE src/se05x.c)
target_sources_ifdef(CONFIG_ETCH_SIGNER_STM32_PKA app PRIVATE src/stm32_pka.c)

if(CONFIG_ETCH_SIGNER_SOFTWARE)
  # The guard's own tests ride along, which saves a build.
  file(GLOB guard_tests ../src/*.c)
  target_sources(app PRIVATE src/software.c ${guard_tests})
endif()

if(CONFIG_ETCH_SIGNER_TFM)
  target_sources(app PRIVATE src/tfm.c)
  target_include_directories(app PRIVATE
    $<TARGET_PROPERTY:tfm,TFM_BINARY_DIR>/api_ns/interface/include
  )
endif()
