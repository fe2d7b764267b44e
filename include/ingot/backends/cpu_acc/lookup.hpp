// Functions of one byte as tables: a chain of int8 activations, or a conversion.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/common/lookup.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <class S>
struct Lookup : Tuned<S> {
  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    constexpr Division division = Lookup::division;
    const Range own = division.span_of(part.row_blocks(division.row_blocks()));
    look_up(arguments.input() + own.begin, own.end - own.begin,
            table<"entries", Storage<S::output().type>>(arguments), arguments.output() + own.begin);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc
