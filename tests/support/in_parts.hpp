// A backend that runs each of CpuAcc's workloads whole, and again in parts, which must give the same bits.
//
// A part gets only the rows of its input that its Division says it reads, and only its own piece of the
// output, both fenced.
#pragma once

#include "support/guarded.hpp"

namespace ingot::test {

struct InParts {
  static constexpr const char* name = "InParts";
};

struct WholeRun {
  detail::Division division;
  detail::StageCall call;
  std::size_t scratch_bytes;
  const std::byte* input;
  std::ptrdiff_t input_element;
  const std::byte* output;
  std::ptrdiff_t output_element;

  void check_part(detail::Range row_blocks, bool at_end) const {
    const detail::Range read = division.input_row > 0 ? division.reads(row_blocks) : detail::Range{};
    const detail::Range written = division.span_of(row_blocks);
    const std::size_t read_bytes = (read.end - read.begin) * input_element;
    const std::size_t written_bytes = (written.end - written.begin) * output_element;
    const Fenced rows(read_bytes, input_element, at_end);
    const Fenced piece(written_bytes, output_element, at_end);
    const Fenced scratch(scratch_bytes, tensor_alignment, at_end);
    std::memcpy(rows.data(), input + read.begin * input_element, read_bytes);
    for (int i = 0; i < division.panels; ++i) {
      const int panel = at_end ? division.panels - 1 - i : i;
      call.run(call.arguments, division.input_row > 0 ? origin(rows, read.begin * input_element) : nullptr,
               origin(piece, written.begin * output_element), scratch.data(),
               {row_blocks, {panel, panel + 1}});
    }
    CAPTURE(row_blocks.begin);
    CAPTURE(row_blocks.end);
    CHECK((rows.intact() && piece.intact() && scratch.intact()));
    CHECK(std::memcmp(piece.data(), output + written.begin * output_element, written_bytes) == 0);
    CHECK(read.end - read.begin <= division.most_read(row_blocks.end - row_blocks.begin));
  }

  [[gnu::noinline]] void check_parts() const {
    for (const int most : {2, 7}) {
      const int count = std::min(most, division.row_blocks());
      for (int index = 0; index < count; ++index) {
        for (const bool at_end : {false, true})
          check_part(detail::Range::piece(division.row_blocks(), index, count), at_end);
      }
    }
  }

  static void* origin(const Fenced& buffer, std::size_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(buffer.data()) - offset);
  }
};

template <class S, class Inner>
struct PartedWorkload : Inner {
  static constexpr std::uint64_t in_place = 0;
  static constexpr Overlap overlap{};

  static void run(const auto& arguments) {
    detail::invoke<Inner>(arguments);
    // Past an attention's real lengths, the output is undefined.
    constexpr bool has_lengths = S::input(S::input_count - 1) == TensorInfo{ElementType::int32, {2}};
    if constexpr (detail::division_of<Inner>().elements > 0 && !has_lengths) {
      WholeRun{Inner::division,          detail::StageCall::of<Inner>(arguments),
               Inner::scratch_bytes,     static_cast<const std::byte*>(arguments.inputs[0]),
               size_of(S::input().type), static_cast<const std::byte*>(arguments.outputs[0]),
               size_of(S::output().type)}
          .check_parts();
    }
  }
};

// The order in which parts run must not matter.
struct Backwards {
  void operator()(int count, Task task) const {
    while (count > 0) task(--count);
  }
};

}  // namespace ingot::test

template <class Layer>
  requires(!requires { typename ingot::Implementation<ingot::CpuAcc, Layer>::Missing; })
struct ingot::Implementation<ingot::test::InParts, Layer> : Implementation<CpuAcc, Layer> {
  template <class S>
  using For = test::PartedWorkload<S, typename Implementation<CpuAcc, Layer>::template For<S>>;
};
