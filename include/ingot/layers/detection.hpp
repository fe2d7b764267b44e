// The end of an SSD detector: box decoding and non-maximum suppression.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// Inputs, each float or of 8 bits: box encodings of [1, anchors, 4 or more], scores of [1, anchors, classes]
// with or without a first class for the background, and anchors of [anchors, 4]. Outputs: boxes, classes,
// scores and their count.
struct DetectionOptions {
  int classes = 1;
  int max_detections = 1;
  int classes_per_detection = 1;
  int detections_per_class = 1;
  float score_threshold = 0;
  float overlap_threshold = 0.5F;
  bool per_class = false;  // each class is suppressed on its own
  float y_scale = 1;
  float x_scale = 1;
  float height_scale = 1;
  float width_scale = 1;
  INGOT_FIELDS(classes, max_detections, classes_per_detection, detections_per_class, score_threshold,
               overlap_threshold, per_class, y_scale, x_scale, height_scale, width_scale)

  static constexpr const char* name = "DetectionPostProcess";
  static constexpr int output_count() { return 4; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs, int output) const {
    if (inputs.count != 3) return "takes boxes, scores and anchors";
    for (int i = 0; i < 3; ++i) {
      if (!detail::is_one_of(inputs[i].type, ElementType::float32, ElementType::qasymm_s8,
                             ElementType::qasymm_u8))
        return "the inputs must be float, QAsymmS8 or QAsymmU8";
    }
    const int anchors = inputs[2].shape[0];
    const int background = inputs[1].shape.back() - detail::max(classes, 0);
    if (inputs[0].shape != Shape{1, anchors, detail::max(inputs[0].shape.back(), 4)} ||
        inputs[2].shape != Shape{anchors, 4} ||
        inputs[1].shape != Shape{1, anchors, inputs[1].shape.back()} || classes < 1 || background < 0 ||
        background > 1)
      return "the boxes, the scores and the anchors do not fit each other and `classes`";
    if (classes_per_detection < 1 || (per_class && detections_per_class < 1))
      return "the counts must be 1 or more";
    if (!detail::is_finite(score_threshold + overlap_threshold + y_scale + x_scale + height_scale +
                           width_scale))
      return "the thresholds and scales must be finite";
    const int count = detail::to_dimension(std::int64_t{max_detections} * classes_per_detection);
    return TensorInfo{ElementType::float32, output == 0   ? Shape{1, count, 4}
                                            : output == 3 ? Shape{1}
                                                          : Shape{1, count}};
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("MaxDetections", max_detections);
    attributes("NmsScoreThreshold", score_threshold);
    attributes("NmsIouThreshold", overlap_threshold);
    attributes("NumClasses", classes);
    attributes("UseRegularNms", per_class);
  }
};

template <DetectionOptions Options>
struct DetectionPostProcess {
  static constexpr DetectionOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
