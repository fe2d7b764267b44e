// A layer of one's own, as an Eigen expression. For a model with a custom operator "RmsNorm":
//
//   ingot run model.onnx --include rms_norm.hpp --custom-op 'RmsNorm=RmsNorm<@epsilon>'
#pragma once

#include <ingot/eigen.hpp>
#include <ingot/ingot.hpp>

// Divides each row by its root mean square, and multiplies each column by its gain.
template <float Epsilon>
struct RmsNorm {
  static constexpr const char* name = "RmsNorm";

  static constexpr ingot::Inference infer(ingot::Inputs inputs) {
    constexpr auto real = ingot::ElementType::float32;
    if (inputs.count != 2 || inputs[0].type != real ||
        inputs[1] != ingot::TensorInfo{real, {inputs[0].shape.back()}})
      return "takes floats, and one gain for each column";
    return inputs[0];
  }
};

template <float Epsilon>
struct ingot::Implementation<ingot::CpuRef, RmsNorm<Epsilon>> {
  template <class Step>
  struct For : Workload {
    static constexpr const char* kernel = "eigen";

    static void run(const auto& arguments) {
      const auto x = input_matrix(arguments).array();
      const auto gains = input_matrix<1>(arguments).array();
      output_matrix(arguments) =
          (x.colwise() * (x.square().rowwise().mean() + Epsilon).rsqrt()).rowwise() * gains;
    }
  };
};
