// `ComplexLanes<T, Lanes>` has the arithmetic of core/fourier.hpp's Complex on several numbers at once, and:
//   load, store, load_reversed, store_reversed
//   load_repeated                 one number, in every lane
//   gather<Radix, Spacing, Index> of `Radix` vectors, run `Index` of every `Radix` runs of `Spacing` numbers
#pragma once

#include "ingot/core/fourier.hpp"

#if defined(INGOT_SIMD)
#include "ingot/signal/vector_complex.hpp"
#elif defined(INGOT_HELIUM)
#include "ingot/signal/helium_complex.hpp"
#endif
#if defined(INGOT_DSP) || defined(INGOT_HELIUM)
#include "ingot/signal/dsp_complex.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::signal {

template <class T>
struct OneComplex : Complex<T> {
  OneComplex() = default;
  INGOT_INLINE OneComplex(Complex<T> value) : Complex<T>(value) {}

  INGOT_INLINE static OneComplex load(const T* from) { return Complex<T>{from[0], from[1]}; }
  INGOT_INLINE static OneComplex load_repeated(const T* from) { return load(from); }
  INGOT_INLINE static OneComplex load_reversed(const T* from) { return load(from); }
  INGOT_INLINE void store(T* to) const {
    to[0] = this->real;
    to[1] = this->imaginary;
  }
  INGOT_INLINE void store_reversed(T* to) const { store(to); }
};

template <class T, int Lanes>
auto complex_lanes() {
#if defined(INGOT_SIMD) || defined(INGOT_HELIUM)
  if constexpr (Lanes > 1)
    return VectorComplex<T, Lanes>{};
  else
#endif
#if defined(INGOT_DSP) || defined(INGOT_HELIUM)
      if constexpr (std::is_same_v<T, std::int16_t>)
    return DspComplex{};
  else
#endif
    return OneComplex<T>{};
}

template <class T, int Lanes>
using ComplexLanes = decltype(complex_lanes<T, Lanes>());

}  // namespace ingot::inline INGOT_ISA::detail::signal
