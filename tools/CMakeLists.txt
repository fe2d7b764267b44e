ingot_require_package(CLI11 libcli11-dev)
ingot_require_package(nlohmann_json nlohmann-json3-dev)

# FlatBuffers' CMake package has changed its name between releases, and the importer needs only its headers.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
find_program(FLATC flatc)
if(NOT FLATBUFFERS_INCLUDE_DIR OR NOT FLATC)
  ingot_note_missing(FlatBuffers "libflatbuffers-dev flatbuffers-compiler")
endif()

ingot_require_header(STB_INCLUDE_DIR stb/stb_image.h libstb-dev)
ingot_require_header(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp libprotozero-dev)
ingot_require_header(RAPIDJSON_INCLUDE_DIR rapidjson/encodedstream.h rapidjson-dev)
ingot_require_header(XXHASH_INCLUDE_DIR xxhash.h libxxhash-dev)
ingot_require_header(ZIP_INCLUDE_DIR zip.h libzip-dev)
ingot_require_header(TURBOJPEG_INCLUDE_DIR turbojpeg.h libturbojpeg0-dev)
ingot_require_header(EXIF_INCLUDE_DIR libexif/exif-data.h libexif-dev)
ingot_require_header(SNDFILE_INCLUDE_DIR sndfile.h libsndfile1-dev)
ingot_check_missing()
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp HINTS ${CLI11_DIR}/../../../include REQUIRED)
find_package(Threads REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/schema_generated.h
  COMMAND ${FLATC} --cpp -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs
  DEPENDS tflite/schema.fbs
  VERBATIM)

file(RELATIVE_PATH command_to_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# Naming one of the compiler's own folders would break the order of its standard headers.
foreach(library xsimd cli11 stb rapidjson)
  string(TOUPPER ${library}_INCLUDE_DIR folder)
  if(NOT ${folder} IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    set(${library}_flag -isystem${${folder}})
  endif()
endforeach()
if(EIGEN_INCLUDE_DIR)
  set(eigen_flag -isystem${EIGEN_INCLUDE_DIR})
endif()
configure_file(configuration.hpp.in ${generated}/configuration.hpp @ONLY)

set(bundled_sources "")
macro(ingot_bundle name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND bundled_sources "{\"${name}\", R\"bundled(${text})bundled\"},\n")
endmacro()

set(boards ${PROJECT_SOURCE_DIR}/boards)
file(GLOB with_every_model CONFIGURE_DEPENDS runner/*.?pp ${boards}/common/*)
foreach(file ${with_every_model})
  get_filename_component(name ${file} NAME)
  ingot_bundle(${name} ${file})
endforeach()

file(GLOB board_files CONFIGURE_DEPENDS RELATIVE ${boards} ${boards}/*/board.json ${boards}/*/memory.ld)
foreach(file ${board_files})
  ingot_bundle(${file} ${boards}/${file})
endforeach()

# What `ingot build` compiles for a board. These keep their paths.
file(GLOB front_end CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.hpp io/*.?pp session/*.?pp)
foreach(file ${front_end} model/import_options.hpp model/level.hpp)
  ingot_bundle(./${file} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()
foreach(name page.html page.css page.js)
  ingot_bundle(${name} ${CMAKE_CURRENT_SOURCE_DIR}/report/${name})
endforeach()
ingot_bundle(LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
configure_file(bundled_sources.hpp.in ${generated}/bundled_sources.hpp @ONLY)

# Each folder is one unit: most of a file's time, in the compiler and in the linter, goes to its headers.
add_library(ingot_tool STATIC io/stb.cpp ${generated}/schema_generated.h)
set_target_properties(ingot_tool PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder commands compiler emit emulation io model onnx plan report rewrite session tflite)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(stb|standalone.*)\\.cpp$")
  target_sources(ingot_tool PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
# Damaged images overflow stb's integers, and it copies a PNG's empty first chunk to a null pointer.
set_source_files_properties(io/stb.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-fwrapv;-fno-sanitize=shift,nonnull-attribute,pointer-overflow")
target_precompile_headers(ingot_tool PRIVATE <filesystem> <fstream> <iostream> <regex> <set> <variant>
  <nlohmann/json.hpp> <ingot/model.hpp>)
# -O1 builds in half the time, and the command waits for the compiler and the disk anyway.
target_compile_options(ingot_tool PRIVATE $<$<CONFIG:Release>:-O1>)
# Packed weights must have the bits that a compiler would give them.
target_compile_options(ingot_tool PRIVATE -ffp-contract=off)
# Otherwise FlexBuffers needs FlatBuffers' compiled library.
target_compile_definitions(ingot_tool PUBLIC FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_include_directories(ingot_tool PUBLIC . runner)
target_include_directories(ingot_tool SYSTEM PUBLIC ${generated} ${FLATBUFFERS_INCLUDE_DIR} ${STB_INCLUDE_DIR}
  ${PROTOZERO_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${ZIP_INCLUDE_DIR} ${TURBOJPEG_INCLUDE_DIR}
  ${EXIF_INCLUDE_DIR} ${SNDFILE_INCLUDE_DIR})
target_link_libraries(ingot_tool PUBLIC ingot::ingot ingot_warnings nlohmann_json::nlohmann_json CLI11::CLI11 Threads::Threads
  ${TURBOJPEG_LIBRARY} ${EXIF_LIBRARY} ${SNDFILE_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(ingot_command main.cpp)
target_link_libraries(ingot_command PRIVATE ingot_tool)
target_compile_options(ingot_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(ingot_command PROPERTIES OUTPUT_NAME ingot RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(INGOT_INSTALL)
  install(TARGETS ingot_command)
endif()

# The command compiles these with a model. Here they meet the warnings and the linters.
if(BUILD_TESTING)
  add_library(ingot_standalone OBJECT session/standalone.cpp session/standalone_decoders.cpp runner/library.cpp
    runner/main.cpp     runner/measure.cpp runner/serve.cpp)
  target_link_libraries(ingot_standalone PRIVATE ingot_tool)
  target_compile_options(ingot_standalone PRIVATE -O0)
endif()
