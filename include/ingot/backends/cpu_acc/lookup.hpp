// Functions of one byte as tables: a chain of int8 activations, or a conversion.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/elementwise_fusion.hpp"
#include "ingot/common/lookup.hpp"
#include "ingot/layers/quantize.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <class S, auto Entry>
struct LookupWorkload : Workload {
  static constexpr const char* kernel = "lookup";
  static constexpr std::uint64_t in_place = 1;
  using Tables = std::tuple<Table<Entry, 256, 300 * S::layer_count>>;
  static constexpr Division division = Division::of_rows(S::input().shape.elements(), 1, 1, 64);

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    const Range own = division.span_of(part.grains(division.grains()));
    look_up(arguments.input() + own.begin, own.end - own.begin, arguments.table(),
            arguments.output() + own.begin);
  }
};

template <class S>
constexpr auto conversion_entry(const OperandNumbers& numbers, int bits) {
  using From = Storage<S::input().type>;
  return Conversion<From, Storage<S::output().type>, S::template Layer<0>::options.rounding>::of(numbers)(
      static_cast<From>(bits));
}

template <class S>
struct ActivationLookup : LookupWorkload<S, &activation_entry<S>> {};
template <class S>
struct ConversionLookup : LookupWorkload<S, &conversion_entry<S>> {};

}  // namespace ingot::inline INGOT_ISA::detail::acc
