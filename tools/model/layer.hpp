// Any layer that an importer can give a model.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ingot/model.hpp"
#include "model/formula.hpp"

namespace ingot::tool {

struct Model;

// The user's own. The generated header asserts that its shape rule agrees with the model's file.
struct CustomLayer {
  static constexpr const char* name = "Custom";
  std::string spelling;
  std::vector<TensorInfo> outputs;

  [[nodiscard]] int output_count() const { return static_cast<int>(outputs.size()); }
  [[nodiscard]] Inference infer(Inputs /*inputs*/, int output) const { return outputs[output]; }
};

// A Loop, or a Scan.
struct LoopLayer {
  std::shared_ptr<const Model> body;
  int count = 0;  // of the values that go from one round to the next
  bool scans = false;
  std::vector<TensorInfo> collected{};

  [[nodiscard]] const char* name() const { return scans ? "Scan" : "Loop"; }
  [[nodiscard]] int output_count() const { return count + static_cast<int>(collected.size()); }
  [[nodiscard]] Inference infer(Inputs inputs, int output) const {
    return output < count ? inputs[output] : collected[output - count];
  }
};

// Gives its input other lengths. It is gone before a model is finished.
struct Narrowing {
  static constexpr const char* name = "Narrowing";
  Lengths lengths;

  static Inference infer(Inputs inputs) { return inputs[0]; }
};

using NearestOptions = ResizeOptions<Interpolation::nearest>;
using BilinearOptions = ResizeOptions<Interpolation::bilinear>;

using Layer = std::variant<
    UnaryOptions, BinaryOptions, AddNOptions, Select, ConvertOptions, CastOptions, Conv2dOptions,
    DepthwiseConv2dOptions, FullyConnectedOptions, TransposeConv2dOptions, Conv3dOptions,
    TransposeConv3dOptions, MatMulOptions, PoolOptions<Pooling::average, 2>, PoolOptions<Pooling::max, 2>,
    PoolOptions<Pooling::l2, 2>, PoolOptions<Pooling::average, 3>, PoolOptions<Pooling::max, 3>,
    PoolOptions<Pooling::l2, 3>, MeanOptions, ReduceOptions<Reduction::sum>, ReduceOptions<Reduction::max>,
    ReduceOptions<Reduction::min>, ReduceOptions<Reduction::product>, ArgOptions<true>, ArgOptions<false>,
    TopKOptions, CumSumOptions, SoftmaxOptions, LogSoftmaxOptions, NormalizationOptions, LayerNormOptions,
    L2NormOptions, ReshapeOptions, PadOptions, ConcatOptions, SplitOptions, TransposeOptions, SliceOptions,
    ReverseOptions, TileOptions, BroadcastToOptions, BlockOptions<true>, BlockOptions<false>,
    MirrorPadOptions, BatchBlockOptions<true>, BatchBlockOptions<false>, NearestOptions, BilinearOptions,
    GatherOptions, ScatterOptions, RecurrentOptions<Cell::rnn>, RecurrentOptions<Cell::gru>,
    RecurrentOptions<Cell::lstm>, SvdfOptions, DetectionOptions, VariableOptions, Assign, If, Require,
    LoopLayer, CustomLayer, AttentionOptions, BlockwiseOptions, DynamicQuantizationOptions,
    SuppressionOptions, LengthOptions, FillPastOptions, AppendOptions, Narrowing, FftOptions, TaperOptions,
    AutoScale, EnergyOptions, FilterBank, ChannelRoot, NoiseReductionOptions, PcanOptions, ChannelLogOptions,
    FramerOptions, OverlapAddOptions>;

Traits traits_of(const Layer& layer);
// Of a convolution or a fully connected layer: its weights' axis of output channels. Otherwise -1.
int channel_axis_of(const Layer& layer);
// Null if the layer has no such option.
Clamp* activation_of(Layer& layer);

}  // namespace ingot::tool
