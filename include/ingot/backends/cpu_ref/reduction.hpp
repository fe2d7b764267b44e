// Pooling, mean and softmax on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/core/broadcast.hpp"
#include "ingot/layers/mean.hpp"
#include "ingot/layers/pooling.hpp"
#include "ingot/layers/softmax.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

template <class T>
auto pool_one(Pooling kind, const Window& window, const T* channel, int y, int x) {
  using Sum = std::conditional_t<std::is_same_v<T, float>, float, std::int64_t>;
  Sum sum = 0;
  Sum largest = std::numeric_limits<T>::lowest();
  Sum count = 0;
  for (int ky = window.y.first_tap(y); ky < window.y.end_tap(y); ++ky) {
    for (int kx = window.x.first_tap(x); kx < window.x.end_tap(x); ++kx) {
      const T value = channel[window.input_index(0, window.y.source(y, ky), window.x.source(x, kx))];
      sum += value;
      largest = max<Sum>(largest, value);
      count += 1;
    }
  }
  if (kind == Pooling::max) return largest;
  if constexpr (std::is_same_v<T, float>)
    return sum / count;
  else
    return (sum > 0 ? sum + count / 2 : sum - count / 2) / count;
}

template <class T>
void pool(Pooling kind, const Window& window, T low, T high, const T* input, T* output) {
  for (int item = 0; item < window.batch; ++item) {
    for (int y = 0; y < window.y.output; ++y) {
      for (int x = 0; x < window.x.output; ++x) {
        for (int channel = 0; channel < window.input_channels; ++channel) {
          const auto value = pool_one(kind, window, input + window.input_index(item, 0, 0) + channel, y, x);
          *output++ = clamp(static_cast<T>(value), low, high);
        }
      }
    }
  }
}

// `kept` is `shape` with 1 on the axes to sum over.
template <class Sum, class T>
void sum_into(const Shape& shape, const Shape& kept, const T* input, Sum* sums) {
  for (int i = 0; i < kept.elements(); ++i) sums[i] = 0;
  for (int i = 0; i < shape.elements(); ++i) sums[broadcast_index(kept, shape, i)] += input[i];
}

inline void softmax_row(int depth, float beta, const float* input, float* output) {
  float largest = input[0];
  for (int i = 1; i < depth; ++i) largest = max(largest, input[i]);
  float sum = 0;
  for (int i = 0; i < depth; ++i) sum += output[i] = std::exp((input[i] - largest) * beta);
  for (int i = 0; i < depth; ++i) output[i] /= sum;
}

// `exponentials` is indexed by the distance from the row's largest input.
inline void softmax_row(int depth, const std::int32_t* exponentials, const std::int8_t* input,
                        std::int8_t* output) {
  std::int8_t largest = input[0];
  for (int i = 1; i < depth; ++i) largest = max(largest, input[i]);
  std::uint64_t sum = 0;
  for (int i = 0; i < depth; ++i) {
    sum += static_cast<std::uint64_t>(SoftmaxNormalizer::summand(exponentials[largest - input[i]]));
  }
  const SoftmaxNormalizer normalize(sum);
  for (int i = 0; i < depth; ++i) output[i] = normalize(exponentials[largest - input[i]]);
}

}  // namespace detail::ref

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuRef, Pool2d<Kind, Options>> {
  template <class S>
  struct For : detail::ref::Reference {
    static constexpr detail::Window window = Options.geometry(S::input().shape);

    static constexpr detail::OutputRange<> range(const OperandNumbers& numbers) {
      return detail::OutputRange<>::of(numbers.output(), Options.activation);
    }
    using Tables = detail::TablesIf<is_quantized(S::input().type), Table<&range>>;

    static void run(const auto& arguments) {
      const auto limits = [&] {
        if constexpr (is_quantized(S::input().type))
          return *arguments.table();
        else
          return detail::bounds_of(Options.activation);
      }();
      using T = Storage<S::input().type>;
      detail::ref::pool(Kind, window, static_cast<T>(limits.low), static_cast<T>(limits.high),
                        arguments.input(), arguments.output());
    }
  };
};

template <MeanOptions Options>
struct Implementation<CpuRef, Mean<Options>> {
  template <class S>
  struct For : detail::ref::Reference {
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr Shape shape = S::input().shape;
    static constexpr int means = S::output().shape.elements();
    static constexpr int count = shape.elements() / means;
    static constexpr std::size_t scratch_bytes = quantized ? means * sizeof(std::int32_t) : 0;

    static constexpr detail::MeanRescale rescale(const OperandNumbers& numbers) {
      return detail::MeanRescale::of(numbers.input(), numbers.output(), count);
    }
    using Tables = detail::TablesIf<quantized, Table<&rescale>>;

    static void run(const auto& arguments) {
      auto* output = arguments.output();
      if constexpr (quantized) {
        auto* sums = reinterpret_cast<std::int32_t*>(arguments.scratch);
        detail::ref::sum_into(shape, Options.kept_shape(shape), arguments.input(), sums);
        for (int i = 0; i < means; ++i) output[i] = (*arguments.table())(sums[i]);
      } else {
        detail::ref::sum_into(shape, Options.kept_shape(shape), arguments.input(), output);
        for (int i = 0; i < means; ++i) output[i] /= static_cast<float>(count);
      }
    }
  };
};

template <SoftmaxOptions Options>
struct Implementation<CpuRef, Softmax<Options>> {
  template <class S>
  struct For : detail::ref::Reference {
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr std::uint64_t in_place = 1;

    static constexpr std::int32_t exponential(const OperandNumbers& numbers, int distance) {
      return detail::softmax_exponential(Options.beta, numbers.input().scale, distance);
    }
    using Tables = detail::TablesIf<quantized, Table<&exponential, 256, 200>>;

    static void run(const auto& arguments) {
      constexpr int depth = S::input().shape.back();
      for (int row = 0; row < S::input().shape.elements(); row += depth) {
        if constexpr (quantized) {
          detail::ref::softmax_row(depth, arguments.table(), arguments.input() + row,
                                   arguments.output() + row);
        } else {
          detail::ref::softmax_row(depth, Options.beta, arguments.input() + row, arguments.output() + row);
        }
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
