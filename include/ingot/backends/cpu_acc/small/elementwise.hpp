// Activations, arithmetic and conversions on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/lookup.hpp"
#include "ingot/backends/cpu_acc/masks.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/common/loop_nest.hpp"
#include "ingot/small/arithmetic.hpp"
#include "ingot/small/conversion.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::acc {

template <class S>
struct UnaryWorkload : Tuned<S> {
  static constexpr UnaryOptions options = S::template Layer<0>::options;
  static constexpr int elements = S::input().shape.elements();

  static void run(const auto& arguments) {
    using F = small_core::FloatLanes;
    const auto* const input = arguments.input();
    auto* const output = arguments.output();
    if constexpr (is_quantized(S::input().type)) {
      small_core::apply_slopes<elements>(input, *table<"slopes", TwoSlopes<std::int16_t>>(arguments), output);
    } else {
      constexpr bool is_short = options.function <= Function::linear || options.function == Function::abs;
      small_core::each_vector<F, elements, is_short>([&](int i, auto count) INGOT_INLINE_LAMBDA {
        F::store<count>(small_core::apply<options>(F::load<count>(input + i)), output + i);
      });
    }
  }
};

template <class S>
struct BinaryWorkload : Tuned<S> {
  static constexpr BinaryOptions options = S::template Layer<0>::options;
  static constexpr Shape shapes[] = {S::input(0).shape, S::input(1).shape};
  static constexpr auto nest = LoopNest<2>::over(S::output().shape, shapes, native_machine);
  static constexpr ElementType type = S::input().type;

  INGOT_INLINE static decltype(auto) combiner([[maybe_unused]] const auto& arguments) {
    if constexpr (has_int8_combiner(options, type))
      return *table<"combiner", small_core::Int8Combiner<options.operation>>(arguments);
    else if constexpr (is_quantized(type))
      return *table<"rescales", small_core::IntegerCombiner<options.operation, Storage<type>>>(arguments);
    else
      return small_core::FloatCombiner<options.operation, bounds_of(options.activation)>{};
  }

  static void run(const auto& arguments) {
    constexpr int length = nest.dims[0];
    const Storage<type>* operands[] = {arguments.template input<0>(), arguments.template input<1>()};
    [[maybe_unused]] Storage<type> tiled[nest.joined_rows > 1 ? length : 1];
    if constexpr (nest.is_tiled(0) || nest.is_tiled(1)) {
      const Storage<type>*& repeated = operands[nest.is_tiled(0) ? 0 : 1];
      for (unsigned i = 0; i < length; ++i) tiled[i] = repeated[i % (length / nest.joined_rows)];
      repeated = tiled;
    }
    for (int row = 0; row < nest.rows(); ++row) {
      combiner(arguments).template run<length, nest.strides[0][0], nest.strides[1][0]>(
          operands[0] + nest.start(0, row), operands[1] + nest.start(1, row),
          arguments.output() + row * length);
    }
  }
};

template <class S>
struct ConvertWorkload : Tuned<S> {
  static void run(const auto& arguments) {
    small_core::convert<S::input().shape.elements(),
                        S::template Layer<0>::options.rounding == Rounding::ties_to_even>(
        arguments.input(), *table<"scales", ConversionScales>(arguments), arguments.output());
  }
};

// Bytes go through a table.
template <class Layer, template <class> class Wider>
struct LookupOr : ClaimsOf<Layer> {
  template <class S>
  using For = std::conditional_t<size_of(S::input().type) == 1, Lookup<S>,
                                 std::conditional_t<runs_reference<S>, ref::ReferenceFor<S>, Wider<S>>>;
};

}  // namespace detail::acc

template <UnaryOptions Options>
struct Implementation<CpuAcc, Unary<Options>>
    : detail::acc::LookupOr<Unary<Options>, detail::acc::UnaryWorkload> {};

template <ConvertOptions Options>
struct Implementation<CpuAcc, Convert<Options>>
    : detail::acc::LookupOr<Convert<Options>, detail::acc::ConvertWorkload> {};

template <BinaryOptions Options>
struct Implementation<CpuAcc, Binary<Options>> : detail::acc::ClaimsOf<Binary<Options>> {
  template <class S>
  using For = std::conditional_t<detail::works_on_masks(Options, S::input().type),
                                 detail::acc::BinaryMasks<S>, detail::acc::BinaryWorkload<S>>;
};

template <AddNOptions Options>
struct Implementation<CpuAcc, AddN<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      const std::int8_t* terms[S::input_count];
      for (int i = 0; i < S::input_count; ++i)
        terms[i] = static_cast<const std::int8_t*>(arguments.inputs[i]);
      detail::small_core::add_all<S::output().shape.elements()>(
          terms, *detail::table<"rescale", detail::TermRescale>(arguments), arguments.output());
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
