// State from one run to the next, and the recurrent layers' equations.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <ingot/ingot.hpp>
#include <memory>
#include <random>
#include <vector>

namespace ingot {
namespace {

using Floats = std::vector<float>;

Floats noise(std::size_t count, unsigned seed, float amplitude = 1) {
  std::mt19937 random(seed);
  Floats values(count);
  for (float& value : values) value = std::uniform_real_distribution(-amplitude, amplitude)(random);
  return values;
}

float distance(const Floats& a, const Floats& b) {
  REQUIRE(a.size() == b.size());
  float largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

// A float graph whose constants are noise, seeded by their places.
template <class Model, class Backend>
struct Noisy {
  using List = Backends<Backend>;
  static Weights<Model, List> load() {
    constexpr const detail::GraphView& graph = detail::Lowered<Model>::graph;
    std::vector<Floats> values(graph.size.tensors);
    std::vector<Numbers> numbers;
    for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
      if (!graph.is_constant(tensor)) continue;
      values[tensor] = noise(graph.tensors[tensor].shape.elements(), tensor, 0.6F);
      numbers.emplace_back(graph.producer(tensor).name, Values{values[tensor].data(), values[tensor].size()});
    }
    Weights<Model, List> loaded;
    REQUIRE(loaded.load(numbers).ok());
    return loaded;
  }
  Weights<Model, List> weights = load();
  Network<Model, List, Loadable> net{weights};
};

// Runs as often as `signal` fills the input.
Floats stream(auto& net, const Floats& signal) {
  Floats result;
  const auto input = net.template input<0>();
  for (auto next = signal.begin(); next != signal.end(); next += input.size()) {
    std::copy_n(next, input.size(), input.begin());
    REQUIRE(net.run().ok());
    result.insert(result.end(), net.template output<0>().begin(), net.template output<0>().end());
  }
  return result;
}

template <int Steps>
struct Streaming : Sequential<Tensor<float, 1, Steps, 1, 3>,
                              Causal<Conv2d<{.filters = 4, .kernel = {3, 1}, .dilation = {2, 1}}>>,
                              Causal<DepthwiseConv2d<{.kernel = {2, 1}}>>, Reshape<1, Steps, 4>,
                              Lstm<{.units = 5}>, Gru<{.units = 3}>, Rnn<{.units = 2}>> {};

TEST_CASE_TEMPLATE("N single steps equal one run of N steps, and the state can be moved and reset", B, CpuRef,
                   CpuAcc) {
  const Floats signal = noise(12 * 3, 1);
  const Floats more = noise(6 * 3, 2);
  Noisy<Streaming<1>, B> single;
  Noisy<Streaming<6>, B> block;
  const Floats expected = stream(block.net, signal);
  CHECK(distance(stream(single.net, signal), expected) < 1e-6F);

  const auto saved = block.net.state();
  const Floats later = stream(block.net, more);
  CHECK(distance(stream(block.net, more), later) > 1e-4F);
  single.net.reset();
  CHECK(distance(stream(single.net, signal), expected) < 1e-6F);
  single.net.reset();
  single.net.state() = saved;
  CHECK(distance(stream(single.net, more), later) < 1e-6F);
}

struct Echo : Sequential<Tensor<QAsymmS8, 1, 2, 1, 1>, Causal<Conv2d<{.filters = 1, .kernel = {4, 1}}>>> {
  static constexpr std::int8_t taps[] = {1, 0, 0, 2};
  static constexpr std::int32_t bias[] = {0};
  static constexpr Numbers numbers[] = {
      {"input", {1, 7}}, {"layer0.weights", taps, {1, 0}}, {"layer0.bias", bias}, {"layer0", {1, 0}}};
};

TEST_CASE_TEMPLATE("a causal convolution starts from silence", B, CpuRef, CpuAcc) {
  Network<Echo, Backends<B>> net;
  CHECK(stream(net, {8, 17, 7, 7, 7, 7}) == Floats{2, 20, 0, 1, 10, 0});
}

// clang-format off
struct RunningSum : Graph<
    Input<"x", Tensor<float, 1>>,
    Constant<"first", Tensor<float, 1>>,
    Node<"before", Variable<Tensor<float, 1>>, "first">,
    Node<"sum", Add, "before", "x">,
    Node<"keep", Assign, "before", "sum">,
    Output<"sum">> {
  static constexpr float first[] = {100};
  static constexpr Numbers numbers[] = {{"first", first}};
};
// clang-format on

TEST_CASE_TEMPLATE("a variable starts at its first value, and a copy of the Network has its own", B, CpuRef,
                   CpuAcc) {
  Network<RunningSum, Backends<B>> net;
  CHECK(stream(net, {1, 2}) == Floats{101, 103});
  auto copy = net;
  CHECK(stream(copy, {4}) == Floats{107});
  CHECK(stream(net, {8}) == Floats{111});
  net.reset();
  CHECK(stream(net, {1}) == Floats{101});
}

// clang-format off
struct Delay : Graph<
    Input<"x", Tensor<QAsymmS8, 1>>,
    Node<"before", Variable<Tensor<QAsymmS8, 1>>>,
    Node<"keep", Assign, "before", "x">,
    Output<"before">> {};
// clang-format on

TEST_CASE_TEMPLATE("a quantized variable keeps its real value across a load with other scales", B, CpuRef,
                   CpuAcc) {
  Weights<Delay, Backends<B>> weights;
  const auto load = [&](Quantization quantization) {
    const Numbers numbers[] = {{"x", quantization}, {"before", quantization}};
    REQUIRE(weights.load(numbers).ok());
  };
  load({0.25F, 0});
  Network<Delay, Backends<B>, Loadable> net(weights);
  stream(net, {8});  // 2.0
  const auto saved = net.state();
  load({1, -5});
  CHECK(stream(net, {0}) == Floats{-3});
  load({0.5F, 1});
  net.state() = saved;
  CHECK(stream(net, {0}) == Floats{5});
}

TEST_CASE_TEMPLATE("a causal convolution's history does too", B, CpuRef, CpuAcc) {
  Weights<Echo, Backends<B>> weights;
  REQUIRE(weights.load(Echo::numbers).ok());
  Network<Echo, Backends<B>, Loadable> net(weights);
  CHECK(stream(net, {8, 17}) == Floats{2, 20});
  std::vector<Numbers> finer(std::begin(Echo::numbers), std::end(Echo::numbers));
  finer[0] = {"input", {0.25F, -9}};
  REQUIRE(weights.load(finer).ok());
  CHECK(stream(net, {-9, -9, -9, -9}) == Floats{0, 1, 10, 0});
}

// An LSTM with every option, two items in a batch, and what its equations give in plain loops.
constexpr int depth = 4;
constexpr int units = 8;
constexpr int width = 3;
constexpr int steps = 6;

struct FullCell {
  Floats w = noise(4 * units * depth, 1);
  Floats r = noise(4 * units * width, 2);
  Floats b = noise(4 * units, 3, 0.5F);
  Floats peephole = noise(3 * units, 4, 0.5F);
  Floats norm = noise(4 * units, 5);
  Floats p = noise(width * units, 6, 0.5F);
  Floats pb = noise(width, 7, 0.2F);

  [[nodiscard]] Floats gate(int index, const float* x, const Floats& hidden, const Floats& cell) const {
    Floats sums(units);
    float mean = 0;
    float squares = 0;
    for (int i = 0; i < units; ++i) {
      const int row = index * units + i;
      for (int k = 0; k < depth; ++k) sums[i] += w[row * depth + k] * x[k];
      for (int k = 0; k < width; ++k) sums[i] += r[row * width + k] * hidden[k];
      if (index != 2) sums[i] += peephole[std::min(index, 2) * units + i] * cell[i];
      mean += sums[i] / units;
      squares += sums[i] * sums[i] / units;
    }
    for (int i = 0; i < units; ++i) {
      const float sum = (sums[i] - mean) / std::sqrt(squares - mean * mean) * norm[index * units + i] +
                        b[index * units + i];
      sums[i] = index == 2 ? std::tanh(sum) : 1 / (1 + std::exp(-sum));
    }
    return sums;
  }

  // Of one item.
  [[nodiscard]] Floats expected(const Floats& signal) const {
    Floats result;
    Floats hidden(width);
    Floats cell(units);
    for (int step = 0; step < steps; ++step) {
      const auto at = [&](int index) { return gate(index, &signal[step * depth], hidden, cell); };
      const Floats gates[] = {at(0), at(1), at(2)};
      for (int i = 0; i < units; ++i) cell[i] = gates[1][i] * cell[i] + gates[0][i] * gates[2][i];
      const Floats out = at(3);
      hidden = pb;
      for (int i = 0; i < width * units; ++i)
        hidden[i / units] += p[i] * out[i % units] * std::tanh(cell[i % units]);
      result.insert(result.end(), hidden.begin(), hidden.end());
    }
    return result;
  }
};

// clang-format off
template <class T, class Weight, class Fine, class Sum, class... Last>
using FullLstm = Graph<
    Input<"x", Tensor<T, 2, steps / 2, depth>>,
    Constant<"w", Tensor<Weight, 4 * units, depth>>,
    Constant<"r", Tensor<Weight, 4 * units, width>>,
    Constant<"b", Tensor<Sum, 4 * units>>,
    Constant<"peephole", Tensor<Fine, 3, units>>,
    Constant<"norm", Tensor<Fine, 4, units>>,
    Constant<"p", Tensor<Weight, width, units>>,
    Constant<"pb", Tensor<Sum, width>>,
    Last...,
    Output<"y">>;
using EveryOption = Lstm<{.peephole = true, .layer_norm = true, .projection = true}>;
struct FloatLstm : FullLstm<float, float, float, float,
    Node<"y", EveryOption, "x", "w", "r", "b", "peephole", "norm", "p", "pb">> {};
struct IntegerLstm : FullLstm<QAsymmS8, QSymmS8, QSymmS16, std::int32_t,
    Constant<"scales", Tensor<float, 14>>,
    Node<"y", EveryOption, "x", "w", "r", "b", "peephole", "norm", "p", "pb", "scales">> {};
// clang-format on

template <class T>
std::vector<T> in_steps(const Floats& values, float scale, int zero_point = 0) {
  std::vector<T> result;
  for (const float value : values) result.push_back(static_cast<T>(std::lround(value / scale) + zero_point));
  return result;
}

// Two runs of half a sequence each. `load` gives each half its weights.
template <class Model, class Backend>
void check_lstm(const FullCell& cell, float bound, auto load) {
  const auto weights = std::make_unique<Weights<Model, Backends<Backend>>>();
  Network<Model, Backends<Backend>, Loadable> net(*weights);
  constexpr bool quantized = is_quantized(decltype(net)::template input_info<0>.type);
  const Floats signals[] = {noise(steps * depth, 8), noise(steps * depth, 9)};
  Floats actual[2];
  for (int half = 0; half < 2; ++half) {
    load(half, [&](std::initializer_list<Numbers> numbers) {
      REQUIRE(weights->load({numbers.begin(), numbers.size()}).ok());
    });
    for (int i = 0; auto& value : net.template input<0>()) {
      constexpr int length = steps / 2 * depth;
      const float real = signals[i / length][half * length + i % length];
      if constexpr (quantized)
        value = net.template input_quantization<0>().template quantize<std::int8_t>(real);
      else
        value = real;
      ++i;
    }
    net.run();
    for (int i = 0; const auto value : net.template output<0>()) {
      Floats& own = actual[i++ / (steps / 2 * width)];
      if constexpr (quantized)
        own.push_back(net.template output_quantization<0>().dequantize(value));
      else
        own.push_back(value);
    }
  }
  for (const int item : {0, 1}) CHECK(distance(actual[item], cell.expected(signals[item])) < bound);
}

TEST_CASE_TEMPLATE("an LSTM follows its equations, in int8 within its roundings and across a load", B, CpuRef,
                   CpuAcc) {
  const FullCell c;
  const auto of = [](const auto& all) { return Values{all.data(), all.size()}; };
  check_lstm<FloatLstm, B>(c, 1e-5F, [&](int /*half*/, auto load) {
    load({{"w", of(c.w)},
          {"r", of(c.r)},
          {"b", of(c.b)},
          {"peephole", of(c.peephole)},
          {"norm", of(c.norm)},
          {"p", of(c.p)},
          {"pb", of(c.pb)}});
  });

  constexpr float coarse = 1.0F / 127;
  constexpr float fine = 1.0F / 32000;
  constexpr float sums = 0x1p-12F;
  check_lstm<IntegerLstm, B>(c, 0.02F, [&](int half, auto load) {
    const Floats scales = {half == 0 ? 0x1p-12F : 0x1p-13F,
                           0.008F,
                           -3,
                           sums,
                           sums,
                           sums,
                           sums,
                           fine,
                           fine,
                           fine,
                           fine,
                           fine,
                           fine,
                           fine};
    load({{"x", {0.009F, 11}},
          {"w", of(in_steps<std::int8_t>(c.w, coarse)), {coarse}},
          {"r", of(in_steps<std::int8_t>(c.r, coarse)), {coarse}},
          {"b", of(in_steps<std::int32_t>(c.b, fine / 1024))},
          {"peephole", of(in_steps<std::int16_t>(c.peephole, fine)), {fine}},
          {"norm", of(in_steps<std::int16_t>(c.norm, fine)), {fine}},
          {"p", of(in_steps<std::int8_t>(c.p, coarse / 2)), {coarse / 2}},
          {"pb", of(in_steps<std::int32_t>(c.pb, coarse / 2 * 0.008F))},
          {"scales", of(scales)},
          {"y", half == 0 ? Quantization{0.008F, -20} : Quantization{0.006F, 15}}});
  });
}

// clang-format off
struct Remembering : Graph<
    Input<"x", Tensor<QAsymmS8, 1, 1>>,
    Constant<"w", Tensor<QSymmS8, 1, 1>>,
    Constant<"t", Tensor<QSymmS16, 1, 2>>,
    Constant<"b", Tensor<std::int32_t, 1>>,
    Constant<"scales", Tensor<float>>,
    Node<"y", Svdf<{.rank = 1}>, "x", "w", "t", "b", "scales">,
    Output<"y">> {};
// clang-format on

TEST_CASE_TEMPLATE("an integer SVDF's memory keeps its real values across a load", B, CpuRef, CpuAcc) {
  static constexpr std::int8_t one[] = {1};
  static constexpr std::int16_t oldest[] = {1, 0};
  static constexpr std::int32_t bias[] = {0};
  Weights<Remembering, Backends<B>> weights;
  const auto load = [&](float scale) {
    const Numbers numbers[] = {
        {"x", {1, 0}}, {"w", one, {1, 0}}, {"t", oldest, {1, 0}}, {"b", bias}, {"scales", Values{&scale, 1}},
        {"y", {1, 0}}};
    REQUIRE(weights.load(numbers).ok());
  };
  load(0.25F);
  Network<Remembering, Backends<B>, Loadable> net(weights);
  CHECK(stream(net, {5, 2}) == Floats{0, 5});
  load(1);
  CHECK(stream(net, {0}) == Floats{2});
}

}  // namespace
}  // namespace ingot
