#include <ingot/backends/cpu_eigen.hpp>

#include "custom_layer/rms_norm.hpp"
#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

template <class Model>
void check_on_eigen() {
  compare_runners(detail::Lowered<Model>::graph,
                  {run_on<Model, Backends<CpuRef>>, run_on<Model, Backends<CpuEigen>>});
}

struct Cells : Sequential<Tensor<float, 2, 3, 1>, Lstm<{.units = 5}>, Gru<{.units = 9, .backwards = true}>,
                          Rnn<{.units = 1}>, FullyConnected<{.units = 3, .activation = relu}>> {};

struct Products : Graph<Input<"a", Tensor<float, 2, 5, 3>>, Input<"b", Tensor<float, 5, 7>>,
                        Node<"c", MatMul<{.transpose_a = true}>, "a", "b">,
                        Node<"y", MatMul<{.transpose_b = true}>, "c", "b">, Output<"y">> {};

TEST_CASE("CpuEigen agrees with CpuRef") {
  check_on_eigen<Cells>();
  check_on_eigen<Products>();
}

struct Normalized : Graph<Input<"x", Tensor<float, 2, 2>>, Input<"gains", Tensor<float, 2>>,
                          Node<"y", RmsNorm<0.0F>, "x", "gains">, Output<"y">> {};

TEST_CASE("a custom layer and a Network's tensors as Eigen expressions") {
  Network<Normalized, Backends<CpuAcc, CpuRef>> net;
  as_matrix<2, 2>(net.input<0>()) << 1, 7, -2, 2;
  as_array(net.input<1>()) << 5, 10;
  net.run();
  CHECK(as_array(net.output<0>()).isApprox(Eigen::Array4f(1, 14, -5, 10)));
}

}  // namespace
}  // namespace ingot::test
