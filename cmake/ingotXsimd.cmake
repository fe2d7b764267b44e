# xsimd is found by its headers: Debian's CMake package for it links a library, xtl, that does not exist.
# Bare-metal kernels do without it, and must not see this machine's headers.
if(CMAKE_SYSTEM_NAME MATCHES "^Generic")
  if(NOT TARGET ingot::xsimd)
    add_library(ingot::xsimd INTERFACE IMPORTED GLOBAL)
  endif()
  return()
endif()

find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp HINTS ${_ingot_installed_headers})
if(XSIMD_INCLUDE_DIR AND NOT TARGET ingot::xsimd)
  add_library(ingot::xsimd INTERFACE IMPORTED GLOBAL)
  target_include_directories(ingot::xsimd INTERFACE ${XSIMD_INCLUDE_DIR})
endif()
