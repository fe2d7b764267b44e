// The signal layers on CpuAcc, for both families of kernels.
#pragma once

#include <bit>

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/filter_bank.hpp"
#include "ingot/backends/cpu_ref/framing.hpp"
#include "ingot/signal/fft.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

// For the layers whose plain loop, with its constants folded in, is as short as any.
struct AsPlainLoop {
  template <class S>
  struct For : ref::ReferenceFor<S> {
    static constexpr KernelName kernel = Tuned<S>::kernel;

    [[gnu::flatten]] static void run(const auto& arguments) {
      const auto own = arguments;  // which no store can change
      ref::ReferenceFor<S>::run(own);
    }
  };
};

}  // namespace detail::acc

template <FftOptions Options>
struct Implementation<CpuAcc, Fft<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    using T = Storage<S::input().type>;
    using Kernel = detail::signal::FixedFft<T, Options.transform()>;
    static constexpr int given = S::input().shape.back();

    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      const detail::Range rows = part.row_blocks(S::input().shape.elements() / given);
      const T* const table = detail::table<"twiddles", T>(arguments);
      T* const scratch = reinterpret_cast<T*>(arguments.scratch);
      for (int row = rows.begin; row < rows.end; ++row) {
        const T* const input = arguments.input() + row * given;
        T* const output = arguments.output() + row * S::output().shape.back();
        if constexpr (Options.complex) {
          Kernel::transform(input, output, scratch, table);
          if constexpr (Options.inverse)
            detail::generate<given>(
                output, [&](int i) INGOT_INLINE_LAMBDA { return output[i] * (1.0F / Options.length); });
        } else if constexpr (Options.inverse) {
          Kernel::to_samples(input, output, scratch, table);
        } else {
          Kernel::template to_bins<given>(input, output, scratch, table);
        }
      }
    }
  };
};

template <TaperOptions Options>
struct Implementation<CpuAcc, Taper<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      constexpr int size = S::input(1).shape[0];
      for (int first = 0; first < S::input().shape.elements(); first += size)
        detail::signal::taper<size, Options.shift>(arguments.input() + first, arguments.template input<1>(),
                                                   arguments.output() + first);
    }
  };
};

template <>
struct Implementation<CpuAcc, AutoScale> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      constexpr int count = S::input().shape[0];
      const std::int16_t* const samples = arguments.input();
      const std::uint16_t bits = detail::signal::magnitude_bits<count>(samples);
      const int shift = bits == 0          ? 0
                        : bits > INT16_MAX ? AutoScale::shift_for(samples, count)
                                           : 15 - static_cast<int>(std::bit_width(bits));
      const auto factor = static_cast<std::int16_t>(1 << shift);
      *arguments.template output<1>() = shift;
      detail::generate<count>(arguments.output(), [&](int i) INGOT_INLINE_LAMBDA {
        return static_cast<std::int16_t>(samples[i] * factor);
      });
    }
  };
};

template <EnergyOptions Options>
struct Implementation<CpuAcc, Energy<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      const std::int16_t* const bins = arguments.input() + 2 * Options.begin;
      std::uint32_t* const output = arguments.output();
      detail::fill_run<Options.begin>(std::uint32_t{}, output);
      detail::signal::energies<Options.end - Options.begin>(bins, output + Options.begin);
      detail::fill_run<S::output().shape[0] - Options.end>(std::uint32_t{}, output + Options.end);
    }
  };
};

template <>
struct Implementation<CpuAcc, FilterBank> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    // Both slopes of a band share the loads of its energies.
    static void run(const auto& arguments) {
      const auto list = [&](int place) { return static_cast<const std::uint16_t*>(arguments.inputs[place]); };
      std::uint64_t risen = 0;
      for (int band = 0; band <= S::output().shape[0]; ++band) {
        const std::uint32_t* energy = arguments.input() + list(FilterBank::first_bins)[band];
        const std::uint16_t* falling = list(FilterBank::falling) + list(FilterBank::first_weights)[band];
        const std::uint16_t* rising = list(FilterBank::rising) + list(FilterBank::first_weights)[band];
        std::uint64_t sum = std::exchange(risen, 0);
        for (const std::uint32_t* const end = energy + list(FilterBank::widths)[band]; energy != end;
             ++energy) {
          sum += std::uint64_t{*energy} * *falling++;
          risen += std::uint64_t{*energy} * *rising++;
        }
        if (band > 0) arguments.output()[band - 1] = sum;
      }
    }
  };
};

template <>
struct Implementation<CpuAcc, ChannelRoot> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      const std::int32_t shift = *arguments.template input<1>();
      for (int i = 0; i < S::input().shape.elements(); ++i) {
        const std::uint64_t value = arguments.input()[i];
        arguments.output()[i] = ChannelRoot::finish(value, detail::signal::whole_root(value), shift);
      }
    }
  };
};

template <NoiseReductionOptions Options>
struct Implementation<CpuAcc, NoiseReduction<Options>> : detail::acc::AsPlainLoop {};
template <PcanOptions Options>
struct Implementation<CpuAcc, Pcan<Options>> : detail::acc::AsPlainLoop {};
template <ChannelLogOptions Options>
struct Implementation<CpuAcc, ChannelLog<Options>> : detail::acc::AsPlainLoop {};
template <FramerOptions Options>
struct Implementation<CpuAcc, Framer<Options>> : detail::acc::AsPlainLoop {};
template <OverlapAddOptions Options>
struct Implementation<CpuAcc, OverlapAdd<Options>> : detail::acc::AsPlainLoop {};

}  // namespace ingot::inline INGOT_ISA
