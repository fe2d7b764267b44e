// The operators that ONNX Runtime's quantizers write. Those of its QOperator format become a float operator
// between conversions, which the rewrites then make an integer layer.
#include "model/quantized_products.hpp"
#include "onnx/context.hpp"

namespace ingot::tool::onnx {

namespace {

// An input is followed by its scale and its zero point.
int real_input(Context& c, int position) { return dequantized(c, c.input(position), position + 1, 0); }

// Without a zero point the result has the type of `like`.
void give_quantized(Context& c, int x, int first, int like = 0) {
  constexpr int int8_element = 3;
  c.give(quantized(c, x, first, 0, c.b.type(c.input(like)) == ElementType::int8 ? int8_element : 0));
}

// "QLinearSigmoid" is a Sigmoid, and so on.
int as_standard(Context& c, const Ids& inputs) {
  return c.delegate(c.node.type.substr(7), inputs, 1, {}, c.integer("opset", 13)).front();
}

void of_one(Context& c) {
  const bool is_last = c.integer("channels_last", 0) != 0;
  const int x = real_input(c, 0);
  const int result = as_standard(c, {is_last ? to_channels_first(c.b, x) : x});
  give_quantized(c, is_last ? to_channels_last(c.b, result) : result, 3);
}

void of_two(Context& c) { give_quantized(c, as_standard(c, {real_input(c, 0), real_input(c, 3)}), 6); }

void of_many(Context& c) {
  Ids parts;
  for (int position = 2; position < c.input_count(); position += 3) parts.push_back(real_input(c, position));
  give_quantized(c, as_standard(c, parts), 0, 2);
}

void quantized_choice(Context& c) {
  give_quantized(c, as_standard(c, {c.input(), real_input(c, 1), real_input(c, 4)}), 7, 1);
}

void quantized_gemm(Context& c) {
  ModelBuilder& b = c.b;
  const Attribute* turns = c.node.attributes.contains("transB") ? &c.node.attributes.at("transB") : nullptr;
  const float alpha = c.real("alpha", 1);
  Ids inputs = {real_input(c, 0),
                dequantized(c, c.input(3), 4, turns != nullptr && turns->integers == Integers{1} ? 0 : 1)};
  if (c.has_input(6)) {
    const int scale = binary(b, Operation::multiply, c.input(1), c.input(4));
    inputs.push_back(binary(b, Operation::multiply, dequantize(b, c.input(6)), scale));
  }
  int result = c.delegate("Gemm", inputs).front();
  if (alpha != 1) result = unary(b, Function::linear, result, alpha, 0);
  c.has_input(7) ? give_quantized(c, result, 7) : c.give(result);
}

void give_with_bias(Context& c, int product, int position) {
  c.give(c.has_input(position) ? binary(c.b, Operation::add, product, c.input(position)) : product);
}

// The recurrent layer multiplies floats, which is closer to the model before it was quantized.
void quantized_lstm(Context& c) {
  ModelBuilder& b = c.b;
  Ids inputs;
  for (int position = 0; position < 8; ++position) inputs.push_back(c.optional_input(position));
  for (const int matrix : {1, 2}) {
    const auto by_rows = [&](int position) {
      return reshape(b, dequantize(b, c.input(position)), {c.shape(matrix)[0], -1, 1});
    };
    const int steps = dequantize(b, transpose(b, c.input(matrix), {0, 2, 1}));
    const int centered = binary(b, Operation::subtract, steps, by_rows(7 + 2 * matrix));
    inputs[matrix] = binary(b, Operation::multiply, centered, by_rows(6 + 2 * matrix));
  }
  c.give_all(c.delegate("LSTM", inputs, 3));
}

// Returns `count` values from each row of bytes, whose first has the lowest bits.
std::vector<std::uint8_t> unpacked(const ModelTensor& bytes, int rows, int count, int bits) {
  const std::size_t row_bytes = bytes.values.size() / rows;
  require(bytes.info.type == ElementType::uint8 && bytes.values.size() % rows == 0 &&
              row_bytes * 8 >= static_cast<std::size_t>(count) * bits,
          "its weights or zero points do not fit K and N");
  std::vector<std::uint8_t> values;
  for (int row = 0; row < rows; ++row) {
    for (std::size_t bit = 0; bit < static_cast<std::size_t>(count) * bits; bit += bits)
      values.push_back(static_cast<std::uint8_t>(bytes.values[row * row_bytes + bit / 8]) >> bit % 8 &
                       ((1 << bits) - 1));
  }
  return values;
}

void product_in_blocks(Context& c) {
  c.ignore({"accuracy_level"});  // the least precision that will do
  const int units = c.integer("N");
  const int depth = c.integer("K");
  Blocks blocks{{c.integer("bits", 4), c.integer("block_size")}, {}, {}, {}};
  const auto [bits, block] = blocks.options;
  require((bits == 2 || bits == 4 || bits == 8) && block >= 16 && block <= max_elements && units > 0 &&
              depth == c.shape().back() && depth > 0,
          "it needs 2, 4 or 8 bits, blocks of 16 or more, and the K of its input");
  require(!c.has_input(4) && c.integer("weight_prepacked", 0) == 0,
          "g_idx and prepacked weights are not supported");
  const int count = detail::ceil_div(depth, block);
  blocks.steps = unpacked(c.known(1), units, depth, bits);
  blocks.scales = elements_of<float>(c.known(2));
  if (c.has_input(3) && is_floating(c.known(3).info.type)) {
    blocks.zero_points = elements_of<std::uint8_t>(c.known(3));
    require(std::ranges::equal(blocks.zero_points, elements_of<float>(c.known(3))),
            "zero points that are no whole bytes are not supported");
  } else if (c.has_input(3)) {
    blocks.zero_points = unpacked(c.known(3), units, count, bits);
  }
  give_with_bias(c, blockwise_product(c.b, c.input(), blocks), 5);
}

// Returns rows of `count` floats for rows of bytes that hold pairs.
int split_nibbles(ModelBuilder& b, int bytes, int count) {
  const int whole = dequantize(b, bytes);
  const int high = unary(b, Function::round, unary(b, Function::linear, whole, 1.0F / 16, -7.5F / 16));
  const int low = binary(b, Operation::add, unary(b, Function::linear, high, -16, 0), whole);
  Shape shape = b.shape(bytes);
  shape.dims[shape.rank - 1] *= 2;
  return slice_axis(b, reshape(b, stack(b, {low, high}, -1), shape), -1, 0, count);
}

// The rows are picked first, and only they are dequantized.
void gather_in_blocks(Context& c) {
  ModelBuilder& b = c.b;
  constexpr int uint8_element = 2;
  const int bits = c.integer("bits", 4);
  const int block = c.integer("block_size", 128);
  const int rank = c.shape().rank;
  require(rank >= 2 && existing_axis(c.integer("gather_axis", 0), rank) == 0 &&
              existing_axis(c.integer("quantize_axis", 1), rank) == rank - 1 && block > 0 &&
              (bits == 4 || bits == 8),
          "only rows of 4 or 8 bits, with their blocks along the last axis, are supported");
  const bool is_bytes = c.scope.precision(c.node.inputs[0]).element == uint8_element;
  const int depth = c.shape().back() * (is_bytes ? 8 / bits : 1);
  const auto rows = [&](int position, int count) {
    const int picked = b.add(GatherOptions{}, {c.input(position), c.input(1)});
    return is_bytes && bits == 4 && position != 2 ? split_nibbles(b, picked, count) : dequantize(b, picked);
  };
  Integers places(depth);
  for (int i = 0; std::int64_t& place : places) place = i++ / block;
  const auto spread = [&](int position) {
    const int own = rows(position, c.shape(2).back());
    return b.add(GatherOptions{-1}, {own, integers(b, places, ElementType::int32)});
  };
  const int zero_points =
      c.has_input(3) ? spread(3) : scalar(b, is_bytes ? static_cast<float>(1 << (bits - 1)) : 0);
  const int scales = spread(2);
  c.give(binary(b, Operation::multiply, binary(b, Operation::subtract, rows(0, depth), zero_points), scales));
}

constexpr Translator integer_operators[] = {
    {"com.microsoft.DynamicQuantizeLSTM", quantized_lstm},
    {"com.microsoft.DynamicQuantizeMatMul",
     [](Context& c) {
       give_with_bias(c, dynamic_matrix_product(c, c.input(), {c.input(1), c.input(2), c.optional_input(3)}),
                      4);
     }},
    {"com.microsoft.GatherBlockQuantized", gather_in_blocks},
    {"com.microsoft.MatMulIntegerToFloat",
     [](Context& c) {
       give_with_bias(c, product_of_bytes(c, 2, 4, {c.input(1), c.input(3), c.optional_input(5)}), 6);
     }},
    {"com.microsoft.MatMulNBits", product_in_blocks},
    {"com.microsoft.QGemm", quantized_gemm},
    {"com.microsoft.QLinearAdd", of_two},
    {"com.microsoft.QLinearAveragePool", of_one},
    {"com.microsoft.QLinearConcat", of_many},
    {"com.microsoft.QLinearGlobalAveragePool", of_one},
    {"com.microsoft.QLinearLeakyRelu", of_one},
    {"com.microsoft.QLinearMul", of_two},
    {"com.microsoft.QLinearReduceMean", of_one},
    {"com.microsoft.QLinearSigmoid", of_one},
    {"com.microsoft.QLinearSoftmax", of_one},
    {"com.microsoft.QLinearWhere", quantized_choice},
};

}  // namespace

std::span<const Translator> integer_operator_translators() { return integer_operators; }

}  // namespace ingot::tool::onnx
