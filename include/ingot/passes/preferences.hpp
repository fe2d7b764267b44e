// The list that says where a model's layers may run.
#pragma once

#include <type_traits>

#include "ingot/graph/graph.hpp"

namespace ingot::inline INGOT_ISA {

// Backends in order of preference, with any Pins and Unfused among them. Repeats are skipped.
template <class... Entries>
struct Backends {};

// A backend that is skipped, for a list that depends on the build. So is any type that derives from it.
struct Undefined {
  static constexpr const char* name = "Unknown";
};

// The layer with this name runs on `Backend`, or the model is refused.
template <Name NodeName, class Backend>
struct Pin {};

// Every layer is a step of its own, so that a hook sees its output and its time.
struct Unfused : Undefined {};

namespace detail {

struct Preference {
  const char* backend = "";
  bool defined = false;
  bool is_pin = false;
  const char* node = "";  // of a pin
  std::uint64_t hash = 0;
  int same_as = 0;     // the first entry that names this backend
  bool tried = false;  // by the layers that have no pin
};

template <class Entry>
struct EntryOf {
  using Backend = Entry;
  static constexpr Preference preference{Backend::name, !std::is_base_of_v<Undefined, Backend>};
};

template <Name NodeName, class Pinned>
struct EntryOf<Pin<NodeName, Pinned>> {
  using Backend = Pinned;
  static constexpr Preference preference{Backend::name, EntryOf<Backend>::preference.defined, true,
                                         NodeName.text, hash_name(NodeName.text)};
};

template <class Wanted, class... Types>
constexpr int first_place() {
  constexpr bool matches[] = {std::is_same_v<Wanted, Types>...};
  int place = 0;
  while (!matches[place]) ++place;
  return place;
}

template <class List>
struct Preferences;

template <class... Entries>
struct Preferences<Backends<Entries...>> {
  static constexpr int count = sizeof...(Entries);
  static constexpr bool fuses = !(std::is_same_v<Entries, Unfused> || ...);

  template <class Entry>
  static constexpr Preference resolve(int place) {
    Preference result = EntryOf<Entry>::preference;
    result.same_as = first_place<typename EntryOf<Entry>::Backend, typename EntryOf<Entries>::Backend...>();
    result.tried = result.defined && !result.is_pin && first_place<Entry, Entries...>() == place;
    return result;
  }

  struct Resolved {
    Preference entries[count + 1];
  };
  static constexpr Resolved resolved = [] {
    [[maybe_unused]] int place = 0;
    return Resolved{{resolve<Entries>(place++)..., {}}};
  }();

  template <int Place>
  using Backend = TypeAt<Place, TypeTable<typename EntryOf<Entries>::Backend...>>;
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
