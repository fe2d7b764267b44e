// What the translation of one node works with. Inside a graph, 16-bit floats are floats, and quantized
// tensors plain integers.
#pragma once

#include <functional>
#include <set>
#include <span>

#include "model/import_options.hpp"
#include "model/shorthand.hpp"
#include "model/symbolic.hpp"
#include "onnx/file.hpp"

namespace ingot::tool::onnx {

struct Source {
  const File& file;
  std::int64_t opset;  // a function has its own
  const fs::path& folder;
  const ImportOptions& options;
  std::set<fs::path>& data_files;  // those that have been read
  int calls = 0;                   // of functions within each other
};

// What a float tensor is in the file.
struct Precision {
  int element = float_element;
  // Of doubles.
  std::vector<double> values{};  // if they are known
  bool was_rounded = false;      // the floats that stand for them differ
};

// Thrown on reading what a refused node would have given.
struct FollowsRefusal {};

// The names of one graph.
class Scope {
 public:
  Scope(const Source& from, const FileGraph& graph, ModelBuilder& into, Scope* outer = nullptr);

  int find(const std::string& name);
  void note_origins(const std::vector<std::string>& names);
  int add_constant(const FileTensor& tensor);
  // -1 marks the result of a refused node.
  void define(const std::string& name, int tensor) { tensors_[name] = tensor; }
  [[nodiscard]] Precision precision(const std::string& name) const;
  void set_precision(const std::string& name, Precision own) { precisions_[name] = std::move(own); }
  [[nodiscard]] Precision precision_of(const FileTensor& tensor) const;
  // Throws a Refusal.
  void translate(const FileNode& node, const std::string& suffix);
  // Adds the nodes of a subgraph, and gives its outputs.
  Ids run(const Ids& arguments);
  // What the file says of a tensor, or null.
  [[nodiscard]] const ValueInfo* declared(const std::string& name) const;
  // Null for a tensor that no node of this graph gives.
  [[nodiscard]] const FileNode* producer(const std::string& name) const;

  const Source& source;
  ModelBuilder& builder;

 private:
  const FileGraph& graph_;
  Scope* outer_;
  std::map<std::string, const FileTensor*> initializers_;
  std::map<std::string, const ValueInfo*> declared_;
  std::map<std::string, const FileNode*> producers_;
  std::map<std::string, int> tensors_;
  std::map<std::string, Precision> precisions_;
};

class Context {
 public:
  Context(Scope& names, const FileNode& own) : scope(names), b(names.builder), node(own) {}

  [[nodiscard]] std::int64_t opset() const { return scope.source.opset; }
  [[nodiscard]] bool corrects() const { return scope.source.options.corrects(); }
  [[nodiscard]] bool is_recent() const { return b.level() >= attention_level; }
  [[nodiscard]] int input_count() const { return static_cast<int>(node.inputs.size()); }
  [[nodiscard]] int output_count() const { return static_cast<int>(node.outputs.size()); }
  [[nodiscard]] bool has_input(int position) const {
    return position < input_count() && !node.inputs[position].empty();
  }
  [[nodiscard]] bool has_output(int position) const {
    return position < output_count() && !node.outputs[position].empty();
  }

  int input(int position = 0);
  Ids all_inputs(int first = 0);
  // Gives -1 for one that the node leaves out.
  int optional_input(int position) { return has_input(position) ? input(position) : -1; }
  const Shape& shape(int position = 0) { return b.shape(input(position)); }
  // An input that decides a shape, and so must be known now.
  const ModelTensor& known(int position);
  std::int64_t known_integer(int position);
  // A list that is an attribute in older opsets, and an input in newer ones.
  std::optional<Integers> list(const char* name, int position);

  // The same, where its numbers may be lengths that vary.
  std::vector<Formula> sizes(const char* name, int position);

  // The attributes. One that no translator asks for refuses the node.
  const Attribute* attribute(const std::string& name);
  int integer(const char* name, std::optional<int> otherwise = {});
  float real(const char* name, float otherwise);
  std::string text(const char* name);
  // One of the `supported` words, the first of which is the default.
  std::string choice(const char* name, std::initializer_list<std::string_view> supported);
  Integers integers(const char* name, const Integers& otherwise = {});
  const FileGraph& graph(const char* name);
  void ignore(std::initializer_list<const char*> names) { asked_.insert(names.begin(), names.end()); }

  // Translates a standard operator with these inputs, -1 for none, and the attributes that have not been
  // asked for.
  Ids delegate(const std::string& type, const Ids& inputs, int outputs = 1,
               std::map<std::string, Attribute> more = {}, int own_opset = 13);

  // Outputs that the file leaves out are dropped.
  void give(int tensor, int position = 0);
  void give_all(const Ids& tensors);
  void finish() const;

  // A scalar of another tensor's type.
  int like(int x, float value) { return scalar(b, value, b.type(x)); }
  int axis(std::optional<int> otherwise, int position = 0) {
    return existing_axis(integer("axis", otherwise), shape(position).rank);
  }

  Scope& scope;
  ModelBuilder& b;
  const FileNode& node;

 private:
  std::set<std::string> asked_;
  std::set<int> given_;
};

struct Translator {
  std::string_view operator_name;
  void (*translate)(Context&);
};

std::span<const Translator> elementwise_translators();
std::span<const Translator> movement_translators();
std::span<const Translator> reduction_translators();
std::span<const Translator> convolution_translators();
std::span<const Translator> matrix_translators();
std::span<const Translator> resize_translators();
std::span<const Translator> sequence_translators();
std::span<const Translator> attention_translators();
std::span<const Translator> fused_translators();
std::span<const Translator> integer_operator_translators();
std::span<const Translator> sampling_translators();
std::span<const Translator> signal_translators();
const Translator* find_translator(std::string_view operator_name);

// function.cpp: adds the nodes of a function that the model defines.
void call_function(Context& c, const FileFunction& function);

// precision.cpp: notes what a node's float results are in the file, and computes those from doubles exactly.
void follow_precision(Context& c);
// A float result as an integer type. A run fails where the float is too coarse to tell which integer it is.
int to_exact_integer(Context& c, int x, ElementType type);

// quantization.cpp. `first` is the place of the scale among the inputs, and the zero point follows it.
// `element` is the file's type of the integers, where neither they nor a zero point tell it.
int dequantized(Context& c, int x, int first, int axis, int element = 0);
int quantized(Context& c, int x, int first, int axis, int element = 0);
// As int32, without the optional zero point at `position`.
int centered(Context& c, int x, int position, int axis);
std::span<const Translator> quantization_translators();

// dynamic.cpp: makes one node of each DynamicQuantizeLinear, integer product, Cast and Mul that belong
// together.
void join_dynamic_products(FileGraph& graph);
struct DynamicWeights {
  int steps;
  int scales;
  int zero_points;  // or -1
};
// These round `x` to 8 bits as they run.
int dynamic_matrix_product(Context& c, int x, const DynamicWeights& weights);
// Input 0 holds bytes, with the scale and the zero point at these places.
int product_of_bytes(Context& c, int scale, int zero_point, const DynamicWeights& weights);
// `layer(inputs)` adds the convolution. The weights have their filters on `axis`.
int dynamic_layer(Context& c, int x, const DynamicWeights& weights, int axis,
                  const std::function<int(const Ids&)>& layer);

// varying.cpp: the operators that take or give sizes, where a length varies. Returns whether it translated
// the node, and throws a Refusal for an operator that cannot take such lengths.
bool translate_varying(Context& c);

// unusual_cells.cpp: a recurrent operator as a Scan, for the forms that the recurrent layers lack.
void recurrent_as_scan(Context& c, Cell kind);
// Reverses the first `lengths[b]` steps of each sequence of [steps, batch, ...].
int reversed_sequences(ModelBuilder& b, int x, int lengths);

// matrix.cpp: a vector counts as a row on the left, and as a column on the right.
int matrix_product(ModelBuilder& b, int left, int right);

// A list with one value per element of `axis`, shaped to broadcast against a tensor of `rank`.
int along_axis(ModelBuilder& b, int list, int axis, int rank);

}  // namespace ingot::tool::onnx
