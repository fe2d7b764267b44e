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

// Scores are compared as they are stored.
template <class Score, class Place>
struct Ranked {
  Score score;
  Place place;

  // Where two scores are equal, the earlier place comes first.
  [[nodiscard]] constexpr bool precedes(const Ranked& other) const {
    return score > other.score || (score == other.score && place < other.place);
  }
};

// Puts `moving` into a binary heap, at `place` or below it.
template <class Entry>
void sink(Entry* heap, int count, int place, Entry moving) {
  for (int child = 2 * place + 1; child < count; child = 2 * place + 1) {
    if (child + 1 < count && heap[child + 1].precedes(heap[child])) ++child;
    if (!heap[child].precedes(moving)) break;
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

  using Score = Storage<S::input(1).type>;
  using Anchor = std::conditional_t<sizeof(Score) == 1 && anchors <= UINT16_MAX, std::uint16_t, int>;

  struct Candidate {
    Score score;
    int anchor;
    int label;
  };
  struct Scratch {
    Ranked<Score, Anchor> heap[anchors];
    Box kept[most_kept];
    Candidate best[options.max_detections + 1];
  };
  static_assert(Detection::scratch_bytes == sizeof(Scratch));

  template <int Input>
  static float real([[maybe_unused]] const auto& arguments, auto value) {
    if constexpr (is_quantized(S::input(Input).type)) {
      const WeightScale& own = table<"scales", WeightScale>(arguments)[Input];
      return settled(Quantization{own.scale, own.zero_point}.dequantize(value));
    } else {
      return value;
    }
  }

  static Box box(const auto& arguments, int anchor) {
    float code[4];
    float own[4];
    for (int i = 0; i < 4; ++i) {
      code[i] = real<0>(arguments, arguments.input()[anchor * S::input().shape.back() + i]);
      own[i] = real<2>(arguments, arguments.template input<2>()[anchor * 4 + i]);
    }
    return Box::decode(options, code, own);
  }

  // The anchor's best class after `previous`, if that is one.
  static Candidate next_class(const auto& arguments, int anchor, const Candidate* previous = nullptr) {
    Candidate best{0, anchor, -1};
    for (int label = 0; label < options.classes; ++label) {
      const Score own = score(arguments, anchor, label);
      const bool is_later =
          previous == nullptr || Ranked<Score, int>{previous->score, previous->label}.precedes({own, label});
      if (is_later && (best.label < 0 || own > best.score)) best = {own, anchor, label};
    }
    return best;
  }
  static Score score(const auto& arguments, int anchor, int label) {
    return arguments.template input<1>()[(anchor + 1) * columns - options.classes + label];
  }
  static Candidate candidate_of(const auto& arguments, int anchor, int label) {
    return options.per_class ? Candidate{score(arguments, anchor, label), anchor, label}
                             : next_class(arguments, anchor);
  }
  static bool passes([[maybe_unused]] const auto& arguments, Score own) {
    if constexpr (sizeof(Score) == 1)
      return own >= *table<"least_score", std::int32_t>(arguments);
    else
      return own >= options.score_threshold;
  }

  // Merges the candidates of a class, or of each anchor's best, that no better one overlaps into `best`.
  static int suppress(const auto& arguments, int label, int found) {
    auto& [heap, kept, best] = *reinterpret_cast<Scratch*>(arguments.scratch);
    int count = 0;
    for (int anchor = 0; anchor < anchors; ++anchor) {
      heap[count] = {candidate_of(arguments, anchor, label).score, static_cast<Anchor>(anchor)};
      if (passes(arguments, heap[count].score)) ++count;
    }
    for (int place = count / 2; place-- > 0;) sink(heap, count, place, heap[place]);
    for (int kept_count = 0; count > 0 && kept_count < most_kept;) {
      const Candidate candidate = candidate_of(arguments, heap[0].place, label);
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
      __builtin_memset(arguments.outputs[output], 0, S::output(output).bytes());
    *arguments.template output<3>() = static_cast<float>(found);
    constexpr int each = options.per_class ? 1 : options.classes_per_detection;
    for (int i = 0; i < found; ++i) {
      Candidate one = reinterpret_cast<const Scratch*>(arguments.scratch)->best[i];
      const Box own = box(arguments, one.anchor);
      for (int slot = i * each; slot < (i + 1) * each && one.label >= 0; ++slot) {
        __builtin_memcpy(arguments.output() + 4 * slot, &own, sizeof own);
        arguments.template output<1>()[slot] = static_cast<float>(one.label);
        arguments.template output<2>()[slot] = real<1>(arguments, one.score);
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
