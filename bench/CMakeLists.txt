set(INGOT_BENCH_MODEL ${PROJECT_SOURCE_DIR}/examples/digits/digits.tflite CACHE FILEPATH "The model of profiling_bench")
add_executable(profiling_bench profiling.cpp)
ingot_add_model(profiling_bench bench_model ${INGOT_BENCH_MODEL})
target_compile_options(profiling_bench PRIVATE ${INGOT_NATIVE_FLAG})
find_package(Threads REQUIRED)
target_link_libraries(profiling_bench PRIVATE ingot::ingot ingot_warnings Threads::Threads)

# scripts/bench.sh compiles it. Here it meets the warnings and the linters.
add_library(peak OBJECT peak.cpp)
target_compile_options(peak PRIVATE ${INGOT_NATIVE_FLAG})
target_link_libraries(peak PRIVATE ingot::ingot ingot_warnings)

find_library(CLBLAST_LIBRARY clblast)
if(INGOT_HAS_OPENCL AND CLBLAST_LIBRARY)
  add_executable(gpu_bench gpu.cpp)
  target_link_libraries(gpu_bench PRIVATE ingot::ingot ingot_warnings OpenCL::OpenCL ${CLBLAST_LIBRARY})
endif()

# The kit's run.sh compiles it. Here it meets the warnings and the linters.
if(INGOT_HAS_OPENCL)
  add_library(gpu_kit_model OBJECT gpu_kit/model.cpp)
  ingot_add_model(gpu_kit_model model ${PROJECT_SOURCE_DIR}/examples/digits/digits.tflite SELF_CONTAINED)
  target_compile_options(gpu_kit_model PRIVATE -O0)
  target_link_libraries(gpu_kit_model PRIVATE ingot::ingot ingot_warnings OpenCL::OpenCL)
endif()

add_executable(audio_bench audio.cpp)
target_include_directories(audio_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_options(audio_bench PRIVATE ${INGOT_NATIVE_FLAG})
target_link_libraries(audio_bench PRIVATE ingot::ingot ingot_warnings)

find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "No kernel benchmarks: they need libbenchmark-dev")
  return()
endif()

add_executable(kernel_bench kernels.cpp)
target_compile_options(kernel_bench PRIVATE ${INGOT_NATIVE_FLAG})
target_link_libraries(kernel_bench PRIVATE ingot::ingot ingot_warnings ingot_eigen benchmark::benchmark_main)
