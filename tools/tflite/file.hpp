// Checked access to a .tflite file. Whatever is damaged or inconsistent throws an Error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schema_generated.h"

namespace ingot::tool::tflite {

enum class Element : std::int8_t {
  float32 = 0,
  float16 = 1,
  int32 = 2,
  uint8 = 3,
  int64 = 4,
  boolean = 6,
  int16 = 7,
  complex64 = 8,
  int8 = 9,
  uint64 = 12,
  uint32 = 15,
  int4 = 17,
  bfloat16 = 18
};

// A tensor as the file declares it.
struct FileTensor {
  std::string name;
  Element element = Element::float32;
  std::vector<int> dims;
  std::vector<int> open_dims;  // -1 where a dimension is open
  std::string data;            // empty unless it is a constant
  std::vector<float> scales;
  std::vector<std::int64_t> zero_points;
  int scale_axis = 0;
  bool is_variable = false;
  const char* unsupported = "";  // a way of storing it that the importer cannot read

  // Throws an Error if a constant's data has another length than its shape needs.
  void check_data(std::size_t element_size) const;
};

template <class T>
std::vector<T> to_vector(const flatbuffers::Vector<T>* list) {
  std::vector<T> result(list == nullptr ? 0 : list->size());
  // Copied as bytes: the format does not promise to align 8-byte elements.
  if (!result.empty()) std::memcpy(result.data(), list->Data(), result.size() * sizeof(T));
  return result;
}

class File {
 public:
  // Refers to `bytes`.
  File(std::string_view bytes, std::uint32_t subgraph);

  // The same file, seen from another subgraph.
  [[nodiscard]] File at(int subgraph) const;
  [[nodiscard]] const wire::Graph& graph() const { return *root_->graphs()->Get(subgraph_); }
  [[nodiscard]] std::uint32_t subgraph() const { return subgraph_; }
  [[nodiscard]] const wire::Tensor& stored_tensor(int index) const;
  [[nodiscard]] FileTensor tensor(int index) const;
  [[nodiscard]] std::string operator_name(const wire::Operator& op) const;
  [[nodiscard]] bool is_custom(const wire::Operator& op) const;

  // Returns the operators, options and connections of all subgraphs, and the types and shapes of their
  // constants. Names and weights are not in it. Stored weight files hold its digest, so its text must not
  // change.
  [[nodiscard]] std::string outline() const;

 private:
  [[nodiscard]] std::string outline_of(const wire::Operator& op) const;
  [[nodiscard]] std::string outline_of(int index, bool may_be_setting) const;
  [[nodiscard]] std::string_view buffer(std::uint32_t index) const;

  std::string_view bytes_;
  std::uint32_t subgraph_;
  const wire::File* root_ = nullptr;
};

}  // namespace ingot::tool::tflite
