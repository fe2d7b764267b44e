// Makes a Network a Runnable. This is compiled with every model, so it stays small.
#pragma once

#include <cstdlib>
#include <ingot/ingot.hpp>
#include <ingot/weight_file.hpp>

#include "apart.hpp"
#include "ports.hpp"
#include "runnable.hpp"

namespace ingot::runner {

// The weights that the command packed, for the plan that has this key.
template <class Schedule, std::uint64_t Key>
struct PackedByCommand {
  using S = Schedule;
  static constexpr const auto& layout = detail::LayoutOf<S>::value;
  static_assert(detail::packed_key<S> == Key, "the command and the compiler disagree on this model's plan");

  [[nodiscard]] bool loaded() const { return bytes_ != nullptr; }
  Status take(std::span<const std::byte> weights) {
    bytes_ = weights.data();
    return weights.size() == layout.bytes ? "" : "the packed weights have a wrong size";
  }

  const std::byte* bytes_ = nullptr;
  std::uint32_t loads_ = 1;
};

// A Network's policy, beside InPlace. Another unit has the code of each stage whose character in `Elsewhere`
// is 1.
template <std::uint64_t Key, const char* Elsewhere>
struct InParts : detail::OwnParts {
  template <class S, class Usual>
  using Loaded = PackedByCommand<S, Key>;
  template <int Stage, class Work>
  using Running = std::conditional_t<Elsewhere[Stage] == '1', Apart<Work>, Work>;
};

template <class Model, class List, class... Policies>
class Hosted final : public Runnable {
  using Net = Network<Model, List, Policies...>;
  using Config = detail::Configuration<Model, List, Policies...>;

 public:
  // Loadable weights come from a weight file, or without one from the model's own numbers.
  Status prepare(std::span<const std::byte> weights, DeviceWords words) override {
    Status status;
    if constexpr (requires { weights_.take(weights); })
      status = weights_.take(weights);
    else if constexpr (requires { Model::numbers; })
      status = weights_.load(Model::numbers);
    else
      status = weights.empty() ? weights_.load({}) : load_weight_file(weights_, weights);
    if (!status.ok()) return status;

    auto* next_input = inputs_;
    each_input(net_, [&](auto bytes) { *next_input++ = bytes; });
    auto* next_output = outputs_;
    each_output(net_, [&](auto bytes) { *next_output++ = bytes; });
    inputs = {inputs_, next_input};
    outputs = {outputs_, next_output};
    step_count = Net::step_count;
    arena_bytes = Net::host_arena_bytes;
    if constexpr (detail::has_policy<Hooked<Observer<Streams>>, Policies...>) {
      observer = &net_.hook();
      observer->times = times_;
    }
    return prepare_device(words);
  }
  Status run() override { return net_.run(); }
  void reset() override { net_.reset(); }

 private:
  Status prepare_device([[maybe_unused]] DeviceWords words) {
    if constexpr (Net::uses_device) {
      if (words.size() != 6) return "the ingot command runs this program";
      const auto number = [&](std::size_t index) { return std::atoi(words[index]); };
      const Status status =
          net_.prepare(typename Config::Session::Options{.device = static_cast<std::size_t>(number(0)),
                                                         .half = number(1) != 0,
                                                         .cache = words[2],
                                                         .cache_is_read_only = number(3) != 0,
                                                         .tuning_path = words[4],
                                                         .tuning_level = number(5)});
      if (!status.ok()) return status;
      static const auto identity = net_.session().device()->identity();
      device = identity.c_str();
    }
    return {};
  }

  typename Config::Loaded weights_;
  Net net_{weights_};
  std::span<std::byte> inputs_[Net::input_count + 1];
  std::span<const std::byte> outputs_[Net::output_count + 1];
  Observer<Streams>::Times times_[Net::step_count + 1] = {};
};

// Returns null for a model that is refused, or that does not fit the memory.
template <class Model, class List, class... Policies>
Runnable* make_hosted() {
  if constexpr (assignment<Model, List>.ok())
    return new (std::nothrow) Hosted<Model, List, Policies...>;
  else
    return nullptr;
}

}  // namespace ingot::runner
