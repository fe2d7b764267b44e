add_custom_command(
  OUTPUT digits.hpp
  COMMAND ingot_command compile ${CMAKE_CURRENT_SOURCE_DIR}/digits/digits.tflite -o digits.hpp
  DEPENDS ingot_command digits/digits.tflite
  VERBATIM)

add_executable(digits digits/main.cpp digits.hpp)
target_include_directories(digits PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(digits PRIVATE -fno-exceptions -fno-rtti)
target_link_options(digits PRIVATE -static)
target_link_libraries(digits PRIVATE ingot::ingot ingot_warnings)

add_executable(handwritten handwritten/main.cpp)
target_link_libraries(handwritten PRIVATE ingot::ingot ingot_warnings)

add_executable(audio audio/main.cpp)
target_link_libraries(audio PRIVATE ingot::ingot ingot_warnings)
