// The choice of a matrix kernel's tiles.
#pragma once

#include "ingot/opencl/matrix.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// Returns how many work-items of a group lie side by side along the channels, on the local path.
inline int items_across(const Tile& tile, int channels) {
  int across = min(tile.group, tile.group > 128 ? 16 : 8);
  while (across / 2 * tile.vectors * tile.lanes >= channels) across /= 2;
  return across;
}

inline std::size_t local_bytes_of(const Tile& tile, const Matrix& layer) {
  if (tile.path == MatrixPath::split)
    return std::size_t{layer.has_shorts() ? 8U : 4U} * tile.lanes * tile.rows * (tile.group + block);
  if (tile.path != MatrixPath::local) return 0;
  constexpr std::size_t stage_bytes = 64;  // at most, of a pixel or a channel
  const int across = items_across(tile, layer.window.output_channels);
  return stage_bytes * (tile.group / across * tile.rows + 1 + across * tile.vectors * tile.lanes);
}

// The thresholds are fitted to an H100, and scale with the compute units. Images on an Adreno follow its
// vendor's guide.
inline std::vector<Tile> tiles_for_gpu(const Matrix& layer, const Profile& profile) {
  using enum MatrixPath;
  const int channels = layer.window.output_channels;
  const int depth = layer.window.taps() * layer.window.input_channels;
  const std::int64_t enough = profile.enough_items();
  const std::int64_t items =
      std::int64_t{layer.problems.count} * layer.pixels() * channels / (4 * min(layer.pixels(), 4));
  int split_group = 32;
  while (split_group < 256 && split_group <= depth && items * split_group / 4 < enough) split_group *= 2;
  const int vectors = items >= 4 * enough ? 2 : 1;
  const bool is_large = 4 * items >= 3 * enough && depth >= 128;
  std::vector<Tile> tiles = {{4, 4, 1, split_group, split},
                             is_large ? Tile{4, 4, 2, 256, local} : Tile{4, 4, 1, 128, local},
                             {4, 4, vectors, 64},
                             {8, 4, 1, split_group, split},
                             {4, 4, vectors, 64, image},
                             {2, 4, 1, 64},
                             {2, 4, 1, max(split_group / 2, 32), split},
                             {2, 4, 1, 128, local},
                             {4, 4, 1, 64, local},
                             {8, 4, 1, 256, local},
                             {8, 4, 2, 256, local},
                             {4, 4, 2, 64},
                             {4, 4, 1, 128},
                             {8, 4, 1, 64},
                             {1, 4, 1, 64},
                             {2, 4, 2, 64, image},
                             {2, 4, 2, 64},
                             {4, 4, 1, 32},
                             {2, 4, 4, 64}};
  // The shorter the sums, the emptier the device must be for splitting them to pay.
  const bool is_starved = 2 * items < enough && depth >= 16 && 512 * items <= depth * enough;
  const bool reuses = layer.pixels() >= 32 && channels >= 16;
  const MatrixPath best = profile.path.value_or(is_starved                                ? split
                                                : profile.has_fast_local_memory && reuses ? local
                                                : profile.prefers_images                  ? image
                                                                                          : registers);
  const auto first = std::ranges::find(tiles, best, &Tile::path);
  std::rotate(tiles.begin(), first, first + 1);
  return tiles;
}

// A CPU has only its registers.
inline std::vector<Tile> tiles_for_cpu(const Matrix& layer, const Profile& profile) {
  const int channels = layer.window.output_channels;
  const bool fills_widest =
      profile.native_lanes >= 16 && (channels % 16 == 0 || channels > 256) && !layer.has_shorts();
  const int lanes = fills_widest ? 16 : 8;
  const Tile usual = layer.pixels() == 1                   ? Tile{1, lanes, 64 / lanes, 1}
                     : channels <= lanes                   ? Tile{8, lanes, 1, 1}
                     : channels % (6 * lanes) == 3 * lanes ? Tile{4, lanes, 3, 1}
                                                           : Tile{6, lanes, 2, 1};
  return {usual,         {6, 8, 2, 1}, {4, 8, 3, 1}, {4, 8, 2, 1},   {8, 8, 1, 1},
          {6, 16, 2, 1}, {2, 8, 4, 1}, {6, 8, 2, 8}, {12, 16, 1, 1}, {4, 16, 4, 1}};
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
