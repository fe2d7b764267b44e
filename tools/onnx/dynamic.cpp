// Dynamic quantization: products of weights with data that is rounded to 8 bits as the model runs.
#include "model/quantized_products.hpp"
#include "onnx/context.hpp"
#include "onnx/order.hpp"

namespace ingot::tool::onnx {

namespace {

class ProductJoiner {
 public:
  explicit ProductJoiner(FileGraph& graph) : graph_(&graph) {
    for (const ValueInfo& output : graph.outputs) ++readers_[output.name];
    for (FileNode& node : graph.nodes) {
      for (const std::string& input : node.inputs) ++readers_[input];
      for (const std::string& output : node.outputs) producers_[output] = &node;
      for (const auto& [key, attribute] : node.attributes) {
        for (const std::string& name :
             attribute.graph ? captured_by(*attribute.graph) : std::set<std::string>{})
          ++readers_[name];
      }
    }
  }

  void join_all() {
    for (FileNode& node : graph_->nodes) {
      for (const int side : {0, 1}) {
        if (node.type == "Mul" && node.inputs.size() == 2)
          join(node, node.inputs[side], node.inputs[1 - side]);
      }
    }
    std::erase_if(graph_->nodes, [](const FileNode& node) { return node.type.empty() && node.position < 0; });
  }

 private:
  FileNode* producer(const std::string& name, std::string_view type) {
    FileNode* const node = name.empty() || !producers_.contains(name) ? nullptr : producers_.at(name);
    return node != nullptr && node->type == type && node->domain.empty() && !node->inputs.empty() ? node
                                                                                                  : nullptr;
  }

  void join(FileNode& last, const std::string& sums, const std::string& factor) {
    FileNode* const conversion = producer(sums, "Cast");
    const FileNode* const scaling = producer(factor, "Mul");
    if (conversion == nullptr || scaling == nullptr || scaling->inputs.size() != 2 || readers_[sums] > 1 ||
        readers_[conversion->inputs[0]] > 1 ||
        conversion->attributes["to"].integers != Integers{float_element})
      return;
    FileNode* product = producer(conversion->inputs[0], "MatMulInteger");
    if (product == nullptr) product = producer(conversion->inputs[0], "ConvInteger");
    const FileNode* const rounding =
        product == nullptr ? nullptr : producer(product->inputs[0], "DynamicQuantizeLinear");
    if (rounding == nullptr || rounding->outputs.size() != 3 || product->inputs.size() < 3 ||
        product->inputs[0] != rounding->outputs[0] || product->inputs[2] != rounding->outputs[2] ||
        std::ranges::count(scaling->inputs, rounding->outputs[1]) != 1)
      return;
    product->inputs[0] = rounding->inputs[0];
    product->inputs[2] = scaling->inputs[scaling->inputs[0] == rounding->outputs[1] ? 1 : 0];
    product->outputs = last.outputs;
    product->is_dynamic = true;
    last = *product;
    for (FileNode* const gone : {product, conversion}) (*gone = {}).position = -1;
  }

  FileGraph* graph_;
  std::map<std::string, int> readers_;
  std::map<std::string, FileNode*> producers_;
};

// For weights that the integer layers cannot take.
int rounded_in_floats(Context& c, int x) {
  const Ids rounded = c.b.add_all(DynamicQuantizationOptions{}, {x});
  const auto part = [&](int index) { return reshape(c.b, slice_axis(c.b, rounded[1], 1, index, 1), {}); };
  const int steps = dequantize(c.b, rounded[0]);
  const int centered = binary(c.b, Operation::subtract, steps, part(1));
  return binary(c.b, Operation::multiply, centered, part(0));
}

int centered_weights(ModelBuilder& b, const DynamicWeights& weights, int axis) {
  const int steps = dequantize(b, weights.steps);
  return weights.zero_points < 0
             ? steps
             : binary(b, Operation::subtract, steps,
                      along_axis(b, dequantize(b, weights.zero_points), axis, b.shape(steps).rank));
}

int as_signed(ModelBuilder& b, int steps, ElementType type, std::int32_t zero_point,
              const std::vector<float>& scales) {
  ModelTensor weights = b[steps];
  if (weights.info.type == ElementType::uint8)
    std::ranges::for_each(weights.values, [](char& byte) { byte = static_cast<char>(byte ^ 128); });
  weights.info.type = type;
  weights.zero_point = zero_point;
  if (scales.size() == 1)
    weights.scale = scales[0];
  else
    weights.channel_scales = scales;
  return b.add_constant(std::move(weights), "weights");
}

}  // namespace

void join_dynamic_products(FileGraph& graph) {  // NOLINT(misc-no-recursion): the parser limits the depth
  ProductJoiner(graph).join_all();
  for (FileNode& node : graph.nodes) {
    for (auto& [key, attribute] : node.attributes) {
      if (attribute.graph) join_dynamic_products(*attribute.graph);
    }
  }
}

int dynamic_layer(Context& c, int x, const DynamicWeights& weights, int axis,
                  const std::function<int(const Ids&)>& layer) {
  ModelBuilder& b = c.b;
  require(size_of(b.type(weights.steps)) == 1 && is_integer(b.type(weights.steps)),
          "its weights must be 8-bit integers");
  const int channels = b.shape(weights.steps)[axis];
  const auto is_list = [&](int list) {
    return b.shape(list).elements() == 1 || b.shape(list).elements() == channels;
  };
  require(is_list(weights.scales) && (weights.zero_points < 0 || is_list(weights.zero_points)),
          "it needs one scale and zero point, or one for each output channel");
  const auto scaled = [&](int sums) {
    return binary(b, Operation::multiply, sums, along_axis(b, weights.scales, 0, 1));
  };
  if (!b[weights.steps].is_constant() || !b[weights.scales].is_constant() ||
      (weights.zero_points >= 0 && !b[weights.zero_points].is_constant())) {
    const int real = centered_weights(b, weights, axis);
    return scaled(layer({rounded_in_floats(c, x), real}));
  }
  const std::vector<float> scales = elements_of<float>(b[weights.scales]);
  std::vector<int> points =
      weights.zero_points < 0 ? std::vector{0} : elements_of<int>(b[weights.zero_points]);
  const bool is_unsigned = b.type(weights.steps) == ElementType::uint8;
  for (int& point : points) point -= is_unsigned ? 128 : 0;
  const auto multiply = [&](int steps) { return layer(with_dynamic_input(b, {x, steps}, axis, {})); };
  if (points.size() == 1 && (is_unsigned || points[0] != 0)) {
    const int sums = multiply(as_signed(b, weights.steps, ElementType::qasymm_s8, points[0],
                                        scales.size() == 1 ? scales : std::vector{1.0F}));
    return scales.size() == 1 ? sums : scaled(sums);
  }
  const int sums = multiply(as_signed(b, weights.steps, ElementType::qsymm_s8, 0, scales));
  if (!is_unsigned && std::ranges::count(points, 0) == std::ssize(points)) return sums;
  // Each channel's own zero point multiplies the sum of the data under its weights.
  TensorInfo one{ElementType::int8, b.shape(weights.steps)};
  if (axis == 0) one.shape.dims[0] = 1;
  const int ones = as_signed(b, b.add_constant(constant_of(one, std::vector(one.shape.elements(), 1))),
                             ElementType::qsymm_s8, 0, {1});
  const int offsets =
      scaled(b.add_constant(constant_of({ElementType::float32, {channels}}, points), "zero_points"));
  return binary(b, Operation::subtract, sums, binary(b, Operation::multiply, multiply(ones), offsets));
}

int dynamic_matrix_product(Context& c, int x, const DynamicWeights& weights) {
  ModelBuilder& b = c.b;
  if (b.shape(weights.steps).rank != 2 || b.shape(x).rank == 0) {
    const int real = centered_weights(b, weights, -1);
    return binary(b, Operation::multiply, matrix_product(b, rounded_in_floats(c, x), real), weights.scales);
  }
  return dynamic_layer(
      c, x, {transpose(b, weights.steps, {1, 0}), weights.scales, weights.zero_points}, 0,
      [&](const Ids& inputs) { return b.add(FullyConnectedOptions{.keep_dims = true}, inputs); });
}

int product_of_bytes(Context& c, int scale, int zero_point, const DynamicWeights& weights) {
  ModelBuilder& b = c.b;
  const FileNode* rounding = c.scope.producer(c.node.inputs[0]);
  if (rounding != nullptr && rounding->type == "DynamicQuantizeLinear" && c.has_input(scale) &&
      c.has_input(zero_point) &&
      rounding->outputs == std::vector{c.node.inputs[0], c.node.inputs[scale], c.node.inputs[zero_point]})
    return dynamic_matrix_product(c, b.read(c.scope.find(rounding->inputs[0])), weights);
  const int x =
      binary(b, Operation::multiply, dequantize(b, centered(c, c.input(), zero_point, -2)), c.input(scale));
  return binary(b, Operation::multiply, matrix_product(b, x, centered_weights(b, weights, -1)),
                weights.scales);
}

}  // namespace ingot::tool::onnx
