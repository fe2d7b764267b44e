// An instruction set's matrix tile as a value.
#pragma once

#include "ingot/common/matrix_key.hpp"
#include "ingot/small/plans/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// It multiplies up to `rows` patches with the weights of `group` output channels at a time.
struct TileShape {
  enum class Order : std::uint8_t { by_channel, by_tap, skipping };  // of the weights within a step

  const char* name;
  int rows;
  int group;
  int depth_step;     // a patch is padded to whole steps
  int operand_bytes;  // of one staged value
  int granule;        // it stages runs that are a multiple of this
  int cost_per_mac;   // in sixteenths of an instruction
  int cost_per_output;
  Order order = Order::by_tap;
  bool reads_in_place = true;  // staging does not change a patch
  bool pairs_rows = false;     // one multiply serves two rows
  bool lifts_first = false;    // the weights of a group's first channel are stored with 128 added

  static constexpr TileShape of(const Machine& machine, const MatrixTypes& types, int pixels, int channels) {
    const int bytes = size_of(types.input);
    const bool is_one_row = pixels == 1 && bytes == 1 && !types.has_weight_zero_point();
    if (is_one_row && machine.multiply == Multiply::vmladav && channels % 8 == 0)
      return {"vmladav", 1, 8, 16, 1, 1, 2, 48, Order::by_channel};
    if (is_one_row && machine.multiply == Multiply::smlad && types.weight_bits == 8)
      return {"smlad row", 1, 2, 4, 2, 4, 14, 100, Order::skipping, false, false, true};
    if (types.is_integer() && machine.multiply == Multiply::vmladav)
      return {"vmladav", 2, 4, 16 / bytes, bytes, 1, 2, 48, Order::by_channel};
    if (types.is_integer() && machine.multiply == Multiply::smlad)
      return {"smlad", 4, 2, 4, 2, 4 / bytes, 13, 100, bytes == 1 ? Order::skipping : Order::by_tap, false};
    if (bytes == 1 && machine.has_many_registers && pixels >= 4)
      return {"paired", 4, 4, 2, 4, 1, 34, 220, Order::by_tap, false, true};
    const LaneShape lanes = LaneShape::of(machine, types.input);
    if (machine.has_few_registers && types.is_integer()) return {lanes.name, 3, 1, 1, bytes, 1, 40, 200};
    // A single patch leaves the registers to more channels.
    const bool lone =
        pixels == 1 && channels >= 4 * lanes.count && (types.is_integer() || machine.has_float_unit);
    const int vectors = lone || lanes.registers >= 24 ? 4 : lanes.registers >= 11 ? 2 : 1;
    return {lanes.name, vectors == 2 ? 3 : 4, vectors * lanes.count, 1, bytes, 1, 40, 200};
  }

  // Returns where a weight lies among those of one step. sxtb16 takes a word's even or odd bytes, so it pairs
  // k with k + 2 where it also widens the patch.
  [[nodiscard]] constexpr int place(int channel, int k) const {
    if (order == Order::skipping) return k % 2 * 4 + k / 2 * 2 + channel;
    return order == Order::by_tap ? k * group + channel : channel * depth_step + k;
  }
};

// What the code of one call of a tile depends on.
struct TileLoop {
  int rows;
  int depth;                 // of a staged patch
  int count;                 // of the products in one sum
  int stride = 0;            // between the output's rows
  bool offsets = false;      // a word for each row follows the patches, and is added to that row's sums
  bool lifts_first = false;  // as in TileShape
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
