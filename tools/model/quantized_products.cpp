#include "model/quantized_products.hpp"
#include "model/shorthand.hpp"

namespace ingot::tool {

int blockwise_product(ModelBuilder& b, int x, const Blocks& blocks) {
  const int depth = b.shape(x).back();
  const detail::BlockwiseKey key{1, depth, static_cast<int>(blocks.steps.size() / depth), blocks.options.bits,
                                 blocks.options.block};
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(key.channels) * key.row_bytes());
  for (int channel = 0; channel < key.channels; ++channel) {
    for (int k = 0; k < depth; ++k)
      bytes[channel * key.row_bytes() + k / key.per_byte()] |= blocks.steps[channel * depth + k]
                                                               << k % key.per_byte() * key.bits;
  }
  const Shape shape{key.channels, key.blocks()};
  Ids inputs = {
      x, b.add_constant(constant_of({ElementType::uint8, {key.channels, key.row_bytes()}}, bytes), "weights"),
      b.add_constant(constant_of({ElementType::float32, shape}, blocks.scales), "scales")};
  if (!blocks.zero_points.empty())
    inputs.push_back(
        b.add_constant(constant_of({ElementType::uint8, shape}, blocks.zero_points), "zero_points"));
  return b.add(blocks.options, inputs);
}

Ids with_dynamic_input(ModelBuilder& b, const Ids& inputs, int channel_axis,
                       const DynamicQuantizationOptions& options) {
  const std::string scope = b.scope();
  b.set_scope(scope + ".rounding");
  const Ids rounded = b.add_all(options, {inputs[0]});
  b.set_scope(scope);
  const int bias = inputs.size() > 2
                       ? inputs[2]
                       : zeros(b, {ElementType::float32, {b.shape(inputs[1])[channel_axis]}}, "bias");
  return {rounded[0], inputs[1], bias, rounded[1]};
}

}  // namespace ingot::tool
