// The types that a tensor's elements can have.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// A quantized element q stands for scale * (q - zero_point).
struct QAsymmS8 {};  // int8 activations
struct QSymmS8 {};   // int8 weights: zero point 0, one scale or one per output channel
struct QAsymmU8 {};
struct QSymmS16 {};

enum class ElementType : std::uint8_t { float32, int32, qasymm_s8, qsymm_s8, qasymm_u8, qsymm_s16 };

namespace detail {

template <class Element>
consteval ElementType element_type_of() {
  if (std::is_same_v<Element, std::int32_t>) return ElementType::int32;
  if (std::is_same_v<Element, QAsymmS8>) return ElementType::qasymm_s8;
  if (std::is_same_v<Element, QSymmS8>) return ElementType::qsymm_s8;
  if (std::is_same_v<Element, QAsymmU8>) return ElementType::qasymm_u8;
  if (std::is_same_v<Element, QSymmS16>) return ElementType::qsymm_s16;
  return ElementType::float32;
}

template <ElementType Type>
constexpr auto stored_value() {
  if constexpr (Type == ElementType::float32)
    return float{};
  else if constexpr (Type == ElementType::int32)
    return std::int32_t{};
  else if constexpr (Type == ElementType::qasymm_u8)
    return std::uint8_t{};
  else if constexpr (Type == ElementType::qsymm_s16)
    return std::int16_t{};
  else
    return std::int8_t{};
}

}  // namespace detail

template <class T>
concept Element = std::is_same_v<T, float> || detail::element_type_of<T>() != ElementType::float32;

template <Element T>
inline constexpr ElementType element_type = detail::element_type_of<T>();

// The C++ type that holds one element in memory.
template <ElementType Type>
using Storage = decltype(detail::stored_value<Type>());

constexpr bool is_quantized(ElementType type) {
  return type != ElementType::float32 && type != ElementType::int32;
}

constexpr int size_of(ElementType type) {
  return !is_quantized(type) ? 4 : type == ElementType::qsymm_s16 ? 2 : 1;
}

// The name as C++ source spells it.
constexpr const char* name_of(ElementType type) {
  switch (type) {
    case ElementType::float32:
      return "float";
    case ElementType::int32:
      return "int32_t";
    case ElementType::qasymm_s8:
      return "QAsymmS8";
    case ElementType::qsymm_s8:
      return "QSymmS8";
    case ElementType::qasymm_u8:
      return "QAsymmU8";
    case ElementType::qsymm_s16:
      return "QSymmS16";
  }
  return "";
}

// The name as Arm NN's files and reports spell it.
constexpr const char* data_type_name(ElementType type) {
  return type == ElementType::float32 ? "Float32" : type == ElementType::int32 ? "Signed32" : name_of(type);
}

}  // namespace ingot::inline INGOT_ISA
