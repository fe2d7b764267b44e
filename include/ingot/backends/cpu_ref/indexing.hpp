// Gather and scatter on CpuRef.
#pragma once

#include <cstring>

#include "ingot/backends/cpu_ref/binary.hpp"
#include "ingot/layers/indexing.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// Calls `visit(place in the data, place in the slices, length)` for each slice that the indices pick.
template <class Index>
Status each_slice(const GatherOptions& options, const Shape& data, const Shape& shape, const Index* indices,
                  auto visit) {
  const auto [by_elements, first_axis, axes, length, outer, items, picks] = options.slices(data, shape);
  for (int slice = 0; slice < outer * picks; ++slice) {
    const Index* own = indices + (slice / picks / (outer / items) * picks + slice % picks) * axes;
    int place = slice / picks * data.product(first_axis, data.rank);
    for (int i = 0; i < axes; ++i) {
      const int size = data[first_axis + i];
      if (own[i] < -size || own[i] >= size) return index_outside;
      place += static_cast<int>(own[i] < 0 ? own[i] + size : own[i]) * stride_of(data, first_axis + i);
    }
    for (int axis = 0; by_elements && axis < data.rank; ++axis)
      place += axis == first_axis ? 0 : coordinate_of(shape, axis, slice) * stride_of(data, axis);
    visit(place, slice * length, length);
  }
  return {};
}

template <class T, class Index>
Status gather(const GatherOptions& options, const Shape& data, const Shape& shape, const T* input,
              const Index* indices, T* output) {
  return each_slice(options, data, shape, indices, [&](int from, int to, int length) {
    __builtin_memcpy(output + to, input + from, static_cast<std::size_t>(length) * sizeof(T));
  });
}

}  // namespace detail::ref

template <GatherOptions Options>
struct Implementation<CpuRef, Gather<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static Status run(const auto& arguments) {
      return detail::ref::gather(Options, S::input(0).shape, S::input(1).shape, arguments.input(),
                                 arguments.template input<1>(), arguments.output());
    }
  };
};

template <ScatterOptions Options>
struct Implementation<CpuRef, Scatter<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static Status run(const auto& arguments) {
      auto* output = arguments.output();
      const auto* updates = arguments.template input<2>();
      __builtin_memmove(output, arguments.input(), S::input().bytes());
      const auto update = [&](int to, int from, int length) {
        for (int i = 0; i < length; ++i) {
          if constexpr (Options.update == Update::replace)
            output[to + i] = updates[from + i];
          else
            output[to + i] = detail::ref::calculate(Options.operation(), output[to + i], updates[from + i]);
        }
      };
      return detail::ref::each_slice(Options.inverse(), S::input(0).shape, S::input(1).shape,
                                     arguments.template input<1>(), update);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
