// Asks each layer which types it takes, and each backend which of those it claims. It prints a line for each
// layer: its name, and the types for CpuRef, CpuAcc, GpuAcc and CpuEigen, with tabs between them.
#include <cstdio>
#include <ingot/backends/cpu_eigen.hpp>
#include <ingot/backends/gpu_acc.hpp>
#include <ingot/ingot.hpp>
#include <numeric>
#include <string>
#include <vector>

namespace {

using namespace ingot;
using enum ElementType;
using Operands = std::vector<TensorInfo>;

constexpr std::pair<ElementType, const char*> types[] = {
    {float32, "f32"}, {qasymm_s8, "q8"},  {qasymm_u8, "qu8"}, {qsymm_s16, "q16"},
    {float16, "f16"}, {bfloat16, "bf16"}, {int16, "i16"},     {uint32, "u32"},
    {uint64, "u64"},  {int32, "i32"},     {int64, "i64"},     {boolean, "bool"}};
constexpr Shape image{1, 4, 4, 4};
constexpr Shape volume{1, 4, 4, 4, 4};

template <class Backend, class Layer>
bool claims([[maybe_unused]] const NodeView& node) {
  using Own = Implementation<Backend, Layer>;
  if constexpr (requires { Own::claim(node); })
    return Own::claim(node).ok();
  else
    return !requires { typename Own::Missing; };
}

template <class Layer>
void row(auto operands_for, const char* name = nullptr) {
  constexpr auto rules = detail::rules_of<Layer>();
  std::string cells[4];
  for (const auto& [type, label] : types) {
    const Operands operands = operands_for(type);
    std::vector<int> ids(operands.size());
    std::iota(ids.begin(), ids.end(), 0);
    const Inputs inputs{operands.data(), ids.data(), static_cast<int>(ids.size())};
    const Inference result = detail::infer(rules, inputs, 0);
    if (!result.status.ok()) continue;
    const NodeView node{detail::traits(rules), inputs, result.output, ~std::uint64_t{1}};
    const bool taken[] = {claims<CpuRef, Layer>(node), claims<CpuAcc, Layer>(node),
                          claims<GpuAcc, Layer>(node), claims<CpuEigen, Layer>(node)};
    for (int i = 0; i < 4; ++i) {
      if (taken[i]) cells[i].append(" ").append(label);
    }
  }
  std::printf("%s\t%s\t%s\t%s\t%s\n", name != nullptr ? name : detail::layer_name(rules), cells[0].c_str(),
              cells[1].c_str(), cells[2].c_str(), cells[3].c_str());
}

auto equal(std::size_t count, Shape shape = image) {
  return [=](ElementType type) { return Operands(count, {type, shape}); };
}

auto weighted(Shape input, Shape weights) {
  return [=](ElementType type) {
    return Operands{{type, input}, detail::weights_and_bias(type, weights, 1).tensors[0]};
  };
}

template <class... Layers>
void rows(auto operands_for) {
  (row<Layers>(operands_for), ...);
}

template <class Layer>
void recurrent_row() {
  row<Layer>([](ElementType type) {
    const Parameters own =
        detail::weights_and_bias(type, {Layer::options.gates(), 1}, Layer::options.bias_length(1));
    Operands operands{{type, {1, 1}}, own.tensors[0], own.tensors[0], own.tensors[1]};
    if (is_quantized(type)) operands.push_back({float32, {Layer::options.scale_count}});
    return operands;
  });
}

void elementwise_rows() {
  []<int... I>(std::integer_sequence<int, I...>) {
    rows<Identity, Relu, Relu6, ReluN1To1, Relu0To1, ScaledTanh<{2, 2}>, ScaledElu<{2, 2}>,
         FakeQuantize<{0, 1}>, Unary<UnaryOptions{static_cast<Function>(I + 1)}>...>(equal(1));
  }(std::make_integer_sequence<int, static_cast<int>(Function::logical_not)>{});
  []<int... I>(std::integer_sequence<int, I...>) {
    rows<Binary<BinaryOptions{static_cast<Operation>(I)}>...>(equal(2));
  }(std::make_integer_sequence<int, static_cast<int>(Operation::logical_or) + 1>{});
  row<AddN<>>(equal(3));
  row<Select>([](ElementType type) { return Operands{{boolean}, {type}, {type}}; });
  rows<Quantize<QAsymmS8>, Dequantize, Cast<float>>(equal(1));
}

void matrix_rows() {
  rows<Conv2d<>, TransposeConv2d<>>(weighted(image, {2, 3, 3, 4}));
  row<DepthwiseConv2d<>>(weighted(image, {1, 3, 3, 4}));
  rows<Conv3d<>, TransposeConv3d<>>(weighted(volume, {2, 3, 3, 3, 4}));
  row<FullyConnected<>>(weighted(image, {2, 4}));
  row<ChannelsFirst<Conv2d<>>>(weighted(image, {2, 3, 3, 4}), "ChannelsFirst<Conv2d>");
  row<Causal<Conv2d<>>>(weighted(image, {2, 3, 3, 4}), "Causal<Conv2d>");
  row<MatMul<>>(equal(2));
  row<Attention<>>(equal(3));
  row<QuantizeDynamically<>>(equal(1));
  row<BlockwiseMatMul<>>(
      [](ElementType type) { return Operands{{type, {1, 32}}, {uint8, {1, 16}}, {float32, {1, 1}}}; });
  recurrent_row<Rnn<>>();
  recurrent_row<Gru<>>();
  recurrent_row<Lstm<>>();
  row<Svdf<>>([](ElementType type) {
    const Parameters own = detail::weights_and_bias(type, {1, 1}, 1);
    Operands operands{{type, {1, 1}}, own.tensors[0], {type, {1, 1}}, own.tensors[1]};
    if (is_quantized(type)) operands.push_back({float32});
    return operands;
  });
}

void reduction_rows() {
  rows<AveragePool2d<{{2, 2}}>, MaxPool2d<{{2, 2}}>, L2Pool2d<{{2, 2}}>, Mean<{{1, 2}}>, Sum<{{3}}>,
       ReduceMax<{{3}}>, ReduceMin<{{3}}>, Product<{{3}}>, ArgMax<>, ArgMin<>, TopK<{1}>, CumSum<>, Softmax<>,
       LogSoftmax<>, Normalization<{.size = 3}>, LayerNorm<>, L2Norm<>>(equal(1));
  rows<AveragePool3d<{{2, 2, 2}}>, MaxPool3d<{{2, 2, 2}}>, L2Pool3d<{{2, 2, 2}}>>(equal(1, volume));
  row<BatchNorm<>>(equal(5, {4}));
  row<NonMaxSuppression<>>([](ElementType type) {
    return Operands{{type, {1, 1, 4}}, {type, {1, 1, 1}}, {int64}, {type}, {type}};
  });
  row<DetectionPostProcess<{1}>>(
      [](ElementType type) { return Operands{{type, {1, 1, 4}}, {type, {1, 1, 1}}, {type, {1, 4}}}; });
}

void movement_rows() {
  constexpr Shape ones{1, 1, 1, 1};
  rows<Reshape<-1>, Split<>, Pad<{ones, ones}>, MirrorPad<{ones, ones}>, Transpose<0, 2, 1, 3>,
       Slice<{{0, 1, 1, 1}, ones}>, Reverse<1>, Tile<2, 1, 1, 1>, BroadcastTo<2, 4, 4, 4>, SpaceToDepth<2>,
       DepthToSpace<2>, ChannelShuffle<{2}>, SpaceToBatch<{{1}, {0}, {0}}>, BatchToSpace<{{1}, {0}, {0}}>,
       ResizeNearest<{{2, 2}}>, ResizeBilinear<{{2, 2}}>>(equal(1));
  row<RankOf>(equal(1), "RankOf");
  row<ShapeOf>(equal(1), "ShapeOf");
  rows<Concat<>, Stack<>, Assign>(equal(2));
  rows<Gather<>, GatherNd>([](ElementType type) { return Operands{{type, image}, {int32, {1}}}; });
  row<Scatter<>>([](ElementType type) { return Operands{{type, {4}}, {int32, {1}}, {type}}; });
  row<Length<>>(equal(1, {}));
  rows<FillPast<>, Append<>>([](ElementType type) { return Operands{{type, image}, {int32}}; });
  row<Variable<Tensor<float, 1>>>(equal(0));
  row<Loop<void, 2>>([](ElementType type) { return Operands{{boolean}, {type}}; });
  row<Scan<void, 1>>(equal(2));
  row<If>([](ElementType type) { return Operands{{boolean}, {type}, {type}}; });
  row<Require>([](ElementType type) { return Operands{{type}, {boolean}}; });
}

void signal_rows() {
  rows<Fft<{4}>, Framer<>, OverlapAdd<>>(equal(1));
  row<Taper<>>(equal(2, {4}));
  rows<AutoScale, Energy<>, NoiseReduction<>, ChannelLog<>>(equal(1, {4}));
  row<FilterBank>([](ElementType type) {
    Operands operands(6, {int16, {4}});
    operands[0].type = type;
    return operands;
  });
  row<ChannelRoot>([](ElementType type) { return Operands{{type, {4}}, {int32}}; });
  row<Pcan<>>([](ElementType type) { return Operands{{type, {4}}, {type, {4}}, {int16, {125}}}; });
}

}  // namespace

int main() {
  elementwise_rows();
  matrix_rows();
  reduction_rows();
  movement_rows();
  signal_rows();
  return 0;
}
