// A sparse tensor is stored as nested loops, some of which visit only listed indices. The last loops may go
// through blocks of some axes.
#include "tflite/sparse.hpp"
#include <set>
#include "ingot/core/walk.hpp"
#include "model/constants.hpp"

namespace ingot::tool::tflite {

namespace {

std::vector<int> indices_of(wire::Indices kind, const void* table) {
  const auto widened = [](const auto* own) {
    const auto values = to_vector(own->values());
    return std::vector<int>(values.begin(), values.end());
  };
  if (table == nullptr) return {};
  if (kind == wire::Indices_Words) return widened(static_cast<const wire::Words*>(table));
  if (kind == wire::Indices_Shorts) return widened(static_cast<const wire::Shorts*>(table));
  return kind == wire::Indices_Bytes ? widened(static_cast<const wire::Bytes*>(table)) : std::vector<int>{};
}

struct Level {
  int size = 1;
  int stride = 1;
};

class SparseReader {
 public:
  SparseReader(const wire::Sparsity& sparsity, const FileTensor& tensor)
      : sparsity_(&sparsity), tensor_(&tensor) {}

  // Returns where each stored element belongs.
  [[nodiscard]] std::vector<int> places() const {
    std::vector<int> found = {0};
    for (flatbuffers::uoffset_t index = 0; const Level& level : levels()) {
      const wire::SparseAxis& axis = *sparsity_->axes()->Get(index++);
      const std::vector<int> segments = indices_of(axis.segments_type(), axis.segments());
      const std::vector<int> indices = indices_of(axis.indices_type(), axis.indices());
      const bool is_dense = axis.compressed() == 0;
      check(is_dense ? axis.size() == level.size
                     : segments.size() > found.size() && segments[0] >= 0 &&
                           std::ranges::is_sorted(segments) && segments.back() <= std::ssize(indices));
      std::vector<int> inner;
      for (std::size_t outer = 0; outer < found.size(); ++outer) {
        const int first = is_dense ? 0 : segments[outer];
        const int end = is_dense ? level.size : segments[outer + 1];
        check(end - first <= level.size);
        for (int i = first; i < end; ++i) {
          const int at = is_dense ? i : indices[i];
          check(at >= 0 && at < level.size);
          inner.push_back(found[outer] + at * level.stride);
        }
      }
      found = std::move(inner);
    }
    return found;
  }

  void check(bool holds) const {
    if (!holds)
      throw Error(
          cat("the model is damaged: the indices of sparse tensor '", tensor_->name, "' do not fit it"));
  }

 private:
  [[nodiscard]] std::vector<Level> levels() const {
    const Shape shape = to_shape(tensor_->dims);
    const std::vector<int> order = to_vector(sparsity_->order());
    const std::vector<int> blocked = to_vector(sparsity_->blocked_axes());
    check(sparsity_->axes() != nullptr && sparsity_->axes()->size() == order.size() &&
          order.size() == shape.rank + blocked.size() &&
          std::set(order.begin(), order.end()).size() == order.size() &&
          std::ranges::all_of(order, [&](int axis) { return axis >= 0 && axis < std::ssize(order); }));
    std::vector<Level> by_axis;
    by_axis.reserve(order.size());
    for (int axis = 0; axis < shape.rank; ++axis)
      by_axis.push_back({shape[axis], detail::stride_of(shape, axis)});
    for (const int axis : blocked) {
      const int size =
          sparsity_->axes()->Get(std::ranges::find(order, std::ssize(by_axis)) - order.begin())->size();
      check(axis >= 0 && axis < shape.rank && size > 0 && by_axis[axis].size % size == 0);
      by_axis.push_back({size, by_axis[axis].stride});
      by_axis[axis] = {by_axis[axis].size / size, by_axis[axis].stride * size};
    }
    std::vector<Level> visited(order.size());
    std::ranges::transform(order, visited.begin(), [&](int axis) { return by_axis[axis]; });
    return visited;
  }

  const wire::Sparsity* sparsity_;
  const FileTensor* tensor_;
};

}  // namespace

void expand_sparse(const wire::Sparsity& sparsity, FileTensor& tensor) {
  const std::size_t size = tensor.element == Element::float32   ? 4
                           : tensor.element == Element::float16 ? 2
                           : tensor.element == Element::int8    ? 1
                                                                : 0;
  if (size == 0 || tensor.dims.size() > max_rank || !to_shape(tensor.dims).valid()) {
    tensor.unsupported = "a sparse tensor of this type or shape";
    return;
  }
  const auto elements = static_cast<std::size_t>(to_shape(tensor.dims).elements());
  Budget::check_affordable(8 * elements);
  const SparseReader reader(sparsity, tensor);
  const std::vector<int> places = reader.places();
  reader.check(places.size() * size == tensor.data.size());
  const std::string stored = std::exchange(tensor.data, std::string(elements * size, '\0'));
  for (std::size_t i = 0; i < places.size(); ++i) stored.copy(&tensor.data[places[i] * size], size, i * size);
}

}  // namespace ingot::tool::tflite
