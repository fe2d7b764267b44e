// Each way in which a matrix kernel gets its operands, whichever of them this device would choose.
#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

template <MatrixPath Path>
GpuOptions on_path() {
  GpuOptions options = options_on_gpu();
  options.shapes = KernelShapes::for_gpu;
  options.matrix_path = Path;
  return options;
}

template <class Model>
void check_each_path() {
#if !defined(INGOT_TEST_LINT)
  using enum MatrixPath;
  using List = Backends<GpuAcc>;
  compare_runners(detail::Lowered<Model>::graph,
                  {run_on<Model, Backends<CpuRef>>, run_on<Model, List, &on_path<registers>>,
                   run_on<Model, List, &on_path<local>>, run_on<Model, List, &on_path<image>>,
                   run_on<Model, List, &on_path<split>>});
#endif
}

template <class T, class Weight, int Seed, int Groups = 1, Geometry G = seeded_geometry(Seed)>
using SeededLayer = Weighted<T,
                             Conv2d<{.stride = G.stride,
                                     .dilation = G.dilation,
                                     .padding = G.padding,
                                     .groups = Groups,
                                     .activation = G.activation}>,
                             Shape{G.input[0], G.input[1], G.input[2], G.input[3] * Groups},
                             Shape{G.outputs * Groups, G.kernel.height, G.kernel.width, G.input[3]},
                             G.outputs * Groups, Weight>;

// clang-format off
template <class T>
struct WideResidual : Graph<
    Input<"x", Tensor<T, 1, 9, 9, 68>>, Input<"other", Tensor<T, 1, 9, 9, 75>>,
    Constant<"w", Tensor<WeightsFor<T>, 75, 3, 1, 68>>,
    Node<"conv", Conv2d<{.padding = same}>, "x", "w">, Node<"y", Add, "conv", "other">, Output<"y">> {};

template <class T>
struct BatchedProduct : Graph<
    Input<"a", Tensor<T, 2, 1, 37, 20>>, Input<"b", Tensor<T, 3, 44, 20>>,
    Node<"y", MatMul<{.transpose_b = true}>, "a", "b">, Output<"y">> {};

struct QuantizedWithin : Graph<
    Input<"x", Tensor<float, 1, longest_length, 40>>, Input<"length", Tensor<std::int32_t>>,
    Constant<"packed", Tensor<std::uint8_t, 36, 20>>, Constant<"steps", Tensor<float, 36, 3>>,
    Within<"length", Node<"blocks", BlockwiseMatMul<{4, 16}>, "x", "packed", "steps">>,
    Node<"y", FillPast<{.axis = 1}>, "blocks", "length">, Output<"y">> {};

struct DynamicRows : Graph<
    Input<"x", Tensor<float, 2, 5, 4, 35>>, Constant<"w", Tensor<QAsymmS8, 21, 3, 3, 35>>,
    Constant<"b", Tensor<float, 21>>, Node<"bytes", QuantizeDynamically<{InputRounding::asymmetric, 2}>, "x">,
    Node<"y", Conv2d<{.padding = same}>, "bytes", "w", "b", "bytes:1">, Output<"y">> {};
// clang-format on

TEST_CASE_TEMPLATE("convolutions and products on each path", T, float, QAsymmS8) {
  check_each_path<SeededLayer<T, WeightsFor<T>, 9600>>();
  check_each_path<SeededLayer<T, WeightsFor<T>, 9601>>();
  check_each_path<SeededLayer<T, WeightsFor<T>, 9602, 3>>();
  check_each_path<Weighted<T, Conv2d<{.padding = same}>, Shape{1, 3, 9, 3}, Shape{1, 3, 3, 3}, 1>>();
  check_each_path<WideResidual<T>>();
  check_each_path<BatchedProduct<T>>();
  check_each_path<Weighted<T, FullyConnected<>, Shape{1, 300}, Shape{45, 300}, 45>>();
}

TEST_CASE("the other types on each path") {
  check_each_path<SeededLayer<QAsymmS8, QAsymmS8, 9603, 2>>();
  check_each_path<SeededLayer<QSymmS16, QSymmS8, 9604>>();
  check_each_path<QuantizedWithin>();
  check_each_path<DynamicRows>();
}

}  // namespace
}  // namespace ingot::test
