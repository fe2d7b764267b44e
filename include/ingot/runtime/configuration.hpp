// What a Network's template arguments come to: its program, its memory plan, its weights, hooks and device.
#pragma once

#include "ingot/passes/border_copies.hpp"
#include "ingot/passes/device_of.hpp"
#include "ingot/runtime/hooks.hpp"
#include "ingot/runtime/linked.hpp"
#include "ingot/runtime/policies.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Fixed weights may allow a simpler graph, which a generated Model then has as `Specialized`.
template <class Model, bool IsEmbedded>
struct GraphFor {
  using Type = Model;
};
template <class Model>
  requires requires { typename Model::Specialized; }
struct GraphFor<Model, true> {
  using Type = typename Model::Specialized;
};

template <class Model, class List, class Loaded>
struct SourceFor {
  using Type = WeightAccess::Handle<Loaded>;
};
template <class Model, class List>
struct SourceFor<Model, List, void> {
  using Type = EmbeddedSource<Model, List>;
};

// The programs that the command builds have a policy that derives from this. It replaces the holder of their
// weights, and the code of the steps that they compile apart.
struct OwnParts {
  template <class S, class Usual>
  using Loaded = Usual;
  template <int Stage, class Work>
  using Running = Work;
};

template <class... Policies>
struct PartsOf {
  using Type = OwnParts;
};
template <class First, class... Rest>
struct PartsOf<First, Rest...> {
  using Type = std::conditional_t<std::is_base_of_v<OwnParts, First>, First, typename PartsOf<Rest...>::Type>;
};

template <class Model, class BackendList, class... Policies>
struct Configuration {
  // Naming this checks the model at once, which keeps the trace before its error short.
  using Complete = Configuration;

  template <class Policy>
  static constexpr bool has = has_policy<Policy, Policies...>;
  static constexpr bool embedded = !has<Loadable> && !has<InPlace>;
  using Threading = ThreadsOf<Policies...>;
  using Fast = FastRegionOf<Policies...>;
  static_assert(((has_policy<Policies, Embedded, Loadable, InPlace, KeepInputs, ReuseInputs, CallerBuffers,
                             SharedArena, RowByRow> ||
                  is_hooked<Policies> || std::is_base_of_v<OwnParts, Policies> ||
                  ThreadsOf<Policies>::given > 0 || FastRegionOf<Policies>::given > 0) &&
                 ...),
                "a policy must be Embedded, Loadable, InPlace, KeepInputs, ReuseInputs, CallerBuffers, "
                "SharedArena, RowByRow, FastMemory<...>, Threads<...> or Hooked<...>");
  static_assert(!has<KeepInputs> || !has<ReuseInputs>, "choose KeepInputs or ReuseInputs, not both");
  static_assert(Fast::given <= 1, "give FastMemory once");
  static_assert(Threading::given <= 1, "give Threads once");
  static_assert(!has<RowByRow> || Preferences<BackendList>::fuses, "choose RowByRow or Unfused, not both");
  static_assert(int{has<Embedded>} + int{has<Loadable>} + int{has<InPlace>} <= 1,
                "choose one of Embedded, Loadable and InPlace");
  static_assert((0 + ... + (is_hooked<Policies> ? 1 : 0)) <= 1, "list all the hooks in one Hooked<...>");

  using Graph = typename GraphFor<Model, embedded>::Type;
  using S = Program<Schedule<Graph, BackendList>,
                    objective_for(native_machine, Preferences<BackendList>::fuses, has<RowByRow>),
                    max(Threading::count, 1)>;
  using Fused = typename S::Fused;
  using Records = typename S::Records;
  using Parts = typename PartsOf<Policies...>::Type;
  using Loaded = typename Parts::template Loaded<
      Fused,
      std::conditional_t<has<InPlace>, WeightsInPlace<Model, BackendList>, Weights<Model, BackendList>>>;
  using Source = typename SourceFor<Graph, BackendList, std::conditional_t<embedded, void, Loaded>>::Type;
  using Hooks = HooksOf<S, Policies...>;
  using Device = DeviceOf<BackendList>;
  using Session = typename Device::Session;
  static_assert(Checked<Source>::reported);
  static_assert(has_one_processor<Model>);

  static constexpr bool uses_device = Device::template is_used<S>();
  using Layout = std::conditional_t<
      uses_device, LayoutWithDevice<S, Device, !has<ReuseInputs>, has<CallerBuffers>, Hooks::sees_outputs>,
      MemoryLayout<S, !has<ReuseInputs>, has<CallerBuffers>, Fast::bytes>>;
  static_assert(!uses_device || Fast::given == 0, "with steps on a device, leave out FastMemory");
};

}  // namespace ingot::inline INGOT_ISA::detail
