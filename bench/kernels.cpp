// Single layers on CpuAcc, with Eigen on the same matrix products as a baseline. Weights stay in cache,
// as they do for the small models that these shapes come from.
#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <ingot/ingot.hpp>
#include <memory>
#include <random>

namespace {

using namespace ingot;

void report(benchmark::State& state, std::int64_t macs) {
  state.counters["GMAC"] = {static_cast<double>(macs) / 1e9, benchmark::Counter::kIsIterationInvariantRate};
}

// As a tensor is in an arena.
template <TensorInfo Info>
struct alignas(tensor_alignment) Aligned {
  Storage<Info.type> values[Info.shape.elements()];
};

template <TensorInfo Info>
auto noise() {
  auto tensor = std::make_unique<Aligned<Info>>();
  std::minstd_rand random;  // every run times the same values
  for (auto& value : tensor->values)
    value = static_cast<Storage<Info.type>>(static_cast<int>(random() % 255) - 127);
  return tensor;
}

template <class InputTensor, class Layer>
void run_layer(benchmark::State& state) {
  using Work = SingleWorkload<CpuAcc, Layer, InputTensor>;
  const auto input = noise<Work::template input_info<0>>();
  const auto weights = noise<Work::template input_info<1>>();
  const auto bias = std::make_unique<Aligned<Work::template input_info<2>>>();
  const auto output = std::make_unique<Aligned<Work::template output_info<0>>>();
  const auto scale = [](float value) {
    return Quantization{is_quantized(InputTensor::info.type) ? value : 0};
  };
  const Numbers numbers[] = {{"input", scale(1)},
                             {"weights", weights->values, scale(0.001F)},
                             {"bias", bias->values},
                             {"output", scale(1)}};

  const auto work = std::make_unique<Work>();
  for (const Status status : {work->load(numbers), work->bind_input(input->values),
                              work->bind_output(output->values), work->run()}) {
    if (!status.ok()) return state.SkipWithError(status.reason());
  }
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(work->run().ok());
    benchmark::ClobberMemory();
  }
  report(state, Work::step().macs);
  state.SetLabel(Work::step().kernel);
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
