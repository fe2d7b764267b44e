// What the translation of one operator works with: its operands in the file, and the model so far.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "error.hpp"
#include "model/builder.hpp"
#include "tflite/file.hpp"

namespace ingot::tool::tflite {

// The type and quantization of a tensor, in ingot's terms. The shape is left empty. Throws a Refusal.
ModelTensor element_and_scale(const FileTensor& tensor);
// Throws a Refusal for a list that is no Shape.
Shape to_shape(const std::vector<int>& dims);

// The state of an import, by the file's tensor indices.
struct Translation {
  explicit Translation(const File& source) : file(source) {}

  // The model's tensor for one of the file's. A constant is added when it is first asked for.
  // `channel_axis` marks it as weights, and says where their scales may vary.
  int tensor(int index, const std::string& name, std::optional<int> channel_axis = {});
  // The file's tensor, or the constant that its operator was folded to.
  [[nodiscard]] FileTensor declared(int index) const;
  // Throws an Error if something has computed it already.
  void claim(int index) const;

  const File& file;
  ModelBuilder builder;
  std::map<int, int> computed;
  std::map<int, FileTensor> folded;
  std::map<std::pair<int, int>, int> constants;  // by index and channel axis
  std::map<int, Refusal> unusable;               // tensors of a kind that ingot has no type for
};

class Context {
 public:
  Context(Translation& translation, const wire::Operator& op, const std::string& name);

  [[nodiscard]] int input_count() const { return static_cast<int>(inputs_.size()); }
  [[nodiscard]] bool has_input(int position) const {
    return position < input_count() && input_index(position) >= 0;
  }

  int input(int position, const char* role = "constant", std::optional<int> channel_axis = {});
  [[nodiscard]] const TensorInfo& info(int tensor) const { return translation_.builder.tensor(tensor).info; }
  [[nodiscard]] FileTensor declared_input(int position) const;
  [[nodiscard]] FileTensor declared_output() const { return translation_.file.tensor(outputs_.front()); }
  // An input that decides shapes, and so must be known now.
  [[nodiscard]] std::vector<int> integers(int position) const;

  // The operator's options, or null where the file leaves them out.
  template <class Options>
  [[nodiscard]] const Options* optional() const {
    if (op_.options_type() == wire::OptionsTraits<Options>::enum_value)
      return static_cast<const Options*>(op_.options());
    if (op_.options_type() != wire::Options_NONE) throw Refusal{"it has another operator's options"};
    return nullptr;
  }
  template <class Options>
  [[nodiscard]] const Options& options() const {
    const auto* found = optional<Options>();
    if (found == nullptr) throw Refusal{"its options are missing"};
    return *found;
  }

  template <class Options>
  void emit(const Options& options, const std::vector<int>& inputs) {
    record(translation_.builder.add_node(name_, options, inputs, declared_outputs()));
  }
  // Makes the one output a constant.
  void fold(Element element, std::vector<int> dims, std::string data);

 private:
  [[nodiscard]] int input_index(int position) const { return inputs_[static_cast<std::size_t>(position)]; }
  [[nodiscard]] int required_input(int position) const;
  [[nodiscard]] std::vector<ModelTensor> declared_outputs() const;
  void record(const std::vector<int>& tensors);

  Translation& translation_;
  const wire::Operator& op_;
  std::string name_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

template <class T>
std::vector<T> elements_of(const FileTensor& constant) {
  constant.check_data(sizeof(T));
  std::vector<T> elements(constant.data.size() / sizeof(T));
  if (!elements.empty()) std::memcpy(elements.data(), constant.data.data(), constant.data.size());
  return elements;
}

template <class T>
std::string bytes_of(const std::vector<T>& elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

}  // namespace ingot::tool::tflite
