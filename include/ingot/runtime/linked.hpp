// Embedded weights that the command packed, and that the program links as data.
#pragma once

#include "ingot/graph/packed_weights.hpp"
#include "ingot/runtime/embedded.hpp"
#include "ingot/runtime/loadable.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Returns the model's entry for this build, or -1.
template <class Model, class S>
constexpr int packed_entry() {
  if constexpr (requires { Model::packed; }) {
    for (int entry = 0; const PackedWeights& packed : Model::packed) {
      if (!S::problem.found() && packed.key == packed_key<S>) return entry;
      ++entry;
    }
  }
  return -1;
}

template <class Model, class S>
class LinkedWeights {
  static constexpr PackedWeights packed = Model::packed[packed_entry<Model, S>()];
  static constexpr const char* bytes = packed.bytes;

  struct Known {
    static constexpr Statistics of(int step) {
      return packed.statistics.empty() ? Statistics{} : packed.statistics[step];
    }
  };
  using Layout = LayoutOf<S, Known>;

 public:
  static constexpr bool is_fixed = true;
  static constexpr bool usable = true;
  static constexpr Message message() { return {}; }
  static constexpr bool loaded() { return true; }
  static constexpr std::uint32_t version() { return 0; }

  template <int TensorId>
  static const void* constant() {
    constexpr std::size_t offset = Layout::value.constants[TensorId];
    return bytes + offset;
  }
  template <int StepIndex, int TableIndex>
  static const void* table() {
    return bytes + Layout::template table_at<StepIndex, TableIndex>;
  }
  template <int StepIndex>
  static constexpr Statistics statistics = Known::of(StepIndex);

  template <int TensorId>
  static constexpr Quantization quantization() {
    constexpr Quantization result = packed.ports[S::Records::port_with(TensorId)];
    return result;
  }
};

// A large model's numbers are linked too, so the compiler cannot pack them. A build that they were not packed
// for packs them once, into static RAM, when it first needs them.
template <class Model, class List>
class WeightsPackedAtStart {
  using Packed = Weights<Model, List>;
  using Handle = WeightAccess::Handle<Packed>;
  static inline constinit Packed weights_;

 public:
  static constexpr bool is_fixed = false;
  static constexpr bool usable = Handle::usable;
  static constexpr Message message() { return {}; }
  static constexpr std::uint32_t version() { return 0; }
  static bool loaded() {
    static const bool is_loaded = weights_.load(embedded_numbers<Model>()).ok();
    return is_loaded;
  }

  template <int TensorId>
  static const void* constant() {
    return handle().template constant<TensorId>();
  }
  template <int StepIndex, int TableIndex>
  static const void* table() {
    return handle().template table<StepIndex, TableIndex>();
  }
  template <int TensorId>
  static Quantization quantization() {
    return handle().template quantization<TensorId>();
  }

 private:
  static Handle handle() {
    loaded();
    return Handle(weights_);
  }
};

template <class Model>
concept LinksNumbers = Model::links_numbers;

template <class Model, class List, class S = Schedule<Model, List>>
using EmbeddedSource = std::conditional_t<
    (packed_entry<Model, S>() >= 0), LinkedWeights<Model, S>,
    std::conditional_t<LinksNumbers<Model>, WeightsPackedAtStart<Model, List>, EmbeddedWeights<Model, S>>>;

}  // namespace ingot::inline INGOT_ISA::detail
