// The WHILE loops that TensorFlow writes for Keras's recurrent layers.
#pragma once

#include "tflite/context.hpp"

namespace ingot::tool::tflite {

// If the loop takes one step of some sequences in each round, this adds a recurrent layer or a Scan, and
// returns the loop's results. Its size then does not depend on the number of steps.
std::optional<Ids> add_sequence_loop(Context& c, const Ids& values);

}  // namespace ingot::tool::tflite
