ingot_require_package(CLI11 libcli11-dev)
ingot_require_package(nlohmann_json nlohmann-json3-dev)

# FlatBuffers' CMake package has changed its name between releases, and the importer needs only its headers.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
find_program(FLATC flatc)
if(NOT FLATBUFFERS_INCLUDE_DIR OR NOT FLATC)
  ingot_fail_missing(FlatBuffers "libflatbuffers-dev flatbuffers-compiler")
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/schema_generated.h
  COMMAND ${FLATC} --cpp -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs
  DEPENDS tflite/schema.fbs
  VERBATIM)

file(RELATIVE_PATH command_to_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# Naming one of the compiler's own folders would break the order of its standard headers.
if(NOT XSIMD_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set(xsimd_flag -isystem${XSIMD_INCLUDE_DIR})
endif()
configure_file(configuration.hpp.in ${generated}/configuration.hpp @ONLY)

set(board ${PROJECT_SOURCE_DIR}/examples/firmware/board)
file(GLOB bundled CONFIGURE_DEPENDS runner/*.?pp ${board}/*.?pp ${board}/*.ld)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bundled})
set(bundled_sources "")
foreach(file ${bundled})
  get_filename_component(name ${file} NAME)
  file(READ ${file} text)
  string(APPEND bundled_sources "{\"${name}\", R\"bundled(${text})bundled\"},\n")
endforeach()
configure_file(bundled_sources.hpp.in ${generated}/bundled_sources.hpp @ONLY)

add_library(ingot_tool STATIC
  commands/bench.cpp commands/compile.cpp commands/inspect.cpp commands/load_model.cpp commands/run.cpp
  commands/step_table.cpp
  emit/header.cpp
  host/build.cpp host/cache.cpp host/compiled_model.cpp host/process.cpp host/toolchain.cpp
  io/files.cpp io/npy.cpp io/tensor_files.cpp
  model/builder.cpp model/spelling.cpp
  target/board_memory.cpp target/counts.cpp target/emulator.cpp target/footprint.cpp target/target.cpp
  tflite/context.cpp tflite/file.cpp tflite/folding.cpp tflite/importer.cpp tflite/names.cpp tflite/operators.cpp
  ${generated}/schema_generated.h)
target_include_directories(ingot_tool PUBLIC .)
target_include_directories(ingot_tool SYSTEM PUBLIC ${generated} ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(ingot_tool PUBLIC ingot::ingot ingot_warnings nlohmann_json::nlohmann_json)

add_executable(ingot_command main.cpp)
target_link_libraries(ingot_command PRIVATE ingot_tool CLI11::CLI11)
set_target_properties(ingot_command PROPERTIES OUTPUT_NAME ingot RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS ingot_command)
