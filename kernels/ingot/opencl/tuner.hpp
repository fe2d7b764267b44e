// Times a launch's tiles on the device, and keeps the best in a text file.
#pragma once

#include <algorithm>
#include <span>

#include "ingot/opencl/program.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

class Tuning {
 public:
  explicit Tuning(Compiler compiler) : compiler_(std::move(compiler)) {}

  // A file that is not one of these is refused, so that it is not overwritten.
  [[gnu::cold]] bool read(const std::string& path, bool may_be_missing, Failure& failure) {
    const std::optional<std::string> text = read_whole(path);
    if (!text)
      return may_be_missing ||
             failure.set(cat("cannot read the tuning file ", path, "; a tuning level of 1 to 3 makes it"));
    if (!text->empty() && !text->starts_with(heading))
      return failure.set(cat(path, " is not a tuning file of ingot's"));
    int line = 1;
    for (std::size_t at = text->find('\n') + 1, end = 0; at < text->size(); at = end + 1) {
      end = std::min(text->find('\n', at), text->size());
      ++line;
      char* next = nullptr;
      const std::string own = text->substr(at, end - at);
      const std::uint64_t key = std::strtoull(own.c_str(), &next, 10);
      const auto number = [&] {
        return static_cast<int>(std::clamp(std::strtol(next, &next, 10), 0L, 4096L));
      };
      const Tile tile{number(), number(), number(), number(), static_cast<MatrixPath>(min(number(), 255))};
      if (tile.group > 0)
        best_[key] = tile;
      else if (own.find_first_not_of(" \r") != std::string::npos)
        return failure.set(cat(path, ":", line, ": the tuning file is damaged"));
    }
    return true;
  }

  [[gnu::cold]] bool write(const std::string& path, Failure& failure) const {
    std::string text = cat(heading, "\n");
    for (const auto& [key, tile] : best_)
      text += cat(std::to_string(key), " ", tile.rows, " ", tile.lanes, " ", tile.vectors, " ", tile.group,
                  " ", static_cast<int>(tile.path), "\n");
    return replace_whole(path, text) || failure.set("cannot write the tuning file " + path);
  }

  // The default, for a launch that was not tuned on this device and driver.
  [[nodiscard]] Tile tile_of(const Launch& launch) const {
    const auto found = launch.tiles.size() > 1 && !best_.empty() ? best_.find(key_of(launch)) : best_.end();
    return found != best_.end() && std::ranges::count(launch.tiles, found->second) > 0 ? found->second
                                                                                       : launch.tiles.front();
  }

  // Level 1 tries three tiles, level 2 six, and level 3 all.
  [[gnu::cold]] bool tune(std::span<const Launch> launches, int level, Buffers& buffers, Failure& failure) {
    cl_int code = CL_SUCCESS;
    const cl::CommandQueue queue(compiler_.context, compiler_.device.handle, CL_QUEUE_PROFILING_ENABLE,
                                 &code);
    std::map<std::uint64_t, Tile> found;
    for (const Launch& launch : launches) {
      if (!failure.check(code, "make a queue") || launch.tiles.size() == 1 || found.contains(key_of(launch)))
        continue;
      std::vector<Kernel> kernels;
      for (const Tile& tile : launch.tiles) {
        if (level >= 3 || std::ssize(kernels) < 3 * level)
          kernels.push_back(launch.within_limit(tile, compiler_.most_in_group()));
      }
      Program program(std::move(kernels));
      if (!program.build(compiler_, failure)) return false;
      std::vector<BoundKernel> bound;
      while (bound.size() < program.size())
        bound.push_back(program.bind(bound.size(), compiler_, buffers, failure));
      best_[key_of(launch)] = found[key_of(launch)] = launch.tiles[fastest(bound, queue, 4 * level)];
    }
    return failure.ok();
  }

 private:
  static constexpr std::string_view heading = "ingot tuning 1";

  // They take turns, so that a change of the device's clock hits them all. One that cannot run loses.
  static std::size_t fastest(const std::vector<BoundKernel>& kernels, const cl::CommandQueue& queue,
                             int rounds) {
    std::vector<std::uint64_t> times(kernels.size(), UINT64_MAX);
    for (int round = 0; round <= rounds; ++round) {
      for (std::size_t i = 0; i < kernels.size(); ++i) {
        cl::Event event;
        if (kernels[i].enqueue(queue, &event) == CL_SUCCESS && event.wait() == CL_SUCCESS)
          times[i] = std::min(times[i], duration_of(event).value_or(UINT64_MAX));
      }
    }
    return static_cast<std::size_t>(std::ranges::min_element(times) - times.begin());
  }

  [[nodiscard]] std::uint64_t key_of(const Launch& launch) const {
    return fingerprint(
        cat(compiler_.device.identity(), compiler_.flags(), launch.make(launch.tiles.front()).source("")));
  }

  Compiler compiler_;
  std::map<std::uint64_t, Tile> best_;
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl
