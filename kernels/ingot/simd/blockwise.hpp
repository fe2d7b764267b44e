// Products with blockwise weights, which stay packed in memory.
//
// One panel at a time is unpacked to floats in scratch, for the tile that convolutions use.
#pragma once

#include "ingot/simd/plans/blockwise.hpp"
#include "ingot/simd/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <BlockwiseKey Key>
class Blockwise {
 public:
  static constexpr BlockwisePlan plan{Key, native_machine};

  static void run(const float* input, const std::int32_t* weights, float* output, std::byte* scratch,
                  const auto& part) {
    const Range tiles = part.row_blocks(plan.division.row_blocks());
    for (int first = tiles.begin; first < tiles.end; first += plan.band) {
      for_blocks<Key.channels, width>(part.panels(plan.division.panels), [&](int channel,
                                                                             auto count) INGOT_INLINE_LAMBDA {
        const std::int32_t* const packed = weights + channel / width * Key.blocks() * plan.weights.item_words;
        if constexpr (plan.is_direct) {
          multiply_directly<Key.rows, count>(input, packed, output + channel);
        } else {
          if constexpr (!std::is_same_v<decltype(part), const Whole&> && plan.tile.rows > 4 &&
                        Key.depth % Key.block == 0) {
            if (part.real_elements <= Key.channels)
              return multiply_directly<1, count>(input, packed, output + channel);
          }
          unpack<ceil_div<int>(count, lanes)>(packed, reinterpret_cast<Line*>(scratch));
          multiply<count>(input, reinterpret_cast<const Line*>(scratch), output + channel,
                          {first, min(first + plan.band, tiles.end)});
        }
      });
    }
  }

 private:
  static constexpr int lanes = plan.lanes;
  static constexpr int width = plan.width();
  static constexpr int per_word = 32 / Key.bits;
  static constexpr int words = plan.words();
  using Dot = DotFor<lanes, Word::float32, 1>;
  using Line = PanelStep<Dot, lanes, plan.tile.vectors>;
  using V = Floats<lanes>;

  // Calls `use(k, v, weights)` with each vector of a panel's real weights.
  template <int Vectors>
  INGOT_INLINE static void each_weight(const std::int32_t* packed, auto use) {
    for (int block = 0; block < Key.blocks(); ++block, packed += plan.weights.item_words) {
      INGOT_UNROLL_BY(1)
      for (int word = 0; word < words; ++word) {
        INGOT_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const auto line = [&](int index) INGOT_INLINE_LAMBDA {
            return Ints<lanes>::load_aligned(packed + index * width + v * lanes);
          };
          const V scale = from_bits<lanes>(line(0));
          const V offset = Key.has_zero_points ? from_bits<lanes>(line(1))
                                               : scale * -static_cast<float>(Key.usual_zero_point());
          const Ints<lanes> bits = line(plan.first_word() + word);
          repeat<per_word>([&](auto i) INGOT_INLINE_LAMBDA {
            const Ints<lanes> steps = (bits >> (i * Key.bits)) & Ints<lanes>(Key.largest());
            use(block * Key.block + word * per_word + i, v,
                Isa<lanes>::fma(xsimd::to_float(steps), scale, offset));
          });
        }
      }
    }
  }

  template <int Vectors>
  [[gnu::noinline]] static void unpack(const std::int32_t* packed, Line* panel) {
    each_weight<Vectors>(packed, [&](int k, int v, V weights) INGOT_INLINE_LAMBDA {
      weights.store_aligned(panel[k].weights + v * lanes);
    });
  }

  // `add(sums)` multiplies one tile.
  template <int Rows, int Count>
  INGOT_INLINE static void compute(float* output, auto add) {
    constexpr int vectors = ceil_div(Count, lanes);
    V sums[Rows][vectors];
    INGOT_UNROLL
    for (int i = 0; i < Rows * vectors; ++i) sums[i / vectors][i % vectors] = V(0.0F);
    separate<lanes>(sums);
    add(sums);
    separate<lanes>(sums);
    INGOT_UNROLL
    for (int i = 0; i < Rows * vectors; ++i)
      store_vector<lanes, Count>(sums[i / vectors][i % vectors], output + i / vectors * Key.channels,
                                 i % vectors);
  }

  template <int Rows, int Count>
  [[gnu::noinline]] static void multiply_directly(const float* input, const std::int32_t* packed,
                                                  float* output) {
    compute<Rows, Count>(output, [&](auto& sums) INGOT_INLINE_LAMBDA {
      each_weight<ceil_div(Count, lanes)>(packed, [&](int k, int v, V weights) INGOT_INLINE_LAMBDA {
        INGOT_UNROLL
        for (int r = 0; r < Rows; ++r)
          sums[r][v] = Isa<lanes>::fma(V(input[r * Key.depth + k]), weights, sums[r][v]);
      });
    });
  }

  template <int Count>
  [[gnu::noinline]] static void multiply(const float* input, const Line* panel, float* output, Range tiles) {
    for_blocks<Key.rows, plan.tile.rows>(tiles, [&](int row, auto height) INGOT_INLINE_LAMBDA {
      constexpr int size = decltype(height)::value;
      const float* rows[size];
      INGOT_UNROLL
      for (int r = 0; r < size; ++r) rows[r] = input + (row + r) * Key.depth;
      compute<size, Count>(output + row * Key.channels, [&](auto& sums) INGOT_INLINE_LAMBDA {
        Fetcher<0> none(nullptr);
        accumulate<Dot, Key.depth>(sums, rows, 0, panel, none);
      });
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
