// A graph's inputs and outputs, as a caller names them and gives buffers for them.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "ingot/graph/lower.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The input or output with this label, or else with this name.
template <class Records, NodeKind Kind, Name Label>
struct PortNamed {
  struct Matches {
    int count = 0;
    int last = 0;
  };
  static constexpr Matches matching(const char* Declaration::* text) {
    const int first = Kind == NodeKind::input ? 0 : Records::size.inputs;
    const int end = Kind == NodeKind::input ? Records::size.inputs : Records::port_count;
    Matches matches;
    for (int port = first; port < end; ++port) {
      if (std::string_view(Records::graph.declarations[Records::port_node(port)].*text) == Label.text)
        matches = {matches.count + 1, port - first};
    }
    return matches;
  }
  static constexpr Matches found =
      matching(matching(&Declaration::label).count > 0 ? &Declaration::label : &Declaration::name);
  static_assert(found.count > 0, "the graph has no input or output of this name");
  static_assert(found.count < 2, "several inputs or outputs have this name: take one by its index");

  static constexpr int index = found.last;
};

inline bool overlap_in_memory(std::span<const std::byte> a, std::span<const std::byte> b) {
  const auto start = [](std::span<const std::byte> one) {
    return reinterpret_cast<std::uintptr_t>(one.data());
  };
  return start(a) < start(b) + b.size() && start(b) < start(a) + a.size();
}

template <class Records>
struct PortBuffers {
  std::span<std::byte> of_port[Records::port_count + 1];  // nothing writes to the inputs'

  template <std::size_t... Port>
  static PortBuffers of(std::index_sequence<Port...> /*ports*/, auto... buffers) {
    return {{bytes_of<Port>(buffers)...}};
  }

  // `in_place`: the outputs are written while the inputs are still read.
  [[nodiscard]] Status check(std::span<const std::byte> arena, std::span<const std::byte> fast,
                             bool in_place) const {
    for (int port = 0; port < Records::port_count; ++port) {
      const Wanted& own = wanted.of_port[port];
      if (of_port[port].size() != own.bytes) return {"its buffer has a wrong size", own.name};
      if (overlap_in_memory(of_port[port], arena) || overlap_in_memory(of_port[port], fast))
        return {"its buffer lies in the arena", own.name};
      for (int other = in_place ? 0 : Records::size.inputs; port >= Records::size.inputs && other < port;
           ++other) {
        if (overlap_in_memory(of_port[port], of_port[other]))
          return {"its buffer overlaps another", own.name};
      }
    }
    return {};
  }

 private:
  struct Wanted {
    std::size_t bytes = 0;
    const char* name = "";
  };
  struct List {
    Wanted of_port[Records::port_count + 1];
  };
  // A copy, so that the program need not hold the whole graph.
  static constexpr List wanted = [] {
    List list{};
    for (int port = 0; port < Records::port_count && !Records::problem.found(); ++port) {
      const Declaration& declared = Records::graph.declarations[Records::port_node(port)];
      list.of_port[port] = {Records::graph.tensors[Records::port_tensor(port)].bytes(),
                            *declared.label == '\0' ? declared.name : declared.label};
    }
    return list;
  }();

  template <int Port, class T, std::size_t Extent>
  static std::span<std::byte> bytes_of(std::span<T, Extent> buffer) {
    using Plain = std::remove_const_t<T>;
    static_assert(std::is_same_v<Plain, Storage<Records::graph.tensors[Records::port_tensor(Port)].type>>,
                  "a buffer's elements have another type than its tensor's");
    static_assert(Port < Records::size.inputs || !std::is_const_v<T>, "an output's buffer must not be const");
    return std::as_writable_bytes(std::span(const_cast<Plain*>(buffer.data()), buffer.size()));
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
