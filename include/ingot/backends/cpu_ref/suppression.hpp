// Non-maximum suppression on the CPU backends. A heap orders only as many boxes as it looks at.
#pragma once

#include <algorithm>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/suppression.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::ref {

struct Rectangle {
  float low[2];
  float high[2];

  static Rectangle of(const float* box, bool centered) {
    if (centered)
      return {{box[0] - box[2] / 2, box[1] - box[3] / 2}, {box[0] + box[2] / 2, box[1] + box[3] / 2}};
    return {{min(box[0], box[2]), min(box[1], box[3])}, {max(box[0], box[2]), max(box[1], box[3])}};
  }

  [[nodiscard]] float area() const { return product(high[0] - low[0], high[1] - low[1]); }

  [[nodiscard]] bool overlaps(const Rectangle& other, float threshold) const {
    const Rectangle both{{max(low[0], other.low[0]), max(low[1], other.low[1])},
                         {min(high[0], other.high[0]), min(high[1], other.high[1])}};
    if (both.high[0] <= both.low[0] || both.high[1] <= both.low[1]) return false;
    return quotient(both.area(), settled(area() + other.area()) - both.area()) > threshold;
  }
};

}  // namespace detail::ref

template <SuppressionOptions Options>
struct Implementation<CpuRef, NonMaxSuppression<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using Rectangle = detail::ref::Rectangle;
    static constexpr Shape sizes = S::input(1).shape;

    static void run(const auto& arguments) {
      auto* const heap = reinterpret_cast<std::int32_t*>(arguments.scratch);
      auto* const kept = reinterpret_cast<Rectangle*>(heap + sizes[2]);
      const auto most = detail::min<std::int64_t>(*arguments.template input<2>(), Options.most_per_class);
      std::int64_t* picks = arguments.output();
      for (int row = 0; row < sizes.product(0, 2); ++row) {
        const float* const boxes = arguments.input() + row / sizes[1] * sizes[2] * 4;
        const float* const scores = arguments.template input<1>() + row * sizes[2];
        const auto is_worse = [&](std::int32_t a, std::int32_t b) {
          return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
        };
        std::int32_t* end = heap;
        for (int box = 0; box < sizes[2]; ++box) {
          if (scores[box] > *arguments.template input<4>()) *end++ = box;
        }
        std::make_heap(heap, end, is_worse);
        for (int count = 0; count < most && end > heap;) {
          std::pop_heap(heap, end--, is_worse);
          const Rectangle own = Rectangle::of(boxes + 4 * *end, Options.centered);
          if (std::any_of(kept, kept + count, [&](const Rectangle& other) {
                return own.overlaps(other, *arguments.template input<3>());
              }))
            continue;
          kept[count++] = own;
          for (const int index : {row / sizes[1], row % sizes[1], int{*end}}) *picks++ = index;
        }
      }
      *arguments.template output<1>() = static_cast<std::int32_t>((picks - arguments.output()) / 3);
      std::fill(picks, arguments.output() + S::output().shape.elements(), 0);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
