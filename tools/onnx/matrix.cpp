// Matrix products.
#include <cmath>

#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

// With a bias of one value per column it is one layer, and can run on integers.
void general_product(Context& c) {
  ModelBuilder& b = c.b;
  const auto times = [&](int x, float factor) {
    require(is_floating(b.type(x)) || factor == std::floor(factor), "integers need a whole alpha and beta");
    return factor == 1 ? x : binary(b, Operation::multiply, x, c.like(x, factor));
  };
  require(c.shape().rank >= 1 && c.shape(1).rank == 2, "it multiplies a tensor by a matrix");
  const bool is_row = c.shape().rank == 1;
  const MatMulOptions options{c.integer("transA", 0) != 0 && !is_row, c.integer("transB", 0) != 0};
  const int product =
      remove_axes(b, b.add(options, {with_rank(b, c.input(), 2), c.input(1)}), is_row ? Shape{0} : Shape{});
  const float alpha = c.real("alpha", 1);
  const float beta = c.real("beta", 1);
  if (!c.has_input(2) || beta == 0) return c.give(times(product, alpha));
  const int columns = b.shape(product).back();
  const int bias = times(c.input(2), beta);
  if (alpha != 1 || options.transpose_a || !is_floating(b.type(product)) || !b[c.input(1)].is_constant() ||
      !b[bias].is_constant() || b.shape(bias).back() != columns || b.shape(bias).elements() != columns)
    return c.give(binary(b, Operation::add, times(product, alpha), bias));
  c.give(b.add(FullyConnectedOptions{.keep_dims = c.shape().rank != 2 && c.corrects()},
               {c.input(), options.transpose_b ? c.input(1) : transpose(b, c.input(1), {1, 0}),
                reshape(b, bias, {columns})}));
}

// A tensor with a letter for each axis. Digits stand for those of an ellipsis.
struct Term {
  int tensor;
  std::string letters;

  static std::string expanded(std::string letters, int ellipsis) {
    if (const std::size_t at = letters.find("..."); at != std::string::npos)
      letters.replace(at, 3, std::string("543210").substr(6 - std::clamp(ellipsis, 0, 6)));
    return letters;
  }
  [[nodiscard]] bool has(char letter) const { return letters.find(letter) != std::string::npos; }
  [[nodiscard]] std::string where(auto keeps) const {
    std::string kept;
    std::ranges::copy_if(letters, std::back_inserter(kept), keeps);
    return kept;
  }

  // Sums over the axes that `order` lacks, and puts the others in its order.
  [[nodiscard]] int as(ModelBuilder& b, const std::string& order) const {
    const std::string kept = where([&](char letter) { return order.find(letter) != std::string::npos; });
    require(kept.size() == order.size(), "a letter repeats within a term, or the output has one of its own");
    Shape summed;
    for (int axis = 0; const char letter : letters) {
      if (order.find(letter) == std::string::npos) summed.append(axis);
      ++axis;
    }
    Shape places;
    for (const char letter : order) places.append(static_cast<int>(kept.find(letter)));
    return transpose(b, reduce(b, Reduction::sum, tensor, summed, false), places);
  }
};

Term contracted(ModelBuilder& b, const Term& left, const Term& right, const Term& later) {
  const std::string batch = left.where([&](char letter) { return right.has(letter) && later.has(letter); });
  const std::string depth = left.where([&](char letter) { return right.has(letter) && !later.has(letter); });
  const std::string rows = left.where([&](char letter) { return !right.has(letter) && later.has(letter); });
  const std::string columns =
      right.where([&](char letter) { return !left.has(letter) && later.has(letter); });
  const auto first = static_cast<int>(batch.size());
  Shape free;
  const auto matrices = [&](const Term& term, const std::string& own) {
    const int x = term.as(b, batch + own + depth);
    const Shape& shape = b.shape(x);
    const int end = first + static_cast<int>(own.size());
    free = free.then(shape, first, end);
    return reshape(
        b, x, shape.part(0, first).then({shape.product(first, end), shape.product(end, shape.rank)}, 0, 2));
  };
  const Ids operands = {matrices(left, rows), matrices(right, columns)};
  const int product = b.add(MatMulOptions{.transpose_b = true}, operands);
  require(first + free.rank <= max_rank, detail::invalid_shape);
  return {reshape(b, product, b.shape(product).part(0, first).then(free, 0, free.rank)),
          batch + rows + columns};
}

void einstein_sum(Context& c) {
  std::string equation = c.text("equation");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  std::istringstream inputs(equation.substr(0, arrow) + ",");
  std::vector<Term> terms;
  std::string all;
  int ellipsis = 0;
  for (std::string letters; std::getline(inputs, letters, ',');) {
    const int x = c.input(static_cast<int>(terms.size()));
    const int rank = c.b.shape(x).rank;
    const Term& term =
        terms.emplace_back(Term{x, Term::expanded(letters, rank + 3 - static_cast<int>(letters.size()))});
    require(std::ssize(term.letters) == rank &&
                std::ssize(std::set(term.letters.begin(), term.letters.end())) == rank,
            "a term does not fit its input, or repeats a letter");
    ellipsis =
        std::max(ellipsis, static_cast<int>(term.where([](char letter) { return letter <= '9'; }).size()));
    all += term.letters;
  }
  require(std::ssize(terms) == c.input_count(), "the equation does not fit the inputs");
  std::ranges::sort(all);
  const std::string implied = "..." + Term{0, all}.where([&](char letter) {
    return letter > '9' && std::ranges::count(all, letter) == 1;
  });
  const std::string output =
      Term::expanded(arrow == std::string::npos ? implied : equation.substr(arrow + 2), ellipsis);
  for (std::size_t i = 1; i < terms.size(); ++i) {
    Term later{0, output};
    for (std::size_t j = i + 1; j < terms.size(); ++j) later.letters += terms[j].letters;
    terms[0] = contracted(c.b, terms[0], terms[i], later);
  }
  c.give(terms[0].as(c.b, output));
}

constexpr Translator products[] = {
    {"Einsum", einstein_sum},
    {"Gemm", general_product},
    {"MatMul", [](Context& c) { c.give(matrix_product(c.b, c.input(), c.input(1))); }},
    {"MatMulInteger",
     [](Context& c) {
       if (c.node.is_dynamic)
         return c.give(dynamic_matrix_product(c, c.input(), {c.input(1), c.input(2), c.optional_input(3)}));
       const int right = centered(c, c.input(1), 3, -1);
       c.give(matrix_product(c.b, centered(c, c.input(), 2, -2), right));
     }},
    {"QLinearMatMul",
     [](Context& c) {
       const int right = dequantized(c, c.input(3), 4, -1);
       c.give(quantized(c, matrix_product(c.b, dequantized(c, c.input(), 1, -2), right), 6, -2));
     }},
};

}  // namespace

int matrix_product(ModelBuilder& b, int left, int right) {
  const bool is_row = b.shape(left).rank == 1;
  const bool is_column = b.shape(right).rank == 1;
  const int result = b.add(MatMulOptions{}, {is_row ? insert_axis(b, left, 0) : left,
                                             is_column ? insert_axis(b, right, 1) : right});
  return remove_axes(b, result,
                     is_row && is_column ? Shape{-2, -1}
                     : is_row            ? Shape{-2}
                     : is_column         ? Shape{-1}
                                         : Shape{});
}

std::span<const Translator> matrix_translators() { return products; }

}  // namespace ingot::tool::onnx
