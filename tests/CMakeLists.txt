ingot_require_package(doctest doctest-dev)
ingot_require_package(nlohmann_json nlohmann-json3-dev)
ingot_check_missing()
find_package(Threads REQUIRED)
if(INGOT_QUICK_BUILD)
  add_compile_options(-Og)
endif()

add_library(test_main OBJECT support/main.cpp)
target_include_directories(test_main PUBLIC .)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(test_main PUBLIC doctest::doctest ingot::ingot ingot_warnings Threads::Threads)
target_compile_definitions(test_main PUBLIC INGOT_DEFAULT_SHARED="${PROJECT_SOURCE_DIR}/../shared")

# The comparison with CpuRef, and the precompiled header of every test that is built for this processor.
add_library(test_support STATIC support/compare.cpp)
target_compile_options(test_support PUBLIC ${INGOT_NATIVE_FLAG})
target_link_libraries(test_support PUBLIC test_main)
# A precompiled header loses the pragmas with which cpu_acc.hpp hides g++ 12's false warnings about AVX-512.
target_compile_options(test_support PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
set(common_headers <doctest/doctest.h> <ingot/ingot.hpp> <algorithm> <deque> <functional> <memory> <random>
  <sstream> <string> <thread> <vector>)
target_precompile_headers(test_support PRIVATE ${common_headers})

function(ingot_add_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main test_support)
  target_precompile_headers(${name} REUSE_FROM test_support)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# The first Python that has the packages: the one on PATH may not be the system's.
if(NOT INGOT_TEST_PYTHON)
  foreach(python python3 /usr/bin/python3)
    execute_process(COMMAND ${python} -c "import numpy, pytest" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(INGOT_TEST_PYTHON ${python} CACHE STRING "A Python with NumPy and pytest")
      break()
    endif()
  endforeach()
endif()

# Adds `count` random graphs to a program of kernel tests.
function(ingot_add_random_graphs name count)
  if(INGOT_TEST_PYTHON)
    set(generator ${CMAKE_CURRENT_SOURCE_DIR}/kernels/random_graphs.py)
    add_custom_command(OUTPUT ${name}_graphs.cpp DEPENDS ${generator}
      COMMAND ${INGOT_TEST_PYTHON} ${generator} ${name} ${count} ${name}_graphs.cpp VERBATIM)
    target_sources(${name} PRIVATE ${name}_graphs.cpp)
  endif()
endfunction()

file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*_test.cpp)
ingot_add_test(kernel_tests ${kernel_sources})
set(INGOT_SWEEP_SEEDS 12 CACHE STRING "The number of shapes in each of kernel_tests' sweeps, and of its random graphs")
target_compile_definitions(kernel_tests PRIVATE INGOT_SWEEP_SEEDS=${INGOT_SWEEP_SEEDS})
ingot_add_random_graphs(kernel_tests ${INGOT_SWEEP_SEEDS})
ingot_add_test(unit_tests unit/arithmetic_test.cpp unit/assignment_test.cpp unit/branches_test.cpp unit/dot_test.cpp
  unit/embedding_test.cpp unit/layers_test.cpp
  unit/network_test.cpp unit/planner_test.cpp unit/random_plans_test.cpp unit/shortcuts_test.cpp
  unit/single_workload_test.cpp
  unit/state_test.cpp unit/threads_test.cpp unit/values_test.cpp)

ingot_add_test(eigen_tests unit/eigen_test.cpp)
target_include_directories(eigen_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(eigen_tests PRIVATE ingot_eigen)

# test_docs.py compiles it for each kind of processor. Here it meets the warnings and the linters.
if(INGOT_HAS_OPENCL)
  add_library(layer_table OBJECT support/layer_table.cpp)
  target_compile_options(layer_table PRIVATE -O0)
  target_link_libraries(layer_table PRIVATE ingot::ingot ingot_warnings ingot_eigen OpenCL::OpenCL)
endif()

file(GLOB profiling_sources CONFIGURE_DEPENDS profiling/*_test.cpp)
ingot_add_test(profiling_tests ${profiling_sources})
target_link_libraries(profiling_tests PRIVATE nlohmann_json::nlohmann_json)

# Without the native flag: the library's namespace must be the one that ingot_tool was built with.
add_executable(tool_tests tool/session_test.cpp tool/text_tensor_test.cpp)
target_link_libraries(tool_tests PRIVATE test_main ingot_tool)
add_test(NAME tool_tests COMMAND tool_tests)

# The kernel tests again, on GpuAcc. Their host code is not worth optimizing.
if(INGOT_HAS_OPENCL)
  add_executable(gpu_tests gpu/driver_test.cpp gpu/memory_test.cpp gpu/session_test.cpp kernels/fusion_test.cpp
    support/compare.cpp)
  add_executable(gpu_sweeps EXCLUDE_FROM_ALL gpu/layers_test.cpp gpu/paths_test.cpp kernels/convolution_test.cpp
    kernels/depthwise_test.cpp kernels/elementwise_test.cpp kernels/fusion_test.cpp kernels/other_types_test.cpp
    kernels/reduction_test.cpp kernels/transformer_test.cpp support/compare.cpp)
  ingot_add_random_graphs(gpu_sweeps 40)
  set_target_properties(gpu_sweeps PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  foreach(name gpu_tests gpu_sweeps)
    target_compile_definitions(${name} PRIVATE INGOT_TEST_GPU)
    target_compile_options(${name} PRIVATE -O0)
    target_precompile_headers(${name} PRIVATE ${common_headers} <ingot/backends/gpu_acc.hpp>)
    target_link_libraries(${name} PRIVATE test_main OpenCL::OpenCL ${CMAKE_DL_LIBS})
  endforeach()
  if(NOT INGOT_QUICK_BUILD)
    add_test(NAME gpu_tests COMMAND gpu_tests)
  endif()

  # The command compiles it. Here it meets the warnings and the linters.
  add_library(device_list OBJECT ${PROJECT_SOURCE_DIR}/tools/runner/devices.cpp)
  target_link_libraries(device_list PRIVATE ingot::ingot ingot_warnings OpenCL::OpenCL)
endif()

# scripts/fuzz.sh builds it. Otherwise it is only there for the linters.
option(INGOT_FUZZ "Instrument the command's parsers for libFuzzer; needs clang" OFF)
if(INGOT_HAS_OPENCL)
  add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz/parsers.cpp)
  target_include_directories(fuzz_parsers PRIVATE . ${PROJECT_BINARY_DIR}/examples/ingot_models/digits)
  target_link_libraries(fuzz_parsers PRIVATE ingot_tool OpenCL::OpenCL)
  add_dependencies(fuzz_parsers digits_digits_model)
  if(INGOT_FUZZ)
    target_compile_options(ingot_tool PRIVATE -fsanitize=fuzzer-no-link)
    target_compile_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
  endif()
endif()

ingot_add_test(allocation_test unit/allocation_test.cpp)
ingot_add_model(allocation_test digits ../examples/digits/digits.tflite)

file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file ${python_tests})
  get_filename_component(name ${file} NAME_WE)
  if(INGOT_TEST_PYTHON)
    add_test(NAME ${name} COMMAND ${INGOT_TEST_PYTHON} -m pytest ${file})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo 'Install python3-numpy and python3-pytest, then run cmake again.'; exit 1")
  endif()
  # A file whose tests were all skipped ends with a line that starts with their number.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "INGOT_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
