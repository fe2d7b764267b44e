#include "plan/planners.hpp"

#include "ingot/plans/cpu_eigen.hpp"
#include "ingot/plans/gpu_acc.hpp"
#include "ingot/plans/signal.hpp"
#include "ingot/plans/small.hpp"
#include "ingot/plans/vector.hpp"

namespace ingot::tool {
namespace {

auto with_planner(const Candidate& candidate, auto action) {
  const auto call = [&]<class P>(P planner) {
    planner.machine = *candidate.machine;
    return action(planner);
  };
  if (candidate.backend == "CpuRef") return call(detail::ReferencePlanner{});
  if (candidate.backend == "GpuAcc") return call(detail::GpuPlanner{});
  if (candidate.backend == "CpuEigen") return call(detail::EigenPlanner{});
  return candidate.machine->family == detail::Family::small ? call(detail::SmallPlanner{})
                                                            : call(detail::VectorPlanner{});
}

// Returns `action(planner, options)`, or `otherwise` if the backend has no kernel for the layer.
template <class Result>
Result with_options(const Candidate& candidate, const Result& otherwise, auto action) {
  return with_planner(candidate, [&]<class P>(const P& planner) {
    return std::visit(
        [&]<class Options>([[maybe_unused]] const Options& options) -> Result {
          if constexpr (detail::Plans<P, Options>)
            return action(planner, options);
          else
            return otherwise;
        },
        *candidate.layer);
  });
}

const Candidate& candidate_of(const detail::Capability& own) {
  return *static_cast<const Candidate*>(own.context);
}

Status claims(const detail::Capability& own, const NodeView& node) {
  const Candidate& candidate = candidate_of(own);
  if (std::holds_alternative<LoopLayer>(*candidate.layer) &&
      (candidate.backend == "CpuAcc" || candidate.backend == "CpuRef"))
    return {};
  return with_options(
      candidate, Status(detail::no_kernel_for_layer),
      [&](const auto& planner, const auto& options) { return claim(planner, options, node); });
}

bool fuses(const detail::Capability& own, const NodeView* run, int length, const NodeView& next) {
  return with_options(candidate_of(own), false, [&](const auto& planner, const auto& options) {
    return absorbs(planner, options, run, length, next);
  });
}

}  // namespace

detail::Capability Candidate::capability() const {
  const bool folds = with_options(
      *this, false, [](const auto& planner, const auto& options) { return folds_border(planner, options); });
  return {claims, fuses, folds, this};
}

detail::PlanWriter Candidate::plan(const detail::StepView& step, const detail::Measurements& measured,
                                   const detail::TableRequest& request) const {
  detail::PlanWriter result;
  result.measured = measured;
  result.request = request;
  with_options(*this, false, [&](const auto& planner, const auto& options) {
    plan_step(planner, options, step, result);
    return true;
  });
  return result;
}

int Candidate::packing_version() const {
  return with_planner(*this, [](const auto& planner) { return +planner.packing_version; });
}

}  // namespace ingot::tool
