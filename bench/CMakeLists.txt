set(INGOT_BENCH_MODEL ${PROJECT_SOURCE_DIR}/examples/digits/digits.tflite CACHE FILEPATH "The model of profiling_bench")
add_custom_command(OUTPUT bench_model.hpp COMMAND ingot_command compile ${INGOT_BENCH_MODEL} -o bench_model.hpp
  DEPENDS ingot_command ${INGOT_BENCH_MODEL} VERBATIM)
add_executable(profiling_bench profiling.cpp bench_model.hpp)
target_include_directories(profiling_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(profiling_bench PRIVATE ${INGOT_NATIVE_FLAG})
find_package(Threads REQUIRED)
target_link_libraries(profiling_bench PRIVATE ingot::ingot ingot_warnings Threads::Threads)

find_library(CLBLAST_LIBRARY clblast)
if(INGOT_HAS_OPENCL AND CLBLAST_LIBRARY)
  add_executable(gpu_bench gpu.cpp)
  target_link_libraries(gpu_bench PRIVATE ingot::ingot ingot_warnings OpenCL::OpenCL ${CLBLAST_LIBRARY})
endif()

find_package(benchmark QUIET)
find_package(Eigen3 QUIET NO_MODULE)
if(NOT benchmark_FOUND OR NOT Eigen3_FOUND)
  message(STATUS "No kernel benchmarks: they need libbenchmark-dev and libeigen3-dev")
  return()
endif()

add_executable(kernel_bench kernels.cpp)
target_compile_options(kernel_bench PRIVATE ${INGOT_NATIVE_FLAG})
# g++ 12 warns about its own AVX-512 intrinsics where Eigen uses them.
target_compile_options(kernel_bench PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
target_link_libraries(kernel_bench PRIVATE ingot::ingot ingot_warnings Eigen3::Eigen benchmark::benchmark_main)
