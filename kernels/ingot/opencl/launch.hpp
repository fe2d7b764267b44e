// A kernel that can be made for any of some tiles, and what the choice among them depends on.
#pragma once

#include <algorithm>
#include <functional>

#include "ingot/opencl/kernel.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// What kernels are shaped for.
struct Profile {
  bool is_cpu = false;
  bool half = false;
  bool multiplies_halves = false;
  bool has_byte_dot = false;
  bool has_fast_local_memory = false;
  bool prefers_images = false;
  int compute_units = 1;
  int native_lanes = 1;
  std::size_t local_bytes = 0;
  std::size_t most_texels = 0;
  std::optional<MatrixPath> path{};  // that a layer takes if it can

  // Returns about how many work-items keep a GPU busy.
  [[nodiscard]] std::int64_t enough_items() const { return std::int64_t{512} * compute_units; }

  // For a kernel without a register tile, whose vectors must not straddle a run of `length`.
  [[nodiscard]] Tile plain(int length = 1) const {
    int lanes = is_cpu ? 8 : 4;
    while (length % lanes != 0) lanes /= 2;
    return {1, lanes, 1, 64};
  }
};

struct Launch {
  std::function<Kernel(const Tile&)> make;
  std::vector<Tile> tiles;  // the default, and then what the tuner may try, the likeliest first

  // A launch that has nothing to tune.
  [[gnu::noinline, gnu::cold]] Launch(const Kernel& kernel)
      : make([kernel](const Tile& /*tile*/) { return kernel; }), tiles{Tile{}} {}

  // `shrink` fits a tile to the layer, and returns whether the layer can have it.
  [[gnu::cold]] Launch(std::function<Kernel(const Tile&)> make, const std::vector<Tile>& wanted, auto shrink)
      : make(std::move(make)) {
    for (Tile tile : wanted) {
      if (shrink(tile) && std::ranges::count(tiles, tile) == 0) tiles.push_back(tile);
    }
  }

  [[nodiscard]] Kernel within_limit(Tile tile, int most_in_group) const {
    tile.group = min(tile.group, most_in_group);
    Kernel kernel = make(tile);
    kernel.limit_group(most_in_group);
    return kernel;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl
