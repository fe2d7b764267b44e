#include "support/compare.hpp"

#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <random>

namespace ingot::test {
namespace {

using detail::GraphView;
using detail::NodeKind;

enum class Mode : std::uint8_t {
  typical,  // results spread over the output's range
  ties,     // powers of two as scales, so that roundings meet exact halves
  extreme,  // the largest values, huge biases, and factors from 2^-34 to 2^20
  pruned,   // zero points of -128 and many zeros, as after a ReLU, and channels whose weights are all zero
};

// The floats that a trial makes then fit 16 bits, so that only computed ones are rounded.
bool is_in_half_precision() { return on_gpu && std::getenv("INGOT_TEST_HALF") != nullptr; }

bool sums_products(const GraphView& graph, int node) {
  const detail::Declaration& declared = graph.declarations[node];
  return declared.kind == NodeKind::layer && graph.macs(node) > 0;
}

// Numbers and inputs for every tensor of a graph.
class Trial {
 public:
  Trial(const GraphView& graph, Mode mode, unsigned seed) : graph_(graph), mode_(mode), random_(seed) {
    for (int tensor = 0; tensor < graph.size.tensors; ++tensor) add(tensor);
  }

  std::vector<Numbers> numbers;
  std::vector<Bytes> inputs;

 private:
  int between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }
  float real(float low, float high) { return std::uniform_real_distribution(low, high)(random_); }

  template <class T>
  T element() {
    if constexpr (std::is_same_v<T, bool>) {
      return between(0, 3) > 0;
    } else if constexpr (!std::is_integral_v<T>) {
      return T(mode_ == Mode::ties ? static_cast<float>(between(-256, 256)) / 128 : real(-2, 2));
    } else if constexpr (sizeof(T) >= 4) {
      return mode_ == Mode::extreme && between(0, 3) == 0 ? between(-2000000000, 2000000000)
                                                          : between(-3000, 3000);
    } else {
      constexpr int low = std::numeric_limits<T>::min();
      constexpr int high = std::numeric_limits<T>::max();
      return static_cast<T>(mode_ == Mode::extreme && between(0, 3) > 0 ? (between(0, 1) == 0 ? low : high)
                                                                        : between(low, high));
    }
  }

  template <class T>
  Values fill(int tensor) {
    const TensorInfo& info = graph_.tensors[tensor];
    auto* elements = reinterpret_cast<T*>(storage_.emplace_back(info.bytes()).data());
    std::generate_n(elements, info.shape.elements(), [&] { return element<T>(); });
    if constexpr (std::is_same_v<T, std::int8_t>) {
      if (std::string_view(graph_.producer(tensor).name) == "nibbles")
        std::for_each_n(elements, info.shape.elements(), [](T& weight) { weight >>= 4; });
    }
    if constexpr (std::is_same_v<T, std::int32_t>) {
      if (std::string_view(graph_.producer(tensor).name).starts_with("length"))
        std::generate_n(elements, info.shape.elements(), [&] { return between(1, longest_length); });
    }
    if constexpr (!std::is_integral_v<T>) {
      if (is_weights(tensor))
        std::for_each_n(elements, info.shape.elements(),
                        [&](T& weight) { weight = T(weight / growth(tensor)); });
    }
    if constexpr (std::is_same_v<T, float>) {
      if (is_in_half_precision())
        std::for_each_n(elements, info.shape.elements(), [](float& value) { value = Float16(value); });
    }
    return {elements, static_cast<std::size_t>(info.shape.elements())};
  }

  [[nodiscard]] std::string_view user_of(int tensor) const {
    const detail::Declaration& user = graph_.declarations[graph_.uses[tensor].last_user];
    return user.kind == NodeKind::layer ? user.layer->name : "";
  }

  [[nodiscard]] bool is_weights(int tensor) const {
    if (user_of(tensor).empty() || graph_.tensors[tensor].shape.rank < 2) return false;
    const int user = graph_.uses[tensor].last_user;
    return graph_.producer(tensor).kind == NodeKind::constant && graph_.inputs(user).ids[0] != tensor &&
           sums_products(graph_, user);
  }

  [[nodiscard]] int channels_of(int weights) const {
    return graph_.tensors[weights].shape[user_of(weights) == "DepthwiseConv2d" ? 3 : 0];
  }

  // The size of a sum over one output channel's weights, relative to that of its terms.
  [[nodiscard]] float growth(int tensor) const {
    const int depth = graph_.tensors[tensor].shape.elements() / channels_of(tensor);
    return std::sqrt(static_cast<float>(depth));
  }

  float weight_scale(int tensor) {
    const float exponent = std::log2(0.008F / growth(tensor)) + real(-1, 1);
    const bool feeds_floats = !is_quantized(graph_.inputs(graph_.uses[tensor].last_user)[0].type);
    return std::exp2(mode_ == Mode::extreme && !feeds_floats ? real(-34, 20)
                     : mode_ == Mode::ties                   ? std::round(exponent)
                                                             : exponent);
  }

  Quantization quantization(int tensor) {
    const ElementType type = graph_.tensors[tensor].type;
    const detail::Declaration& producer = graph_.producer(tensor);
    if (!is_quantized(type)) return {};
    if (type == ElementType::qsymm_s8) {
      std::vector<float>& scales = scales_.emplace_back(channels_of(tensor));
      for (float& scale : scales) scale = weight_scale(tensor);
      return {.channel_scales = scales};
    }
    const bool is_wide = size_of(type) > 1;
    if (user_of(tensor) == "AddN") return {0.03F, -9};
    const int middle = type == ElementType::qasymm_u8 ? 128 : 0;
    if (producer.kind == NodeKind::layer && std::string_view(producer.layer->name) == "Softmax")
      return is_wide ? Quantization{0x1p-15F} : Quantization{0x1p-8F, middle - 128};
    const float exponent =
        (mode_ == Mode::extreme ? real(-14, 2) : real(-5.6F, -4.4F)) - (is_wide ? 8.0F : 0.0F);
    const int offset = mode_ == Mode::extreme  ? between(0, 1) * 255 - 128
                       : mode_ == Mode::pruned ? -128
                                               : between(-60, 60);
    return {is_weights(tensor) ? weight_scale(tensor)
                               : std::exp2(mode_ == Mode::ties ? std::round(exponent) : exponent),
            is_wide || (user_of(tensor) == "Svdf" && is_weights(tensor)) ? 0 : offset + middle};
  }

  // The constant of scales that an integer Lstm or Svdf takes.
  Values layer_scales(int tensor) {
    std::vector<float>& scales = scales_.emplace_back(graph_.tensors[tensor].shape.elements());
    for (float& scale : scales) scale = std::exp2(real(-13, -10));
    if (scales.size() == 2) scales[1] = static_cast<float>(between(-20, 20));
    if (scales.size() > 2) {
      scales[0] = std::exp2(static_cast<float>(between(-15, -9)));
      scales[1] *= 16;
      scales[2] = static_cast<float>(between(-20, 20));
    }
    return {scales.data(), scales.size()};
  }

  // Clears some or all output channels of the newest values.
  void prune(int tensor, std::byte zero) {
    Bytes& weights = storage_.back();
    const auto channels = static_cast<std::size_t>(channels_of(tensor));
    const std::size_t depth = weights.size() / channels;
    const bool channels_first = std::cmp_equal(graph_.tensors[tensor].shape[0], channels);
    const int share = between(1, 4);
    for (std::size_t channel = 0; channel < channels; ++channel) {
      if (between(1, 4) > share) continue;
      for (std::size_t i = 0; i < depth; ++i)
        weights[channels_first ? channel * depth + i : i * channels + channel] = zero;
    }
  }

  // Clears most of the newest values, from some place on.
  void rectify(int tensor, std::byte zero) {
    Bytes& values = storage_.back();
    const int size = size_of(graph_.tensors[tensor].type);
    const int count = graph_.tensors[tensor].shape.elements();
    const int percent = between(60, 99);
    for (int i = between(0, 1) * between(0, count / 2); i < count; ++i) {
      if (between(1, 100) <= percent) std::fill_n(values.begin() + i * size, size, zero);
    }
  }

  void add(int tensor) {
    const detail::Declaration& producer = graph_.producer(tensor);
    if (producer.kind == NodeKind::layer) {
      if (!producer.layer->traits.keeps_quantization && is_quantized(graph_.tensors[tensor].type))
        numbers.emplace_back(producer.name, quantization(tensor));
      return;
    }
    const Values made = std::string_view(producer.name) == "scales"
                            ? layer_scales(tensor)
                            : detail::with_storage(graph_.tensors[tensor].type, [&]<class T>(T /*element*/) {
                                return this->fill<T>(tensor);
                              });
    const Quantization own = quantization(tensor);
    if (mode_ == Mode::pruned && size_of(graph_.tensors[tensor].type) == 1 && is_weights(tensor))
      prune(tensor, static_cast<std::byte>(own.zero_point));
    if (mode_ == Mode::pruned && producer.kind == NodeKind::input && !user_of(tensor).empty() &&
        sums_products(graph_, graph_.uses[tensor].last_user) &&
        graph_.inputs(graph_.uses[tensor].last_user).ids[0] == tensor)
      rectify(tensor, static_cast<std::byte>(own.zero_point));
    if (producer.kind == NodeKind::input) inputs.push_back(storage_.back());
    numbers.emplace_back(producer.name, producer.kind == NodeKind::input ? Values{} : made, own);
  }

  GraphView graph_;
  Mode mode_;
  std::mt19937 random_;
  std::deque<Bytes> storage_;
  std::deque<std::vector<float>> scales_;
};

std::string describe(const GraphView& graph) {
  std::string text = instruction_set;
  for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
    text += (Text<200>{} << "; " << graph.producer(tensor).name << " " << graph.tensors[tensor]).data();
  }
  return text;
}

// The two sides sum in different orders. The weights keep every sum near 1, where n terms err by about
// sqrt(n) roundings: 32 of them cover the depths here. Each of the `layers` that sum adds its own.
void compare_floats(const Bytes& expected_bytes, const Bytes& actual_bytes, int layers) {
  const std::span expected(reinterpret_cast<const float*>(expected_bytes.data()),
                           expected_bytes.size() / sizeof(float));
  const auto* actual = reinterpret_cast<const float*>(actual_bytes.data());
  float magnitude = 4;  // the larger sums, in case a clamp hides them
  for (const float value : expected) magnitude = std::max(magnitude, std::abs(value));
  if (is_in_half_precision() && magnitude > 65504) return;
  const float share = is_in_half_precision() ? 0.005F : 32 * FLT_EPSILON;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(expected[i] - actual[i]) <= static_cast<float>(layers) * share * magnitude) continue;
    FAIL_CHECK("element " << i << " is " << actual[i] << ", not " << expected[i]);
    return;
  }
}

void compare_bytes(const Bytes& expected, const Bytes& actual) {
  const auto first_difference = std::ranges::mismatch(expected, actual).in1 - expected.begin();
  CHECK(first_difference == std::ssize(expected));
}

// A step of one rounding there can move a later result by a whole step, or to another branch.
bool decides_on_computed_floats(const GraphView& graph) {
  std::vector<bool> is_computed(graph.size.tensors);
  for (int item = 0; item < graph.size.nodes; ++item) {
    const int node = graph.order[item];
    const detail::Declaration& declared = graph.declarations[node];
    if (declared.kind != NodeKind::layer) continue;
    bool reads_one = false;
    for (int i = 0; i < declared.input_count; ++i)
      reads_one = reads_one || is_computed[graph.source(node, i)];
    const int output = graph.nodes[node].first_output;
    const bool gives_floats = is_floating(graph.tensors[output].type);
    const std::string_view type = declared.type();
    if (reads_one && (!gives_floats || type == "Round" || type.starts_with("Floor") || type == "Remainder"))
      return true;
    is_computed[output] = gives_floats && (reads_one || !declared.layer->traits.keeps_quantization);
  }
  return false;
}

void compare_outputs(const GraphView& graph, const std::vector<Bytes>& expected,
                     const std::vector<Bytes>& actual, FloatMatch match) {
  REQUIRE(!expected.empty());
  REQUIRE(actual.size() == expected.size());
  if (is_in_half_precision() && decides_on_computed_floats(graph)) return;
  std::size_t output = 0;
  int layers = 0;
  for (int node = 0; node < graph.size.nodes; ++node) {
    if (sums_products(graph, node) || std::string_view(graph.declarations[node].type()) == "Fft") ++layers;
    if (graph.declarations[node].kind != NodeKind::output) continue;
    if (match == FloatMatch::close && graph.tensors[graph.source(node, 0)].type == ElementType::float32)
      compare_floats(expected[output], actual[output], std::max(layers, 1));
    else
      compare_bytes(expected[output], actual[output]);
    ++output;
  }
}

}  // namespace

std::vector<Bytes> run_any(const AnyNetwork& network, std::span<const Numbers> numbers,
                           const std::vector<Bytes>& inputs) {
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> memory(network.bytes / sizeof(Line) + 1);
  const Status loaded = network.load(memory.data(), numbers);
  const std::unique_ptr<void, void (*)(void*)> own(memory.data(), network.destroy);
  if (!loaded.ok()) return {};
  std::vector<std::span<std::byte>> input_ports(inputs.size());
  std::vector<std::span<const std::byte>> output_ports(network.output_count);
  const Status prepared = network.prepare(own.get(), input_ports.data(), output_ports.data());
  REQUIRE_MESSAGE(prepared.ok(), std::string(prepared.reason()));
  for (int run = 0; run < (network.has_state ? 3 : 1); ++run) {
    for (std::size_t i = 0; i < inputs.size(); ++i) std::ranges::copy(inputs[i], input_ports[i].begin());
    if (!network.run(own.get()).ok()) return {};
  }
  std::vector<Bytes> outputs;
  outputs.reserve(output_ports.size());
  for (const std::span<const std::byte> port : output_ports) outputs.emplace_back(port.begin(), port.end());
  return outputs;
}

bool has_tuned_kernel(std::span<const StepInfo> steps) {
  return std::ranges::any_of(steps, [](const StepInfo& step) {
    return std::string_view(step.backend) == Tested::name && std::string_view(step.kernel) != "reference";
  });
}

void expect_tuned_kernel(const GraphView& graph, std::span<const StepInfo> steps, bool expected) {
  CHECK_MESSAGE(has_tuned_kernel(steps) == expected, describe(graph));
}

void compare_runners(const GraphView& graph, std::initializer_list<Runner> runners, FloatMatch match) {
  INFO(describe(graph));
  const char* asked = std::getenv("INGOT_TEST_TRIALS");
  const unsigned trials = asked == nullptr ? 12 : std::strtoul(asked, nullptr, 10);
  for (unsigned seed = 0; seed < trials; ++seed) {
    CAPTURE(seed);
    const Trial trial(graph, static_cast<Mode>(seed % 4),
                      seed + 100 * static_cast<unsigned>(graph.tensors[0].bytes()));
    const std::vector<Bytes> expected = (*runners.begin())(trial.numbers, trial.inputs);
    for (const Runner runner : std::span(runners).subspan(1))
      compare_outputs(graph, expected, runner(trial.numbers, trial.inputs), match);
  }
}

}  // namespace ingot::test

#if defined(INGOT_EXPECTED_ISA)
static_assert(std::string_view(ingot::instruction_set) == INGOT_EXPECTED_ISA);
#endif
