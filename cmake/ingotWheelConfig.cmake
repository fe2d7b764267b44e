# CMake finds this file beside the `ingot` that pip put on the PATH. The real package lies among Python's.
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../../../bin/ingot --prefix
  OUTPUT_VARIABLE _ingot_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include(${_ingot_prefix}/share/cmake/ingot/ingotConfig.cmake)
