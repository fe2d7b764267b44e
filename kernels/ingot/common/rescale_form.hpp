// How much of the general int8 rescale a layer's numbers need.
#pragma once

#include "ingot/core/inlining.hpp"
#include "ingot/core/quantization.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Up to `general`, each form can do what those before it do.
enum class Form : std::uint8_t {
  rectified,  // as two_sided, and negative results are clamped, so that their rounding cannot matter
  two_sided,  // factors below one half, and no clamp but that to 8 bits
  general,
  once,  // another arithmetic, Rescale::once, which a layer's options ask for
};

constexpr Form form_of(const Rescale& rescale, const OutputRange<>& range) {
  const bool halves = rescale.shift < 0 && rescale.multiplier >= 1 << 30;
  const bool may_overflow = rescale.shift == -1 && rescale.multiplier > INT32_MAX - 512;
  const bool whole_range = range.low == INT8_MIN && range.high == INT8_MAX;
  if (!halves || may_overflow || !whole_range) return Form::general;
  return range.low >= range.zero_point ? Form::rectified : Form::two_sided;
}

template <Form Value>
using FormTag = std::integral_constant<Form, Value>;

// Calls `body(FormTag<form>)`.
INGOT_INLINE void with_form(Form form, auto body) {
  if (form == Form::rectified)
    body(FormTag<Form::rectified>{});
  else if (form == Form::two_sided)
    body(FormTag<Form::two_sided>{});
  else
    body(FormTag<Form::general>{});
}

}  // namespace ingot::inline INGOT_ISA::detail
