// The kernels that `ingot tune` chose for a model's layers.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ingot/common/matrix_key.hpp"
#include "ingot/core/machine.hpp"

namespace ingot::tool {

struct Model;
struct ModelNode;

// By KernelMethod.
inline constexpr const char* method_names[] = {"usual",     "direct",    "dense",
                                               "winograd2", "winograd4", "depthwise"};

// Layers of the same options and shapes share a choice, and so their code.
struct TunedLayers {
  std::string instruction_set;                  // empty if the model has not been tuned
  std::map<std::string, KernelChoice> choices;  // by TunableLayer::description
};

struct TunableLayer {
  std::string description;
  detail::MatrixKey key;  // without a choice

  // Returns nothing for a layer that has no kernels to choose among.
  static std::optional<TunableLayer> of(const Model& model, const ModelNode& node,
                                        const detail::Machine& machine);
};

// Gives each node its choice from `model.tuned`, or none. Throws an Error if the kernels lack one.
void apply_tuning(Model& model);

// Throws an Error if the model was tuned, and for none of these machines.
void check_tuned_for(const Model& model, const std::vector<detail::Machine>& machines);

}  // namespace ingot::tool
