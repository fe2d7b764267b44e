#include "tflite/file.hpp"

#include <algorithm>
#include <bit>

#include "error.hpp"
#include "format.hpp"
#include "tflite/names.hpp"
#include "tflite/sparse.hpp"

namespace ingot::tool::tflite {
namespace {

static_assert(std::endian::native == std::endian::little, "the importer copies little-endian data as it is");

template <class List>
auto& element(const List* list, std::int64_t index, const char* what) {
  if (list == nullptr || index < 0 || index >= std::int64_t{list->size()}) {
    throw Error(cat("the model is damaged: it refers to ", what, " ", index, ", which does not exist"));
  }
  return *list->Get(static_cast<flatbuffers::uoffset_t>(index));
}

}  // namespace

void FileTensor::check_data(std::size_t element_size) const {
  std::size_t bytes = element_size;
  for (const int dim : dims) {
    if (dim < 0 || __builtin_mul_overflow(bytes, static_cast<std::size_t>(dim), &bytes)) bytes = 0;
  }
  if (bytes != data.size()) {
    throw Error(cat("the model is damaged: constant '", name, "' has ", data.size(),
                    " bytes, which does not fit its shape [", join(dims, ","), "]"));
  }
}

File::File(std::string_view bytes, std::uint32_t subgraph) : bytes_(bytes), subgraph_(subgraph) {
  if (bytes.empty()) throw Error("the file is empty");
  if (bytes.size() < 8 || !wire::FileBufferHasIdentifier(bytes.data())) {
    throw Error("this is not a TFLite model: it lacks the identifier TFL3");
  }
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) throw Error("the model is larger than 2 GiB");
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (!wire::VerifyFileBuffer(verifier))
    throw Error("the model is damaged or cut short: it fails verification");
  root_ = wire::GetFile(bytes.data());
  if (root_->version() != 3)
    throw Error(cat("the model has format version ", root_->version(), "; ingot reads version 3"));
  if (root_->graphs() == nullptr || root_->graphs()->size() == 0) throw Error("the model holds no graph");
  if (subgraph >= root_->graphs()->size())
    throw Error(cat("there is no subgraph ", subgraph, ": the model has ",
                    counted(root_->graphs()->size(), "subgraph")));
}

File File::at(int subgraph) const {
  element(root_->graphs(), subgraph, "subgraph");
  File other = *this;
  other.subgraph_ = static_cast<std::uint32_t>(subgraph);
  return other;
}

std::string_view File::buffer(std::uint32_t index) const {
  if (index == 0 && (root_->buffers() == nullptr || root_->buffers()->size() == 0)) return {};
  const wire::Buffer& stored = element(root_->buffers(), index, "buffer");
  if (stored.offset() > 1) {
    if (stored.offset() > bytes_.size() || stored.size() > bytes_.size() - stored.offset()) {
      throw Error(cat("the model is cut short: buffer ", index, " lies past its end"));
    }
    return bytes_.substr(stored.offset(), stored.size());
  }
  if (stored.data() == nullptr) return {};
  return {reinterpret_cast<const char*>(stored.data()->data()), stored.data()->size()};
}

const wire::Tensor& File::stored_tensor(int index) const {
  return element(graph().tensors(), index, "tensor");
}

FileTensor File::tensor(int index) const {
  const wire::Tensor& stored = stored_tensor(index);
  FileTensor tensor;
  tensor.name = printable(flatbuffers::GetString(stored.name()), 1000);
  tensor.element = static_cast<Element>(stored.element());
  tensor.dims = to_vector(stored.dims());
  tensor.open_dims = to_vector(stored.open_dims());
  tensor.data = buffer(stored.buffer());
  if (const wire::Scaling* scaling = stored.scaling()) {
    tensor.scales = to_vector(scaling->scales());
    tensor.zero_points = to_vector(scaling->zero_points());
    tensor.scale_axis = scaling->axis();
    if (scaling->details_type() != wire::ScalingDetails_NONE)
      tensor.unsupported = scaling->details_type() == wire::ScalingDetails_BlockScaling
                               ? "blockwise quantization outside a fully connected layer's weights"
                               : "custom quantization";
  }
  tensor.is_variable = stored.variable();
  if (stored.sparse() != nullptr) expand_sparse(*stored.sparse(), tensor);
  if (stored.external_buffer() != 0) tensor.unsupported = "data in another file";
  return tensor;
}

std::string File::operator_name(const wire::Operator& op) const {
  const wire::OperatorKind& kind = element(root_->kinds(), op.kind(), "operator code");
  const std::string name = tflite::operator_name(std::max<int>(kind.code(), kind.short_code()));
  return name == "CUSTOM" ? printable(flatbuffers::GetString(kind.custom_name())) : name;
}

bool File::is_custom(const wire::Operator& op) const {
  const wire::OperatorKind& kind = element(root_->kinds(), op.kind(), "operator code");
  return tflite::operator_name(std::max<int>(kind.code(), kind.short_code())) == "CUSTOM";
}

}  // namespace ingot::tool::tflite
