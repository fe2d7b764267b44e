// Finds an LSTM, a GRU or a plain RNN in the layers of one step of a loop.
#pragma once

#include "model/shorthand.hpp"

namespace ingot::tool {

// One step, as tensors of a builder of its own.
struct CellStep {
  ModelBuilder* body;
  int input;
  Ids states;                                    // as the step gets them
  Ids next;                                      // as it gives them
  Ids collected;                                 // of which the loop keeps every step
  InputRounding rounding = InputRounding::none;  // which its layers with 8-bit weights have left out
};

// Adds the layer that runs the step over `sequence`, from the states `first`. Returns the last states and
// then the collected sequences, or nothing if the step is no such cell.
std::optional<Ids> add_recurrent_layer(ModelBuilder& b, const CellStep& step, int sequence, const Ids& first);

}  // namespace ingot::tool
