// A graph written by hand: Sobel edge detection, with a layer of its own for the magnitude.
#include <cmath>
#include <cstdio>
#include <ingot/ingot.hpp>

using namespace ingot;

// A layer is a name and a shape rule.
struct Hypot {
  static constexpr const char* name = "Hypot";
  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 2 || inputs[0] != inputs[1] || inputs[0].type != ElementType::float32) {
      return "takes two float tensors of one shape";
    }
    return inputs[0];
  }
};

// This is how it runs on CpuRef. CpuAcc does not know it, so it falls to the next backend in the list.
template <>
struct ingot::Implementation<CpuRef, Hypot> {
  template <class Step>
  struct For : Workload {
    static constexpr const char* kernel = "hypot";
    static void run(const auto& arguments) {
      for (int i = 0; i < Step::output().shape.elements(); ++i) {
        arguments.output()[i] =
            std::hypot(arguments.template input<0>()[i], arguments.template input<1>()[i]);
      }
    }
  };
};

constexpr int side = 12;

// clang-format off
struct Edges : Graph<
    Input<"image", Tensor<float, 1, side, side, 1>>,
    Constant<"sobel", Tensor<float, 2, 3, 3, 1>>,
    Node<"gradients", Conv2d<{.padding = same}>, "image", "sobel">,
    Node<"parts", Split<{.axis = 3, .count = 2}>, "gradients">,
    Node<"strength", Hypot, "parts:0", "parts:1">,
    Output<"strength">> {
  static constexpr float sobel[] = {-1, 0, 1,  -2, 0, 2,  -1, 0, 1,
                                    -1, -2, -1,  0, 0, 0,  1, 2, 1};
  static constexpr Numbers numbers[] = {{"sobel", sobel}};
};
// clang-format on

int main() {
  using Net = Network<Edges, Backends<CpuAcc, CpuRef>>;
  Net net;
  for (int i = 0; float& pixel : net.input<0>()) {
    const int row = i / side;
    const int column = i++ % side;
    pixel = row >= 3 && row < 9 && column >= 3 && column < 9 ? 1 : 0;
  }
  net.run();

  for (const StepInfo& step : Net::steps()) std::printf("%s on %s\n", step.layers[0].node, step.backend);
  for (int i = 0; const float strength : net.output<0>()) {
    std::printf("%c%c", strength > 2 ? '#' : '.', ++i % side == 0 ? '\n' : ' ');
  }
  return 0;
}
