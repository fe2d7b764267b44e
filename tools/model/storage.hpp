#pragma once

#include <cstdint>

#include "ingot/core/element.hpp"

namespace ingot::tool {

// Calls `action` with a value of the C++ type that stores `type`.
template <class Action>
auto with_storage(ElementType type, Action action) {
  switch (type) {
    case ElementType::float32:
      return action(float{});
    case ElementType::int32:
      return action(std::int32_t{});
    case ElementType::qsymm_s16:
      return action(std::int16_t{});
    case ElementType::qasymm_u8:
      return action(std::uint8_t{});
    default:
      return action(std::int8_t{});
  }
}

}  // namespace ingot::tool
