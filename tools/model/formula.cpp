#include <algorithm>

#include "ingot/core/tensor.hpp"
#include "model/formula.hpp"
#include "model/report.hpp"

namespace ingot::tool {

namespace {

void require_moderate(const Formula& formula) {
  const auto is_moderate = [](std::int64_t value) { return value >= -max_elements && value <= max_elements; };
  require(
      is_moderate(formula.offset) && formula.factors.size() <= max_rank &&
          std::ranges::all_of(formula.factors, [&](const auto& term) { return is_moderate(term.second); }),
      "a length that it computes is too large, or has too many terms");
}

std::int64_t floor_quotient(std::int64_t value, std::int64_t divisor) {
  return (value < 0 ? value + 1 - divisor : value) / divisor;
}

}  // namespace

Formula Formula::of_symbol(int symbol) {
  Formula formula;
  formula.factors[symbol] = 1;
  return formula;
}

Formula operator+(Formula a, const Formula& b) {
  require_moderate(a);
  require_moderate(b);
  a.offset += b.offset;
  for (const auto& [symbol, factor] : b.factors) {
    a.factors[symbol] += factor;
    if (a.factors[symbol] == 0) a.factors.erase(symbol);
  }
  require_moderate(a);
  return a;
}

Formula operator-(const Formula& a, const Formula& b) { return a + b * -1; }

Formula operator*(Formula a, std::int64_t factor) {
  require_moderate(a);
  require_moderate(factor);
  if (factor == 0) return 0;
  a.offset *= factor;
  for (auto& [symbol, own] : a.factors) own *= factor;
  require_moderate(a);
  return a;
}

std::optional<Formula> exact_quotient(Formula a, std::int64_t divisor) {
  bool divides = a.offset % divisor == 0;
  a.offset /= divisor;
  for (auto& [symbol, factor] : a.factors) {
    divides = divides && factor % divisor == 0;
    factor /= divisor;
  }
  return divides ? std::optional(a) : std::nullopt;
}

Formula Symbols::add(Symbol symbol) {
  require_moderate(symbol.least);
  require_moderate(symbol.most);
  list.push_back(std::move(symbol));
  return Formula::of_symbol(static_cast<int>(list.size()) - 1);
}

std::int64_t Symbols::least(const Formula& formula) const {
  std::int64_t sum = formula.offset;
  for (const auto& [symbol, factor] : formula.factors)
    sum += factor * (factor > 0 ? list[symbol].least : list[symbol].most);
  return sum;
}

std::int64_t Symbols::at_bounds(const Formula& formula) const {
  std::int64_t sum = formula.offset;
  for (const auto& [symbol, factor] : formula.factors) sum += factor * list[symbol].at_bounds;
  return sum;
}

// A difference of two symbols is mostly one length in other words, and must fit the tensors that have that
// one.
int Symbols::dimension(const Formula& formula) const {
  if (formula.is_fixed())
    return static_cast<int>(std::clamp<std::int64_t>(formula.offset, INT32_MIN, INT32_MAX));
  return detail::to_dimension(formula.factors.size() > 1 && at_bounds(formula) > 0 ? at_bounds(formula)
                                                                                   : most(formula));
}

Formula Symbols::derive(const Formula& formula, int divisor, int cap) {
  const auto value = [&](std::int64_t sum) {
    return std::min<std::int64_t>(floor_quotient(sum, divisor), cap);
  };
  if (value(least(formula)) == value(most(formula))) return value(least(formula));
  const auto same = std::ranges::find_if(list, [&](const Symbol& one) {
    return one.kind == Symbol::Kind::derived && one.formula == formula && one.divisor == divisor &&
           one.cap == cap;
  });
  if (same != list.end()) return Formula::of_symbol(static_cast<int>(same - list.begin()));
  return add({Symbol::Kind::derived, "length", value(least(formula)), value(most(formula)),
              value(at_bounds(formula)), -1, formula, divisor, cap});
}

Formula Symbols::divided(const Formula& formula, std::int64_t divisor) {
  require_moderate(divisor);
  if (const auto whole = exact_quotient(formula - formula.offset, divisor))
    return *whole + floor_quotient(formula.offset, divisor);
  return derive(formula, static_cast<int>(divisor), INT32_MAX);
}

Formula Symbols::smaller(const Formula& a, const Formula& b) {
  if (most(a - b) <= 0) return a;
  if (least(a - b) >= 0) return b;
  if (a.is_fixed() || b.is_fixed())
    return derive(a.is_fixed() ? b : a, 1, static_cast<int>((a.is_fixed() ? a : b).offset));
  return b + derive(a - b, 1, 0);
}

void Symbols::check(const Formula& formula, std::int64_t low, std::int64_t high, const std::string& subject) {
  if (least(formula) >= low && most(formula) <= high) return;
  require(most(formula) >= low && least(formula) <= high, "no length within the bounds fits it");
  const auto is_same = [&](const Check& one) {
    return one.formula == formula && one.least == low && one.most == high;
  };
  if (std::ranges::none_of(checks, is_same)) checks.push_back({formula, low, high, subject});
  // What follows may rely on it.
  if (formula.factors.size() != 1) return;
  const auto [symbol, factor] = *formula.factors.begin();
  if (factor > 0 && list[symbol].kind != Symbol::Kind::kept)
    list[symbol].least = std::max(list[symbol].least, -floor_quotient(formula.offset - low, factor));
}

}  // namespace ingot::tool
