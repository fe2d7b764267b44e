// Conversions between float and IEEE half precision, for the host's side of a border.
#pragma once

#include <cstdint>
#include <cstring>

#include "ingot/core/half.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

template <class From, class To>
void convert_all(const void* from, std::size_t count, void* to, To (*convert)(From)) {
  for (std::size_t i = 0; i < count; ++i) {
    From value;
    __builtin_memcpy(&value, static_cast<const std::byte*>(from) + i * sizeof value, sizeof value);
    const To result = convert(value);
    __builtin_memcpy(static_cast<std::byte*>(to) + i * sizeof result, &result, sizeof result);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
