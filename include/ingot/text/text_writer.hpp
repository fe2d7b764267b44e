// Formats text into any sink, without printf, iostream or the heap.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// `units` / 10^`decimals`, right-aligned in `width` characters.
struct Decimal {
  std::uint64_t units = 0;
  int decimals = 0;
  int width = 0;
};

// The length of the UTF-8 character that starts `text`, or 0 if it is not well formed.
constexpr std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t index) -> unsigned { return static_cast<unsigned char>(text[index]); };
  if (byte(0) < 0x80) return 1;
  const std::size_t length = byte(0) < 0xe0 ? 2 : byte(0) < 0xf0 ? 3 : 4;
  if (byte(0) < 0xc2 || byte(0) > 0xf4 || length > text.size()) return 0;
  unsigned code = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  const bool overlong = code < (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
  return overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

// Unlike `substr`, it brings no exception into firmware.
constexpr std::string_view first_bytes(std::string_view text, std::size_t count) {
  if (text.size() > count) text.remove_suffix(text.size() - count);
  return text;
}

// Calls `visit` with each character. A byte that is no part of one becomes U+FFFD.
constexpr void each_character(std::string_view text, auto visit) {
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    visit(length == 0 ? std::string_view("\xef\xbf\xbd") : first_bytes(text, length));
    text.remove_prefix(length == 0 ? 1 : length);
  }
}

constexpr bool is_control(std::string_view character) {
  return static_cast<unsigned char>(character[0]) < ' ' || character[0] == '\x7f';
}

// Text that cannot break a line or steer a terminal.
struct OneLine {
  std::string_view text;
};

}  // namespace detail

// Refers to a sink: a std::string, a std::ostream, or a function of a std::string_view.
class TextWriter {
 public:
  template <class Sink>
    requires(!std::is_same_v<std::remove_cvref_t<Sink>, TextWriter>)
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint leaves copies alone
  TextWriter(Sink&& sink) {
    if constexpr (std::is_function_v<std::remove_reference_t<Sink>>) {
      function_ = &sink;
    } else {
      sink_ = const_cast<std::remove_cvref_t<Sink>*>(&sink);
      write_ = &write_to<std::remove_reference_t<Sink>>;
    }
  }

  [[gnu::noinline]] const TextWriter& operator<<(std::string_view text) const {
    if (function_ != nullptr)
      function_(text);
    else
      write_(sink_, text);
    return *this;
  }

  [[gnu::noinline]] const TextWriter& operator<<(detail::Decimal number) const {
    char digits[48];
    char* const end = digits + sizeof digits;
    char* first = end;
    for (int place = 0; number.units != 0 || place <= number.decimals; ++place, number.units /= 10) {
      if (place == number.decimals && place > 0) *--first = '.';
      *--first = static_cast<char>('0' + number.units % 10);
    }
    while (end - first < number.width && first != digits) *--first = ' ';
    return *this << std::string_view(first, static_cast<std::size_t>(end - first));
  }

  template <std::integral T>
  const TextWriter& operator<<(T value) const {
    if constexpr (std::is_same_v<T, bool>) {
      return *this << (value ? "true" : "false");
    } else {
      const auto bits = static_cast<std::uint64_t>(value);
      if constexpr (std::is_signed_v<T>) {
        if (value < 0) return *this << "-" << detail::Decimal{0 - bits};
      }
      return *this << detail::Decimal{bits};
    }
  }

  // Writes six decimals.
  [[gnu::noinline]] const TextWriter& operator<<(double value) const {
    if (value < 0) *this << "-";
    value = value < 0 ? -value : value;
    if (value < 1e12) return *this << detail::Decimal{static_cast<std::uint64_t>((value * 2e6 + 1) / 2), 6};
    if (!(value < 1e300)) return *this << (value > 0 ? "inf" : "nan");
    int zeros = 0;
    for (; value >= 1e18; ++zeros) value /= 10;
    *this << static_cast<std::uint64_t>(value);
    while (zeros-- > 0) *this << "0";
    return *this << ".000000";
  }

  [[gnu::noinline]] const TextWriter& operator<<(const Shape& shape) const {
    *this << "[";
    for (int axis = 0; axis < shape.rank; ++axis) *this << (axis > 0 ? "," : "") << shape[axis];
    return *this << "]";
  }

  [[gnu::noinline]] const TextWriter& operator<<(detail::OneLine line) const {
    detail::each_character(line.text,
                           [&](std::string_view one) { *this << (detail::is_control(one) ? "?" : one); });
    return *this;
  }

 private:
  template <class Sink>
  static void write_to(void* erased, std::string_view text) {
    Sink& sink = *static_cast<Sink*>(erased);
    if constexpr (requires { sink(text); })
      sink(text);
    else if constexpr (requires { sink.append(text); })
      sink.append(text);
    else
      sink << text;
  }

  void* sink_ = nullptr;
  void (*write_)(void*, std::string_view) = nullptr;
  void (*function_)(std::string_view) = nullptr;
};

}  // namespace ingot::inline INGOT_ISA
