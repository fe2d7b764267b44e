cmake_minimum_required(VERSION 3.22)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/cortex-m.cmake CACHE FILEPATH "The toolchain")
project(firmware CXX)

# Outside the checkout: find_package(ingot 0.1 REQUIRED)
add_subdirectory(../.. ingot EXCLUDE_FROM_ALL)
# Without a command that is already built, ingot_add_model builds one.
find_program(INGOT_COMMAND ingot HINTS ${ingot_SOURCE_DIR}/build)

set(linker_script ${BOARDS}/${CPU}/memory.ld)
add_executable(firmware.elf main.cpp ${BOARDS}/common/startup.cpp)
ingot_add_model(firmware.elf digits ../digits/digits.tflite)
target_include_directories(firmware.elf PRIVATE ${BOARDS}/common)
target_compile_options(firmware.elf PRIVATE
  ${CPU_FLAGS} -O2 -Wall -Wextra -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
target_link_directories(firmware.elf PRIVATE ${BOARDS}/common)
target_link_options(firmware.elf PRIVATE
  ${CPU_FLAGS} --specs=nano.specs -nostartfiles -Wl,--gc-sections -T${linker_script})
set_target_properties(firmware.elf PROPERTIES LINK_DEPENDS "${linker_script};${BOARDS}/common/sections.ld")
