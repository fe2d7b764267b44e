// Short forms for the nodes that importers and rewrites add most. Those that would change nothing add no
// node.
#pragma once

#include "model/builder.hpp"

namespace ingot::tool {

// Throws a Refusal for an axis that does not exist.
int existing_axis(std::int64_t axis, int rank);
// 0, 1, ..., or the axes from `first` on.
Shape all_axes(int rank, int first = 0);
Shape filled(int rank, int value);

int scalar(ModelBuilder& b, float value, ElementType type = ElementType::float32);
int zeros(ModelBuilder& b, const TensorInfo& info, const char* role = "constant");
int integers(ModelBuilder& b, const std::vector<std::int64_t>& values, ElementType type = ElementType::int64);

int unary(ModelBuilder& b, Function function, int x, float alpha = 1, float beta = 1);
int binary(ModelBuilder& b, Operation operation, int x, int y);
int select(ModelBuilder& b, int condition, int x, int y);
int reduce(ModelBuilder& b, Reduction kind, int x, const Shape& axes, bool keep_dims, Scaling scaling = {});
// Keeps the stored values.
int cast(ModelBuilder& b, int x, ElementType type, Scaling scaling = {});
int dequantize(ModelBuilder& b, int x);

int reshape(ModelBuilder& b, int x, const Shape& shape);
// Adds leading axes.
int with_rank(ModelBuilder& b, int x, int rank);
int insert_axis(ModelBuilder& b, int x, std::int64_t axis);
int remove_axes(ModelBuilder& b, int x, const Shape& axes);
int transpose(ModelBuilder& b, int x, const Shape& order);
int to_channels_last(ModelBuilder& b, int x);
int to_channels_first(ModelBuilder& b, int x);
int broadcast(ModelBuilder& b, int x, const Shape& shape);
// These two may take or give tensors without elements.
int slice(ModelBuilder& b, int x, SliceOptions options);
int concat(ModelBuilder& b, Ids parts, int axis);
int slice_axis(ModelBuilder& b, int x, int axis, int begin, int size);
int stack(ModelBuilder& b, Ids parts, int axis);
// `off` everywhere but at each index's place on a new axis.
int one_hot(ModelBuilder& b, int indices, int depth, int axis, int on, int off);

// Narrows one axis of `options` as Python's start:stop:step does.
void set_range(SliceOptions& options, int axis, std::int64_t start, std::int64_t stop, std::int64_t step);
SliceOptions whole(const Shape& shape);

// The values from `start` up to `limit`. The three are constants.
int range(ModelBuilder& b, int start, int limit, int step);
// The value of a constant of one element.
std::optional<float> scalar_value(const ModelBuilder& b, int x);

}  // namespace ingot::tool
