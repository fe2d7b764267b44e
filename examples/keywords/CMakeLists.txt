cmake_minimum_required(VERSION 3.22)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/../firmware/cortex-m.cmake CACHE FILEPATH "The toolchain")
project(keywords CXX)

set(FRONT_END "" CACHE FILEPATH "audio_preprocessor_int8.tflite")
set(CLASSIFIER "" CACHE FILEPATH "micro_speech_quantized.tflite")
if(NOT FRONT_END OR NOT CLASSIFIER)
  message(FATAL_ERROR "Name the two models with -DFRONT_END and -DCLASSIFIER; README.md says where they are.")
endif()
set(period 5)

# Outside the checkout: find_package(ingot 0.1 REQUIRED)
add_subdirectory(../.. ingot EXCLUDE_FROM_ALL)
find_program(INGOT_COMMAND ingot HINTS ${ingot_SOURCE_DIR}/build)

add_executable(keywords.elf main.cpp ${BOARDS}/common/startup.cpp)
ingot_add_model(keywords.elf spotter ${FRONT_END}
  OPTIONS --stream 320 --then ${CLASSIFIER} --every ${period} -c CpuAcc DEPENDS ${CLASSIFIER})
target_compile_definitions(keywords.elf PRIVATE CLASSIFIER_PERIOD=${period})
target_include_directories(keywords.elf PRIVATE ${BOARDS}/common)
target_compile_options(keywords.elf PRIVATE
  ${CPU_FLAGS} -O2 -Wall -Wextra -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
target_link_directories(keywords.elf PRIVATE ${BOARDS}/common)
target_link_options(keywords.elf PRIVATE
  ${CPU_FLAGS} --specs=nano.specs -nostartfiles -Wl,--gc-sections -T${BOARDS}/${CPU}/memory.ld)
