// The plan and the packer of simd/blockwise.hpp.
#pragma once

#include "ingot/common/blockwise_key.hpp"
#include "ingot/simd/plans/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// An item of the weights is one block of one panel: a line of scales, a line of offsets if there are zero
// points, and lines of words. A line has an entry for each channel, and a word holds neighbouring weights of
// its channel.
struct BlockwisePlan {
  BlockwiseKey key;
  int lanes;
  bool is_direct;  // so few rows that they multiply each weight as it is unpacked
  Tile tile;
  int band = 1;  // the tiles that use a panel once it is unpacked
  TableSpec weights{"weights"};
  std::size_t scratch_bytes = 0;
  Division division;
  KernelName name;

  constexpr BlockwisePlan(const BlockwiseKey& sizes, const Machine& machine)
      : key(sizes),
        lanes(machine.lanes_for(key.channels)),
        is_direct(key.rows <= 2 && key.depth % key.block == 0) {
    const int vectors = ceil_div(key.channels, lanes);
    tile = is_direct ? Tile{key.rows, min(vectors, machine.registers / 4 / key.rows)}
                     : choose_tile(DotStep::of(machine, false, false, key.depth), {key.rows, vectors});
    const int tiles = ceil_div(key.rows, tile.rows);
    band = ceil_div(tiles, ceil_div(tiles, max(machine.l2_bytes / 4 / key.depth, 64) / tile.rows + 1));
    division = Division::of_rows(key.rows, key.depth, key.channels, tile.rows);
    division.panels = ceil_div(key.channels, width());
    weights.count = division.panels * key.blocks();
    weights.item_words = (first_word() + words()) * width();
    weights.alignment = 4 * lanes;
    weights.cost = 16 * weights.item_words;
    scratch_bytes = is_direct ? 0 : sizeof(float) * key.blocks() * key.block * width();
    name << "blockwise " << key.bits << " " << tile.rows << "x" << width();
  }

  [[nodiscard]] constexpr int width() const { return tile.vectors * lanes; }
  [[nodiscard]] constexpr int first_word() const { return key.has_zero_points ? 2 : 1; }
  [[nodiscard]] constexpr int words() const { return key.block / (32 / key.bits); }

  constexpr void pack(const Values& bytes, const Values& scales, const Values& zero_points, int item,
                      std::int32_t* lines) const {
    const int block = item % key.blocks();
    const int first = item / key.blocks() * width();
    for (int i = 0; i < min(width(), key.channels - first); ++i) {
      const int place = (first + i) * key.blocks() + block;
      const auto scale = scales.at<float>(place);
      PlanWriter::put(scale, lines + i);
      if (key.has_zero_points)
        PlanWriter::put(-scale * static_cast<float>(zero_points.at<std::uint8_t>(place)),
                        lines + width() + i);
      const int start = 4 * block * words();
      for (int byte = 0; byte < min(4 * words(), key.row_bytes() - start); ++byte) {
        const std::uint32_t bits = bytes.at<std::uint8_t>((first + i) * key.row_bytes() + start + byte);
        lines[(first_word() + byte / 4) * width() + i] |= static_cast<std::int32_t>(bits << byte % 4 * 8);
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
