// Weights for a hand-written graph, from .npz or .safetensors. This is for hosts: it uses the heap.
#pragma once

#include <deque>

#include "ingot/host/files.hpp"
#include "ingot/host/npz.hpp"
#include "ingot/host/safetensors.hpp"
#include "ingot/host/state_dict.hpp"
#include "ingot/runtime/loadable.hpp"

namespace ingot::inline INGOT_ISA {

// Each Constant takes the array of its name, or else the one that PyTorch has for it. A quantized tensor
// takes `NAME.scale`, and `NAME.zero_point` if there is one. A Status from here points into this object, and
// holds until its next call.
class ArrayFile {
 public:
  [[nodiscard]] Status open(const std::string& path) {
    const std::optional<std::string> bytes = detail::read_whole(path);
    if (bytes) return read(std::as_bytes(std::span(*bytes)));
    arrays_.clear();
    return refuse("the file cannot be read", path);
  }

  [[nodiscard]] Status read(std::span<const std::byte> file) {
    const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
    arrays_.clear();
    subject_.clear();
    if (detail::is_safetensors(bytes))
      reason_ = detail::safetensors::read(bytes, arrays_, subject_);
    else if (detail::is_zip(bytes))
      reason_ = detail::npz::read(bytes, arrays_, subject_);
    else
      reason_ = bytes.empty() ? "the file is empty" : "the file is neither .npz nor .safetensors";
    if (!reason_.empty()) arrays_.clear();
    return {reason_.c_str(), subject_.c_str()};
  }

  // A missing or unused array is refused, and a refusal leaves the old weights in use.
  template <class Model, class BackendList>
  [[nodiscard]] Status load_into(Weights<Model, BackendList>& weights, const ArrayOptions& options = {}) {
    const detail::GraphView& graph = detail::Lowered<Model>::graph;
    Taken taken{.arrays = arrays_};
    const detail::StateDict converted(taken.arrays, graph,
                                      detail::ChannelsFirstNodes<typename Model::Layers>::list, options);
    if (!converted.reason.empty()) return refuse(converted.reason, converted.subject);
    if (const Status status = take_all(graph, taken); !status.ok()) return status;
    const Status status = weights.load(taken.entries);
    return refuse(status.reason(), status.subject());
  }

 private:
  using Dims = std::vector<std::int64_t>;

  // The entries point into the rest.
  struct Taken {
    std::vector<Numbers> entries{};
    detail::FileArrays arrays;
    std::deque<std::string> names{};
    std::deque<std::vector<float>> floats{};
    std::deque<std::vector<std::byte>> others{};
    std::map<std::string, const detail::FileArray*> unused{};

    const detail::FileArray* take(const std::string& name) {
      const auto found = unused.extract(name);
      return found ? found.mapped() : nullptr;
    }
  };

  Status refuse(std::string reason, std::string subject) {
    reason_ = std::move(reason);
    subject_ = std::move(subject);
    return {reason_.c_str(), subject_.c_str()};
  }

  Status take_all(const detail::GraphView& graph, Taken& taken) {
    for (const auto& [name, array] : taken.arrays) taken.unused[name] = &array;
    for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
      const detail::Declaration& declared = graph.producer(tensor);
      const int port = tensor - graph.nodes[graph.uses[tensor].producer].first_output;
      std::string& name = taken.names.emplace_back(declared.name);
      if (declared.output_count > 1) name.append(":").append(std::to_string(port));
      const TensorInfo& info = graph.tensors[tensor];
      const bool is_constant = graph.is_constant(tensor);
      const bool has_scale = is_quantized(info.type) && (declared.kind != detail::NodeKind::layer ||
                                                         !declared.layer->traits.keeps_quantization ||
                                                         taken.unused.contains(name + ".scale"));
      if (!is_constant && !has_scale) continue;
      Numbers& entry = taken.entries.emplace_back(name.c_str(), Quantization{});
      if (const Status status = is_constant ? take_values(name, info, taken, entry.values) : ""; !status.ok())
        return status;
      if (const Status status = has_scale ? take_scale(name, taken, entry.quantization) : ""; !status.ok())
        return status;
    }
    return taken.unused.empty() ? ""
                                : refuse("the graph has no use for this array", taken.unused.begin()->first);
  }

  Status take_values(const std::string& name, const TensorInfo& info, Taken& taken, Values& values) {
    const detail::FileArray* array = taken.take(name);
    if (array == nullptr) return refuse("the file has no array of this name", name);
    const Dims dims(info.shape.dims, info.shape.dims + info.shape.rank);
    const std::string type = info.type == ElementType::bfloat16 ? "bfloat16" : detail::numpy_type(info.type);
    const bool converts = info.type == ElementType::float32 && array->is_real();
    if (!detail::same_layout(array->dims, dims) || (array->type != type && !converts))
      return refuse(array->mismatch(type, dims), name);
    if (converts) {
      const std::vector<float>& floats = taken.floats.emplace_back(array->floats());
      values = {floats.data(), floats.size()};
      return {};
    }
    const auto bytes = std::as_bytes(std::span(array->data));
    std::vector<std::byte>& aligned = taken.others.emplace_back(bytes.begin(), bytes.end());
    if (info.type == ElementType::boolean)
      std::ranges::replace_if(aligned, [](std::byte byte) { return byte != std::byte{}; }, std::byte{1});
    values = detail::with_storage(info.type, [&]<class T>(T) {
      return Values(reinterpret_cast<const T*>(aligned.data()), aligned.size() / sizeof(T));
    });
    return {};
  }

  Status take_scale(const std::string& name, Taken& taken, Quantization& quantization) {
    const detail::FileArray* scale = taken.take(name + ".scale");
    if (scale == nullptr) return refuse("the file has no array of this name", name + ".scale");
    if (!scale->is_real() || scale->data.empty())
      return refuse("it must hold one float, or one per channel", name + ".scale");
    const std::vector<float>& scales = taken.floats.emplace_back(scale->floats());
    quantization = scales.size() == 1 ? Quantization{scales[0]} : Quantization{.channel_scales = scales};
    const detail::FileArray* zero_point = taken.take(name + ".zero_point");
    if (zero_point == nullptr) return {};
    const std::vector<float> points = zero_point->is_real() ? std::vector<float>{} : zero_point->floats();
    if (points.empty() || std::ranges::count(points, points[0]) != std::ssize(points))
      return refuse("it must hold one integer", name + ".zero_point");
    quantization.zero_point = detail::saturate_to_int32(detail::round_to_integer(points[0]));
    return {};
  }

  detail::FileArrays arrays_;
  std::string reason_;
  std::string subject_;
};

}  // namespace ingot::inline INGOT_ISA
