// What the translation of one operator works with: its operands in the file, and the model so far.
#pragma once

#include "model/import_options.hpp"
#include "model/shorthand.hpp"
#include "tflite/tensors.hpp"

namespace ingot::tool::tflite {

// A resource variable, or a tensor that a recurrent operator updates.
struct Resource {
  int first_value = -1;  // a constant; -1 for real zero
  int variable = -1;     // the node's output, once it has been read
  int latest = -1;
};
using Resources = std::map<std::string, Resource>;
// The resources that tensors name, by the tensors' indices or by their places among a subgraph's inputs.
using Handles = std::map<int, std::string>;

// The import of one subgraph, by its tensors' indices.
struct Translation {
  File file;
  const ImportOptions& options;
  ModelBuilder& builder;
  Resources& resources;
  int depth = 0;
  bool initializes = false;  // it runs once, before the others
  bool checks_shapes = false;
  bool has_open_input = false;
  std::map<int, int> computed{};
  std::map<std::pair<int, int>, int> constants{};  // by index and channel axis
  Handles handles{};
  std::map<int, Refusal> unusable{};
  // Operators that `call` leaves out, with the tensor that takes the place of their output, or -1.
  std::map<const wire::Operator*, int> bypassed{};
  // With this, fully connected layers do not round a float input for their 8-bit weights, but note how they
  // would.
  std::set<InputRounding>* roundings = nullptr;
  // The constants that stand for the outputs of DENSIFY.
  std::map<int, int> densified{};
  std::map<int, int> imaginary{};   // the other parts of complex tensors
  int ready = -1;                   // a bool: whether this run gets past the CIRCULAR_BUFFERs so far
  std::map<int, int> conditions{};  // what that was as a tensor was computed

  // A constant is added when it is first asked for. `channel_axis` marks it as weights.
  int tensor(int index, const char* role, std::optional<int> channel_axis = {});
  // Throws an Error if something has computed it already.
  void define(int index, int tensor);
  // Throws a Refusal.
  void translate(const wire::Operator& op, const std::string& suffix);
  // Another subgraph, whose operators will go to `into`.
  [[nodiscard]] Translation enter(int subgraph, ModelBuilder& into, Resources& variables) const;
  // Adds its operators, and gives its outputs. The lists leave out the inputs and outputs that are handles.
  Ids call(const Ids& arguments, const Handles& passed = {});
};

class Context {
 public:
  Context(Translation& whole, const wire::Operator& op);

  [[nodiscard]] int input_count() const { return static_cast<int>(inputs_.size()); }
  [[nodiscard]] int output_count() const { return static_cast<int>(outputs_.size()); }
  [[nodiscard]] bool has_input(int position) const {
    return position < input_count() && inputs_[position] >= 0;
  }
  [[nodiscard]] int input_index(int position) const;
  [[nodiscard]] int output_index(int position = 0) const;

  int input(int position, const char* role = "constant", std::optional<int> channel_axis = {});
  Ids all_inputs(int first = 0);
  // The weights of a layer whose data is its input `data`.
  int weights(int position, const char* role, int channel_axis, int data = 0);
  [[nodiscard]] FileTensor declared_weights(int position, int data = 0);
  [[nodiscard]] bool corrects() const { return translation.options.corrects(); }
  // These inputs decide shapes, and so must be known now.
  std::vector<int> integers(int position);
  int integer(int position);
  [[nodiscard]] FileTensor declared_input(int position) const {
    return translation.file.tensor(input_index(position));
  }
  [[nodiscard]] ModelTensor declared_output(int position = 0) const;
  [[nodiscard]] FileTensor intermediate(int position) const;

  // The operator's options, or null where the file leaves them out.
  template <class Options>
  [[nodiscard]] const Options* optional() const {
    if (op_.options_type() == wire::OptionsTraits<Options>::enum_value)
      return static_cast<const Options*>(op_.options());
    require(op_.options_type() == wire::Options_NONE, "it has another operator's options");
    return nullptr;
  }
  template <class Options>
  [[nodiscard]] const Options& options() const {
    const auto* found = optional<Options>();
    if (found == nullptr) throw Refusal{"its options are missing"};
    return *found;
  }
  // One of them, or its default.
  template <class Options, class T>
  [[nodiscard]] T option(T (Options::*field)() const) const {
    const auto* found = optional<Options>();
    return found == nullptr ? T{} : (found->*field)();
  }
  [[nodiscard]] std::vector<std::uint8_t> custom_options() const { return to_vector(op_.custom_options()); }
  // A number among a custom operator's options.
  [[nodiscard]] std::optional<double> attribute(const std::string& key) const;

  // Adds a node with the outputs' scales, and gives its results as the outputs.
  void emit(const Layer& layer, const Ids& inputs);
  // As in TFLite, the stored values stay if the output has another scale.
  void give(int tensor, int position = 0);
  void give_all(const Ids& tensors);

  Translation& translation;
  ModelBuilder& b;

 private:
  const wire::Operator& op_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

Clamp clamp_of(int activation);
Padding padding_of(int code);

}  // namespace ingot::tool::tflite
