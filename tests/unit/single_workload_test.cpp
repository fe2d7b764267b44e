// One layer on its own.
#include <numeric>
#include <string>
#include <vector>

#include "support/guarded.hpp"

namespace ingot::test {
namespace {

using Floats = std::vector<float>;
using Box = Conv2d<{.filters = 1, .kernel = {3, 3}, .padding = same}>;

TEST_CASE_TEMPLATE("scenario: a workload runs on bound tensors, with its own memory or the caller's", B,
                   CpuRef, CpuAcc) {
  using Work = SingleWorkload<B, Box, Tensor<float, 1, 2, 3, 1>>;
  const Floats ones(9, 1);
  const float bias[] = {100};
  const Numbers numbers[] = {{"weights", Values(ones.data(), ones.size())}, {"bias", bias}};
  const float input[] = {1, 2, 3, 4, 5, 6};
  Floats output(6);

  Work work;
  REQUIRE(work.load(numbers).ok());
  REQUIRE(work.bind_input(input).ok());
  REQUIRE(work.bind_output(output).ok());
  REQUIRE(work.run().ok());
  CHECK(output == Floats{112, 121, 116, 112, 121, 116});

  const Fenced scratch(Work::scratch_bytes, tensor_alignment, true);
  Floats again(6);
  REQUIRE(work.bind_output(again).ok());
  REQUIRE(work.run({scratch.data(), Work::scratch_bytes}).ok());
  CHECK(again == output);
  CHECK(scratch.intact());
  CHECK(std::string(Work::step().backend) == B::name);
}

TEST_CASE_TEMPLATE("scenario: the bias's type follows from the weights'", B, CpuRef, CpuAcc) {
  using Dense = FullyConnected<{.units = 1}>;
  static_assert(SingleWorkload<B, Dense, Tensor<float, 1, 2>>::template input_info<2>.type ==
                ElementType::float32);
  using Work = SingleWorkload<B, Dense, Tensor<QAsymmS8, 1, 2>>;
  static_assert(Work::template input_info<1>.type == ElementType::qsymm_s8);
  static_assert(Work::template input_info<2>.type == ElementType::int32);

  const std::int8_t weights[] = {2, 3};
  const std::int32_t bias[] = {4};
  const Numbers numbers[] = {{"input", {.scale = 1, .zero_point = 1}},
                             {"weights", weights, {.scale = 0.5F}},
                             {"bias", bias},
                             {"output", {.scale = 2, .zero_point = -5}}};
  const std::int8_t input[] = {7, 9};
  std::int8_t output[1] = {};
  Work work;
  REQUIRE((work.load(numbers).ok() && work.bind_input(input).ok() && work.bind_output(output).ok() &&
           work.run().ok()));
  CHECK(output[0] == 5);
}

TEST_CASE_TEMPLATE("workloads with a constant operand, several outputs, or nothing to compute", B, CpuRef,
                   CpuAcc) {
  const float input[] = {1, 2, 3, 4};
  Floats output(4);

  SingleWorkload<B, Sub, Constant<"from", Tensor<float, 1>>, Tensor<float, 4>> subtract;
  const float ten[] = {10};
  const Numbers numbers[] = {{"from", ten}};
  REQUIRE((subtract.load(numbers).ok() && subtract.template bind_input<1>(input).ok() &&
           subtract.bind_output(output).ok()));
  REQUIRE(subtract.run().ok());
  CHECK(output == Floats{9, 8, 7, 6});

  SingleWorkload<B, Split<>, Tensor<float, 2, 2>> split;
  REQUIRE((split.load().ok() && split.bind_input(input).ok() &&
           split.template bind_output<0>({output.data(), 2}).ok()));
  REQUIRE(split.template bind_output<1>({output.data() + 1, 2}).ok());
  CHECK(std::string(split.run().reason()) == "two outputs overlap");
  REQUIRE((split.template bind_output<1>({output.data() + 2, 2}).ok() && split.run().ok()));
  CHECK(output == Floats{1, 3, 2, 4});

  SingleWorkload<B, Reshape<2, 2>, Tensor<float, 4>> reshape;
  REQUIRE((reshape.load().ok() && reshape.bind_input(input).ok() && reshape.bind_output(output).ok() &&
           reshape.run().ok()));
  CHECK(output == Floats{1, 2, 3, 4});
}

TEST_CASE("a workload refuses to run on what does not fit") {
  using Work = SingleWorkload<CpuAcc, Box, Tensor<float, 1, 2, 3, 1>>;
  static_assert(Work::scratch_bytes > 0);
  const auto why = [](Status status) { return std::string(status.reason()); };
  const float weights[9] = {};
  const Numbers numbers[] = {{"weights", weights}, {"bias", Values(weights, 1)}};
  Floats memory(11);
  const std::span all(memory);

  Work work;
  CHECK(why(work.run()) == "no numbers are loaded");
  REQUIRE(work.load(numbers).ok());
  CHECK(why(work.run()) == "an input is not bound");
  CHECK(why(work.bind_input(all)) == "the input has a wrong number of elements");
  REQUIRE(work.bind_input(all.first(6)).ok());
  CHECK(why(work.run()) == "an output is not bound");
  CHECK(why(work.bind_output(all.first(5))) == "the output has a wrong number of elements");
  REQUIRE(work.bind_output(all.last(6)).ok());
  CHECK(why(work.run()) == "an output overlaps an input");

  Arena<Work::scratch_bytes + 1> scratch{};
  CHECK(why(work.run({scratch.bytes, Work::scratch_bytes - 1})) == "the working memory is too small");
  CHECK(why(work.run({scratch.bytes + 1, Work::scratch_bytes})) == "the working memory is not aligned");

  using Within = Normalization<{.within_channel = true}>;
  static_assert(!workload_support<CpuAcc, Within, Tensor<float, 1, 2, 2, 1>>.ok());
  static_assert(workload_support<CpuRef, Within, Tensor<float, 1, 2, 2, 1>>.ok());
}

template <class Layer, class... Operands>
std::string mistake_in() {
  const Assignment& support = workload_support<CpuRef, Layer, Operands...>;
  return support.ok() ? "" : support.diagnostics.back().reason;
}

TEST_CASE("an option that its layer would ignore is refused") {
  using Row = Tensor<float, 1, 2>;
  using Square = Tensor<float, 2, 2>;
  using Cube = Tensor<float, 1, 2, 2, 2, 1>;
  using Places = Tensor<std::int32_t, 1, 1>;
  constexpr UnaryOptions bounded_tanh{Function::tanh, relu};

  CHECK(mistake_in<Conv3d<>, Cube, Cube>().empty());
  CHECK(mistake_in<Conv3d<{.output = {.depth = 3}}>, Cube, Cube>().starts_with("only a transposed"));
  CHECK(mistake_in<Scatter<>, Square, Places, Row>().empty());
  CHECK(mistake_in<Scatter<{.axis = 1}>, Square, Places, Row>().starts_with("`axis` needs"));
  CHECK(mistake_in<Unary<bounded_tanh>, Row>().starts_with("only a clamp"));
  CHECK(mistake_in<Rnn<{.units = 2}>, Row>().empty());
  CHECK(mistake_in<Rnn<{.units = 2, .activation = bounded_tanh}>, Row>().starts_with("only a clamp"));
}

// With these, an output is x / s.
template <bool Within, bool ChannelsFirst, class TensorType>
Floats normalized() {
  constexpr NormalizationOptions options{3, 1, 1, 0, Within, ChannelsFirst};
  Floats input(TensorType::info.shape.elements());
  Floats output(input.size());
  std::iota(input.begin(), input.end(), 1.0F);
  SingleWorkload<CpuRef, Normalization<options>, TensorType> work;
  REQUIRE(
      (work.load().ok() && work.bind_input(input).ok() && work.bind_output(output).ok() && work.run().ok()));
  std::ranges::transform(input, output, output.begin(), [](float x, float y) { return std::round(x / y); });
  return output;
}

TEST_CASE("normalization sums the squares across channels or within one, in either layout") {
  CHECK(normalized<false, false, Tensor<float, 1, 1, 2, 3>>() == Floats{5, 14, 13, 41, 77, 61});
  CHECK(normalized<false, true, Tensor<float, 1, 3, 1, 2>>() == Floats{10, 20, 35, 56, 34, 52});
  CHECK(normalized<true, true, Tensor<float, 1, 1, 2, 3>>() == Floats{46, 91, 74, 46, 91, 74});
  CHECK(normalized<true, false, Tensor<float, 1, 3, 1, 2>>() == Floats{10, 20, 35, 56, 34, 52});
  CHECK(normalized<false, true, Tensor<float, 2, 3>>() == Floats{5, 14, 13, 41, 77, 61});
}

}  // namespace
}  // namespace ingot::test
