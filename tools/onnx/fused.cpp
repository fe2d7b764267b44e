// The float operators that ONNX Runtime's optimizers write in the place of several standard ones.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {

namespace {

int plus_optional(Context& c, int x, int position) {
  return c.has_input(position) ? binary(c.b, Operation::add, x, c.input(position)) : x;
}

std::map<std::string, Attribute> with_epsilon(Context& c) {
  Attribute epsilon;
  epsilon.floats = {c.real("epsilon", 1e-12F)};
  return {{"epsilon", epsilon}};
}

template <bool Simplified>
void skip_norm(Context& c) {
  const int sum = binary(c.b, Operation::add, plus_optional(c, c.input(), Simplified ? 3 : 4), c.input(1));
  c.give(c.delegate(Simplified ? "RMSNormalization" : "LayerNormalization",
                    {sum, c.input(2), Simplified ? -1 : c.optional_input(3)}, 1, with_epsilon(c))
             .front());
  c.give(sum, 3);
}

void embed_and_normalize(Context& c) {
  ModelBuilder& b = c.b;
  c.ignore({"mask_index_type"});
  require(c.shape().rank == 2, "its ids need 2 dimensions");
  const auto rows = [&](int table, int ids) { return b.add(GatherOptions{}, {c.input(table), ids}); };
  const int places = rows(3, c.has_input(8) ? c.input(8) : positions(b, b.length(c.input(), 1)));
  int sum = binary(b, Operation::add, rows(2, c.input()), places);
  if (c.has_input(1)) sum = binary(b, Operation::add, sum, rows(4, c.input(1)));
  const int normalized =
      c.delegate("LayerNormalization", {sum, c.input(5), c.input(6)}, 1, with_epsilon(c)).front();
  const int counts =
      c.has_input(7)
          ? cast(b, reduce(b, Reduction::sum, dequantize(b, c.input(7)), {1}, false), ElementType::int32)
          : zeros(b, {ElementType::int32, {c.shape()[0]}});
  c.give_all({normalized, counts, sum});
}

void quick_gelu(Context& c) {
  const int gate =
      unary(c.b, Function::sigmoid, unary(c.b, Function::linear, c.input(), c.real("alpha", 1.702F), 0));
  c.give(binary(c.b, Operation::multiply, c.input(), gate));
}

void scaled_product(Context& c) {
  const auto operand = [&](int position, const char* turns, const char* moves) {
    const int rank = c.shape(position).rank;
    Shape order = all_axes(rank);
    if (c.integer(moves, 0) != 0 && rank > 2) std::rotate(order.dims, order.dims + 1, order.dims + rank - 1);
    if (c.integer(turns, 0) != 0 && rank > 1) std::swap(order.dims[rank - 1], order.dims[rank - 2]);
    return transpose(c.b, c.input(position), order);
  };
  const int left = operand(0, "transA", "transBatchA");
  const int product = matrix_product(c.b, left, operand(1, "transB", "transBatchB"));
  const float alpha = c.real("alpha", 1);
  c.give(alpha == 1 ? product : binary(c.b, Operation::multiply, product, scalar(c.b, alpha)));
}

void with_activation(Context& c) {
  const std::string name = c.text("activation");
  const Attribute* list = c.attribute("activation_params");
  std::map<std::string, Attribute> settings;
  for (const std::size_t i : {0, 1}) {
    const char* key = name == "Clip" ? (i == 0 ? "min" : "max") : i == 0 ? "alpha" : "beta";
    if (const Attribute* own = c.attribute(i == 0 ? "activation_alpha" : "activation_beta"))
      settings[key] = *own;
    if (list != nullptr && i < list->floats.size()) settings[key].floats = {list->floats[i]};
  }
  const int sums = plus_optional(
      c,
      c.delegate(c.node.type == "FusedConv" ? "Conv" : "Gemm", {c.input(), c.input(1), c.optional_input(2)})
          .front(),
      3);
  c.give(name.empty() ? sums : c.delegate(name, {sums}, 1, settings).front());
}

constexpr Translator fused[] = {
    {"com.microsoft.BiasGelu",
     [](Context& c) { c.give(unary(c.b, Function::gelu, plus_optional(c, c.input(), 1))); }},
    {"com.microsoft.EmbedLayerNormalization", embed_and_normalize},
    {"com.microsoft.FastGelu",
     [](Context& c) { c.give(unary(c.b, Function::gelu_tanh, plus_optional(c, c.input(), 1))); }},
    {"com.microsoft.FusedConv", with_activation},
    {"com.microsoft.FusedGemm", with_activation},
    {"com.microsoft.FusedMatMul", scaled_product},
    {"com.microsoft.Gelu", [](Context& c) { c.give(unary(c.b, Function::gelu, c.input())); }},
    {"com.microsoft.QuickGelu", quick_gelu},
    {"com.microsoft.SkipLayerNormalization", skip_norm<false>},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skip_norm<true>},
};

}  // namespace

std::span<const Translator> fused_translators() { return fused; }

}  // namespace ingot::tool::onnx
