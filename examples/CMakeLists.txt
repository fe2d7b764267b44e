add_executable(digits digits/main.cpp)
ingot_add_model(digits digits digits/digits.tflite)
target_compile_options(digits PRIVATE -fno-exceptions -fno-rtti)
target_link_options(digits PRIVATE -static)
target_link_libraries(digits PRIVATE ingot_warnings)

add_executable(handwritten handwritten/main.cpp)
target_link_libraries(handwritten PRIVATE ingot::ingot ingot_warnings)

add_executable(audio audio/main.cpp)
target_link_libraries(audio PRIVATE ingot::ingot ingot_warnings)

set(INGOT_SENTENCE_MODEL sentences/tiny_encoder.onnx CACHE STRING "The encoder of the example `sentences`")
add_executable(sentences sentences/main.cpp)
ingot_add_model(sentences encoder ${INGOT_SENTENCE_MODEL} OPTIONS --bound sequence_length=128)
target_link_options(sentences PRIVATE -static)
target_link_libraries(sentences PRIVATE ingot_warnings)
