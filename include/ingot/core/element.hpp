// The types that a tensor's elements can have.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "ingot/core/half.hpp"

namespace ingot::inline INGOT_ISA {

// A quantized element q stands for scale * (q - zero_point).
struct QAsymmS8 {};  // int8 activations
struct QSymmS8 {};   // int8 weights: zero point 0, one scale or one per output channel
struct QAsymmU8 {};
struct QSymmS16 {};
// These two only leave a softmax or a conversion.
struct QAsymmS16 {};
struct QSymmS32 {};

// Weight files hold these numbers: a new type goes last.
enum class ElementType : std::uint8_t {
  float32,
  int32,
  qasymm_s8,
  qsymm_s8,
  qasymm_u8,
  qsymm_s16,
  qasymm_s16,
  qsymm_s32,
  float16,
  bfloat16,
  int64,
  int16,
  int8,
  uint8,
  boolean,
  uint32,
  uint64
};

namespace detail {

// These are in the order of ElementType.
using ElementList = std::tuple<float, std::int32_t, QAsymmS8, QSymmS8, QAsymmU8, QSymmS16, QAsymmS16,
                               QSymmS32, Float16, BFloat16, std::int64_t, std::int16_t, std::int8_t,
                               std::uint8_t, bool, std::uint32_t, std::uint64_t>;
inline constexpr int element_type_count = std::tuple_size_v<ElementList>;

struct ElementFacts {
  const char* name;
  const char* arm_nn_name;
  int size;
  ElementType stored_as;
};

inline constexpr ElementFacts element_facts[element_type_count] = {
    {"float", "Float32", 4, ElementType::float32},     {"int32_t", "Signed32", 4, ElementType::int32},
    {"QAsymmS8", "QAsymmS8", 1, ElementType::int8},    {"QSymmS8", "QSymmS8", 1, ElementType::int8},
    {"QAsymmU8", "QAsymmU8", 1, ElementType::uint8},   {"QSymmS16", "QSymmS16", 2, ElementType::int16},
    {"QAsymmS16", "QAsymmS16", 2, ElementType::int16}, {"QSymmS32", "Signed32", 4, ElementType::int32},
    {"Float16", "Float16", 2, ElementType::float16},   {"BFloat16", "BFloat16", 2, ElementType::bfloat16},
    {"int64_t", "Signed64", 8, ElementType::int64},    {"int16_t", "Signed16", 2, ElementType::int16},
    {"int8_t", "Signed8", 1, ElementType::int8},       {"uint8_t", "Unsigned8", 1, ElementType::uint8},
    {"bool", "Boolean", 1, ElementType::boolean},      {"uint32_t", "Unsigned32", 4, ElementType::uint32},
    {"uint64_t", "Unsigned64", 8, ElementType::uint64}};

// The number of types, if T is none of them.
template <class T, class... Listed>
consteval int place_in(const std::tuple<Listed...>* /*list*/) {
  int place = 0;
  static_cast<void>(((!std::is_same_v<T, Listed> && ++place > 0) && ...));
  return place;
}
template <class T>
inline constexpr int element_place = place_in<T>(static_cast<const ElementList*>(nullptr));

// The type without its quantization.
constexpr ElementType stored_as(ElementType type) { return element_facts[static_cast<int>(type)].stored_as; }

template <class... Types>
constexpr bool is_one_of(ElementType type, Types... types) {
  return ((type == types) || ...);
}

// Calls `action` with a value of the C++ type that stores `type`.
template <class Action>
constexpr auto with_storage(ElementType type, Action action) {
  switch (stored_as(type)) {
    case ElementType::float32:
      return action(float{});
    case ElementType::float16:
      return action(Float16{});
    case ElementType::bfloat16:
      return action(BFloat16{});
    case ElementType::int64:
      return action(std::int64_t{});
    case ElementType::int32:
      return action(std::int32_t{});
    case ElementType::int16:
      return action(std::int16_t{});
    case ElementType::uint8:
      return action(std::uint8_t{});
    case ElementType::boolean:
      return action(bool{});
    case ElementType::uint32:
      return action(std::uint32_t{});
    case ElementType::uint64:
      return action(std::uint64_t{});
    default:
      return action(std::int8_t{});
  }
}

}  // namespace detail

template <class T>
concept Element = detail::element_place<T> < detail::element_type_count;

template <Element T>
inline constexpr auto element_type = static_cast<ElementType>(detail::element_place<T>);

// The C++ type that holds one element in memory.
template <ElementType Type>
using Storage = std::tuple_element_t<static_cast<std::size_t>(detail::stored_as(Type)), detail::ElementList>;

constexpr bool is_quantized(ElementType type) { return detail::stored_as(type) != type; }

constexpr bool is_floating(ElementType type) {
  return detail::is_one_of(type, ElementType::float32, ElementType::float16, ElementType::bfloat16);
}

// Neither quantized nor bool.
constexpr bool is_integer(ElementType type) {
  return !is_quantized(type) && !is_floating(type) && type != ElementType::boolean;
}

namespace detail {

// The wide unsigned types are only for the signal layers, and for those that move or cast elements.
constexpr bool is_arithmetic_integer(ElementType type) {
  return is_integer(type) && !is_one_of(type, ElementType::uint32, ElementType::uint64);
}

}  // namespace detail

constexpr int size_of(ElementType type) { return detail::element_facts[static_cast<int>(type)].size; }

// The name as C++ source spells it.
constexpr const char* name_of(ElementType type) { return detail::element_facts[static_cast<int>(type)].name; }

// The name as Arm NN's files and reports spell it.
constexpr const char* data_type_name(ElementType type) {
  return detail::element_facts[static_cast<int>(type)].arm_nn_name;
}

}  // namespace ingot::inline INGOT_ISA
