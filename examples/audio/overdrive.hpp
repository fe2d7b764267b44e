// A recurrent audio effect. Each unit of a GRU clips the signal softly and smooths it, the later ones with
// more drive and less treble, and a dense layer mixes them. The weights are worked out, not trained.
#pragma once

#include <ingot/model.hpp>

namespace overdrive {

inline constexpr int units = 16;

// The GRU's rows are the update gates, the reset gates and the candidates.
struct Parameters {
  float weights[3 * units];
  float recurrent[3 * units * units];
  float bias[4 * units];
  float mix[units];
  float offset[1];
};

inline constexpr Parameters parameters = [] {
  Parameters p{};
  for (int unit = 0; unit < units; ++unit) {
    const float share = static_cast<float>(unit) / units;
    p.bias[unit] = 5 * share - 2;
    p.weights[2 * units + unit] = 2 + 18 * share;
    p.recurrent[(2 * units + unit) * units + (unit + 1) % units] = -0.4F;
    p.mix[unit] = 0.8F / units;
  }
  return p;
}();

// One run takes `Samples` samples.
template <int Samples>
struct Model
    : ingot::Sequential<ingot::Tensor<float, 1, Samples, 1>,
                        ingot::Named<"cell", ingot::Gru<{.units = units}>>,
                        ingot::Named<"mix", ingot::FullyConnected<{.units = 1, .keep_dims = true}>>> {
  static constexpr ingot::Numbers numbers[] = {{"cell.weights", parameters.weights},
                                               {"cell.recurrent", parameters.recurrent},
                                               {"cell.bias", parameters.bias},
                                               {"mix.weights", parameters.mix},
                                               {"mix.bias", parameters.offset}};
};

}  // namespace overdrive
