// Dot graphs, against those that Arm NN wrote.
#include "support/arm_nn_graphs.hpp"
#include "support/corpus.hpp"

namespace ingot::test {
namespace {

template <class Model, class... Entries>
std::string dot_of() {
  std::string text;
  write_dot(text, network_details<Network<Model, Backends<Entries...>, Loadable>>);
  return text;
}

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  const std::size_t at = text.find(old_part);
  REQUIRE(at != std::string::npos);
  return text.replace(at, old_part.size(), new_part);
}

// Release 20.08, which wrote the files, left out the GUIDs.
std::string with_guids(const std::string& name) {
  std::string text = arm_nn_file(name);
  for (std::size_t at = 0; (at = text.find(" [label=\"", at)) != std::string::npos; ++at) {
    const std::size_t start = text.rfind(' ', at - 1) + 1;
    text.insert(std::min(text.find("LayerName", at), text.find("LayerType", at)),
                std::string("Guid : ").append(text, start, at - start).append("\\l"));
  }
  return text;
}

template <class Declared>
using Unnamed = Labelled<"", Declared>;

using AsArmNnDefaults = Normalization<{.size = 0, .alpha = 0, .beta = 0, .k = 0, .channels_first = true}>;

struct Addition
    : Graph<Unnamed<Input<"x", Tensor<float, 4>>>, Unnamed<Node<"y", Add, "x", "x">>, Output<"y">> {};

struct Diamond
    : Graph<Input<"in", Tensor<float, 3, 5>>, Node<"nm", AsArmNnDefaults, "in">, Node<"ac", Sigmoid, "nm">,
            Node<"ml", Mul, "ac", "nm">, Node<"sm", Softmax<>, "ml">, Labelled<"ot", Output<"sm">>> {};

struct Dilated
    : Graph<Unnamed<Input<"x", Tensor<float, 1, 5, 5, 1>>>, Constant<"w", Tensor<float, 1, 3, 3, 1>>,
            Constant<"b", Tensor<float, 1>>,
            Node<"convolution2d", Conv2d<{.stride = {2, 2}, .dilation = {2, 2}, .padding = {1, 1, 1, 1}}>,
                 "x", "w", "b">,
            Output<"convolution2d">> {};

TEST_CASE("scenario: an input added to itself, as dot" * needs_corpus()) {
  CHECK(dot_of<Addition, CpuRef>() == with_guids("addition.dot"));
}

TEST_CASE("the other graphs that Arm NN drew" * needs_corpus()) {
  CHECK(dot_of<Diamond, Undefined, CpuRef>() == with_guids("diamond.dot"));
  CHECK(dot_of<Dilated, CpuRef>() == with_guids("convolution.dot"));
  // ingot's weights are [units, depth].
  CHECK(dot_of<Multilayer, CpuRef>() ==
        replaced(with_guids("multilayer.dot"), "Matrix : false", "Matrix : true"));
}

struct Residual
    : Graph<Output<"relu">, Node<"relu", Relu6, "sum">, Node<"sum", Add, "skip", "conv">,
            Node<"conv", Conv2d<{.activation = relu}>, "pad", "w">, Constant<"w", Tensor<float, 2, 3, 3, 2>>,
            Node<"pad", Pad<{.before = {0, 1, 1, 0}, .after = {0, 1, 1, 0}}>, "x">,
            Constant<"skip", Tensor<float, 1, 4, 4, 2>>, Input<"x", Tensor<float, 1, 4, 4, 2>>> {};

TEST_CASE("a fused step is one node that lists its layers, whatever the order of the declarations") {
  const std::string text = dot_of<Residual, CpuAcc>();
  CHECK(text.find(R"(LayerName : conv\lLayerType : Convolution2d\lBackendID : CpuAcc\l)"
                  R"(Fused : Activation\lFunction : ReLu\lA : 0.000000\lB : 0.000000\l)"
                  R"(Fused : Pad pad\lPadList : [(0,0),(1,1),(1,1),(0,0)]\lFused : Addition sum\l)"
                  R"(Fused : Activation relu\lFunction : BoundedReLu\lA : 6.000000\lB : 0.000000\l})") !=
        std::string::npos);
  CHECK(
      text.ends_with("    6 -> 3 [label=< [1,4,4,2] >];\n    5 -> 3 [label=< [1,4,4,2] >];\n    3 -> 0 "
                     "[label=< [1,4,4,2] >];\n}\n"));
}

TEST_CASE("names stay text in dot") {
  const std::string text = dot_of<OddNames, CpuRef>();
  CHECK(text.find(R"(LayerName : größe \"x\" \{a\|b\} \<c\> \\n &amp;amp;\l)") != std::string::npos);
  CHECK(text.find("LayerName : 日本?\xef\xbf\xbd\\l") != std::string::npos);
}

TEST_CASE("numbers as text") {
  std::string text;
  TextWriter{text} << INT64_MIN << " " << UINT64_MAX << " " << 0.9999996 << " " << -1e-4F << " " << 0x1p62 / 8
                   << " " << true;
  CHECK(text ==
        "-9223372036854775808 18446744073709551615 1.000000 -0.000100 576460752303423488.000000 true");
}

}  // namespace
}  // namespace ingot::test
