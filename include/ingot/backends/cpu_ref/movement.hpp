// The layers that only move elements, on CpuRef.
#pragma once

#include <cstring>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/core/inlining.hpp"
#include "ingot/layers/concatenation.hpp"
#include "ingot/layers/pad.hpp"
#include "ingot/layers/remap.hpp"
#include "ingot/layers/reshape.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// Fills the output, then copies each row of the input to its place.
template <class T>
void pad(const Shape& shape, const Shape& before, const Shape& padded, T value, const T* input, T* output) {
  for (int i = 0; i < padded.elements(); ++i) output[i] = value;
  for (int row = 0; row < shape.elements(); row += shape.back()) {
    int place = 0;
    for (int axis = 0; axis < shape.rank; ++axis) {
      place = place * padded[axis] + before[axis] + row / shape.product(axis + 1, shape.rank) % shape[axis];
    }
    __builtin_memcpy(output + place, input + row, static_cast<std::size_t>(shape.back()) * sizeof(T));
  }
}

template <class T>
void walk(const Walk& loops, const T* input, T* output) {
  const int inner = loops.rank - 1;
  int counters[Walk::capacity] = {};
  for (int place = loops.first, axis = 0; axis >= 0;) {
    for (int i = 0; i < loops.dims[inner]; ++i) *output++ = input[place + i * loops.strides[inner]];
    for (axis = inner - 1; axis >= 0 && ++counters[axis] == loops.dims[axis]; --axis) {
      place -= (loops.dims[axis] - 1) * loops.strides[axis];
      counters[axis] = 0;
    }
    if (axis >= 0) place += loops.strides[axis];
  }
}

template <class T>
void remap(const auto& options, const Shape& from, const Shape& to, T zero, const T* input, T* output) {
  const int run = options.run(from);
  for (int first = 0; first < to.elements(); first += run) {
    if (const int source = options.source(from, to, first); source >= 0)
      __builtin_memcpy(output + first, input + source, static_cast<std::size_t>(run) * sizeof(T));
    else
      for (int i = 0; i < run; ++i) output[first + i] = zero;
  }
}

inline void copy_rows(std::size_t rows, std::size_t bytes, const void* from, std::size_t from_stride,
                      void* to, std::size_t to_stride) {
  for (std::size_t row = 0; row < rows; ++row) {
    __builtin_memcpy(static_cast<std::byte*>(to) + row * to_stride,
                     static_cast<const std::byte*>(from) + row * from_stride, bytes);
  }
}

struct Joining {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      constexpr std::size_t rows = rows_before(S::output().shape, S::template Layer<0>::options.axis);
      auto* place = static_cast<std::byte*>(arguments.outputs[0]);
      INGOT_UNROLL_BY(4)
      for (int i = 0; i < S::input_count; ++i) {
        const std::size_t bytes = S::input(i).bytes() / rows;
        copy_rows(rows, bytes, arguments.inputs[i], bytes, place, S::output().bytes() / rows);
        place += bytes;
      }
    }
  };
};

}  // namespace detail::ref

template <int... Dims>
struct Implementation<CpuRef, Reshape<Dims...>> {
  template <class S>
  struct For : detail::ref::Reference<S> {};
};

template <PadOptions Options>
struct Implementation<CpuRef, Pad<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static auto value(const auto& arguments) {
      if constexpr (S::input_count == 2)
        return *arguments.template input<1>();
      else
        return *detail::table<"zero", Storage<S::output().type>>(arguments);
    }

    static void run(const auto& arguments) {
      detail::ref::pad(S::input().shape, Options.before, S::output().shape, value(arguments),
                       arguments.input(), arguments.output());
    }
  };
};

template <ConcatOptions Options>
struct Implementation<CpuRef, Concat<Options>> : detail::ref::Joining {};
template <StackOptions Options>
struct Implementation<CpuRef, Stack<Options>> : detail::ref::Joining {};

template <class Layer>
  requires detail::Walks<decltype(Layer::options)>
struct Implementation<CpuRef, Layer> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr detail::Walk loops = Layer::options.walk(S::input().shape);

    static void run(const auto& arguments) {
      detail::ref::walk(loops, arguments.input(), arguments.output());
    }
  };
};

template <class Layer>
  requires detail::Remaps<decltype(Layer::options)>
struct Implementation<CpuRef, Layer> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::ref::remap(Layer::options, S::input().shape, S::output().shape,
                         *detail::table<"zero", Storage<S::output().type>>(arguments), arguments.input(),
                         arguments.output());
    }
  };
};

template <>
struct Implementation<CpuRef, ShapeOf> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      constexpr Shape shape = S::input().shape;
      for (int axis = 0; axis < shape.rank; ++axis) arguments.output()[axis] = shape[axis];
    }
  };
};

template <>
struct Implementation<CpuRef, RankOf> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) { *arguments.output() = S::input().shape.rank; }
  };
};

template <SplitOptions Options>
struct Implementation<CpuRef, Split<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      constexpr std::size_t rows = detail::rows_before(S::input().shape, Options.axis);
      constexpr std::size_t bytes = S::output().bytes() / rows;
      const auto* place = static_cast<const std::byte*>(arguments.inputs[0]);
      for (void* output : arguments.outputs) {
        detail::ref::copy_rows(rows, bytes, place, S::input().bytes() / rows, output, bytes);
        place += bytes;
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
