// The recurrent layers on CpuAcc: the fully connected kernel, and gates in vectors.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/elementwise_fusion.hpp"
#include "ingot/backends/integer_lstm.hpp"
#include "ingot/backends/svdf.hpp"
#include "ingot/simd/convolution.hpp"
#include "ingot/simd/functions.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

struct VectorEngine {
  static constexpr const char* name = "recurrent";

  template <class S, int Input, int First, int Rows>
  struct Matrix {
    static constexpr int depth = S::input(Input).shape.back();
    static constexpr bool quantized = is_quantized(S::input().type);
    using Weights = WeightsOf<S, Input>;
    using Kernel =
        simd::Convolution<ConvolutionKey{{1, {}, {}, depth, Rows}, {.quantized = quantized, .raw = true}}>;
    using Output = typename Kernel::Output;

    static constexpr std::size_t scratch_bytes = Kernel::scratch_bytes;
    static constexpr std::uint64_t packed = std::uint64_t{1} << Input;

    struct LaterRows {
      decltype(Weights::values({})) all;

      template <class T>
      constexpr void gather(int first, int stride, int count, auto* out, int out_stride) const {
        all.template gather<T>(First * depth + first, stride, count, out, out_stride);
      }
    };
    static constexpr auto weights(const OperandNumbers& numbers, int index) {
      return Kernel::pack(LaterRows{Weights::values(numbers)}, index);
    }
    static constexpr std::int32_t zero_point(const OperandNumbers& numbers) {
      return vector_zero_point<S, Input>(numbers);
    }
    static constexpr auto offsets(const OperandNumbers& numbers, int vector) {
      return Output::pack(vector, [&](int row) {
        return Kernel::bias_offset(numbers.values(Input), First + row, zero_point(numbers));
      });
    }
    template <class = void>
    static auto tables() {
      using Packed = Table<&weights, Kernel::packed_count, Kernel::pack_cost * Weights::cost>;
      if constexpr (quantized)
        return std::tuple<Packed,
                          Table<&offsets, Output::vector_count, Kernel::lanes*(Kernel::offset_cost + 60)>,
                          Table<&zero_point>>{};
      else
        return std::tuple<Packed>{};
    }
    using Tables = decltype(tables());

    INGOT_INLINE static void multiply(const auto& arguments, const void* const* tables, const auto* vector,
                                      auto* sums) {
      Output output{nullptr, sums};
      std::int32_t zero = 0;
      if constexpr (quantized) {
        output.vectors = static_cast<const typename Output::Vector*>(tables[1]);
        zero = *static_cast<const std::int32_t*>(tables[2]);
      }
      Kernel::run(vector, zero, static_cast<const typename Kernel::Packed*>(*tables), output,
                  arguments.scratch);
    }
  };

  template <int Lanes, int Count>
  struct Block {
    int first;

    template <class T>
    INGOT_INLINE auto load(const T* from) const {
      return simd::load<Lanes, Count>(from + first);
    }
    template <class T>
    INGOT_INLINE void store(simd::Wide<Lanes, T> value, T* to) const {
      simd::store<Lanes, Count>(value, to + first);
    }
    template <UnaryOptions Options>
    INGOT_INLINE static simd::Floats<Lanes> apply(simd::Floats<Lanes> value) {
      if constexpr (Options.function == Function::sigmoid)
        return simd::gate<Lanes>(value);
      else
        return simd::bound<Lanes, Options.limits()>(simd::activate<Lanes, link_of(Options)>(value));
    }
  };

  template <int Count>
  INGOT_INLINE static void each(auto body) {
    constexpr int lanes = simd::lanes_for(Count);
    for_blocks<Count, lanes>([&](int first, auto count)
                                 INGOT_INLINE_LAMBDA { body(Block<lanes, count>{first}); });
  }

  // `matrices` are input numbers.
  static constexpr Status claim(const NodeView& node, std::initializer_list<int> matrices) {
    for (const int input : matrices) {
      if (!node.is_constant(input)) return "the weights must be Constant nodes";
      if (is_quantized(node.output.type) && node.inputs[input].type != ElementType::qsymm_s8)
        return "it has no kernel for weights with a zero point";
    }
    return {};
  }
};

}  // namespace detail::acc

template <Cell Kind, RecurrentOptions<Kind> Options>
struct Implementation<CpuAcc, Recurrent<Kind, Options>> {
  static constexpr Status claim(const NodeView& node) {
    if (!detail::has_vector_form(Options.activation.function)) return "it has no kernel for this activation";
    const int projection = Options.recurrence(node.inputs[0], node.inputs[2].shape).projection;
    return detail::acc::VectorEngine::claim(node, {1, 2, detail::max(projection, 1)});
  }

  template <class S>
  using For = detail::AnyRecurrent<S, detail::acc::VectorEngine>;
};

template <SvdfOptions Options>
struct Implementation<CpuAcc, Svdf<Options>> {
  static constexpr Status claim(const NodeView& node) { return detail::acc::VectorEngine::claim(node, {1}); }

  template <class S>
  using For = detail::SvdfWorkload<S, detail::acc::VectorEngine>;
};

}  // namespace ingot::inline INGOT_ISA
