# The toolchain file. -DCPU= chooses one of the folders in boards/.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
# CMake's own checks cannot link a program without the start-up code.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CPU)

set(CPU cortex-m4 CACHE STRING "A folder of boards/, such as cortex-m0, cortex-m4 or cortex-m55")
get_filename_component(BOARDS ${CMAKE_CURRENT_LIST_DIR}/../../boards ABSOLUTE)
if(NOT EXISTS ${BOARDS}/${CPU}/board.json)
  message(FATAL_ERROR "CPU must name a board in ${BOARDS}, not ${CPU}")
endif()
file(READ ${BOARDS}/${CPU}/board.json board)
if(board MATCHES "gcc_flags|riscv")
  message(FATAL_ERROR "This example is built with arm-none-eabi-g++, which does not know ${CPU}")
endif()
string(JSON CPU_FLAGS GET "${board}" flags)
separate_arguments(CPU_FLAGS)
