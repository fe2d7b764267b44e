# The toolchain file. -DCPU= chooses among cortex-m0, cortex-m4 and cortex-m55.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
# CMake's own checks cannot link a program without the start-up code.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CPU)

set(CPU cortex-m4 CACHE STRING "cortex-m0, cortex-m4 or cortex-m55")
if(CPU STREQUAL cortex-m0)
  set(BOARD mps2-an385)
  set(CPU_FLAGS -mcpu=cortex-m0 -mfloat-abi=soft)
elseif(CPU STREQUAL cortex-m4)
  set(BOARD mps2-an386)
  set(CPU_FLAGS -mcpu=cortex-m4 -mfloat-abi=hard)
elseif(CPU STREQUAL cortex-m55)
  set(BOARD mps3-an547)
  set(CPU_FLAGS -mcpu=cortex-m55 -mfloat-abi=hard)  # the soft ABI would turn Helium off
else()
  message(FATAL_ERROR "CPU must be cortex-m0, cortex-m4 or cortex-m55, not ${CPU}")
endif()
