// Has the compiler describe a model that the command cannot plan by itself.
#pragma once

#include <ingot/ingot.hpp>

#include "fields.hpp"

namespace ingot::runner {

// A model that is refused gets only its diagnostics.
template <class Model, class BackendList, class... Policies>
void describe(const TextWriter& out) {
  write_diagnostics({out}, assignment<Model, BackendList>.diagnostics);
  if constexpr (assignment<Model, BackendList>.ok()) {
    using Net = Network<Model, BackendList, Loadable, Policies...>;
    static constexpr auto steps = Net::steps();
    write_network({out},
                  {instruction_set, steps, Net::border_copies(), Net::host_arena_bytes,
                   detail::LayoutOf<detail::Schedule<Model, BackendList>>::value.bytes, Net::state_bytes,
                   Net::device_arena_bytes},
                  network_details<Net>);
  }
}

}  // namespace ingot::runner
