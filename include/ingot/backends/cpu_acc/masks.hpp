// Comparisons, logic, choices and plain integers on CpuAcc, for both families of kernels.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/binary.hpp"
#include "ingot/common/masks.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S, class Places = std::make_integer_sequence<int, S::input_count>>
struct Masks;

template <class S, int... Place>
struct Masks<S, std::integer_sequence<int, Place...>> : Tuned<S> {
  static constexpr Shape shapes[] = {S::input(Place).shape...};
  static constexpr auto nest = LoopNest<S::input_count>::over(S::output().shape, shapes);

  template <class T>
  INGOT_INLINE static T one(std::uint8_t is_first, T first, T second) {
    return is_first != 0 ? first : second;
  }
  template <class T>
  INGOT_INLINE static auto one(T a, T b) {
    constexpr BinaryOptions options = S::template Layer<0>::options;
    if constexpr (options.operation == Operation::logical_and)
      return static_cast<T>(a & b);
    else if constexpr (options.operation == Operation::logical_or)
      return static_cast<T>(a | b);
    else if constexpr (gives_bool(options.operation))
      return ref::compare(options.operation, a, b);
    else
      return ref::calculate(options, a, b);
  }

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    each_element<nest>([](auto... lanes) INGOT_INLINE_LAMBDA { return one(lanes...); }, arguments.output(),
                       part.row_blocks(nest.rows()), std::integer_sequence<int, Place...>{},
                       arguments.template input<Place>()...);
  }
};

template <class S>
struct CheckedDivision : Masks<S> {
  static Status run(const auto& arguments) {
    const Status status = ref::check_divisors(S::input(1).shape.elements(), arguments.template input<1>());
    if (status.ok()) Masks<S>::run(arguments);
    return status;
  }
};

template <class S>
using BinaryMasks = std::conditional_t<S::template Layer<0>::options.operation == Operation::divide,
                                       CheckedDivision<S>, Masks<S>>;

}  // namespace detail::acc

template <>
struct Implementation<CpuAcc, Select> : detail::acc::ClaimsOf<Select> {
  template <class S>
  using For = detail::acc::Masks<S>;
};

}  // namespace ingot::inline INGOT_ISA
