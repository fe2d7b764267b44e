// The layers from a spectrum's energy to its features, on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/plans/signal.hpp"

namespace ingot::inline INGOT_ISA {

template <>
struct Implementation<CpuRef, FilterBank> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    template <int Slope>
    static std::uint64_t sum_of_band(const auto& arguments, int band) {
      const std::uint32_t* const energies =
          arguments.input() + arguments.template input<FilterBank::first_bins>()[band];
      const std::int16_t* const weights =
          arguments.template input<Slope>() + arguments.template input<FilterBank::first_weights>()[band];
      std::uint64_t sum = 0;
      for (int i = 0; i < arguments.template input<FilterBank::widths>()[band]; ++i)
        sum += std::uint64_t{energies[i]} * weights[i];
      return sum;
    }
    static void run(const auto& arguments) {
      for (int channel = 0; channel < S::output().shape[0]; ++channel)
        arguments.output()[channel] = sum_of_band<FilterBank::rising>(arguments, channel) +
                                      sum_of_band<FilterBank::falling>(arguments, channel + 1);
    }
  };
};

template <>
struct Implementation<CpuRef, ChannelRoot> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      for (int i = 0; i < S::input().shape.elements(); ++i) {
        const std::uint64_t value = arguments.input()[i];
        std::uint32_t root = 0;
        for (std::uint32_t bit = 1U << 31; bit != 0; bit >>= 1)
          root |= std::uint64_t{root | bit} * (root | bit) <= value ? bit : 0;
        arguments.output()[i] = ChannelRoot::finish(value, root, *arguments.template input<1>());
      }
    }
  };
};

template <NoiseReductionOptions Options>
struct Implementation<CpuRef, NoiseReduction<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      auto* const noise = reinterpret_cast<std::uint32_t*>(arguments.state);
      for (int i = 0; i < S::input().shape[0]; ++i) {
        std::uint32_t own = noise[i];
        arguments.output()[i] = Options(arguments.input()[i], i % 2 == 1, own);
        arguments.template output<1>()[i] = noise[i] = own;
      }
    }
  };
};

template <PcanOptions Options>
struct Implementation<CpuRef, Pcan<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      for (int i = 0; i < S::input().shape[0]; ++i)
        arguments.output()[i] =
            Options(arguments.input()[i], arguments.template input<1>()[i], arguments.template input<2>());
    }
  };
};

template <ChannelLogOptions Options>
struct Implementation<CpuRef, ChannelLog<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      for (int i = 0; i < S::input().shape.elements(); ++i)
        arguments.output()[i] =
            Options(arguments.input()[i], detail::table<"knots", std::int16_t>(arguments));
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
