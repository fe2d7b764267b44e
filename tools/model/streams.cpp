#include "model/streams.hpp"

#include "ingot/plans/planner.hpp"
#include "model/shorthand.hpp"

namespace ingot::tool {

int countdown(ModelBuilder& b, int first, int period, int enabled) {
  const auto number = [&](int value) {
    return b.add_constant(constant_of({ElementType::int32}, std::vector{value}), "count");
  };
  if (first == 0 && period == 1)
    return enabled >= 0 ? enabled
                        : b.add_constant(constant_of({ElementType::boolean}, std::vector{1}), "ready");
  const int left = b.add(VariableOptions{{ElementType::int32}}, {number(first)});
  const int is_due = binary(b, Operation::equal, left, number(0));
  const int one = number(1);
  const int fewer = binary(b, Operation::subtract, left, one);
  const int next = select(b, is_due, number(period - 1), fewer);
  b.add(Assign{}, {left, enabled < 0 ? next : select(b, enabled, next, left)});
  return enabled < 0 ? is_due : binary(b, Operation::logical_and, is_due, enabled);
}

int only_when(ModelBuilder& b, int ready, int x) {
  ModelTensor idle = constant_of(b[x].info, std::vector(b.shape(x).elements(), b[x].zero_point));
  static_cast<Scaling&>(idle) = b[x].scaling();
  return b.add(If{}, {ready, x, b.add_constant(std::move(idle), "idle")}, b[x].scaling());
}

int held(ModelBuilder& b, int ready, int x) {
  const int last = b.add(VariableOptions{b[x].info}, {}, b[x].scaling());
  const int result = b.add(If{}, {ready, x, last}, b[x].scaling());
  b.add(Assign{}, {last, result});
  return result;
}

bool has_state(const Layer& layer) {
  return std::visit(
      []<class Options>([[maybe_unused]] const Options& options) {
        if constexpr (requires { options.external_state; })
          return !options.external_state;
        else
          return detail::OneOf<Options, SvdfOptions, VariableOptions, AppendOptions, FramerOptions,
                               OverlapAddOptions, NoiseReductionOptions, CustomLayer>;
      },
      layer);
}

}  // namespace ingot::tool
