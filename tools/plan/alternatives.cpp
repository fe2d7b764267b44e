#include "plan/alternatives.hpp"

#include <algorithm>

#include "ingot/simd/plans/choices.hpp"
#include "ingot/simd/plans/narrow.hpp"

namespace ingot::tool {
namespace {

using detail::Machine;
using detail::MatrixKey;
using detail::simd::Tile;

// `cost(tile)` orders them. Each width comes once before any comes again, since widths differ the most.
std::vector<KernelChoice> tiles_of(KernelMethod method, const MatrixKey& key, const Machine& machine,
                                   auto cost) {
  std::vector<std::pair<std::int64_t, KernelChoice>> costed;
  for (int vectors = 1; vectors <= Tile::max_vectors; ++vectors) {
    for (int rows = 1; rows <= Tile::max_rows; ++rows) {
      if (const KernelChoice choice{method, rows, vectors}; detail::simd::is_possible(choice, key, machine))
        costed.emplace_back(cost(Tile{rows, vectors}), choice);
    }
  }
  std::ranges::sort(
      costed, {}, [](const auto& one) { return std::tuple(one.first, one.second.vectors, one.second.rows); });
  std::vector<KernelChoice> firsts;
  std::vector<KernelChoice> others;
  for (const auto& [own, choice] : costed) {
    if (own / 3 > costed.front().first / 2) break;  // the cost model does not err by half
    const bool is_new =
        firsts.size() < 4 && std::ranges::count(firsts, choice.vectors, &KernelChoice::vectors) == 0;
    (is_new ? firsts : others).push_back(choice);
  }
  firsts.insert(firsts.end(), others.begin(), others.end());
  return firsts;
}

template <class Plan>
std::vector<KernelChoice> matrix_tiles(KernelMethod method, const MatrixKey& key, const Machine& machine) {
  MatrixKey of_method = key;
  of_method.choice = {method, 1, 1};
  const Plan plan(of_method, machine);
  return tiles_of(method, key, machine, [&](Tile tile) { return plan.area.cost(plan.dot, tile); });
}

std::vector<KernelChoice> depthwise_alternatives(const MatrixKey& key, const Machine& machine) {
  const detail::simd::DepthwisePlan usual(key, machine);
  const detail::WindowAxis& x = key.window.x;
  const int vectors =
      detail::round_up(detail::ceil_div(key.window.output_channels, usual.lanes), usual.tap.vectors);
  // A tile loads its columns and its weights, multiplies, and pays for its addresses.
  std::vector<KernelChoice> list = tiles_of(KernelMethod::depthwise, key, machine, [&](Tile tile) {
    return std::int64_t{detail::ceil_div(x.output, tile.rows)} * detail::ceil_div(vectors, tile.vectors) *
           (tile.vectors * (x.reach(tile.rows) + x.taps + tile.rows * x.taps) + 8);
  });
  std::erase(list,
             KernelChoice{KernelMethod::depthwise, usual.tile_width, std::min(usual.tile_vectors, vectors)});
  return list;
}

// Another method comes before another tile.
std::vector<KernelChoice> winograd_alternatives(const MatrixKey& key, const Machine& machine) {
  using detail::simd::WinogradPlan;
  using enum KernelMethod;
  const bool is_large = detail::simd::winograd_size(key) == 4;
  std::vector<KernelChoice> list = matrix_tiles<WinogradPlan>(is_large ? winograd4 : winograd2, key, machine);
  list.erase(list.begin());
  for (const auto& others : {matrix_tiles<detail::simd::ConvolutionPlan>(direct, key, machine),
                             matrix_tiles<WinogradPlan>(is_large ? winograd2 : winograd4, key, machine)}) {
    if (!others.empty()) list.insert(list.begin(), others.front());
  }
  return list;
}

}  // namespace

std::vector<KernelChoice> alternatives_for(const MatrixKey& key, const Machine& machine) {
  if (key.needs_depthwise_kernel()) return depthwise_alternatives(key, machine);
  if (detail::simd::suits_winograd(key, machine)) return winograd_alternatives(key, machine);
  std::vector<KernelChoice> list =
      matrix_tiles<detail::simd::ConvolutionPlan>(KernelMethod::direct, key, machine);
  if (detail::simd::suits_narrow(key, machine)) return list;
  if (detail::simd::ConvolutionPlan(key, machine).sparse.rows > 0)
    list.front().method = KernelMethod::dense;
  else
    list.erase(list.begin());
  return list;
}

}  // namespace ingot::tool
