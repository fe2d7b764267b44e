#include "onnx/file.hpp"

#include <charconv>
#include <fstream>
#include <protozero/pbf_reader.hpp>

#include "model/constants.hpp"
#include "onnx/order.hpp"

namespace ingot::tool::onnx {
namespace {

using Reader = protozero::pbf_reader;
using protozero::pbf_wire_type;

[[noreturn]] void damaged(const std::string& why) { throw Error("the model is damaged: " + why); }

// protozero only asserts that a field has the type that is asked for.
Reader& expecting(Reader& field, pbf_wire_type type) {
  if (field.wire_type() != type) damaged(cat("field ", field.tag(), " has a wrong type"));
  return field;
}
std::string_view bytes_of(Reader& field) {
  const protozero::data_view view = expecting(field, pbf_wire_type::length_delimited).get_view();
  return {view.data(), view.size()};
}
std::string text_of(Reader& field) { return printable(bytes_of(field), 4096); }
std::int64_t integer_of(Reader& field) { return expecting(field, pbf_wire_type::varint).get_int64(); }

// NOLINTNEXTLINE(misc-no-recursion): graphs nest to a limited depth
void each_field(std::string_view message, auto visit) {
  for (Reader field(message.data(), message.size()); field.next();) {
    if (!visit(field.tag(), field)) field.skip();
  }
}

// A repeated field may be packed or not.
void append(Reader& field, Integers& list) {
  if (field.wire_type() != pbf_wire_type::length_delimited) return list.push_back(integer_of(field));
  for (const std::int64_t value : field.get_packed_int64()) list.push_back(value);
}
template <class Real>
void append_reals(Reader& field, std::vector<Real>& list) {
  if (field.wire_type() != pbf_wire_type::length_delimited) {
    if constexpr (sizeof(Real) == 4)
      return list.push_back(expecting(field, pbf_wire_type::fixed32).get_float());
    else
      return list.push_back(expecting(field, pbf_wire_type::fixed64).get_double());
  }
  const std::string_view bytes = bytes_of(field);
  for (std::size_t at = 0; at + sizeof(Real) <= bytes.size(); at += sizeof(Real))
    std::memcpy(&list.emplace_back(), &bytes[at], sizeof(Real));
}

// The text of one field of a message.
std::string_view field_of(std::string_view message, unsigned wanted, bool* found = nullptr) {
  std::string_view result;
  each_field(message, [&](unsigned tag, Reader& field) {
    if (tag == wanted) result = bytes_of(field);
    if (tag == wanted && found != nullptr) *found = true;
    return tag == wanted;
  });
  return result;
}

std::int64_t number_in(std::string_view message, unsigned wanted, std::int64_t result) {
  each_field(message, [&](unsigned tag, Reader& field) {
    if (tag == wanted) result = integer_of(field);
    return tag == wanted;
  });
  return result;
}

FileTensor parse_tensor(std::string_view message) {
  FileTensor tensor;
  each_field(message, [&](unsigned tag, Reader& field) {
    if (tag == 1)
      append(field, tensor.dims);
    else if (tag == 2)
      tensor.element = detail::saturate_to_int32(integer_of(field));
    else if (tag == 4)
      append_reals(field, tensor.floats);
    else if (tag == 5 || tag == 7 || tag == 11)
      append(field, tensor.integers);
    else if (tag == 8)
      tensor.name = bytes_of(field);
    else if (tag == 9)
      tensor.raw = bytes_of(field);
    else if (tag == 10)
      append_reals(field, tensor.doubles);
    else if (const std::string_view entry = tag == 13 ? bytes_of(field) : ""; tag == 13)
      tensor.external[std::string(field_of(entry, 1))] = field_of(entry, 2);
    else
      return false;
    return true;
  });
  return tensor;
}

ValueInfo parse_value(std::string_view message) {
  const std::string_view tensor_type = field_of(field_of(message, 2), 1);
  ValueInfo value{std::string(field_of(message, 1)),
                  detail::saturate_to_int32(number_in(tensor_type, 1, 0)),
                  false,
                  {},
                  {}};
  each_field(field_of(tensor_type, 2, &value.has_shape), [&](unsigned tag, Reader& field) {
    if (tag != 1) return false;
    const std::string_view dim = bytes_of(field);
    value.dims.push_back(std::max<std::int64_t>(number_in(dim, 1, -1), -1));
    value.names.emplace_back(field_of(dim, 2));
    return true;
  });
  return value;
}

std::string function_key(std::string_view domain, std::string_view name, std::string_view overload) {
  return cat(domain, '\0', name, '\0', overload);
}

// NOLINTBEGIN(misc-no-recursion): `depth` ends it
FileGraph parse_graph(std::string_view message, int depth);

Attribute parse_attribute(std::string_view message, int depth) {
  Attribute attribute;
  each_field(message, [&](unsigned tag, Reader& field) {
    if (tag == 2 || tag == 7)
      append_reals(field, attribute.floats);
    else if (tag == 3 || tag == 8)
      append(field, attribute.integers);
    else if (tag == 4 || tag == 9)
      attribute.strings.push_back(text_of(field));
    else if (tag == 5)
      attribute.tensor = parse_tensor(bytes_of(field));
    else if (tag == 6)
      attribute.graph = std::make_shared<FileGraph>(parse_graph(bytes_of(field), depth + 1));
    else if (tag == 21)
      attribute.reference = text_of(field);
    else
      return false;
    return true;
  });
  // Proto3 leaves out a value of 0, and only the attribute's type then tells what it is.
  const std::int64_t type = number_in(message, 20, 0);
  if (type == 1) attribute.floats.resize(1);
  if (type == 2) attribute.integers.resize(1);
  return attribute;
}

FileNode parse_node(std::string_view message, int depth) {
  FileNode node;
  each_field(message, [&](unsigned tag, Reader& field) {
    if (tag == 1)
      node.inputs.emplace_back(bytes_of(field));
    else if (tag == 2)
      node.outputs.emplace_back(bytes_of(field));
    else if (tag == 3)
      node.name = text_of(field);
    else if (tag == 4)
      node.type = text_of(field);
    else if (tag == 7)
      node.domain = text_of(field);
    else if (const std::string_view own = tag == 5 ? bytes_of(field) : ""; tag == 5)
      node.attributes[printable(field_of(own, 1))] = parse_attribute(own, depth);
    else
      return false;
    return true;
  });
  node.function = function_key(field_of(message, 7), field_of(message, 4), field_of(message, 8));
  return node;
}

FileGraph parse_graph(std::string_view message, int depth) {
  Budget::check_nesting(depth);
  FileGraph graph;
  each_field(message, [&](unsigned tag, Reader& field) {
    Budget::check_counts(graph.nodes.size());
    if (tag == 1)
      graph.nodes.push_back(parse_node(bytes_of(field), depth));
    else if (tag == 5)
      graph.initializers.push_back(parse_tensor(bytes_of(field)));
    else if (tag == 11)
      graph.inputs.push_back(parse_value(bytes_of(field)));
    else if (tag == 12)
      graph.outputs.push_back(parse_value(bytes_of(field)));
    else if (tag == 13)
      graph.others.push_back(parse_value(bytes_of(field)));
    else if (tag == 15)
      throw Error("sparse initializers are not supported");
    else
      return false;
    return true;
  });
  sort_nodes(graph);
  return graph;
}
// NOLINTEND(misc-no-recursion)

// The version of the standard operators, among the imports in the fields `wanted`.
std::int64_t opset_in(std::string_view message, unsigned wanted, std::int64_t opset) {
  each_field(message, [&](unsigned tag, Reader& field) {
    if (tag != wanted) return false;
    const std::string_view import = bytes_of(field);
    if (field_of(import, 1).empty() || field_of(import, 1) == "ai.onnx") opset = number_in(import, 2, 0);
    return true;
  });
  return opset;
}

void parse_function(std::string_view message, File& file) {
  FileFunction& function =
      file.functions[function_key(field_of(message, 10), field_of(message, 1), field_of(message, 13))] = {};
  function.opset = opset_in(message, 9, file.opset);
  FileGraph& body = function.body;
  each_field(message, [&](unsigned tag, Reader& field) {
    Budget::check_counts(body.nodes.size());
    if (tag == 4 || tag == 5)
      (tag == 4 ? body.inputs : body.outputs).emplace_back().name = bytes_of(field);
    else if (tag == 7)
      body.nodes.push_back(parse_node(bytes_of(field), 0));
    else if (const std::string_view own = tag == 11 ? bytes_of(field) : ""; tag == 11)
      function.defaults[printable(field_of(own, 1))] = parse_attribute(own, 0);
    else
      return false;
    return true;
  });
  sort_nodes(body);
}

std::string external_bytes(const FileTensor& tensor, const fs::path& folder, std::size_t size) {
  const auto entry = [&](const char* key) {
    return tensor.external.contains(key) ? tensor.external.at(key) : "";
  };
  const auto number = [&](const char* key, std::size_t value) {
    const std::string text = entry(key);
    if (!text.empty() && std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{})
      damaged(cat("constant '", printable(tensor.name), "' has no valid ", key));
    return value;
  };
  const fs::path location = fs::path(entry("location")).lexically_normal();
  const std::string shown =
      cat("the data of '", printable(tensor.name), "' in '", printable(entry("location")), "'");
  std::error_code failure;
  const auto leaves = [](const fs::path& relative) {
    return relative.empty() || relative.is_absolute() || *relative.begin() == "..";
  };
  if (leaves(location) || location.native().find('\0') != std::string::npos)
    throw Error(shown + " lies outside the model's folder");
  if (const fs::path real = fs::canonical(folder / location, failure);
      !failure && leaves(fs::relative(real, folder / ".")))
    throw Error(shown + " is a link that leads outside the model's folder; copy the file there");
  const std::uintmax_t available = fs::file_size(folder / location, failure);
  if (failure) throw Error(cat(shown, " cannot be read: ", failure.message()));
  const std::size_t offset = number("offset", 0);
  if (number("length", size) != size || offset > available || size > available - offset)
    throw Error(shown + " is cut short, or does not fit its shape");
  Budget::note_read(size);
  std::string bytes(size, '\0');
  if (!std::ifstream(folder / location, std::ios::binary)
           .seekg(static_cast<std::streamoff>(offset))
           .read(bytes.data(), static_cast<std::streamsize>(size)))
    throw Error(shown + " cannot be read");
  return bytes;
}

// Several values may share a byte, of which the first has the lowest bits.
ModelTensor widened(const FileTensor& tensor, const fs::path& folder, const NarrowInteger& narrow) {
  const Shape shape = to_shape(tensor.dims);
  require(is_valid_or_empty(shape), detail::invalid_shape);
  const std::size_t size = (static_cast<std::size_t>(shape.elements()) * narrow.bits + 7) / 8;
  std::string bytes =
      tensor.external.empty() ? std::string(tensor.raw) : external_bytes(tensor, folder, size);
  if (!tensor.integers.empty())
    bytes =
        constant_of({narrow.bits == 16 ? ElementType::int16 : ElementType::uint8}, tensor.integers).values;
  if (bytes.size() != size)
    damaged(cat("the data of constant '", printable(tensor.name), "' does not fit its shape [",
                join(tensor.dims, ","), "]"));
  std::vector<int> values(shape.elements());
  for (std::size_t bit = 0; int& value : values) {
    const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(bytes[at]); };
    const int own = narrow.bits == 16 ? byte(bit / 8) | byte(bit / 8 + 1) << 8 : byte(bit / 8) >> bit % 8;
    value = ((own - narrow.lowest()) & ((1 << narrow.bits) - 1)) + narrow.lowest();
    bit += narrow.bits;
  }
  return constant_of({narrow.stored, shape}, values);
}

}  // namespace

File parse(std::string_view bytes) {
  if (bytes.empty()) throw Error("the file is empty");
  File file;
  try {
    if (bytes.front() != '\x08')
      throw Error("this is not an ONNX model: it does not start with a format version");
    bool has_graph = false;
    file.graph = parse_graph(field_of(bytes, 7, &has_graph), 0);
    if (!has_graph) throw Error("the model holds no graph");
    file.opset = opset_in(bytes, 8, 0);
    each_field(bytes, [&](unsigned tag, Reader& field) {
      if (tag == 25) parse_function(bytes_of(field), file);
      return tag == 25;
    });
  } catch (const protozero::exception&) {
    throw Error("the model is damaged or cut short: it is no valid protocol buffer");
  }
  return file;
}

ElementType element_type_of(std::int64_t element) {
  using enum ElementType;
  static const std::map<std::int64_t, ElementType> types = {{1, float32}, {2, uint8},    {3, int8},
                                                            {5, int16},   {6, int32},    {7, int64},
                                                            {9, boolean}, {10, float16}, {16, bfloat16}};
  static const std::map<std::int64_t, const char*> others = {
      {4, "uint16"},          {8, "string"},      {11, "double"},         {12, "uint32"},
      {13, "uint64"},         {14, "complex64"},  {15, "complex128"},     {17, "float8e4m3fn"},
      {18, "float8e4m3fnuz"}, {19, "float8e5m2"}, {20, "float8e5m2fnuz"}, {21, "uint4"},
      {22, "int4"},           {23, "float4e2m1"}, {24, "float8e8m0"},     {25, "uint2"},
      {26, "int2"},           {27, "float6e2m3"}, {28, "float6e3m2"}};
  if (types.contains(element)) return types.at(element);
  require(element != 0, "sequences, maps and optionals are not supported");
  throw Refusal{others.contains(element)
                    ? cat(others.at(element), " tensors are not supported",
                          narrow_integer(element) ? ", except as quantized values inside the graph" : "")
                    : cat("the element type ", element, ", which ONNX 1.24 does not have, is not supported")};
}

std::optional<NarrowInteger> narrow_integer(std::int64_t element) {
  using enum ElementType;
  static const std::map<std::int64_t, NarrowInteger> types = {
      {2, {uint8, 8, false}},  {3, {int8, 8, true}},  {4, {int32, 16, false}}, {5, {int16, 16, true}},
      {21, {uint8, 4, false}}, {22, {int8, 4, true}}, {25, {uint8, 2, false}}, {26, {int8, 2, true}}};
  return types.contains(element) ? std::optional(types.at(element)) : std::nullopt;
}

std::vector<double> doubles_of(const FileTensor& tensor, const fs::path& folder) {
  if (!tensor.doubles.empty()) return tensor.doubles;
  const std::size_t size = to_shape(tensor.dims).elements() * sizeof(double);
  const std::string bytes =
      tensor.external.empty() ? std::string(tensor.raw) : external_bytes(tensor, folder, size);
  std::vector<double> values(bytes.size() == size ? size / sizeof(double) : 0);
  std::copy_n(bytes.data(), values.size() * sizeof(double), reinterpret_cast<char*>(values.data()));
  return values;
}

ModelTensor constant_from(const FileTensor& tensor, const fs::path& folder) {
  if (const auto narrow = narrow_integer(tensor.element);
      narrow && narrow->bits != 8 * size_of(narrow->stored))
    return widened(tensor, folder, *narrow);
  const bool is_double = tensor.element == double_element;
  ModelTensor constant;
  constant.info = {is_double ? ElementType::float32 : element_type_of(tensor.element), to_shape(tensor.dims)};
  require(is_valid_or_empty(constant.info.shape), detail::invalid_shape);
  if (is_double) {
    const std::vector<double> wide = doubles_of(tensor, folder);
    constant = constant_of(constant.info, std::vector<float>(wide.begin(), wide.end()));
  } else if (!tensor.external.empty()) {
    constant.values = external_bytes(tensor, folder, constant.info.bytes());
  } else if (!tensor.floats.empty()) {
    constant = constant_of(constant.info, tensor.floats);
  } else if (!tensor.integers.empty()) {
    // A 16-bit float is stored as its bits.
    constant.values = constant_of({is_floating(constant.info.type) ? ElementType::int16 : constant.info.type},
                                  tensor.integers)
                          .values;
  } else {
    constant.values = tensor.raw;
  }
  if (constant.values.size() != constant.info.bytes())
    damaged(cat("the data of constant '", printable(tensor.name), "' does not fit its shape [",
                join(tensor.dims, ","), "]"));
  if (constant.info.type == ElementType::boolean)
    std::ranges::replace_if(constant.values, [](char byte) { return byte != 0; }, 1);
  return constant;
}

}  // namespace ingot::tool::onnx
