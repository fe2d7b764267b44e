// Turns a Problem into one compile error.
#pragma once

#include "ingot/graph/records.hpp"

namespace ingot::inline INGOT_ISA::detail {

using Message = Text<400>;

// What is wrong, without the node.
constexpr Message explain(const Problem& problem, const GraphView& graph) {
  Message message;
  message << problem.reason;
  if (problem.quoted[0] != '\0') message << " `" << problem.quoted << "`";
  if (problem.show_inputs) {
    const Inputs inputs = graph.inputs(problem.node);
    for (int i = 0; i < inputs.count && i < 4; ++i) message << (i == 0 ? "; got " : ", ") << inputs[i];
    if (inputs.count > 4) message << ", ...";
  }
  return message;
}

constexpr Message describe(const Problem& problem, const GraphView& graph) {
  Message message;
  if (!problem.found()) return message;
  if (problem.node >= 0) {
    const Declaration& node = graph.declarations[problem.node];
    constexpr const char* kinds[] = {"input `", "constant `", "node `", "output `"};
    message << kinds[static_cast<int>(node.kind)] << node.name << "`";
    if (node.kind == NodeKind::layer) message << " (" << node.layer->name << ")";
    message << ": ";
  }
  return message << explain(problem, graph).data();
}

// Clang cuts every string that it prints after 35 characters, so it gets the message in pieces.
#if defined(__clang__)
inline constexpr std::size_t piece_width = 34;
#else
inline constexpr std::size_t piece_width = sizeof(Message);
#endif

// Where piece `index` starts. Pieces break after a space if they can.
constexpr std::size_t piece_start(const Message& message, int index) {
  std::size_t start = 0;
  for (; index > 0; --index) {
    if (start + piece_width >= message.size()) return message.size();
    std::size_t length = piece_width;
    while (length > 0 && message.data()[start + length - 1] != ' ') --length;
    start += length > 0 ? length : piece_width;
  }
  return start;
}

constexpr int piece_count(const Message& message) {
  int count = 0;
  while (piece_start(message, count) < message.size()) ++count;
  return count;
}

// C++20 cannot put a computed text in a static_assert, but compilers print a template's arguments.
template <Name... Why>
struct ModelError {
  static constexpr bool reported = true;
  static constexpr bool absent = sizeof...(Why) == 0;
  static_assert(absent, "ingot: this model has a mistake, which ModelError<...> describes");
};

template <class Source>
struct Verdict {
  static constexpr Message message = Source::message();

  template <int Index, std::size_t Length = piece_start(message, Index + 1) - piece_start(message, Index)>
  static constexpr Name<Length + 1> piece{message.data() + piece_start(message, Index), Length};

  template <int... Index>
  static ModelError<piece<Index>...>* error(std::integer_sequence<int, Index...>);
  using Type =
      std::remove_pointer_t<decltype(error(std::make_integer_sequence<int, piece_count(message)>{}))>;
};

// Completing this type fails if `Source::message()` is not empty.
template <class Source>
using Checked = typename Verdict<Source>::Type;

}  // namespace ingot::inline INGOT_ISA::detail
