// The layers whose second input holds indices, as int32_t or int64_t. A negative index counts from the end.
// One outside its axis makes the run fail.
#pragma once

#include "ingot/core/elementwise.hpp"
#include "ingot/layers/rearrange.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

inline constexpr const char* index_outside = "an index is outside its axis";

constexpr Status check_indexed(Inputs inputs, int count, int batch_dims = 0) {
  if (const Status status = check_movable(inputs, count); !status.ok()) return status;
  if (!is_one_of(inputs[1].type, ElementType::int32, ElementType::int64))
    return "the indices must be int32_t or int64_t";
  const bool fits = batch_dims >= 0 && batch_dims <= min(inputs[0].shape.rank, inputs[1].shape.rank);
  return fits && inputs[0].shape.part(0, batch_dims) == inputs[1].shape.part(0, batch_dims)
             ? ""
             : "the input and the indices must share their first `batch_dims` dimensions";
}

// The shape of what indices pick, whose last axis holds coordinates.
constexpr Inference infer_slices(Inputs inputs, int batch_dims) {
  const Shape& data = inputs[0].shape;
  const Shape& indices = inputs[1].shape;
  if (batch_dims >= indices.rank || indices.back() > data.rank - batch_dims)
    return "the indices have more coordinates than the input has axes";
  return TensorInfo{inputs[0].type,
                    indices.part(0, indices.rank - 1).then(data, batch_dims + indices.back(), data.rank)};
}

// The same, for indices that each replace one coordinate of their own place.
constexpr Inference infer_elements(Inputs inputs, int axis) {
  const Shape& data = inputs[0].shape;
  if (resolve_axis(axis, data.rank) < 0) return axis_outside;
  if (inputs[1].shape.rank != data.rank) return "the indices must have the input's rank";
  for (int i = 0; i < data.rank; ++i) {
    if (i != resolve_axis(axis, data.rank) && inputs[1].shape[i] > data[i])
      return "the indices are larger than the input";
  }
  return TensorInfo{inputs[0].type, inputs[1].shape};
}

// The indices pick `outer * picks` slices of `length` elements, each with a coordinate on `axes` axes. They
// differ between `items` of the outer places.
struct Slices {
  bool by_elements;
  int first_axis;
  int axes;
  int length;
  int outer;
  int items;
  int picks;
};

}  // namespace detail

enum class Addressing : std::uint8_t {
  axis,         // an index picks a slice along `axis`
  coordinates,  // the indices' last axis holds the first coordinates of a slice
  elements      // an index replaces coordinate `axis` of its own place
};

struct GatherOptions {
  int axis = 0;
  int batch_dims = 0;
  Addressing addressing = Addressing::axis;
  INGOT_FIELDS(axis, batch_dims, addressing)

  [[nodiscard]] constexpr const char* name() const {
    return addressing == Addressing::coordinates ? "GatherNd" : "Gather";
  }
  static constexpr Traits traits() { return detail::only_moves; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_indexed(inputs, 2, batch_dims); !status.ok()) return status;
    if (addressing == Addressing::coordinates)
      return axis == 0 ? detail::infer_slices(inputs, batch_dims) : "`axis` needs another `addressing`";
    if (addressing == Addressing::elements) return detail::infer_elements(inputs, axis);
    const Shape& data = inputs[0].shape;
    const int along = detail::resolve_axis(axis, data.rank);
    if (along < batch_dims) return detail::axis_outside;
    return TensorInfo{inputs[0].type, data.part(0, along)
                                          .then(inputs[1].shape, batch_dims, inputs[1].shape.rank)
                                          .then(data, along + 1, data.rank)};
  }
  [[nodiscard]] constexpr detail::Slices slices(const Shape& data, const Shape& indices) const {
    const bool by_coordinates = addressing == Addressing::coordinates;
    const int first = by_coordinates ? batch_dims : detail::resolve_axis(axis, data.rank);
    if (addressing == Addressing::elements) return {true, first, 1, 1, 1, 1, indices.elements()};
    const int axes = by_coordinates ? indices.back() : 1;
    const int items = data.product(0, batch_dims);
    return {false,
            first,
            axes,
            data.product(first + axes, data.rank),
            data.product(0, first),
            items,
            indices.elements() / axes / items};
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("Axis", axis); }
};

enum class Update : std::uint8_t { replace, add, subtract, multiply, maximum, minimum };

// Inputs: the data, the indices and the updates, which apply in order.
struct ScatterOptions {
  Update update = Update::replace;
  Addressing addressing = Addressing::coordinates;
  int axis = 0;
  INGOT_FIELDS(update, addressing, axis)

  static constexpr const char* name = "Scatter";
  static constexpr const char* family() { return "ScatterNd"; }
  static constexpr Traits traits() { return detail::only_moves; }

  // Of any update but `replace`.
  [[nodiscard]] constexpr Operation operation() const {
    using enum Operation;
    constexpr Operation operations[] = {add, add, subtract, multiply, maximum, minimum};
    return operations[static_cast<int>(update)];
  }
  [[nodiscard]] constexpr GatherOptions inverse() const { return {axis, 0, addressing}; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_indexed(inputs, 3); !status.ok()) return status;
    if (update != Update::replace && inputs[0].type != ElementType::float32 &&
        !detail::is_arithmetic_integer(inputs[0].type))
      return "this update needs float or integers";
    const Inference picked = inverse().infer({inputs.tensors, inputs.ids, 2});
    if (!picked.status.ok()) return picked;
    return picked.output == inputs[2] ? Inference(inputs[0]) : "the updates do not fit the indices";
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_same_quantization(inputs, numbers);
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    constexpr const char* names[] = {"Update", "Add", "Sub", "Mul", "Max", "Min"};
    attributes("Function", names[static_cast<int>(update)]);
  }
};

template <GatherOptions Options = GatherOptions{}>
struct Gather {
  static constexpr GatherOptions options = Options;
};
using GatherNd = Gather<GatherOptions{.addressing = Addressing::coordinates}>;

template <ScatterOptions Options = ScatterOptions{}>
struct Scatter {
  static constexpr ScatterOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
