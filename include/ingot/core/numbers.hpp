// The numbers of a model, as a weight source supplies them: values, scales and zero points by name.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "ingot/core/element.hpp"
#include "ingot/core/quantization.hpp"
#include "ingot/core/status.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// The character type whose string literals hold one T per character.
template <class T>
using CharacterFor = std::conditional_t<
    sizeof(T) == 1, char,
    std::conditional_t<sizeof(T) == 2, char16_t, std::conditional_t<sizeof(T) == 4, char32_t, T>>>;

}  // namespace detail

// A view of a constant's elements, readable in constant expressions whatever their type.
class Values {
 public:
  constexpr Values() = default;

  template <class T>
  constexpr Values(const T* data, std::size_t size) : pointer_(data), size_(size), kind_(element_type<T>) {}
  template <class T, std::size_t N>
  constexpr Values(const T (&array)[N]) : Values(array, N) {}
  template <class T, std::size_t N>
  constexpr Values(const std::array<T, N>& array) : Values(array.data(), N) {}

  // One element's bits per character. Such a literal compiles 20 times faster than a list of numbers.
  template <class T, std::size_t N>
  static constexpr Values encoded(const detail::CharacterFor<T> (&literal)[N]) {
    Values values;
    values.pointer_ = Pointer(literal);
    values.size_ = N - 1;
    values.kind_ = element_type<T>;
    values.encoded_ = true;
    return values;
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }

  [[nodiscard]] constexpr bool holds(ElementType type) const { return kind_ == detail::stored_as(type); }

  [[nodiscard]] constexpr const void* data() const {
    return detail::with_storage(kind_, [this]<class T>(T) { return this->address<T>(); });
  }

  template <class T>
  [[nodiscard]] constexpr T at(int index) const {
    if (encoded_) return __builtin_bit_cast(T, pointer<detail::CharacterFor<T>>()[index]);
    return pointer<T>()[index];
  }

  // Copies `count` elements, `stride` apart from `first`, to places `out_stride` apart. Packers use
  // this rather than `at`, because a call per element would triple their compile time.
  template <class T, class Out>
  constexpr void gather(int first, int stride, int count, Out* out, int out_stride = 1) const {
    if (encoded_) {
      const auto* from = pointer<detail::CharacterFor<T>>() + first;
      for (int i = 0; i < count; ++i) out[i * out_stride] = __builtin_bit_cast(T, from[i * stride]);
    } else {
      const T* from = pointer<T>() + first;
      for (int i = 0; i < count; ++i) out[i * out_stride] = from[i * stride];
    }
  }

  template <class T>
  [[nodiscard]] constexpr std::int64_t sum(int first, int count) const {
    constexpr std::make_integer_sequence<int, 8> lanes;
    if (encoded_) return sum_of<T>(pointer<detail::CharacterFor<T>>() + first, count, lanes);
    return sum_of<T>(pointer<T>() + first, count, lanes);
  }

  template <class T>
  [[nodiscard]] constexpr bool all_equal(T value, int first, int stride, int count) const {
    const auto scan = [&](const auto* from) {
      int i = 0;
      while (i < count && static_cast<T>(from[i * stride]) == value) ++i;
      return i == count;
    };
    return encoded_ ? scan(pointer<detail::CharacterFor<T>>() + first) : scan(pointer<T>() + first);
  }

 private:
  // Eight elements per statement, because clang's constexpr limit counts statements.
  template <class T, class Stored, int... Lane>
  static constexpr std::int64_t sum_of(const Stored* from, int count,
                                       std::integer_sequence<int, Lane...> /*lanes*/) {
    constexpr int block = sizeof...(Lane);
    std::int64_t total = 0;
    for (; count >= block; count -= block, from += block)
      total += (std::int64_t{__builtin_bit_cast(T, from[Lane])} + ...);
    for (int i = 0; i < count; ++i) total += __builtin_bit_cast(T, from[i]);
    return total;
  }

  // A constant expression cannot cast from void*, so each type has its own member.
  union Pointer {
    const float* f32;
    const Float16* f16;
    const BFloat16* bf16;
    const bool* b8;
    const std::int64_t* s64;
    const std::int32_t* s32;
    const std::int16_t* s16;
    const std::int8_t* s8;
    const std::uint8_t* u8;
    const std::uint32_t* u32;
    const std::uint64_t* u64;
    const char* c8;
    const char16_t* c16;
    const char32_t* c32;

    constexpr explicit Pointer(const float* p = nullptr) : f32(p) {}
    constexpr explicit Pointer(const Float16* p) : f16(p) {}
    constexpr explicit Pointer(const BFloat16* p) : bf16(p) {}
    constexpr explicit Pointer(const bool* p) : b8(p) {}
    constexpr explicit Pointer(const std::int64_t* p) : s64(p) {}
    constexpr explicit Pointer(const std::int32_t* p) : s32(p) {}
    constexpr explicit Pointer(const std::int16_t* p) : s16(p) {}
    constexpr explicit Pointer(const std::int8_t* p) : s8(p) {}
    constexpr explicit Pointer(const std::uint8_t* p) : u8(p) {}
    constexpr explicit Pointer(const std::uint32_t* p) : u32(p) {}
    constexpr explicit Pointer(const std::uint64_t* p) : u64(p) {}
    constexpr explicit Pointer(const char* p) : c8(p) {}
    constexpr explicit Pointer(const char16_t* p) : c16(p) {}
    constexpr explicit Pointer(const char32_t* p) : c32(p) {}
  };

  template <class T>
  [[nodiscard]] constexpr const T* pointer() const {
    if constexpr (std::is_same_v<T, float>)
      return pointer_.f32;
    else if constexpr (std::is_same_v<T, Float16>)
      return pointer_.f16;
    else if constexpr (std::is_same_v<T, BFloat16>)
      return pointer_.bf16;
    else if constexpr (std::is_same_v<T, bool>)
      return pointer_.b8;
    else if constexpr (std::is_same_v<T, std::int64_t>)
      return pointer_.s64;
    else if constexpr (std::is_same_v<T, std::int32_t>)
      return pointer_.s32;
    else if constexpr (std::is_same_v<T, std::int16_t>)
      return pointer_.s16;
    else if constexpr (std::is_same_v<T, std::int8_t>)
      return pointer_.s8;
    else if constexpr (std::is_same_v<T, std::uint8_t>)
      return pointer_.u8;
    else if constexpr (std::is_same_v<T, std::uint32_t>)
      return pointer_.u32;
    else if constexpr (std::is_same_v<T, std::uint64_t>)
      return pointer_.u64;
    else if constexpr (std::is_same_v<T, char>)
      return pointer_.c8;
    else if constexpr (std::is_same_v<T, char16_t>)
      return pointer_.c16;
    else
      return pointer_.c32;
  }

  template <class T>
  [[nodiscard]] constexpr const void* address() const {
    if (encoded_) return pointer<detail::CharacterFor<T>>();
    return pointer<T>();
  }

  Pointer pointer_{};
  std::size_t size_ = 0;
  ElementType kind_ = ElementType::float32;
  bool encoded_ = false;
};

// What a model needs to know about one tensor: a constant's values, a quantized tensor's scale, or both.
struct Numbers {
  const char* name = "";
  Values values;
  Quantization quantization;

  constexpr Numbers() = default;
  constexpr Numbers(const char* tensor, Values data, Quantization scales = {})
      : name(tensor), values(data), quantization(scales) {}
  constexpr Numbers(const char* tensor, Quantization scales) : name(tensor), quantization(scales) {}
};

// The numbers of one node's or one step's inputs and outputs.
struct OperandNumbers {
  const Numbers* entries = nullptr;
  const int* entry_of_tensor = nullptr;  // -1 for a tensor that has none
  const int* inputs = nullptr;
  int first_output = 0;  // outputs are consecutive tensors

  [[nodiscard]] constexpr Values values(int index) const { return of(inputs[index]).values; }
  [[nodiscard]] constexpr Quantization input(int index = 0) const { return of(inputs[index]).quantization; }
  [[nodiscard]] constexpr Quantization output(int index = 0) const {
    return of(first_output + index).quantization;
  }

  [[nodiscard]] constexpr Numbers of(int tensor) const {
    return entry_of_tensor[tensor] < 0 ? Numbers{} : entries[entry_of_tensor[tensor]];
  }
};

namespace detail {

constexpr Status check_quantization(ElementType type, const Quantization& quantization) {
  const bool per_channel = !quantization.channel_scales.empty();
  if (!is_quantized(type)) {
    const bool given = quantization.scale != 0 || quantization.zero_point != 0 || per_channel;
    return given ? "has a scale or zero point, but its type is not quantized" : "";
  }
  if (per_channel && type != ElementType::qsymm_s8) return "has a scale per channel, which only weights may";
  const float* scales = per_channel ? quantization.channel_scales.data() : &quantization.scale;
  for (std::size_t i = per_channel ? quantization.channel_scales.size() : 1; i-- > 0;) {
    const bool positive = scales[i] > 0 || (per_channel && scales[i] == 0);  // a channel may be all zeros
    if (!positive || !(scales[i] <= Bounds::unbounded)) return "needs a scale that is positive and finite";
  }
  const std::int32_t zero_point = quantization.zero_point;
  if (is_one_of(type, ElementType::qsymm_s8, ElementType::qsymm_s16, ElementType::qsymm_s32))
    return zero_point != 0 ? "needs a zero point of 0" : "";
  const std::int32_t count = 1 << 8 * size_of(type);
  const std::int32_t lowest = type == ElementType::qasymm_u8 ? 0 : -count / 2;
  return zero_point < lowest || zero_point >= lowest + count ? "has a zero point outside its type's range"
                                                             : "";
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
