// One layer on one backend, on the caller's tensors.
#pragma once

#include <optional>

#include "ingot/graph/sequential.hpp"
#include "ingot/runtime/network.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <int Place, class TensorType>
struct OperandAt {
  static constexpr auto name = as_name<(Place == 0 ? LinkName{} << "input" : LinkName{} << "input" << Place)>;
  using Declared = Input<name, TensorType>;
};

template <int Place, Name Id, class TensorType>
struct OperandAt<Place, Constant<Id, TensorType>> {
  static constexpr auto name = Id;
  using Declared = Constant<Id, TensorType>;
};

template <class Layer, class Places, class Ports, class... Operands>
struct LoneLayer;

template <class Layer, int... Place, int... Port, class... Operands>
struct LoneLayer<Layer, std::integer_sequence<int, Place...>, std::integer_sequence<int, Port...>,
                 Operands...> : Graph<typename OperandAt<Place, Operands>::Declared...,
                                      Node<"output", Layer, OperandAt<Place, Operands>::name...>,
                                      Output<as_name<(LinkName{} << "output:" << Port)>>...> {};

template <class Layer, class... Operands>
struct OneLayerModel
    : LoneLayer<Layer, std::make_integer_sequence<int, sizeof...(Operands)>,
                std::make_integer_sequence<int, output_count(rules_of<Layer>())>, Operands...> {};

template <class Layer, class InputTensor>
inline constexpr Parameters parameters_of = parameters(rules_of<Layer>(), InputTensor::info);

template <class Layer, class InputTensor, int Index>
using ParameterOf = Constant<as_name<(LinkName{} << parameters_of<Layer, InputTensor>.names[Index])>,
                             TensorWith<parameters_of<Layer, InputTensor>.tensors[Index]>>;

template <class Layer, class InputTensor, int... Index>
OneLayerModel<Layer, InputTensor, ParameterOf<Layer, InputTensor, Index>...> with_parameters(
    std::integer_sequence<int, Index...>);

template <class Layer, class... Operands>
struct WorkloadModel {
  using Type = OneLayerModel<Layer, Operands...>;
};

template <class Layer, class InputTensor>
  requires(parameters_of<Layer, InputTensor>.count > 0)
struct WorkloadModel<Layer, InputTensor> {
  using Type = decltype(with_parameters<Layer, InputTensor>(
      std::make_integer_sequence<int, parameters_of<Layer, InputTensor>.count>{}));
};

}  // namespace detail

// What SingleWorkload would say of these arguments, without failing the build.
template <class Backend, class Layer, class... Operands>
inline constexpr Assignment workload_support =
    assignment<typename detail::WorkloadModel<Layer, Operands...>::Type, Backends<Backend>>;

// An operand is a Tensor, which the caller binds, or a Constant. After a lone Tensor, a layer that has
// weights gets the constants "weights" and "bias", of the types that go with that tensor's.
template <class Backend, class Layer, class... Operands>
class SingleWorkload {
  using Model = typename detail::WorkloadModel<Layer, Operands...>::Type;
  using Packed = Weights<Model, Backends<Backend>>;
  using Net = Network<Model, Backends<Backend>, Loadable, ReuseInputs>;
  using S = detail::Schedule<Model, Backends<Backend>>;
  static_assert(detail::Checked<S>::reported);
  using Step = typename S::template At<0>::StepType;
  using Work = typename S::template At<0>::Work;
  using Args = Arguments<Step, typename Work::Tables>;

 public:
  static constexpr std::size_t scratch_bytes = Work::scratch_bytes;
  // `Index` is the operand's place, and constants count too.
  template <int Index>
  static constexpr TensorInfo input_info = Step::input(Index);
  template <int Index>
  static constexpr TensorInfo output_info = Step::output(Index);

  static constexpr StepInfo step() { return Net::steps()[0]; }

  // The numbers are named "input", "input1", ..., "output", and as the constants are.
  [[nodiscard]] Status load(std::span<const Numbers> entries = {}) {
    const Status status = weights_.load(entries);
    if (status.ok()) fresh_ = true;
    return status;
  }

  // For a backend with a device, as `Network::prepare`. The tensors are then copied there and back.
  [[nodiscard]] Status prepare([[maybe_unused]] const auto&... options) {
    if constexpr (Net::uses_device)
      return on_device_.emplace(weights_).prepare(options...);
    else
      return {};
  }

  // The tensors stay the caller's, and need no more than their elements' alignment.
  template <int Index = 0>
  [[nodiscard]] Status bind_input(std::span<const Storage<input_info<Index>.type>> tensor) {
    static_assert(!S::graph.is_constant(S::inputs_of(0)[Index]), "a Constant gets its values from `load`");
    if (tensor.size_bytes() != input_info<Index>.bytes()) return "the input has a wrong number of elements";
    bound_.inputs[Index] = tensor.data();
    return {};
  }

  template <int Index = 0>
  [[nodiscard]] Status bind_output(std::span<Storage<output_info<Index>.type>> tensor) {
    if (tensor.size_bytes() != output_info<Index>.bytes()) return "the output has a wrong number of elements";
    bound_.outputs[Index] = tensor.data();
    return {};
  }

  // Runs with working memory on the stack.
  [[nodiscard]] Status run() {
    Arena<detail::max<std::size_t>(scratch_bytes, 1)> scratch;
    return run(scratch.bytes);
  }

  // Runs in the caller's memory, which has `scratch_bytes` or more and starts at a multiple of
  // `tensor_alignment`.
  [[nodiscard]] Status run(std::span<std::byte> scratch) {
    if (const Status status = check(scratch); !status.ok()) return status;
    if constexpr (Net::uses_device)
      return run_on_device(std::make_integer_sequence<int, Net::input_count>{},
                           std::make_integer_sequence<int, Net::output_count>{});
    else
      return run_on_host(scratch);
  }

  // The next run starts from the layer's first state.
  void reset() { fresh_ = true; }

 private:
  // Its network refers to this object's weights, so a copy must be prepared anew.
  struct OnDevice : std::optional<Net> {
    OnDevice() = default;
    OnDevice(const OnDevice& /*other*/) : std::optional<Net>() {}
    OnDevice& operator=(const OnDevice& /*other*/) {  // NOLINT(*-unhandled-self-assignment): it only resets
      this->reset();
      return *this;
    }
  };

  template <int... In, int... Out>
  Status run_on_device(std::integer_sequence<int, In...> /*inputs*/,
                       std::integer_sequence<int, Out...> /*outputs*/) {
    if (!on_device_) return "the workload is not prepared: call prepare() before run()";
    const std::span<std::byte> inputs[] = {std::as_writable_bytes(on_device_->template input<In>())..., {}};
    for (int next = 0; const void* bound : bound_.inputs) {
      if (bound == nullptr) continue;
      __builtin_memcpy(inputs[next].data(), bound, inputs[next].size());
      ++next;
    }
    const Status status = on_device_->run();
    if (status.ok())
      (__builtin_memcpy(bound_.outputs[Out], on_device_->template output<Out>().data(),
                        output_info<Out>.bytes()),
       ...);
    return status;
  }

  Status run_on_host(std::span<std::byte> scratch) {
    Args arguments = bound_;
    add_weights(arguments, std::make_integer_sequence<int, Step::input_count>{},
                std::make_integer_sequence<int, std::tuple_size_v<typename Work::Tables>>{});
    arguments.scratch = scratch.data();
    if constexpr (Work::state_bytes > 0) {
      arguments.state = state_.bytes;
      if (fresh_) state_ = {};
      if constexpr (requires { Work::reset(arguments); }) {
        if (fresh_) Work::reset(arguments);
      }
    }
    fresh_ = false;
    Status failure;
    if constexpr (Work::is_view)
      __builtin_memcpy(arguments.outputs[0], arguments.inputs[0], Step::output().bytes());
    else
      detail::invoke<Work>(arguments, "", failure);
    return failure;
  }

  static constexpr auto constant_operands = [] {
    std::array<bool, Step::input_count> result{};
    for (int i = 0; bool& constant : result) constant = S::graph.is_constant(S::inputs_of(0)[i++]);
    return result;
  }();

  [[nodiscard]] Status check(std::span<const std::byte> scratch) const {
    if (!weights_.loaded()) return "no numbers are loaded";
    if (scratch.size() < scratch_bytes) return "the working memory is too small";
    if (scratch_bytes > 0 && reinterpret_cast<std::uintptr_t>(scratch.data()) % tensor_alignment != 0)
      return "the working memory is not aligned";
    for (int in = 0; in < Step::input_count; ++in) {
      if (bound_.inputs[in] == nullptr && !constant_operands[in]) return "an input is not bound";
    }
    for (int out = 0; out < Step::output_count; ++out) {
      if (bound_.outputs[out] == nullptr) return "an output is not bound";
      const auto overlaps = [&](const void* other, std::size_t bytes) {
        return other != nullptr &&
               detail::overlap_in_memory(
                   {static_cast<const std::byte*>(other), bytes},
                   {static_cast<const std::byte*>(bound_.outputs[out]), Step::output(out).bytes()});
      };
      for (int in = 0; in < Step::input_count; ++in) {
        if (overlaps(bound_.inputs[in], Step::input(in).bytes())) return "an output overlaps an input";
      }
      for (int other = 0; other < out; ++other) {
        if (overlaps(bound_.outputs[other], Step::output(other).bytes())) return "two outputs overlap";
      }
    }
    return {};
  }

  template <int... In, int... Table>
  void add_weights(Args& arguments, std::integer_sequence<int, In...> /*inputs*/,
                   std::integer_sequence<int, Table...> /*tables*/) const {
    const detail::WeightAccess::Handle<Packed> weights(weights_);
    (add_constant<In>(arguments, weights), ...);
    ((arguments.tables[Table] = weights.template table<0, Table>()), ...);
  }

  template <int In>
  static void add_constant([[maybe_unused]] Args& arguments, [[maybe_unused]] const auto& weights) {
    if constexpr (constant_operands[In] && !detail::Needs::has(Work::packed, In))
      arguments.inputs[In] = weights.template constant<S::inputs_of(0)[In]>();
  }

  Packed weights_;
  Args bound_{};
  [[no_unique_address]] detail::StateMemory<Work::state_bytes> state_{};
  bool fresh_ = true;
  [[no_unique_address]] std::conditional_t<Net::uses_device, OnDevice, detail::NoSession> on_device_;
};

}  // namespace ingot::inline INGOT_ISA
