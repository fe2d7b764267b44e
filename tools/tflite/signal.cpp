// TFLite Micro's Signal library, and its CIRCULAR_BUFFER.
#include "model/streams.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

int setting(const Context& c, const char* name) {
  const std::optional<double> value = c.attribute(name);
  if (!value || !(*value >= 0 && *value <= INT32_MAX))
    throw Refusal{cat("its option ", name, " is missing or out of range")};
  return static_cast<int>(*value);
}

int length_setting(const Context& c, const char* name, int least = 1) {
  const int value = setting(c, name);
  require(value >= least && value <= 1 << 24, cat("its option ", name, " must be from ", least, " to 2^24"));
  return value;
}

// These operators ignore any scale.
int plain_input(Context& c, int position = 0) {
  const int x = c.input(position);
  return cast(c.b, x, detail::stored_as(c.b.type(x)));
}

void emit_plain(Context& c, const Layer& layer) {
  Ids inputs;
  for (int i = 0; i < c.input_count(); ++i) inputs.push_back(plain_input(c, i));
  c.give_all(c.b.add_all(layer, inputs));
}

template <class Options>
void without_options(Context& c) {
  emit_plain(c, Options{});
}

template <bool Inverse>
void signal_transform(Context& c) {
  const std::optional<double> type = c.attribute("T");
  require(!type || *type == static_cast<int>(c.declared_input(0).element),
          "its option T is not its input's type");
  emit_plain(c, FftOptions{setting(c, "fft_length"), Inverse});
}

void check_channels(const Context& c, int tensor) {
  require(c.b.shape(tensor).elements() == setting(c, "num_channels"),
          "its num_channels does not fit its tensors");
}

void filter_bank(Context& c) {
  without_options<FilterBank>(c);
  check_channels(c, c.translation.tensor(c.output_index(), "output"));
}

void reduce_noise(Context& c) {
  check_channels(c, c.input(0));
  emit_plain(
      c, NoiseReductionOptions{setting(c, "smoothing"), setting(c, "one_minus_smoothing"),
                               setting(c, "alternate_smoothing"), setting(c, "alternate_one_minus_smoothing"),
                               setting(c, "min_signal_remaining"), setting(c, "smoothing_bits"),
                               setting(c, "spectral_subtraction_bits"), setting(c, "clamping") != 0});
}

void frame(Context& c) {
  const int x = plain_input(c);
  FramerOptions options{length_setting(c, "frame_size"), length_setting(c, "frame_step")};
  const bool waits = setting(c, "prefill") == 0;
  if (waits)
    options = {options.size, options.step, detail::round_up(options.size, options.step) - options.step,
               Lead::nothing};
  const int frames = c.b.add(options, {x});
  c.give_all({frames, countdown(c.b, waits ? detail::ceil_div(options.history, c.b.shape(x).back()) : 0, 1)});
}

void delay(Context& c) {
  const int x = plain_input(c);
  const int count = c.b.shape(x).back();
  c.give(reshape(c.b, c.b.add(FramerOptions{count, count, length_setting(c, "delay_length", 0)}, {x}),
                 c.b.shape(x)));
}

void stack_frames(Context& c) {
  const int x = plain_input(c);
  check_channels(c, x);
  const int channels = c.b.shape(x).elements();
  const int after = length_setting(c, "stacker_right_context", 0);
  const int frames = length_setting(c, "stacker_left_context", 0) + 1 + after;
  const int step = length_setting(c, "stacker_step");
  require(step <= frames, "its step is longer than its context");
  const int size = detail::to_dimension(std::int64_t{frames} * channels);
  const int stacked = reshape(
      c.b, c.b.add(FramerOptions{.size = size, .step = channels, .lead = Lead::first_input}, {x}), {size});
  c.give_all({stacked, countdown(c.b, after, step)});
}

// With a `cycles_max` above 1, TFLite Micro ends most inferences here.
void circular_buffer(Context& c) {
  int& ready = c.translation.ready;
  const int x = c.input(0);
  const Shape window = to_shape(c.translation.file.tensor(c.output_index()).dims);
  const Shape& slot = c.b.shape(x);
  require(window.valid() && window.rank == 4 && slot == Shape{1, 1, window[2], window[3]} && window[0] == 1,
          "it takes [1, 1, width, depth] and gives [1, slots, width, depth]");
  const int period = length_setting(c, "cycles_max");
  require(period == 1 || c.translation.depth == 0, "a cycles_max above 1 is not supported in a subgraph");
  Ids inputs = {reshape(c.b, ready < 0 ? x : only_when(c.b, ready, x), {-1})};
  if (ready >= 0) inputs.push_back(ready);
  c.give(reshape(c.b, c.b.add(FramerOptions{window.elements(), slot.elements()}, inputs), window));
  if (period > 1) ready = countdown(c.b, period - 1, period, ready);
}

constexpr Translator signals[] = {
    {"CIRCULAR_BUFFER", "buffer", circular_buffer},
    {"SignalDelay", "delay", delay},
    {"SignalEnergy", "energy",
     [](Context& c) { emit_plain(c, EnergyOptions{setting(c, "start_index"), setting(c, "end_index")}); }},
    {"SignalFftAutoScale", "scale", without_options<AutoScale>},
    {"SignalFilterBank", "filters", filter_bank},
    {"SignalFilterBankLog", "log",
     [](Context& c) {
       emit_plain(c, ChannelLogOptions{setting(c, "output_scale"), setting(c, "input_correction_bits")});
     }},
    {"SignalFilterBankSpectralSubtraction", "noise", reduce_noise},
    {"SignalFilterBankSquareRoot", "root", without_options<ChannelRoot>},
    {"SignalFramer", "frame", frame},
    {"SignalIrfft", "fft", signal_transform<true>},
    {"SignalOverlapAdd", "overlap",
     [](Context& c) { emit_plain(c, OverlapAddOptions{setting(c, "frame_step")}); }},
    {"SignalPCAN", "pcan", [](Context& c) { emit_plain(c, PcanOptions{setting(c, "snr_shift")}); }},
    {"SignalRfft", "fft", signal_transform<false>},
    {"SignalStacker", "stack", stack_frames},
    {"SignalWindow", "taper", [](Context& c) { emit_plain(c, TaperOptions{setting(c, "shift")}); }},
};

}  // namespace

std::span<const Translator> signal_translators() { return signals; }

}  // namespace ingot::tool::tflite
