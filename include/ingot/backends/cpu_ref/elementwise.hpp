// Activations, arithmetic and conversions on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/activation.hpp"
#include "ingot/layers/binary.hpp"
#include "ingot/layers/quantize.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct LibraryMaths {
  static float exp(float x) { return std::exp(x); }
  static float expm1(float x) { return std::expm1(x); }
  static float tanh(float x) { return std::tanh(x); }
  static float erfc(float x) { return std::erfc(x); }
  static float sqrt(float x) { return std::sqrt(x); }
};

constexpr std::int8_t combine_int8(Operation operation, const BinaryRescales& rescales, std::int32_t a,
                                   std::int32_t b) {
  a -= rescales.zero_points[0];
  b -= rescales.zero_points[1];
  if (operation != Operation::multiply) {
    a = rescales.operands[0](a * (1 << BinaryRescales::headroom));
    b = rescales.operands[1](b * (1 << BinaryRescales::headroom));
  }
  return rescales.range(rescales.result(combine(operation, a, b)));
}

template <class T, class Combine>
void broadcast(const Shape& a_shape, const Shape& b_shape, const Shape& shape, const T* a, const T* b,
               T* output, Combine combined) {
  for (int i = 0; i < shape.elements(); ++i) {
    output[i] = combined(a[broadcast_index(a_shape, shape, i)], b[broadcast_index(b_shape, shape, i)]);
  }
}

}  // namespace detail::ref

template <UnaryOptions Options>
struct Implementation<CpuRef, Unary<Options>> {
  template <class S>
  struct For : detail::ref::Reference {
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr std::uint64_t in_place = 1;

    static constexpr std::int8_t entry(const OperandNumbers& numbers, int index) {
      return detail::activate(Options, numbers.input(), numbers.output(), index - 128);
    }
    using Tables = detail::TablesIf<quantized, Table<&entry, 256, 300>>;

    static void run(const auto& arguments) {
      const auto* input = arguments.input();
      auto* output = arguments.output();
      for (int i = 0; i < S::input().shape.elements(); ++i) {
        if constexpr (quantized)
          output[i] = arguments.table()[input[i] + 128];
        else
          output[i] = detail::activate<detail::ref::LibraryMaths>(Options, input[i]);
      }
    }
  };
};

template <BinaryOptions Options>
struct Implementation<CpuRef, Binary<Options>> {
  template <class S>
  struct For : detail::ref::Reference {
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr std::uint64_t in_place = 0b11;

    static constexpr detail::BinaryRescales rescales(const OperandNumbers& numbers) {
      return detail::binary_rescales(Options, numbers.input(0), numbers.input(1), numbers.output());
    }
    using Tables = detail::TablesIf<quantized, Table<&rescales>>;

    static void run(const auto& arguments) {
      detail::ref::broadcast(
          S::input(0).shape, S::input(1).shape, S::output().shape, arguments.template input<0>(),
          arguments.template input<1>(), arguments.output(), [&](auto a, auto b) {
            if constexpr (quantized) {
              return detail::ref::combine_int8(Options.operation, *arguments.table(), a, b);
            } else {
              return detail::bounds_of(Options.activation)(detail::combine(Options.operation, a, b));
            }
          });
    }
  };
};

template <ConvertOptions Options>
struct Implementation<CpuRef, Convert<Options>> {
  template <class S>
  struct For : detail::ref::Reference {
    using Conversion = detail::Conversion<Storage<S::input().type>, Storage<Options.to>>;
    using Tables = std::tuple<Table<&Conversion::of>>;
    static constexpr std::uint64_t in_place = 1;

    static void run(const auto& arguments) {
      const Conversion convert = *arguments.table();
      for (int i = 0; i < S::input().shape.elements(); ++i)
        arguments.output()[i] = convert(arguments.input()[i]);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
