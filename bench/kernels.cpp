// Single layers on CpuAcc, with Eigen on the same matrix products as a baseline. Weights stay in cache,
// as they do for the small models that these shapes come from.
#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <algorithm>
#include <ingot/ingot.hpp>
#include <memory>
#include <random>
#include <vector>

namespace {

using namespace ingot;

void report(benchmark::State& state, std::int64_t macs) {
  state.counters["GMAC"] = {static_cast<double>(macs) / 1e9, benchmark::Counter::kIsIterationInvariantRate};
}

template <class T>
void fill_with_noise(std::span<T> values) {
  std::minstd_rand random;  // every run times the same values
  std::ranges::generate(values, [&] { return static_cast<T>(static_cast<int>(random() % 255) - 127); });
}

template <class InputTensor, class Layer>
void run_layer(benchmark::State& state) {
  struct Model : Sequential<InputTensor, Named<"y", Layer>> {};
  constexpr Parameters constants = Layer::options.parameters(InputTensor::info);
  std::vector<Storage<constants.tensors[0].type>> weights(
      static_cast<std::size_t>(constants.tensors[0].shape.elements()));
  std::vector<Storage<constants.tensors[1].type>> bias(
      static_cast<std::size_t>(constants.tensors[1].shape.elements()));
  fill_with_noise(std::span(weights));
  const auto scale = [](float value) {
    return Quantization{is_quantized(InputTensor::info.type) ? value : 0};
  };
  const Numbers numbers[] = {{"input", scale(1)},
                             {"y.weights", {weights.data(), weights.size()}, scale(0.001F)},
                             {"y.bias", Values(bias.data(), bias.size())},
                             {"y", scale(1)}};

  const auto packed = std::make_unique<Weights<Model, Backends<CpuAcc>>>();
  if (const Status status = packed->load(numbers); !status.ok()) return state.SkipWithError(status.reason());
  const auto net = std::make_unique<Network<Model, Backends<CpuAcc>, Loadable, KeepInputs>>(*packed);
  fill_with_noise<Storage<InputTensor::info.type>>(net->template input<0>());
  for ([[maybe_unused]] auto round : state) {
    net->run();
    benchmark::ClobberMemory();
  }
  report(state, net->steps()[0].macs);
  state.SetLabel(net->steps()[0].kernel);
}

template <class T, int Rows, int Depth, int Units>
void matmul(benchmark::State& state) {
  run_layer<Tensor<T, Rows, Depth>, FullyConnected<{.units = Units, .activation = relu}>>(state);
}

template <int Rows, int Depth, int Units>
void eigen_matmul(benchmark::State& state) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Matrix input = Matrix::Random(Rows, Depth);
  const Matrix weights = Matrix::Random(Units, Depth);
  const Eigen::RowVectorXf bias = Eigen::RowVectorXf::Random(Units);
  Matrix output(Rows, Units);
  for ([[maybe_unused]] auto round : state) {
    output.noalias() = input * weights.transpose();
    output = (output.rowwise() + bias).cwiseMax(0.0F);
    benchmark::DoNotOptimize(output.data());
    benchmark::ClobberMemory();
  }
  report(state, std::int64_t{Rows} * Depth * Units);
}

template <class T, int Side, int Depth, int Filters, int Stride>
void conv3x3(benchmark::State& state) {
  constexpr Conv2dOptions options{
      .filters = Filters, .kernel = {3, 3}, .stride = {Stride, Stride}, .padding = same, .activation = relu};
  run_layer<Tensor<T, 1, Side, Side, Depth>, Conv2d<options>>(state);
}

template <class T, int Side, int Depth, int Stride>
void depthwise3x3(benchmark::State& state) {
  constexpr DepthwiseConv2dOptions options{
      .kernel = {3, 3}, .stride = {Stride, Stride}, .padding = same, .activation = relu};
  run_layer<Tensor<T, 1, Side, Side, Depth>, DepthwiseConv2d<options>>(state);
}

#define BOTH_TYPES(function, ...)                   \
  BENCHMARK_TEMPLATE(function, float, __VA_ARGS__); \
  BENCHMARK_TEMPLATE(function, QAsymmS8, __VA_ARGS__)
#define WITH_EIGEN(...)                          \
  BENCHMARK_TEMPLATE(eigen_matmul, __VA_ARGS__); \
  BOTH_TYPES(matmul, __VA_ARGS__)

WITH_EIGEN(1, 640, 128);
WITH_EIGEN(125, 64, 64);
WITH_EIGEN(2304, 8, 16);
WITH_EIGEN(196, 384, 96);
BOTH_TYPES(conv3x3, 96, 3, 8, 2);
BOTH_TYPES(conv3x3, 32, 16, 16, 1);
BOTH_TYPES(conv3x3, 16, 32, 64, 2);
BOTH_TYPES(depthwise3x3, 24, 32, 1);
BOTH_TYPES(depthwise3x3, 56, 144, 2);

}  // namespace
