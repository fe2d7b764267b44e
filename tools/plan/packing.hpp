// Packs a model's weights for its plan.
#pragma once

#include <functional>
#include <memory>

#include "ingot/passes/weight_layout.hpp"
#include "plan/model_plan.hpp"

namespace ingot::tool {

class Packing {
 public:
  // Weights that are fixed take only the room that their values need. Others have the layout of `Weights`.
  Packing(const ModelPlan& plan, bool fixed);

  std::uint64_t key = 0;
  std::vector<detail::Statistics> statistics;  // by step; empty if no step has any

  [[nodiscard]] std::size_t size() const { return layout_->bytes; }

  // Returns where the bytes of a step after fusion begin. They end where the next step's begin.
  [[nodiscard]] std::size_t start_of(int step) const {
    return step < plan_->fused.count ? layout_->tables[step] : size();
  }

  // Calls `write` with the bytes, in order, and a few at a time.
  void write_to(const std::function<void(std::string_view)>& write) const;
  [[nodiscard]] std::string bytes() const;

 private:
  using Layout = detail::WeightLayout<detail::any_graph>;

  struct Measured {
    std::vector<std::int32_t> notes;
    detail::Measurements measurements;
    detail::Plan plan;  // with the tables at the size that these numbers need
    std::vector<detail::TableExtent> extents;
  };

  void measure(int index, bool fixed);
  void write_table(int index, int table, const std::function<void(std::string_view)>& write) const;

  const ModelPlan* plan_;
  std::deque<Measured> steps_;
  std::unique_ptr<Layout> layout_;
};

}  // namespace ingot::tool
