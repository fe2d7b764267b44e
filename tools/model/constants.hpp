// Making and reading constant tensors.
#pragma once

#include <cstring>
#include <vector>

#include "model/budget.hpp"
#include "model/model.hpp"
#include "model/report.hpp"

namespace ingot::tool {

// Throws a Refusal for a list that is no Shape. Dimensions of 0 pass.
template <class Dims>
Shape to_shape(const Dims& dims) {
  if (std::ssize(dims) > max_rank)
    throw Refusal{cat("more than ", max_rank, " dimensions are not supported")};
  Shape shape;
  for (const auto dim : dims) shape.append(detail::saturate_to_int32(dim));
  return shape;
}

// Valid, but for dimensions of 0.
inline bool is_valid_or_empty(Shape shape) {
  for (int& dim : shape.dims) dim = dim == 0 ? 1 : dim;
  return shape.valid();
}

// The stored values, each converted as a Cast would.
template <class T>
std::vector<T> elements_of(const ModelTensor& constant) {
  return detail::with_storage(constant.info.type, [&]<class Stored>(Stored value) {
    std::vector<T> elements(constant.values.size() / sizeof value);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      std::memcpy(static_cast<void*>(&value), constant.values.data() + i * sizeof value, sizeof value);
      elements[i] = detail::cast<T>(value);
    }
    return elements;
  });
}

template <class T>
ModelTensor constant_of(const TensorInfo& info, const std::vector<T>& elements) {
  ModelTensor constant;
  constant.info = info;
  detail::with_storage(info.type, [&]<class Stored>(Stored value) {
    constant.values.resize(elements.size() * sizeof value);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      value = detail::cast<Stored>(T{elements[i]});
      std::memcpy(constant.values.data() + i * sizeof value, &value, sizeof value);
    }
  });
  return constant;
}

// Element i is the constant's element `source(i)`, or its zero point for -1. The scales stay as they are.
inline ModelTensor rearranged(const ModelTensor& constant, const Shape& shape, auto source) {
  require(shape.valid(), detail::invalid_shape);
  Budget::check_affordable(TensorInfo{constant.info.type, shape}.bytes());
  ModelTensor result = constant;
  result.info.shape = shape;
  const auto size = static_cast<std::size_t>(size_of(constant.info.type));
  result.values.assign(result.info.bytes(), static_cast<char>(size == 1 ? constant.zero_point : 0));
  for (int i = 0; i < shape.elements(); ++i) {
    if (const int from = source(i); from >= 0)
      constant.values.copy(&result.values[i * size], size, from * size);
  }
  return result;
}

}  // namespace ingot::tool
