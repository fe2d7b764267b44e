// Strings that exist at compile time: node names, kernel names and error messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA {

// A string literal as a template argument.
template <std::size_t N>
struct Name {
  char text[N] = {};

  constexpr Name(const char (&literal)[N]) : Name(literal, N - 1) {}
  constexpr Name(const char* characters, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) text[i] = characters[i];
    text[count] = '\0';  // clang prints an array as a string only if its last element was set
  }
};

// Builds a string in place. What does not fit is dropped.
template <std::size_t Capacity>
struct Text {
  char characters[Capacity] = {};
  std::size_t length = 0;

  [[nodiscard]] constexpr const char* data() const { return characters; }
  [[nodiscard]] constexpr std::size_t size() const { return length; }

  constexpr Text& operator<<(const char* string) {
    while (*string != '\0' && length + 1 < Capacity) characters[length++] = *string++;
    return *this;
  }

  constexpr Text& operator<<(int number) {
    char digits[12] = {};
    int first = 11;
    for (int rest = number; rest != 0 || first == 11; rest /= 10) {
      digits[--first] = static_cast<char>('0' + (number < 0 ? -(rest % 10) : rest % 10));
    }
    return *this << (number < 0 ? "-" : "") << digits + first;
  }

  constexpr Text& operator<<(const TensorInfo& tensor) {
    *this << name_of(tensor.type) << "[";
    for (int axis = 0; axis < tensor.shape.rank && axis < max_rank; ++axis) {
      *this << (axis > 0 ? "," : "") << tensor.shape[axis];
    }
    return *this << (tensor.shape.rank > max_rank ? ",...]" : "]");
  }
};

using KernelName = Text<48>;

namespace detail {

// FNV-1a of the text before `stop`. Names are compared by this alone, because comparing characters
// would use up the compilers' constexpr budget on a large graph.
constexpr std::uint64_t hash_name(const char* text, char stop = '\0') {
  std::uint64_t hash = 0xcbf29ce484222325;
  while (*text != '\0' && *text != stop) hash = (hash ^ static_cast<unsigned char>(*text++)) * 0x100000001b3;
  return hash;
}

// FNV-1a of any bytes. It tells contents apart; it does not resist forgery.
constexpr std::uint64_t fingerprint(std::string_view bytes, std::uint64_t hash = hash_name("")) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
