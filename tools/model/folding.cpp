#include "model/folding.hpp"

#include <cmath>
#include <numeric>

#include "ingot/backends/cpu_ref.hpp"
#include "model/constants.hpp"

namespace ingot::tool {
namespace {

namespace ref = detail::ref;

class Folder {
 public:
  Folder(std::span<const ModelTensor* const> inputs, ModelTensor& output)
      : inputs_(inputs), output_(&output) {}

  void operator()(const ReshapeOptions& /*options*/) const {
    output_->values = inputs_[0]->values;
    const Grid& grid = inputs_[0]->grid;
    if (grid.scales.size() == 1) output_->grid = grid;
    for (int axis = 0; grid.scales.size() > 1 && axis < result().rank; ++axis) {
      if (result()[axis] == shape()[grid.axis] && result().product(0, axis) == shape().product(0, grid.axis))
        output_->grid = {grid.scales, grid.zero_point, axis, grid.bits};
    }
  }

  void operator()(const Narrowing& /*options*/) const { output_->values = inputs_[0]->values; }

  void operator()(const CastOptions& /*options*/) const {
    output_->values = (is_floating(type()) ? constant_of(output_->info, all<float>())
                                           : constant_of(output_->info, all<std::int64_t>()))
                          .values;
  }

  void operator()(const ConvertOptions& options) const {
    std::vector<float> values = all<float>();
    if (is_quantized(type()) == is_quantized(options.to)) return;
    for (float& value : values) {
      const float steps = options.rounding == Rounding::ties_to_even
                              ? detail::round_to_even(value / output_->scale)
                              : std::round(value / output_->scale);
      value = is_quantized(type()) ? inputs_[0]->quantization().dequantize(static_cast<std::int32_t>(value))
                                   : saturated(steps + static_cast<float>(output_->zero_point));
    }
    output_->values = constant_of(output_->info, values).values;
    if (size_of(type()) == 1)
      output_->grid = {{inputs_[0]->scale},
                       inputs_[0]->zero_point - (type() == ElementType::qasymm_u8 ? 128 : 0)};
  }

  void operator()(const UnaryOptions& options) const {
    calculate([&]<class T>(T* output) {
      for (const T value : all<T>()) {
        if constexpr (std::is_integral_v<T>)
          *output++ = type() == ElementType::boolean ? T{value == 0} : ref::apply(options, value);
        else
          *output++ = ref::apply(options, value);
      }
    });
  }

  void operator()(const BinaryOptions& options) const {
    calculate([&]<class T>(T* output) {
      const std::vector<T> a = all<T>(0);
      const std::vector<T> b = all<T>(1);
      if (std::is_integral_v<T> && detail::divides(options.operation))
        pass(ref::check_divisors(shape(1).elements(), b.data()));
      ref::broadcast({shape(0), shape(1)}, result(), [&](int i, const int* at) {
        output[i] = detail::gives_bool(options.operation)
                        ? static_cast<T>(ref::compare(options.operation, a[at[0]], b[at[1]]))
                        : ref::calculate(options, a[at[0]], b[at[1]]);
      });
    });
  }

  template <Reduction Kind>
  void operator()(const ReduceOptions<Kind>& options) const {
    calculate([&]<class T>(T* output) {
      ref::reduce<Kind>(shape(), options.kept_shape(shape()), all<T>().data(), output);
      const int count = shape().elements() / result().elements();
      for (int i = 0; Kind == Reduction::mean && i < result().elements(); ++i)
        output[i] /= static_cast<T>(count);
    });
  }

  void operator()(const CumSumOptions& options) const {
    calculate([&]<class T>(T* output) {
      ref::running_sum(options, detail::Lines::along(shape(), options.axis), all<T>().data(), output);
    });
  }

  void operator()(const MatMulOptions& options) const {
    if (type() != ElementType::float32) return;
    std::vector<float> values(result().elements());
    ref::multiply(options.product(shape(0), shape(1)), ref::FloatArithmetic<float>{}, all<float>(0).data(),
                  all<float>(1).data(), values.data());
    output_->values = constant_of(output_->info, values).values;
  }

  // The layers that move elements run on the elements' numbers, through all the inputs.
  void operator()(const Select& /*options*/) const {
    const std::vector<std::int64_t> condition = all<std::int64_t>();
    move(
        [&](const int* /*numbers*/, int* output) {
          ref::broadcast({shape(0), shape(1), shape(2)}, result(), [&](int i, const int* at) {
            output[i] = condition[at[0]] != 0 ? at[1] : shape(1).elements() + at[2];
          });
        },
        1);
  }

  void operator()(const ConcatOptions& options) const {
    const auto rows = static_cast<int>(detail::rows_before(result(), options.axis));
    move([&](const int* numbers, int* output) {
      for (const ModelTensor* input : inputs_) {
        const std::size_t length = input->info.shape.elements() / rows;
        ref::copy_rows(rows, length * sizeof(int), numbers, length * sizeof(int), output,
                       result().elements() / rows * sizeof(int));
        numbers += length * rows;
        output += length;
      }
    });
  }

  void operator()(const PadOptions& options) const {
    move([&](const int* numbers, int* output) {
      ref::pad(shape(), options.before, result(), inputs_.size() > 1 ? shape().elements() : -1, numbers,
               output);
    });
  }

  void operator()(const GatherOptions& options) const {
    move([&](const int* numbers, int* output) {
      pass(ref::gather(options, shape(0), shape(1), numbers, all<std::int64_t>(1).data(), output));
    });
  }

  void operator()(const ScatterOptions& options) const {
    if (options.update != Update::replace) return;
    move([&](const int* numbers, int* output) {
      std::copy_n(numbers, shape().elements(), output);
      pass(ref::each_slice(options.inverse(), shape(0), shape(1), all<std::int64_t>(1).data(),
                           [&](int to, int from, int length) {
                             std::copy_n(numbers + shape().elements() + from, length, output + to);
                           }));
    });
  }

  template <class Options>
  void operator()([[maybe_unused]] const Options& options) const {
    if constexpr (detail::Walks<Options>) {
      output_->values.resize(output_->info.bytes());
      detail::with_storage(type(), [&]<class T>(T) {
        ref::walk(options.walk(shape()), reinterpret_cast<const T*>(inputs_[0]->values.data()),
                  reinterpret_cast<T*>(output_->values.data()));
      });
      const Grid& grid = inputs_[0]->grid;
      if (grid.scales.size() == 1) output_->grid = grid;
      if constexpr (std::is_same_v<Options, TransposeOptions>) {
        output_->grid = {grid.scales, grid.zero_point, options.inverse().order[grid.axis], grid.bits};
        output_->blocks = inputs_[0]->blocks;
        output_->depth_axis = options.inverse().order[inputs_[0]->depth_axis];
      }
    } else if constexpr (detail::Remaps<Options>) {
      move([&](const int* numbers, int* output) {
        ref::remap(options, shape(), result(), -1, numbers, output);
      });
    }
  }

 private:
  [[nodiscard]] ElementType type() const { return inputs_[0]->info.type; }
  [[nodiscard]] const Shape& shape(int input = 0) const { return inputs_[input]->info.shape; }
  [[nodiscard]] const Shape& result() const { return output_->info.shape; }
  template <class T>
  [[nodiscard]] std::vector<T> all(int input = 0) const {
    return elements_of<T>(*inputs_[input]);
  }
  static void pass(Status status) { require(status.ok(), status.reason()); }

  [[nodiscard]] float saturated(float value) const {
    const auto count = static_cast<float>(std::int64_t{1} << 8 * size_of(output_->info.type));
    const float lowest = output_->info.type == ElementType::qasymm_u8 ? 0 : -count / 2;
    return std::isnan(value) ? static_cast<float>(output_->zero_point)
                             : std::clamp(value, lowest, lowest + count - 1);
  }

  // In float or int64_t. Narrower integers wrap when they are stored.
  void calculate(auto compute) const {
    const auto in = [&]<class T>(T) {
      std::vector<T> values(result().elements());
      compute(values.data());
      output_->values = constant_of(output_->info, values).values;
    };
    if (is_floating(type()))
      in(float{});
    else if (!is_quantized(type()))
      in(std::int64_t{});
  }

  // `place(numbers, output)` moves the numbers of the elements that the inputs from `first` on hold.
  void move(auto place, std::size_t first = 0) const {
    ModelTensor joined = *output_;
    for (std::size_t i = first; i < inputs_.size(); ++i) {
      if (i != indices) joined.values += inputs_[i]->values;
    }
    std::vector<int> numbers(joined.values.size() / size_of(joined.info.type));
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<int> sources(result().elements());
    place(numbers.data(), sources.data());
    output_->values = rearranged(joined, result(), [&](int i) { return sources[i]; }).values;
  }

  std::span<const ModelTensor* const> inputs_;
  ModelTensor* output_;

 public:
  std::size_t indices = SIZE_MAX;  // the input that holds them
};

}  // namespace

void fold(const Layer& layer, std::span<const ModelTensor* const> inputs, ModelTensor& output) {
  // A large broadcast is cheaper to run than to store.
  std::size_t affordable = 1 << 20;
  for (const ModelTensor* input : inputs) affordable += 4 * input->values.size();
  if (output.info.bytes() > affordable) return;
  Folder folder(inputs, output);
  if (std::holds_alternative<GatherOptions>(layer) || std::holds_alternative<ScatterOptions>(layer))
    folder.indices = 1;
  std::visit(folder, layer);
}

}  // namespace ingot::tool
