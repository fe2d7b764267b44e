cmake_minimum_required(VERSION 3.22)
project(ingot VERSION 0.1.0 DESCRIPTION "A compile-time neural-network inference engine" LANGUAGES CXX)

include(GNUInstallDirs)
include(cmake/helpers.cmake)

option(INGOT_BUILD_COMMAND "Build the ingot command" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_INSTALL "Install ingot with the project" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_WERROR "Treat warnings in ingot's own targets as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    # What the command compiles models with, so that the tests check the same code.
    set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Release flags" FORCE)
  endif()
endif()

include(cmake/ingotXsimd.cmake)
if(NOT TARGET ingot::xsimd)
  ingot_fail_missing(xsimd libxsimd-dev)
endif()

add_library(ingot INTERFACE)
add_library(ingot::ingot ALIAS ingot)
target_compile_features(ingot INTERFACE cxx_std_20)
target_include_directories(ingot INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ingot INTERFACE ingot::xsimd)

add_library(ingot_warnings INTERFACE)
target_compile_options(ingot_warnings INTERFACE -Wall -Wextra $<$<BOOL:${INGOT_WERROR}>:-Werror>)

include(cmake/ingotModels.cmake)
set_property(GLOBAL PROPERTY INGOT_CHECKOUT ${PROJECT_SOURCE_DIR})

if(INGOT_INSTALL)
  include(cmake/install.cmake)
endif()

if(INGOT_BUILD_COMMAND)
  find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3)
  add_subdirectory(tools)
  if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_testing()
    find_package(OpenCL QUIET)
    find_path(OPENCL_BINDINGS_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
    if(OpenCL_FOUND AND OPENCL_BINDINGS_DIR)
      set(INGOT_HAS_OPENCL ON)
    else()
      message(STATUS "No tests of GpuAcc: they need scripts/setup.sh gpu")
    endif()
    ingot_require_package(Eigen3 libeigen3-dev)
    add_library(ingot_eigen INTERFACE)
    target_link_libraries(ingot_eigen INTERFACE Eigen3::Eigen)
    # g++ 12 warns about its own AVX-512 intrinsics where Eigen uses them.
    target_compile_options(ingot_eigen INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
    add_subdirectory(examples)
    add_subdirectory(tests)
    add_subdirectory(bench)
  endif()
endif()
