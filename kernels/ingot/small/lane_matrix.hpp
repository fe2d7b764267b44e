// The matrix tile in plain lanes: float everywhere, and integers on cores with neither DSP nor Helium.
//
// Each tile is the code of a TileShape (small/plans/tile.hpp). Its `put` stages a run of a patch as
// `Operand`s. `multiply` takes the staged patches through some groups of channels, and stores what the
// epilogue makes of the sums. `sum` stores integer sums as `finish_sums` takes them.
#pragma once

#include "ingot/small/epilogue.hpp"
#include "ingot/small/paired_rows.hpp"
#include "ingot/small/plans/tile.hpp"

#if defined(INGOT_THUMB1)
#include "ingot/small/thumb1_dot.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class Value>
struct PlainOperands {
  using Operand = Value;

  template <int Rows, int Depth, int Count>
  INGOT_INLINE static void put(const Value* from, Operand* operands, int row, int position) {
    copy<Count>(from, operands + row * Depth + position);
  }
  template <int Rows>
  static constexpr int position_of(int k) {
    return k;
  }
  static constexpr int count_of(int rows, int depth) { return rows * depth; }
};

// Returns where the offsets of a TileLoop lie.
template <class Tile, int Rows, int Depth>
INGOT_INLINE std::int32_t* row_offsets(const typename Tile::Operand* operands) {
  constexpr std::size_t staged = part_bytes(Tile::count_of(Rows, Depth), sizeof *operands);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::int32_t*>(reinterpret_cast<std::uintptr_t>(operands) + staged);
}

template <class Value, int Group, bool Paired>
struct LaneMatrix : std::conditional_t<Paired, PairedRows, PlainOperands<Value>> {
  using L = Lanes<Value>;
  using Operand = typename std::conditional_t<Paired, PairedRows, PlainOperands<Value>>::Operand;
  static constexpr int group = Group;
  static constexpr int vectors = Group / L::count;

  template <TileLoop Loop, class Epilogue>
  INGOT_INLINE static void multiply(const Operand* operands, const auto* weights,
                                    const typename Epilogue::Channel* channels, auto* output, int groups,
                                    const Epilogue& epilogue) {
    run<Loop, L::count>(operands, weights, channels, output, groups, epilogue);
  }

  template <TileLoop Loop>
  INGOT_INLINE static void sum(const Operand* operands, const std::int8_t* weights, const auto* channels,
                               std::int32_t* sums, int groups) {
    run<TileLoop{Loop.rows, Loop.depth, Loop.count, L::count, Loop.offsets}, Loop.rows * L::count>(
        operands, weights, channels, sums, groups, RawEpilogue{});
  }

 private:
  // The results of two vectors of channels lie `Apart`.
  template <TileLoop Loop, int Apart, class Channel, class Epilogue>
  [[gnu::noinline]] static void run(const Operand* operands, const auto* weights, const Channel* channels,
                                    auto* output, int groups, const Epilogue epilogue) {
    constexpr int rows = Loop.rows;
    for (; groups > 0; --groups, output += vectors * Apart) {
      typename L::Vector sums[rows][vectors];
      if constexpr (Paired && rows > 1) {
        PairedRows::sum<Loop.count>(sums, operands, weights);
        INGOT_UNROLL
        for (int i = 0; i < rows * vectors; ++i)
          sums[i % rows][i / rows] =
              L::add(sums[i % rows][i / rows],
                     L::add(first_sums<L>(channels, i / rows), -PairedRows::excess<Loop.count>));
      } else {
        INGOT_UNROLL
        for (int i = 0; i < rows * vectors; ++i)
          sums[i / vectors][i % vectors] = first_sums<L>(channels, i % vectors);
        accumulate<Loop>(sums, operands, weights);
      }
      weights += Loop.count * group;
      if constexpr (Loop.offsets) {
        INGOT_UNROLL
        for (int i = 0; i < rows * vectors; ++i) {
          auto& sum = sums[i / vectors][i % vectors];
          sum = L::add(sum, row_offsets<LaneMatrix, rows, Loop.depth>(operands)[i / vectors]);
        }
      }
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const auto finish = epilogue.of(channels, v);
        INGOT_UNROLL
        for (int r = 0; r < rows; ++r) L::store(finish(sums[r][v]), output + r * Loop.stride + v * Apart);
      }
      if constexpr (!std::is_empty_v<Channel>) channels += vectors;
    }
  }

  template <TileLoop Loop>
  INGOT_INLINE static void accumulate(typename L::Vector (&sums)[Loop.rows][vectors], const Operand* operands,
                                      const auto* weights) {
#if defined(INGOT_THUMB1)
    if constexpr (sizeof(Value) == 1) return accumulate_thumb1<Loop.depth>(sums, operands, weights);
#endif
    for_blocks<Loop.count, Loop.rows == 1 && std::is_integral_v<Value> ? 8 : 4>(
        [&](int /*first*/, auto count) INGOT_INLINE_LAMBDA {
          INGOT_UNROLL
          for (int k = 0; k < count.value; ++k) step<Loop.depth>(sums, operands + k, weights + k * group);
          operands += count;
          weights += count * group;
        });
  }

  template <int Depth, int Rows>
  INGOT_INLINE static void step(typename L::Vector (&sums)[Rows][vectors], const Operand* operands,
                                const auto* from) {
    typename L::Vector weights[vectors];
    INGOT_UNROLL
    for (int v = 0; v < vectors; ++v) weights[v] = L::load(from + v * L::count);
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        sums[r][v] = L::multiply_add(sums[r][v], weights[v], operands[r * Depth]);
        L::pin(sums[r][v]);
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
