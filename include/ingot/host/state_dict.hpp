// Gives the arrays of a PyTorch state_dict the names and the layouts of a hand-written graph's constants.
#pragma once

#include <cmath>
#include <optional>
#include <set>

#include "ingot/host/arrays.hpp"
#include "ingot/host/feature_order.hpp"
#include "ingot/layers/wrapped.hpp"

namespace ingot::inline INGOT_ISA {

// Whose layout an array has, if it bears the very name of a Constant.
enum class ArrayLayout : std::uint8_t {
  by_name,  // ingot's; but a name that ends in `.weight` is PyTorch's too, so there the shape must tell
  ingot,
  pytorch,
};

// A batch normalization that the graph leaves out, and the layer before it, whose weights take it in.
struct FoldedNorm {
  std::string layer;
  std::string norm;
  double epsilon = 1e-5;
};

struct ArrayOptions {
  ArrayLayout layout = ArrayLayout::by_name;
  std::vector<FoldedNorm> folded_norms{};
};

namespace detail {

template <class Layer>
inline constexpr bool wraps_channels_first = false;
template <class Layer>
inline constexpr bool wraps_channels_first<ChannelsFirst<Layer>> = true;

template <class Table>
struct ChannelsFirstNodes;
template <class Indices, class... Layers>
struct ChannelsFirstNodes<IndexedTypes<Indices, Layers...>> {
  static constexpr bool list[sizeof...(Layers) + 1] = {wraps_channels_first<Layers>..., false};
};

class StateDict {
 public:
  std::string reason;  // of the first failure
  std::string subject;

  // Changes `arrays`, and leaves those that are not PyTorch's as they are.
  StateDict(FileArrays& arrays, const GraphView& graph, const bool* is_channels_first,
            const ArrayOptions& options)
      : arrays_(&arrays),
        graph_(&graph),
        layout_(options.layout),
        orders_(feature_orders(graph, is_channels_first)) {
    for (int node = 0; node < graph.size.nodes; ++node) {
      const std::string_view type = graph.declarations[node].type();
      if (graph.declarations[node].input_count < 2 || !graph.is_constant(graph.source(node, 1)) ||
          !seen_.insert(graph.source(node, 1)).second)
        continue;
      if (has_filters(node) || type == "FullyConnected") convert_weighted(node, is_channels_first[node]);
      if (type == "Rnn" || type == "Gru" || type == "Lstm") convert_recurrent(node);
      if (type == "BatchNorm") convert_batch_norm(node);
    }
    for (const FoldedNorm& norm : options.folded_norms) fold(norm);
  }

 private:
  using Dims = std::vector<std::int64_t>;

  void fail(const std::string& name, const std::string& why) {
    if (reason.empty()) std::tie(subject, reason) = std::pair(name, why);
  }

  [[nodiscard]] bool has_filters(int node) const {
    const std::string_view type = graph_->declarations[node].type();
    return type.ends_with("Conv2d") || type.ends_with("Conv3d");
  }
  [[nodiscard]] std::string name_of(int node, int input) const {
    return graph_->producer(graph_->source(node, input)).name;
  }
  [[nodiscard]] Dims dims_of(int node, int input) const {
    const Shape& shape = graph_->inputs(node)[input].shape;
    return {shape.dims, shape.dims + shape.rank};
  }
  [[nodiscard]] bool lacks(int node, int input) const {
    return input < graph_->declarations[node].input_count &&
           graph_->is_constant(graph_->source(node, input)) && !arrays_->contains(name_of(node, input));
  }

  // A module has the name of its node, or else that of its weights' Constant up to the last dot.
  [[nodiscard]] std::string module_of(int node, const char* member) const {
    const std::string own = graph_->declarations[node].name;
    return arrays_->contains(own + member) ? own : name_of(node, 1).substr(0, name_of(node, 1).rfind('.'));
  }

  // Returns nothing if the file lacks it, or if it has another shape.
  std::optional<FileArray> take(const std::string& name, const Dims& dims) {
    auto found = arrays_->extract(name);
    if (found && found.mapped().dims == dims) return std::move(found.mapped());
    fail(name,
         found ? found.mapped().mismatch(found.mapped().type, dims) : "the file has no array of this name");
    return std::nullopt;
  }
  void move(const std::string& name, int node, int input) {
    if (auto array = take(name, dims_of(node, input))) (*arrays_)[name_of(node, input)] = std::move(*array);
  }
  std::vector<float> take_floats(const std::string& name, std::int64_t count) {
    return take(name, {count}).value_or(FileArray::of(std::vector<float>(count), {count})).floats();
  }
  // A module that was made with `bias=False` has none.
  std::vector<float> take_bias(const std::string& name, std::int64_t count) {
    return arrays_->contains(name) ? take_floats(name, count) : std::vector<float>(count);
  }
  void put_zeros(int node, int input) {
    const TensorInfo& info = graph_->inputs(node)[input];
    (*arrays_)[name_of(node, input)] = {numpy_type(info.type), dims_of(node, input),
                                        std::string(info.bytes(), '\0')};
  }

  // How a layer's weights in PyTorch become its own: they are seen as `dims`, and transposed by `order`.
  struct Rearrangement {
    Dims stored;
    Dims dims;
    std::vector<int> order;

    [[nodiscard]] bool moves_elements() const {
      std::vector<int> longer = order;
      std::erase_if(longer, [&](int axis) { return dims[axis] == 1; });
      return !std::ranges::is_sorted(longer);
    }
  };

  [[nodiscard]] Rearrangement of_filters(int node, std::size_t stored_rank) const {
    const std::string_view type = graph_->declarations[node].type();
    const Dims own = dims_of(node, 1);
    const bool has_filters_first = type.starts_with("Conv");
    Rearrangement result{{}, Dims(own.size()), {has_filters_first ? 0 : 1}};
    for (int axis = 2; axis < std::ssize(own); ++axis) result.order.push_back(axis);
    result.order.push_back(has_filters_first ? 1 : 0);
    for (std::size_t axis = 0; axis < own.size(); ++axis) result.dims[result.order[axis]] = own[axis];
    result.stored = result.dims;
    // A one-dimensional convolution is one of height or width 1.
    const auto single = std::find(result.stored.begin() + 2, result.stored.end(), 1);
    if (stored_rank + 1 == own.size() && single != result.stored.end()) result.stored.erase(single);
    return result;
  }

  // Returns nothing if the order of the layer's input in PyTorch cannot be known.
  [[nodiscard]] std::optional<Rearrangement> of_matrix(int node, int input) const {
    const Dims own = dims_of(node, input);
    const Shape& data = graph_->inputs(node)[0].shape;
    FeatureOrder order = orders_[graph_->source(node, 0)];
    if (order.kind == FeatureOrder::image)
      order = FeatureOrder::of_rows(data, static_cast<int>(own[1]));
    else if (order.kind == FeatureOrder::flattened && data.back() != own[1])
      order.kind = FeatureOrder::unclear;
    if (order.kind == FeatureOrder::unclear) return std::nullopt;
    return Rearrangement{own, {own[0], order.channels, own[1] / order.channels}, {0, 2, 1}};
  }

  static constexpr const char* unclear_order =
      "the layer's input mixes an image's channels with other features, in an order that PyTorch may not "
      "share; transpose the image to PyTorch's order before it is reshaped";

  // Returns whether the array that has the very name of a layer's weights is in PyTorch's layout.
  bool is_pytorch_layout(int node, const std::optional<Rearrangement>& change) {
    const std::string name = name_of(node, 1);
    if (layout_ != ArrayLayout::by_name) return layout_ == ArrayLayout::pytorch;
    const Dims& dims = arrays_->at(name).dims;
    const bool fits_ingot = same_layout(dims, dims_of(node, 1));
    const bool fits_pytorch = !change || dims == change->stored;
    if (!name.ends_with(".weight")) {
      if (change && fits_pytorch && !fits_ingot)
        fail(name, "it has PyTorch's layout; keep PyTorch's name for it, or give ArrayLayout::pytorch");
      return false;
    }
    if (fits_ingot && fits_pytorch && (!change || change->moves_elements()))
      fail(name,
           "its shape fits both PyTorch's layout and ingot's; give ArrayLayout::pytorch or "
           "ArrayLayout::ingot");
    return fits_pytorch;
  }

  void convert_weighted(int node, bool is_channels_first) {
    const std::string module = module_of(node, ".weight");
    const std::string name = lacks(node, 1) ? module + ".weight" : name_of(node, 1);
    if (!arrays_->contains(name)) return;
    const std::optional<Rearrangement> change =
        has_filters(node) ? of_filters(node, arrays_->at(name).dims.size()) : of_matrix(node, 1);
    if (!lacks(node, 1) && !is_pytorch_layout(node, change)) return;
    if (!change) return fail(name, unclear_order);
    if (has_filters(node) && !is_channels_first &&
        orders_[graph_->source(node, 0)].kind == FeatureOrder::unfolded)
      return fail(name,
                  "PyTorch reshapes a layer's result to an image with its channels first; reshape it so, and "
                  "add a Transpose");
    if (auto array = take(name, change->stored))
      (*arrays_)[name_of(node, 1)] = array->transposed(change->dims, change->order, dims_of(node, 1));
    if (!lacks(node, 2)) return;
    if (arrays_->contains(module + ".bias"))
      move(module + ".bias", node, 2);
    else
      put_zeros(node, 2);
  }

  // PyTorch's GRU has its reset gate before its update gate.
  static std::vector<float> update_first(std::vector<float> rows) {
    const auto gate = std::ssize(rows) / 3;
    std::swap_ranges(rows.begin(), rows.begin() + gate, rows.begin() + gate);
    return rows;
  }

  // The node `rnn` is that module's first layer, or a cell. `rnn_l1` and `rnn_l0_reverse` are its other ones.
  void convert_recurrent(int node) {
    const std::string own = graph_->declarations[node].name;
    const std::size_t cut = std::min(own.rfind("_l"), own.size());
    std::string module;
    std::string ending;
    for (const auto& [start, end] :
         {std::pair(own.substr(0, cut), own.substr(cut)), {own, ""}, {own, "_l0"}}) {
      if (arrays_->contains(std::string(start).append(".weight_ih").append(end)))
        std::tie(module, ending) = std::pair(start, end);
    }
    const auto member = [&](const char* name) { return module + name + ending; };
    // A file that has the graph's one bias was made for ingot, whatever its names.
    if (module.empty() ||
        !(lacks(node, 3) || (arrays_->contains(member(".bias_hh")) && layout_ != ArrayLayout::ingot)))
      return;
    const std::optional<Rearrangement> change = of_matrix(node, 1);
    if (!change) return fail(member(".weight_ih"), unclear_order);
    const bool is_gru = graph_->declarations[node].type() == std::string_view("Gru");
    const auto put_gates = [&](const FileArray& rows, int input) {
      (*arrays_)[name_of(node, input)] =
          is_gru ? FileArray::of(update_first(rows.floats()), rows.dims) : rows;
    };
    if (const auto array = take(member(".weight_ih"), change->stored))
      put_gates(array->transposed(change->dims, change->order, change->stored), 1);
    if (const auto array = take(member(".weight_hh"), dims_of(node, 2))) put_gates(*array, 2);

    const std::int64_t rows = change->stored[0];
    std::vector<float> bias = take_bias(member(".bias_ih"), rows);
    const std::vector<float> hidden = take_bias(member(".bias_hh"), rows);
    // A GRU's candidate keeps its two biases apart, since the reset gate scales one.
    const std::int64_t summed = is_gru ? rows / 3 * 2 : rows;
    for (std::int64_t row = 0; row < summed; ++row) bias[row] += hidden[row];
    if (is_gru) bias = update_first(std::move(bias));
    bias.insert(bias.end(), hidden.begin() + summed, hidden.end());
    (*arrays_)[name_of(node, 3)] = FileArray::of(bias, {std::ssize(bias)});
    if (!arrays_->contains(member(".weight_hr")) || !lacks(node, 5)) return;
    move(member(".weight_hr"), node, 4);
    put_zeros(node, 5);
  }

  void convert_batch_norm(int node) {
    const std::string module = module_of(node, ".running_mean");
    if (!arrays_->contains(module + ".running_mean")) return;
    const FeatureOrder::Kind order = orders_[graph_->source(node, 0)].kind;
    if (layout_ != ArrayLayout::ingot && (order == FeatureOrder::flattened || order == FeatureOrder::unclear))
      return fail(module + ".running_mean", unclear_order);
    for (int input = 1; const char* member : {".running_mean", ".running_var", ".bias", ".weight"}) {
      if (lacks(node, input)) move(module + member, node, input);
      ++input;
    }
    arrays_->erase(module + ".num_batches_tracked");
  }

  void fold(const FoldedNorm& norm) {
    int node = 0;
    while (node < graph_->size.nodes && graph_->declarations[node].name != norm.layer) ++node;
    const std::string_view type = node < graph_->size.nodes ? graph_->declarations[node].type() : "";
    if (type.empty() || (!has_filters(node) && type != "FullyConnected") || graph_->inputs(node).count != 3 ||
        graph_->inputs(node)[1].type != ElementType::float32)
      return fail(norm.layer,
                  "a batch normalization needs a float convolution or fully connected layer of this name, "
                  "with a bias");
    if (!(norm.epsilon >= 0)) return fail(norm.norm, "its epsilon must be 0 or more");
    const std::int64_t channels = dims_of(node, 2)[0];
    const std::vector<float> mean = take_floats(norm.norm + ".running_mean", channels);
    const std::vector<float> variance = take_floats(norm.norm + ".running_var", channels);
    const std::vector<float> gamma = arrays_->contains(norm.norm + ".weight")
                                         ? take_floats(norm.norm + ".weight", channels)
                                         : std::vector<float>(channels, 1);
    const std::vector<float> beta = take_bias(norm.norm + ".bias", channels);
    arrays_->erase(norm.norm + ".num_batches_tracked");
    const std::optional<FileArray> stored = take(name_of(node, 1), dims_of(node, 1));
    if (!stored) return;
    std::vector<float> weights = stored->floats();
    std::vector<float> bias = take_floats(name_of(node, 2), channels);
    const auto factor = [&](std::int64_t channel) {
      return gamma[channel] / std::sqrt(variance[channel] + norm.epsilon);
    };
    const std::int64_t run = type == "DepthwiseConv2d" ? 1 : std::ssize(weights) / channels;
    for (std::int64_t i = 0; float& weight : weights)
      weight = static_cast<float>(weight * factor(i++ / run % channels));
    for (std::int64_t c = 0; c < channels; ++c)
      bias[c] = static_cast<float>((bias[c] - mean[c]) * factor(c) + beta[c]);
    (*arrays_)[name_of(node, 1)] = FileArray::of(weights, stored->dims);
    (*arrays_)[name_of(node, 2)] = FileArray::of(bias, {channels});
  }

  FileArrays* arrays_;
  const GraphView* graph_;
  ArrayLayout layout_;
  std::vector<FeatureOrder> orders_;
  std::set<int> seen_;  // weights, which several layers may share
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
