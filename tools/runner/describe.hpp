// A network's steps and memory as JSON. It does without printf, which on a board lacks 64-bit numbers.
#pragma once

#include <ingot/ingot.hpp>
#include <string_view>

namespace ingot::runner {

using Sink = void (*)(std::string_view);

// Generated names need no escaping.
struct Printer {
  Sink sink;

  const Printer& operator<<(const char* text) const {
    sink(text);
    return *this;
  }

  const Printer& operator<<(std::uint64_t number) const {
    char digits[21] = {};
    char* first = digits + 20;
    do *--first = static_cast<char>('0' + number % 10);
    while ((number /= 10) != 0);
    return *this << first;
  }

  const Printer& operator<<(const TensorInfo& tensor) const {
    return *this << "\"" << (Text<128>{} << tensor).data() << "\"";
  }

  const Printer& operator<<(const LayerInfo& layer) const {
    return *this << R"({"name": ")" << layer.node << R"(", "type": ")" << layer.type << "\"}";
  }

  const Printer& operator<<(const StepInfo& step) const {
    return *this << R"({"layers": )" << step.layers << R"(, "backend": ")" << step.backend
                 << R"(", "kernel": ")" << step.kernel << R"(", "inputs": )" << step.inputs
                 << R"(, "outputs": )" << step.outputs << R"(, "macs": )" << step.macs
                 << R"(, "scratch_bytes": )" << step.scratch_bytes << R"(, "live_bytes": )" << step.live_bytes
                 << "}";
  }

  template <class T>
  const Printer& operator<<(std::span<const T> items) const {
    *this << "[";
    for (const T& item : items) *this << (&item == items.data() ? "" : ", ") << item;
    return *this << "]";
  }
};

template <class Net>
void describe(std::size_t weight_bytes, Sink sink) {
  static constexpr auto steps = Net::steps();
  Printer{sink} << R"({"instruction_set": ")" << instruction_set << R"(", "arena_bytes": )"
                << Net::arena_bytes << R"(, "weight_bytes": )" << weight_bytes << R"(, "steps": )"
                << std::span<const StepInfo>(steps) << "}\n";
}

}  // namespace ingot::runner
