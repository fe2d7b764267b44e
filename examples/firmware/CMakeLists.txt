cmake_minimum_required(VERSION 3.22)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/cortex-m.cmake CACHE FILEPATH "The toolchain")
project(firmware CXX)

# Outside the checkout: find_package(ingot 0.1 REQUIRED)
add_subdirectory(../.. ingot EXCLUDE_FROM_ALL)
find_program(INGOT_COMMAND ingot HINTS ${ingot_SOURCE_DIR}/build REQUIRED)

set(model ${ingot_SOURCE_DIR}/examples/digits/digits.tflite)
add_custom_command(OUTPUT digits.hpp COMMAND ${INGOT_COMMAND} compile ${model} -o digits.hpp DEPENDS ${model} VERBATIM)

string(REGEX REPLACE "-.*" ".ld" linker_script ${BOARD})
add_executable(firmware.elf main.cpp board/startup.cpp digits.hpp)
target_include_directories(firmware.elf PRIVATE board ${PROJECT_BINARY_DIR})
target_compile_options(firmware.elf PRIVATE
  ${CPU_FLAGS} -O2 -Wall -Wextra -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
target_link_directories(firmware.elf PRIVATE board)
target_link_options(firmware.elf PRIVATE
  ${CPU_FLAGS} --specs=nano.specs -nostartfiles -Wl,--gc-sections -T${PROJECT_SOURCE_DIR}/board/${linker_script})
target_link_libraries(firmware.elf PRIVATE ingot::ingot)
set_target_properties(firmware.elf PROPERTIES
  LINK_DEPENDS "${PROJECT_SOURCE_DIR}/board/${linker_script};${PROJECT_SOURCE_DIR}/board/sections.ld")
