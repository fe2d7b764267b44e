// Pieces of OpenCL C.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>

#include "ingot/core/math.hpp"
#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

struct Piece {
  std::string_view text;
  std::int64_t number = 0;
  bool is_number = false;

  Piece(const char* text) : text(text) {}
  Piece(std::string_view text) : text(text) {}
  Piece(const std::string& text) : text(text) {}
  Piece(std::integral auto number) : number(static_cast<std::int64_t>(number)), is_number(true) {}
};

[[gnu::noinline, gnu::cold]] inline std::string joined(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) text += piece.is_number ? std::to_string(piece.number) : piece.text;
  return text;
}

std::string cat(const auto&... pieces) { return joined({Piece(pieces)...}); }

// Exact, and it needs no locale.
inline std::string literal(float value) {
  return cat("as_float(", __builtin_bit_cast(std::uint32_t, value), "u)");
}

[[gnu::noinline, gnu::cold]] inline std::string replaced(std::string_view code, char mark,
                                                         std::string_view word) {
  std::string text;
  for (const char& letter : code) text += letter == mark ? word : std::string_view(&letter, 1);
  return text;
}

// Replaces each $ with a vector's width, which for one lane is nothing.
inline std::string widened(std::string_view code, int lanes) {
  return replaced(code, '$', lanes == 1 ? "" : std::to_string(lanes));
}

// Joins `each(selector)` for a vector's lanes. The selector is ".s0" and so on.
std::string for_lanes(int lanes, const char* separator, auto each) {
  std::string text;
  for (int lane = 0; lane < lanes; ++lane)
    text += cat(lane == 0 ? "" : separator,
                each(lanes == 1 ? "" : cat(".s", std::string_view("0123456789abcdef").substr(lane, 1))));
  return text;
}

inline const char* stored_type(ElementType type) {
  using enum ElementType;
  switch (stored_as(type)) {
    case float32:
      return "float";
    case float16:
      return "half";
    case bfloat16:
      return "ushort";
    case int64:
      return "long";
    case uint64:
      return "ulong";
    case int32:
      return "int";
    case uint32:
      return "uint";
    case int16:
      return "short";
    case int8:
      return "char";
    default:
      return "uchar";
  }
}

// Narrow types are computed with in 32 bits.
inline const char* register_type(ElementType type) {
  return type == ElementType::float16 ? "float" : size_of(type) < 4 ? "int" : stored_type(type);
}

// The coordinate along `axis` of element `index`, a variable of the kernel's, in a tensor of `shape`.
inline std::string coordinate(std::string_view index, const Shape& shape, int axis) {
  return cat(index, " / ", shape.product(axis + 1, shape.rank), " % ", shape[axis]);
}

// Turns an index into `shape` into one with the same coordinates in `other`, which broadcasts or is larger.
inline std::string index_in(const Shape& other, std::string_view index, const Shape& shape) {
  if (other == shape) return std::string(index);
  std::string sum = "(0";
  for (int own = other.rank - 1, axis = shape.rank - 1; own >= 0; --own, --axis) {
    if (other[own] > 1 && shape[axis] > 1)
      sum += cat(" + ", coordinate(index, shape, axis), " * ", other.product(own + 1, other.rank));
  }
  return sum + ")";
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
