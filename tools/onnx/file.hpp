// The part of an .onnx file that the importer reads. Whatever is damaged throws an Error.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.hpp"
#include "model/model.hpp"

namespace ingot::tool::onnx {

using Integers = std::vector<std::int64_t>;

// The format's numbers for these types.
inline constexpr int float_element = 1;
inline constexpr int float16_element = 10;
inline constexpr int double_element = 11;
inline constexpr int bfloat16_element = 16;

// The names of tensors are any bytes, so messages make them `printable`. Its views point into the file's
// bytes.
struct FileTensor {
  std::string name;
  int element = 0;
  Integers dims;
  std::string_view raw;
  std::vector<float> floats;
  std::vector<double> doubles;
  Integers integers;
  std::map<std::string, std::string> external;
};

struct ValueInfo {
  std::string name;
  int element = 0;  // 0 for anything but a tensor
  bool has_shape = false;
  Integers dims;                   // -1 where one is open
  std::vector<std::string> names;  // of the open ones
};

struct FileGraph;

struct Attribute {
  std::vector<float> floats;
  Integers integers;
  std::vector<std::string> strings;
  std::optional<FileTensor> tensor;
  std::shared_ptr<FileGraph> graph;
  std::string reference;  // inside a function, the caller's attribute that it stands for
};

struct FileNode {
  std::string name;
  std::string type;
  std::string domain;
  std::string function;  // its key in File::functions
  int position = 0;      // in the file
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attributes;
  // An integer product that `join_dynamic_products` gave float data, and a scale in the place of that data's
  // zero point.
  bool is_dynamic = false;
};

struct FileGraph {
  std::vector<FileNode> nodes;  // each after those that it reads
  std::vector<FileTensor> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::vector<ValueInfo> others;
};

struct FileFunction {
  std::int64_t opset = 0;
  FileGraph body;
  std::map<std::string, Attribute> defaults;
};

struct File {
  std::int64_t opset = 0;
  FileGraph graph;
  std::map<std::string, FileFunction> functions;
};

// The result refers to `bytes`.
File parse(std::string_view bytes);

// These throw a Refusal for a type that ingot lacks.
ElementType element_type_of(std::int64_t element);
// The integers that only quantize are wider inside a graph.
struct NarrowInteger {
  ElementType stored;
  int bits;
  bool is_signed;

  [[nodiscard]] int lowest() const { return is_signed ? -(1 << (bits - 1)) : 0; }
};
// Gives nothing for other types than integers of up to 16 bits.
std::optional<NarrowInteger> narrow_integer(std::int64_t element);
// Doubles become floats. External data must lie in or below `folder`.
ModelTensor constant_from(const FileTensor& tensor, const fs::path& folder);
// The values of a tensor of doubles, as they are.
std::vector<double> doubles_of(const FileTensor& tensor, const fs::path& folder);

}  // namespace ingot::tool::onnx
