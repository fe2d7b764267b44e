// One kernel launch as text and numbers. Nothing here calls OpenCL.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ingot/core/math.hpp"
#include "ingot/text/text_writer.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  const TextWriter out(text);
  (out << ... << parts);
  return text;
}

// Exact, and it needs no locale. `value` must be finite.
inline std::string literal(float value) {
  return cat("as_float(", __builtin_bit_cast(std::uint32_t, value), "u)");
}

// Where an operand lies on the device: in the arena, or among the constants.
struct Place {
  bool is_constant = false;
  std::size_t offset = 0;
};

struct TensorAt : TensorInfo {
  Place place;
};

// What a work-item computes, and how many of them make a group.
struct Tile {
  int rows = 1;     // pixels
  int lanes = 1;    // the width of a vector
  int vectors = 1;  // per pixel
  int group = 1;

  friend bool operator==(const Tile&, const Tile&) = default;
};

// What kernels are shaped for.
struct Profile {
  bool is_cpu = false;
  [[nodiscard]] int lanes() const { return is_cpu ? 8 : 4; }

  // For a kernel without a register tile, whose vectors must not straddle a run of `length`.
  [[nodiscard]] Tile plain(int length) const {
    int fitting = lanes();
    while (length % fitting != 0) fitting /= 2;
    return {1, fitting, 1, 64};
  }
};

// The prelude's name for a tensor's elements.
inline const char* kind_of(ElementType type) {
  return type == ElementType::float32     ? "f32"
         : type == ElementType::qasymm_u8 ? "u8"
         : type == ElementType::qsymm_s16 ? "s16"
                                          : "s8";
}

class Kernel {
 public:
  Kernel(const Tile& tile, int items) : group_(min(tile.group, items)), items_(items) {
    define("LANES", tile.lanes)("WIDTH", tile.lanes == 1 ? "" : cat(tile.lanes));
    // These paste before they expand, because some drivers rename their functions with macros.
    define("SIZED(name)", cat("name##", tile.lanes))("WIDE(name)",
                                                     tile.lanes == 1 ? "name" : cat("name##", tile.lanes));
  }

  // A macro, for this kernel alone.
  template <class Value>
  Kernel& define(std::string_view name, const Value& value) {
    if constexpr (std::is_same_v<Value, bool>)
      macros_ += cat("#define ", name, value ? " 1\n" : " 0\n");
    else
      macros_ += cat("#define ", name, " ", value, "\n");
    ending_ += cat("#undef ", name.substr(0, name.find('(')), "\n");
    return *this;
  }
  template <class Value>
  Kernel& operator()(std::string_view name, const Value& value) {
    return define(name, value);
  }

  // Offsets are arguments, so that equal steps share a kernel.
  Kernel& reads(std::string_view name, std::string_view type, Place place) {
    return point(name, cat("const ", type), place);
  }
  Kernel& reads(std::string_view name, const TensorAt& tensor) {
    return reads(name, kind_of(tensor.type), tensor.place);
  }
  Kernel& writes(const TensorAt& tensor) { return point("output", kind_of(tensor.type), tensor.place); }

  // The code has `item`, its work-item's number.
  Kernel& add(std::string_view code) {
    body_ += code;
    return *this;
  }

  [[nodiscard]] std::string source(std::string_view name) const {
    // Where every work-item has work, none may return before a barrier.
    const std::string guard = items_ % group_ == 0 ? "" : cat("  if (item >= ", items_, ") return;\n");
    return cat(macros_, "kernel __attribute__((reqd_work_group_size(", group_, ", 1, 1)))\nvoid ", name,
               "(global uchar* arena, global const uchar* constants", parameters_,
               ") {\n  const int item = get_global_id(0);\n", guard, pointers_, body_, "}\n", ending_);
  }

  [[nodiscard]] const std::vector<std::uint32_t>& offsets() const { return offsets_; }
  [[nodiscard]] std::size_t group() const { return static_cast<std::size_t>(group_); }
  [[nodiscard]] std::size_t items() const { return static_cast<std::size_t>(round_up(items_, group_)); }

 private:
  Kernel& point(std::string_view name, std::string_view type, Place place) {
    parameters_ += cat(", uint ", name, "_at");
    pointers_ += cat("  global ", type, "* ", name, " = (global ", type, "*)(",
                     place.is_constant ? "constants + " : "arena + ", name, "_at);\n");
    offsets_.push_back(static_cast<std::uint32_t>(place.offset));
    return *this;
  }

  int group_;
  int items_;
  std::string macros_;
  std::string ending_;
  std::string parameters_;
  std::string pointers_;
  std::string body_;
  std::vector<std::uint32_t> offsets_;
};

struct Launch {
  std::function<Kernel(const Tile&)> make;
  std::vector<Tile> tiles;  // the default, and then what the tuner may try, the likeliest first
};

// A launch that has nothing to tune.
inline Launch fixed(const Kernel& kernel) {
  return {[kernel](const Tile& /*tile*/) { return kernel; }, {Tile{}}};
}

// The coordinate along `axis` of element `index`, a variable of the kernel's, in a tensor of `shape`.
inline std::string coordinate(std::string_view index, const Shape& shape, int axis) {
  return cat(index, " / ", shape.product(axis + 1, shape.rank), " % ", shape[axis]);
}

// Turns an index into `shape` into one with the same coordinates in `other`, which broadcasts or is larger.
inline std::string index_in(const Shape& other, std::string_view index, const Shape& shape) {
  if (other == shape) return std::string(index);
  std::string sum = "0";
  for (int own = other.rank - 1, axis = shape.rank - 1; own >= 0; --own, --axis) {
    if (other[own] > 1 && shape[axis] > 1)
      sum += cat(" + ", coordinate(index, shape, axis), " * ", other.product(own + 1, other.rank));
  }
  return sum;
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
