// Lengths that vary from run to run, as an importer computes with them.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace ingot::tool {

// A sum of a number and of symbols, each with a factor.
struct Formula {
  std::int64_t offset = 0;
  std::map<int, std::int64_t> factors;

  Formula(std::int64_t value = 0) : offset(value) {}
  static Formula of_symbol(int symbol);

  [[nodiscard]] bool is_fixed() const { return factors.empty(); }
  friend bool operator==(const Formula&, const Formula&) = default;
  friend bool operator<(const Formula& a, const Formula& b) {
    return std::tie(a.offset, a.factors) < std::tie(b.offset, b.factors);
  }
};

// These throw a Refusal for a result that is far too large for a length.
Formula operator+(Formula a, const Formula& b);
Formula operator-(const Formula& a, const Formula& b);
Formula operator*(Formula a, std::int64_t factor);
// Gives nothing unless every term divides.
std::optional<Formula> exact_quotient(Formula a, std::int64_t divisor);

// The real lengths of some of a tensor's axes. Its shape holds their bounds.
using Lengths = std::map<int, Formula>;

struct Symbol {
  enum class Kind : std::uint8_t {
    given,    // by the caller
    kept,     // as state, which starts at 0 and then becomes `formula`
    counted,  // by a layer, in `tensor`
    derived   // `formula` over `divisor`, rounded down, and at most `cap`
  };

  Kind kind = Kind::given;
  std::string name;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t at_bounds = most;  // its value when all others have their most
  int tensor = -1;
  Formula formula{};
  int divisor = 1;
  int cap = INT32_MAX;
};

// The symbols of a model, and what each run must check about them.
class Symbols {
 public:
  struct Check {
    Formula formula;
    std::int64_t least = 0;
    std::int64_t most = 0;
    std::string subject;
  };

  std::vector<Symbol> list;
  std::vector<Check> checks;

  Formula add(Symbol symbol);

  [[nodiscard]] std::int64_t least(const Formula& formula) const;
  [[nodiscard]] std::int64_t most(const Formula& formula) const { return -least(formula * -1); }
  // Returns the size of an axis that has this length.
  [[nodiscard]] int dimension(const Formula& formula) const;

  Formula divided(const Formula& formula, std::int64_t divisor);
  Formula smaller(const Formula& a, const Formula& b);
  Formula larger(const Formula& a, const Formula& b) { return a + b - smaller(a, b); }

  // Throws a Refusal if no run could pass the check.
  void check(const Formula& formula, std::int64_t low, std::int64_t high, const std::string& subject);

 private:
  [[nodiscard]] std::int64_t at_bounds(const Formula& formula) const;
  Formula derive(const Formula& formula, int divisor, int cap);
};

}  // namespace ingot::tool
