// Box decoding and non-maximum suppression on CpuRef.
#pragma once

#include <cmath>
#include <cstring>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/detection.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct Box {
  float top, left, bottom, right;

  // Both are a centre and a size: y, x, height, width.
  static Box decode(const DetectionOptions& options, const float* code, const float* anchor) {
    const auto y = static_cast<float>(double{code[0]} / options.y_scale * anchor[2] + anchor[0]);
    const auto x = static_cast<float>(double{code[1]} / options.x_scale * anchor[3] + anchor[1]);
    const auto half_height =
        static_cast<float>(std::exp(double{code[2]} / options.height_scale) * anchor[2] / 2);
    const auto half_width =
        static_cast<float>(std::exp(double{code[3]} / options.width_scale) * anchor[3] / 2);
    return {y - half_height, x - half_width, y + half_height, x + half_width};
  }

  [[nodiscard]] float area() const { return product(max(bottom - top, 0.0F), max(right - left, 0.0F)); }
  // Intersection over union.
  [[nodiscard]] float overlap(const Box& other) const {
    const float common =
        Box{max(top, other.top), max(left, other.left), min(bottom, other.bottom), min(right, other.right)}
            .area();
    return common > 0 ? common / (area() + other.area() - common) : 0;
  }
};

struct Candidate {
  float score;
  int anchor;
  int label;
};

// Where two scores are equal, the earlier anchor comes first.
constexpr bool precedes(const Candidate& a, const Candidate& b) {
  return a.score > b.score || (a.score == b.score && a.anchor < b.anchor);
}

// Puts `moving` into a binary heap, at `place` or below it.
inline void sink(Candidate* heap, int count, int place, Candidate moving) {
  for (int child = 2 * place + 1; child < count; child = 2 * place + 1) {
    if (child + 1 < count && precedes(heap[child + 1], heap[child])) ++child;
    if (!precedes(heap[child], moving)) break;
    heap[place] = heap[child];
    place = child;
  }
  heap[place] = moving;
}

template <class S>
struct Detection : Reference<S> {
  static constexpr DetectionOptions options = S::template Layer<0>::options;
  static constexpr int anchors = S::input(2).shape[0];
  static constexpr int columns = S::input(1).shape.back();
  static constexpr int most_kept = most_kept_boxes(options, anchors);

  struct Scratch {
    Candidate heap[anchors];
    Box kept[most_kept];
    Candidate best[options.max_detections + 1];
  };
  static_assert(Detection::scratch_bytes == sizeof(Scratch));

  static Box box(const auto& arguments, int anchor) {
    return Box::decode(options, arguments.input() + anchor * S::input().shape.back(),
                       arguments.template input<2>() + anchor * 4);
  }

  // The anchor's best class after `previous`, if that is one.
  static Candidate next_class(const auto& arguments, int anchor, const Candidate* previous = nullptr) {
    Candidate best{0, anchor, -1};
    for (int label = 0; label < options.classes; ++label) {
      const float own = score(arguments, anchor, label);
      const bool is_later =
          previous == nullptr || precedes({previous->score, previous->label, 0}, {own, label, 0});
      if (is_later && (best.label < 0 || own > best.score)) best = {own, anchor, label};
    }
    return best;
  }
  static float score(const auto& arguments, int anchor, int label) {
    return arguments.template input<1>()[(anchor + 1) * columns - options.classes + label];
  }

  // Merges the candidates of a class, or of each anchor's best, that no better one overlaps into `best`.
  static int suppress(const auto& arguments, int label, int found) {
    auto& [heap, kept, best] = *reinterpret_cast<Scratch*>(arguments.scratch);
    int count = 0;
    for (int anchor = 0; anchor < anchors; ++anchor) {
      heap[count] = options.per_class ? Candidate{score(arguments, anchor, label), anchor, label}
                                      : next_class(arguments, anchor);
      if (heap[count].score >= options.score_threshold) ++count;
    }
    for (int place = count / 2; place-- > 0;) sink(heap, count, place, heap[place]);
    for (int kept_count = 0; count > 0 && kept_count < most_kept;) {
      const Candidate candidate = heap[0];
      --count;
      sink(heap, count, 0, heap[count]);
      const Box& own = kept[kept_count] = box(arguments, candidate.anchor);
      int other = 0;
      while (other < kept_count && !(own.overlap(kept[other]) > options.overlap_threshold)) ++other;
      if (other < kept_count) continue;
      ++kept_count;
      int slot = found;
      for (; slot > 0 && candidate.score > best[slot - 1].score; --slot) best[slot] = best[slot - 1];
      best[slot] = candidate;
      found = min(found + 1, options.max_detections);
    }
    return found;
  }

  static void run(const auto& arguments) {
    int found = 0;
    for (int label = 0; label < (options.per_class ? options.classes : 1); ++label)
      found = suppress(arguments, label, found);
    for (int output = 0; output < 3; ++output)
      std::memset(arguments.outputs[output], 0, S::output(output).bytes());
    *arguments.template output<3>() = static_cast<float>(found);
    constexpr int each = options.per_class ? 1 : options.classes_per_detection;
    for (int i = 0; i < found; ++i) {
      Candidate one = reinterpret_cast<const Scratch*>(arguments.scratch)->best[i];
      const Box own = box(arguments, one.anchor);
      for (int slot = i * each; slot < (i + 1) * each && one.label >= 0; ++slot) {
        std::memcpy(arguments.output() + 4 * slot, &own, sizeof own);
        arguments.template output<1>()[slot] = static_cast<float>(one.label);
        arguments.template output<2>()[slot] = one.score;
        one = next_class(arguments, one.anchor, &one);
      }
    }
  }
};

}  // namespace detail::ref

template <DetectionOptions Options>
struct Implementation<CpuRef, DetectionPostProcess<Options>> {
  template <class S>
  using For = detail::ref::Detection<S>;
};

}  // namespace ingot::inline INGOT_ISA
