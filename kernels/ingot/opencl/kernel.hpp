// The source and the arguments of one kernel. Nothing here calls OpenCL.
#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "ingot/opencl/text.hpp"

namespace ingot::inline INGOT_ISA {

// How a convolution or a matrix product gets its operands.
enum class MatrixPath : std::uint8_t {
  registers,  // each work-item reads its own
  local,      // a work-group shares them in local memory
  image,      // as `registers`, with the weights through the texture cache
  split       // several work-items share each sum, for layers with few outputs
};

namespace detail::opencl {

// `faults` has a word for each step, in which a kernel says why it failed.
enum class Memory : std::uint8_t { arena, constants, faults };

// Where an operand lies on the device.
struct Place {
  Memory memory = Memory::arena;
  std::size_t offset = 0;

  [[nodiscard]] Place after(std::size_t bytes) const { return {memory, offset + bytes}; }
};

// Its type is the device's, so in half precision a float tensor has float16.
struct TensorAt : TensorInfo {
  Place place;

  // For a kernel that only moves its elements.
  [[nodiscard]] TensorAt bits() const {
    using enum ElementType;
    constexpr ElementType by_size[] = {uint8, int16, int32, int64};
    return {{by_size[std::countr_zero(static_cast<unsigned>(size_of(type)))], shape}, place};
  }
};

// An int32_t on the device says how many entries of an output are real. The others need not be computed.
struct RealLength {
  Place place;
  int entry_elements = 1;
  int entries = 1;
};

// What a work-item computes, and how many of them make a group.
struct Tile {
  int rows = 1;     // pixels
  int lanes = 1;    // the width of a vector
  int vectors = 1;  // per pixel
  int group = 1;    // a power of two
  MatrixPath path = MatrixPath::registers;

  friend bool operator==(const Tile&, const Tile&) = default;
};

// How the work-items that share an item lie in their group.
enum class Sharing : std::uint8_t { side_by_side, interleaved };

// In all its code a $ stands for the tile's width. The code has these:
//   item                           the number of its piece of work
//   share, SHARES                  its place among the work-items that share that piece, and their number
//   has_work                       false where a group has more pieces than there are; `item` is then the
//   last POOL(Type, name)               declares what GATHER needs, in the outermost scope GATHER(pool,
//   value, combine)   gives each sharer the combination of all their values is_past(index) whether an element
//   of the output lies past the real length
class Kernel {
 public:
  // `shares` is a power of two.
  [[gnu::cold]] Kernel(const Tile& tile, int items, int shares = 1, Sharing sharing = Sharing::side_by_side)
      : lanes_(tile.lanes), items_(items), shares_(shares), sharing_(sharing), group_(tile.group) {
    while (group_ / 2 >= std::int64_t{items} * shares) group_ /= 2;
    define("LANES", lanes_).size("ITEMS", items);
  }

  // A macro, for this kernel alone.
  [[gnu::noinline, gnu::cold]] Kernel& define(std::string_view name, const Piece& value) {
    macros_ += macro(name, widened(cat(value), lanes_));
    ending_ += cat("#undef ", name.substr(0, name.find('(')), "\n");
    return *this;
  }
  Kernel& operator()(std::string_view name, const Piece& value) { return define(name, value); }

  // A number that may also be an argument, so that kernels which differ only in those share their code.
  [[gnu::noinline, gnu::cold]] Kernel& size(const char* name, int value) {
    size_names_.push_back(name);
    sizes_.push_back(value);
    return *this;
  }

  // Functions that the code calls, for the tile's width or for another.
  [[gnu::noinline, gnu::cold]] Kernel& needs(std::string_view functions, int lanes = 0) {
    functions_.push_back(widened(functions, lanes == 0 ? lanes_ : lanes));
    return *this;
  }

  // A pointer. Offsets are arguments, so that equal steps share a kernel.
  Kernel& reads(std::string_view name, std::string_view type, Place place) {
    return point(name, cat("const ", type), place);
  }
  Kernel& writes(std::string_view name, std::string_view type, Place place) {
    return point(name, type, place);
  }

  // These also define load_NAME(index) and one_NAME(index), or store_NAME(value, index) and put_NAME(value,
  // index), for a vector and for one element. An index of a vector is a multiple of LANES if `is_aligned`.
  [[gnu::noinline, gnu::cold]] Kernel& reads(std::string_view name, const TensorAt& tensor,
                                             bool is_aligned = true) {
    reads(name, stored_type(tensor.type), tensor.place);
    return loads(name, tensor.type, is_aligned);
  }
  [[gnu::noinline, gnu::cold]] Kernel& writes(std::string_view name, const TensorAt& tensor,
                                              bool is_aligned = true) {
    const char* stored = stored_type(tensor.type);
    const std::string at = cat(name, " + (i)");
    const bool is_half = tensor.type == ElementType::float16;
    const std::string one =
        is_half ? cat("vstore_half(v, 0, ", at, ")") : cat("(*(", at, ") = (", stored, ")(v))");
    writes(name, stored, tensor.place).loads(name, tensor.type, is_aligned);
    return define(cat("put_", name, "(v, i)"), one)(
        cat("store_", name, "(v, i)"),
        lanes_ == 1  ? one
        : is_half    ? cat("vstore_half$(v, 0, ", at, ")")
        : is_aligned ? cat("(*(global ", stored, "$*)(", at, ") = convert_", stored, "$(v))")
                     : cat("vstore$(convert_", stored, "$(v), 0, ", at, ")"));
  }

  // The argument `texels` is the constants, as an image with four floats or halves in each pixel.
  Kernel& reads_texels() {
    reads_texels_ = true;
    return *this;
  }

  // Defines fail(reason), for reasons from 1.
  Kernel& can_fail(Place fault) {
    return writes("fault", "int", fault)("fail(reason)", "atomic_max(fault, reason)");
  }

  [[gnu::cold]] Kernel& within(const std::optional<RealLength>& length) {
    if (!length) return define("is_past(index)", "false");
    return reads("real_length", "int", length->place)(
        "is_past(index)",
        cat("((index) >= clamp(*real_length, 0, ", length->entries, ") * ", length->entry_elements, ")"));
  }

  [[gnu::noinline, gnu::cold]] Kernel& add(std::string_view code) {
    body_ += widened(code, lanes_);
    return *this;
  }

  void limit_group(int most) { group_ = min(group_, most); }

  // Bit i of `arguments` makes size i an argument.
  [[nodiscard, gnu::cold]] std::string source(std::string_view name, std::uint32_t arguments = 0) const {
    std::string start = macros_ + group_macros();
    std::string end = ending_ + "#undef GROUP\n#undef SHARES\n#undef POOL\n#undef GATHER\n";
    std::string parameters = parameters_;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      if ((arguments >> i & 1) != 0) {
        parameters += cat(", int ", size_names_[i]);
      } else {
        start += macro(size_names_[i], cat(sizes_[i]));
        end += cat("#undef ", size_names_[i], "\n");
      }
    }
    return cat(start, "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\nvoid ", name,
               "(global uchar* arena, global const uchar* constants, global uchar* faults",
               reads_texels_ ? ", read_only image1d_buffer_t texels" : "", parameters, ") {\n", opening(),
               pointers_, body_, "}\n", end);
  }

  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] const std::vector<std::string>& functions() const { return functions_; }
  [[nodiscard]] bool has_texels() const { return reads_texels_; }
  [[nodiscard]] const std::vector<std::uint32_t>& offsets() const { return offsets_; }
  [[nodiscard]] const std::vector<int>& sizes() const { return sizes_; }
  [[nodiscard]] int group() const { return group_; }
  [[nodiscard]] std::size_t work_items() const {
    return round_up<std::size_t>(static_cast<std::size_t>(items_) * shares(), group_);
  }

 private:
  static std::string macro(std::string_view name, const std::string& value) {
    return cat("#define ", name, " ", value, "\n");
  }

  [[nodiscard]] int shares() const { return min(shares_, group_); }

  // Returns how far apart the sharers of one item lie.
  [[nodiscard]] int apart() const { return sharing_ == Sharing::interleaved ? group_ / shares() : 1; }

  [[nodiscard]] std::string group_macros() const {
    const std::string sizes = macro("GROUP", cat(group_)) + macro("SHARES", cat(shares()));
    if (shares() == 1)
      return sizes + macro("POOL(Type, name)", "") + macro("GATHER(pool, value, combine)", "");
    return sizes + macro("POOL(Type, name)", "local Type name[GROUP]") +
           macro("GATHER(pool, value, combine)",
                 cat("{ barrier(CLK_LOCAL_MEM_FENCE); pool[get_local_id(0)] = value; "
                     "barrier(CLK_LOCAL_MEM_FENCE); const int first = get_local_id(0) - share * ",
                     apart(), "; value = pool[first]; for (int next = 1; next < SHARES; ++next) ",
                     "value = combine(value, pool[first + next * ", apart(), "]); }"));
  }

  // No work-item may return before a barrier that others reach. The mask tells the compiler that `item` is
  // not negative, which shortens each division of it.
  [[nodiscard]] std::string opening() const {
    if (shares() == 1)
      return cat("  const int item = get_global_id(0) & INT_MAX, share = 0;\n  const bool has_work = true;\n",
                 group_ == 1 ? "" : "  if (item >= ITEMS) return;\n");
    return cat("  const int share = get_local_id(0) / ", apart(), " % SHARES;\n",
               "  const int wanted = get_group_id(0) * (GROUP / SHARES) + get_local_id(0) ",
               sharing_ == Sharing::interleaved ? "% (GROUP / SHARES)" : "/ SHARES",
               ";\n  const bool has_work = wanted < ITEMS;\n  const int item = min(wanted, ITEMS - 1);\n");
  }

  Kernel& loads(std::string_view name, ElementType type, bool is_aligned) {
    const std::string at = cat(name, " + (i)");
    const char* wide = register_type(type);
    const bool is_half = type == ElementType::float16;
    const std::string one = is_half ? cat("vload_half(0, ", at, ")") : cat("((", wide, ")*(", at, "))");
    return define(cat("one_", name, "(i)"), one)(
        cat("load_", name, "(i)"),
        lanes_ == 1  ? one
        : is_half    ? cat("vload_half$(0, ", at, ")")
        : is_aligned ? cat("convert_", wide, "$(*(global const ", stored_type(type), "$*)(", at, "))")
                     : cat("convert_", wide, "$(vload$(0, ", at, "))"));
  }

  [[gnu::noinline, gnu::cold]] Kernel& point(std::string_view name, std::string_view type, Place place) {
    constexpr const char* memories[] = {"arena", "constants", "faults"};
    parameters_ += cat(", uint ", name, "_at");
    pointers_ += cat("  global ", type, "* const ", name, " = (global ", type, "*)(",
                     memories[static_cast<int>(place.memory)], " + ", name, "_at);\n");
    offsets_.push_back(static_cast<std::uint32_t>(place.offset));
    return *this;
  }

  int lanes_;
  int items_;
  int shares_;
  Sharing sharing_;
  int group_;
  bool reads_texels_ = false;
  std::vector<std::string> functions_;
  std::string macros_;
  std::string ending_;
  std::string parameters_;
  std::string pointers_;
  std::string body_;
  std::vector<std::uint32_t> offsets_;
  std::vector<const char*> size_names_;
  std::vector<int> sizes_;
};

}  // namespace detail::opencl
}  // namespace ingot::inline INGOT_ISA
