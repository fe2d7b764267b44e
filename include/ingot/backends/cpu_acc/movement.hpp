// The layers that only move elements. Padding and strided copies gain from kernels of their own.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/indexing.hpp"
#include "ingot/backends/cpu_ref/lengths.hpp"
#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/backends/cpu_ref/suppression.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/backends/cpu_ref/variable.hpp"
#include "ingot/backends/cpu_ref/wrapped.hpp"
#include "ingot/common/copy.hpp"
#include "ingot/common/generate.hpp"
#include "ingot/common/pad.hpp"
#include "ingot/common/walk.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

// CpuRef's loop, inlined so that every shape in it is a constant.
template <class S>
struct FixedLoop : ref::ReferenceFor<S> {
  [[gnu::flatten]] static auto run(const auto& arguments) { return ref::ReferenceFor<S>::run(arguments); }
};

struct AsFixedLoop {
  template <class S>
  using For = FixedLoop<S>;
};

// Concat and Stack.
struct Joining {
  template <class S>
  struct For : Tuned<S> {
    static constexpr auto rows =
        static_cast<int>(rows_before(S::output().shape, S::template Layer<0>::options.axis));

    template <class Extent = Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      using T = Storage<S::output().type>;
      const Range own = part.row_blocks(rows);
      T* place = arguments.output();
      const auto join = [&](auto input) INGOT_INLINE_LAMBDA {
        constexpr int length = S::input(decltype(input)::value).shape.elements() / rows;
        spread_rows<length, For::division.output_row>(static_cast<const T*>(arguments.inputs[input]), own,
                                                      place);
        place += length;
      };
      repeat<S::input_count>(join);
    }
  };
};

}  // namespace detail::acc

template <PadOptions Options>
struct Implementation<CpuAcc, Pad<Options>> : detail::acc::ClaimsOf<Pad<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      detail::pad<S::input().shape, Options.before, S::output().shape>(
          arguments.input(), detail::ref::ReferenceFor<S>::value(arguments), arguments.output());
    }
  };
};

template <class Layer>
  requires detail::Walks<decltype(Layer::options)>
struct Implementation<CpuAcc, Layer> : detail::acc::ClaimsOf<Layer> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      constexpr detail::Walk loops = detail::ref::ReferenceFor<S>::loops;
      detail::walk<loops>(arguments.input() + loops.first, arguments.output(), part);
    }
  };
};

template <class Layer>
  requires detail::Remaps<decltype(Layer::options)>
struct Implementation<CpuAcc, Layer> : detail::acc::AsFixedLoop {};
template <MirrorPadOptions Options>
struct Implementation<CpuAcc, MirrorPad<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) { fill<0>(arguments.input(), arguments.output()); }

    // Below the last padded axis, the input's elements lie in the output as they are.
    template <int Axis, class T>
    static void fill(const T* input, T* output) {
      constexpr Shape from = S::input().shape;
      constexpr int run = Options.run(from);
      if constexpr (from.product(Axis, from.rank) == S::output().shape.product(Axis, from.rank)) {
        detail::copy_run<run>(input, output);
      } else {
        constexpr int length = from[Axis];
        constexpr int input_stride = from.product(Axis + 1, from.rank);
        constexpr int output_stride = S::output().shape.product(Axis + 1, from.rank);
        const auto each = [&](int begin, int end) INGOT_INLINE_LAMBDA {
          for (int at = begin; at < end; ++at)
            fill<Axis + 1>(input + Options.inside(at - Options.before[Axis], length) * input_stride,
                           output + at * output_stride);
        };
        constexpr int middle = input_stride == output_stride ? length : 0;
        each(0, Options.before[Axis]);
        if constexpr (middle > 0) detail::copy_run<middle * run>(input, output + Options.before[Axis] * run);
        each(Options.before[Axis] + middle, S::output().shape[Axis]);
      }
    }
  };
};
template <GatherOptions Options>
struct Implementation<CpuAcc, Gather<Options>> : detail::acc::AsFixedLoop {};
template <ScatterOptions Options>
struct Implementation<CpuAcc, Scatter<Options>> : detail::acc::AsFixedLoop {};
template <ConcatOptions Options>
struct Implementation<CpuAcc, Concat<Options>> : detail::acc::Joining {};
template <StackOptions Options>
struct Implementation<CpuAcc, Stack<Options>> : detail::acc::Joining {};

template <int... Dims>
struct Implementation<CpuAcc, Reshape<Dims...>> : Implementation<CpuRef, Reshape<Dims...>> {};
template <SplitOptions Options>
struct Implementation<CpuAcc, Split<Options>> : Implementation<CpuRef, Split<Options>> {};
template <Element To>
struct Implementation<CpuAcc, Cast<To>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      detail::generate<S::output().shape.elements()>(
          arguments.output(), [input = arguments.input()](int i) INGOT_INLINE_LAMBDA {
            return detail::cast<Storage<element_type<To>>>(input[i]);
          });
    }
  };
};
template <class TensorType>
struct Implementation<CpuAcc, Variable<TensorType>> : Implementation<CpuRef, Variable<TensorType>> {};
template <>
struct Implementation<CpuAcc, Assign> : Implementation<CpuRef, Assign> {};

template <LengthOptions Options>
struct Implementation<CpuAcc, Length<Options>> : Implementation<CpuRef, Length<Options>> {};
template <FillPastOptions Options>
struct Implementation<CpuAcc, FillPast<Options>> : Implementation<CpuRef, FillPast<Options>> {};
template <AppendOptions Options>
struct Implementation<CpuAcc, Append<Options>> : Implementation<CpuRef, Append<Options>> {};
template <SuppressionOptions Options>
struct Implementation<CpuAcc, NonMaxSuppression<Options>>
    : Implementation<CpuRef, NonMaxSuppression<Options>> {};
template <class Layer>
struct Implementation<CpuAcc, ChannelsFirst<Layer>>
    : detail::WrappedImplementation<CpuAcc, ChannelsFirst<Layer>, Layer> {};
template <class Layer>
struct Implementation<CpuAcc, Causal<Layer>> : detail::WrappedImplementation<CpuAcc, Causal<Layer>, Layer> {};

}  // namespace ingot::inline INGOT_ISA
