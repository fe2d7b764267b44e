// A layer's options as keys and values, in Arm NN's words. A layer's `describe` fills them in.
#pragma once

#include "ingot/core/clamp.hpp"
#include "ingot/core/window.hpp"
#include "ingot/text/text_writer.hpp"

namespace ingot::inline INGOT_ISA {

class Attributes {
 public:
  // The value is its parts, one after the other: text, numbers, booleans and shapes.
  template <class... Parts>
  void operator()(std::string_view key, const Parts&... parts) {
    char value[256];
    std::size_t length = 0;
    const auto append = [&](std::string_view part) {
      for (const char character : part) {
        if (length < sizeof value) value[length++] = character;
      }
    };
    const TextWriter writer(append);
    (writer << ... << parts);
    add(key, {value, length});
  }

  [[gnu::noinline]] void pair(std::string_view key, int first, int second) {
    (*this)(key, "(", first, ",", second, ")");
  }

  [[gnu::noinline]] void padding(const detail::Window& window) {
    const auto after = [](const detail::WindowAxis& axis) {
      return detail::max(axis.reach(axis.output) - axis.input - axis.before, 0);
    };
    (*this)("Padding(T,L,B,R)", "(", window.y.before, ",", window.x.before, ",", after(window.y), ",",
            after(window.x), ")");
  }

  [[gnu::noinline]] void activation(std::string_view function, float a = 0, float b = 0) {
    (*this)("Function", function);
    (*this)("A", a);
    (*this)("B", b);
  }

  void activation(Clamp clamp) {
    const detail::Bounds bounds = detail::bounds_of(clamp);
    if (bounds.has_high())
      activation("BoundedReLu", bounds.high, bounds.low);
    else
      activation(bounds.has_low() ? "ReLu" : "Linear", bounds.has_low() ? 0 : 1);
  }

 protected:
  ~Attributes() = default;
  virtual void add(std::string_view key, std::string_view value) = 0;
};

}  // namespace ingot::inline INGOT_ISA
