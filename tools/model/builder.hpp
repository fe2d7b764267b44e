// Builds a Model node by node, with the same shape rules and checks that the compiler will apply.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {

// Why one operator cannot be imported. An importer collects these, and reports them together.
struct Refusal {
  std::string reason;
  std::string example{};
};

class ModelBuilder {
 public:
  // A name for the graph that is close to `wanted`, and that nothing else has.
  std::string unique_name(std::string_view wanted);

  // Throws a Refusal if the tensor's quantization is not valid.
  int add_tensor(ModelTensor tensor);
  // Stands in for the result of a refused operator, so that the operators after it are checked too.
  int add_placeholder(ModelTensor tensor);

  // `outputs` come with their type and quantization. Their shapes are inferred. Throws a Refusal.
  template <class Options>
  std::vector<int> add_node(const std::string& name, const Options& options, const std::vector<int>& inputs,
                            std::vector<ModelTensor> outputs) {
    const Operands operands(model_, inputs, outputs);
    if (static_cast<int>(outputs.size()) != detail::output_count(options))
      throw Refusal{"has a wrong number of outputs"};
    for (int i = 0; ModelTensor & output : outputs) {
      accept(operands, detail::infer(options, operands.inputs(), i++), detail::traits(options), output);
    }
    operands.require(detail::check_numbers(options, operands.inputs(), operands.numbers()));
    return append(name, spell(options), inputs, std::move(outputs));
  }

  [[nodiscard]] const ModelTensor& tensor(int id) const { return model_.tensor(id); }

  // Drops the nodes that no output needs.
  Model finish(std::vector<Port> inputs, std::vector<Port> outputs) &&;

 private:
  // A node's tensors in the form that layers take them.
  class Operands {
   public:
    Operands(const Model& model, const std::vector<int>& inputs, const std::vector<ModelTensor>& outputs);
    [[nodiscard]] Inputs inputs() const { return {infos_.data(), ids_.data(), input_count_}; }
    [[nodiscard]] OperandNumbers numbers() const {
      return {numbers_.data(), ids_.data(), ids_.data(), input_count_};
    }
    void require(Status status) const;

   private:
    int input_count_;
    std::vector<TensorInfo> infos_;
    std::vector<Numbers> numbers_;
    std::vector<int> ids_;
  };

  static void accept(const Operands& operands, const Inference& inference, const Traits& traits,
                     ModelTensor& output);
  std::vector<int> append(const std::string& name, std::string layer, const std::vector<int>& inputs,
                          std::vector<ModelTensor> outputs);

  Model model_;
  std::set<std::string> names_;
};

}  // namespace ingot::tool
