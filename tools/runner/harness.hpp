// Between the harness of a board's image and its model, which are compiled apart. The same harness
// around an empty model gives the flash and RAM that are not the model's.
#pragma once

#include <cstddef>

namespace ingot::runner {

// The harness defines these. They stop the program if they fail.
void receive(void* data, std::size_t size);
void send(const void* data, std::size_t size);
[[noreturn]] void stop(const char* node, const char* reason);

// The model defines these.
void receive_inputs();
void infer();
void send_outputs();

}  // namespace ingot::runner
