// Layers that cut a stream into overlapping frames, and join them again. They keep the overlap as state.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// What lies before a stream's first sample.
enum class Lead : std::uint8_t {
  silence,
  first_input,  // repeated
  nothing       // a frame that would reach there is all silence
};

// The last axis holds new samples, and becomes two: frames, `step` apart, and their `size` samples. The first
// frame starts `history` samples before the new ones. With an optional second input, a bool, it takes new
// samples only if that is true.
struct FramerOptions {
  int size = 1;
  int step = 1;
  int history = size - step;
  Lead lead = Lead::silence;
  INGOT_FIELDS(size, step, history, lead)

  static constexpr const char* name = "Framer";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count == 2 && inputs[1] != TensorInfo{ElementType::boolean})
      return "the second input must be one bool";
    if (const Status status = detail::check_movable(inputs, inputs.count == 2 ? 2 : 1); !status.ok())
      return status;
    TensorInfo output = inputs[0];
    Shape& shape = output.shape;
    if (shape.rank == 0 || shape.rank == max_rank) return "the input must have 1 to 5 axes";
    if (size < 1 || step < 1 || history < detail::max(size - step, 0))
      return "the frames need a size, a step, and enough history";
    if (shape.back() % step != 0) return "the last axis must be a multiple of the step";
    if (std::int64_t{shape.elements() / shape.back()} * (std::int64_t{history} + shape.back()) >=
        max_elements)
      return "the history is too long";
    shape.dims[shape.rank - 1] /= step;
    shape.append(size);
    return output;
  }
  // Whether the only frame is all that it keeps.
  [[nodiscard]] constexpr bool gives_its_state(const Shape& input) const {
    return input.back() == step && history + step == size && lead != Lead::nothing;
  }
};

template <FramerOptions Options = FramerOptions{}>
struct Framer {
  static constexpr FramerOptions options = Options;
};

// The last two axes are frames and their samples. It adds the frames, `step` apart, and gives `step` finished
// samples for each. Int16 sums saturate.
struct OverlapAddOptions {
  int step = 1;
  INGOT_FIELDS(step)

  static constexpr const char* name = "OverlapAdd";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 || !detail::is_one_of(inputs[0].type, ElementType::float32, ElementType::int16))
      return "takes one input, of float or int16";
    const Shape& shape = inputs[0].shape;
    if (shape.rank < 2 || step < 1 || step > shape.back()) return "needs frames of at least `step` samples";
    TensorInfo output{inputs[0].type, shape.part(0, shape.rank - 1)};
    output.shape.dims[shape.rank - 2] *= step;
    return output;
  }
};

template <OverlapAddOptions Options = OverlapAddOptions{}>
struct OverlapAdd {
  static constexpr OverlapAddOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
