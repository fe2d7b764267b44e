#include "session/flags.hpp"

#include <cmath>

#include "messages.hpp"
#include "session/path_lists.hpp"

namespace ingot::tool {
namespace {

enum class Fate : std::uint8_t { noted, refused };

// A flag of ExecuteNetwork's that does nothing here.
struct IdleFlag {
  const char* names;
  bool takes_value;
  Fate fate;
  const char* reason;
};

constexpr const char* from_model = "the model's file says this";

constexpr IdleFlag idle_flags[] = {
    {"--infer-output-shape", false, Fate::noted, "shapes are always inferred"},
    {"--allow-expanded-dims", false, Fate::noted, "shapes are always inferred"},
    {"--parse-unsupported", false, Fate::noted, "an operator that ingot lacks is always an error"},
    {"--bf16-turbo-mode", false, Fate::noted, "no backend computes in bfloat16"},
    {"--enable-fast-math", false, Fate::noted, "CpuAcc always takes its fastest kernel"},
    {"--import-inputs-if-aligned", false, Fate::noted, "an inference never copies its inputs or outputs"},
    {"--MLGOTuningFilePath", true, Fate::noted, "GpuAcc has its own tuner; see --tuning-level"},
    {"-f,--model-format", true, Fate::noted, from_model},
    {"-y,--input-type", true, Fate::noted, from_model},
    {"-z,--output-type", true, Fate::noted, from_model},
    {"-b,--dynamic-backends-path", true, Fate::refused, "backends are compiled in, never loaded"},
    {"-A,--compare-with-tflite", false, Fate::refused,
     "TFLite's interpreter is not built in; save its outputs for -C, or use -B CpuRef"},
    {"--serialize-to-armnn", false, Fate::refused,
     "ingot does not write .armnn files; -v writes the graph, and `ingot compile` a header"},
};

std::vector<Shape> parse_shapes(const std::string& text) {
  std::vector<Shape> shapes;
  std::istringstream all(text + ":");
  bool is_whole = !text.empty();
  // A scalar's shape is empty.
  for (std::string one; std::getline(all, one, ':');) {
    Shape& shape = shapes.emplace_back();
    std::istringstream dims(one + ",");
    char separator = ',';
    for (int dim = 0; !one.empty() && is_whole && dims.peek() != EOF; shape.append(dim))
      is_whole = dims >> dim >> separator && separator == ',';
    if (is_whole && !shape.valid()) throw UsageError(cat("-s: ", detail::invalid_shape));
  }
  if (is_whole) return shapes;
  throw UsageError(cat("-s takes shapes such as 1,2,3:4,5, or sizes such as batch=1,length=16, not '",
                       printable(text), "'"));
}

void add_sizes(const std::string& text, ImportOptions& options) {
  if (text.find('=') == std::string::npos) {
    if (!options.shapes.empty()) throw UsageError("-s gives whole shapes twice");
    options.shapes = parse_shapes(text);
    return;
  }
  std::istringstream all(text);
  for (std::string word; std::getline(all, word, ',');) {
    const auto [name, value] = split_at_equals(word, "-s", "NAME=N");
    const std::vector<Shape> size = parse_shapes(value);
    if (size.size() != 1 || size[0].rank != 1)
      throw UsageError(cat("-s takes NAME=N, not '", printable(word), "'"));
    if (options.sizes.try_emplace(name, size[0][0]).first->second != size[0][0])
      throw UsageError(cat("the dimension '", printable(name), "' is given two sizes"));
  }
}

Tolerance parse_tolerance(const std::string& text) {
  Tolerance tolerance{0, text.ends_with('%')};
  const char* end = text.data() + text.size() - (tolerance.is_percentage ? 1 : 0);
  const auto [stop, failure] = std::from_chars(text.data(), end, tolerance.amount);
  if (failure != std::errc{} || stop != end || !std::isfinite(tolerance.amount) || tolerance.amount < 0)
    throw UsageError(cat("--tolerance takes a number such as 0.001, or a percentage such as 0.5%, not '",
                         printable(text), "'"));
  return tolerance;
}

void add_input_flags(CLI::App& command, RunOptions& options) {
  command.option_defaults()->group("Inputs");
  CLI::Option* files = add_files(
      command, "-d,--input-tensor-data", options.input_files,
      "One text, .npy, .npz, .bin, image or WAV file per input, or several such sets (default: zeros)");
  command.add_flag("-q,--quantize-input", options.reading.quantize,
                   "The files of quantized inputs hold floats");
  command.add_flag("--sequence", options.reading.sequence, "Each file has a leading axis of steps")
      ->needs(files);
  command
      .add_option("--hop", options.reading.sound.hop,
                  "The samples from one frame of a WAV file to the next (default: the input's length)")
      ->check(CLI::Range(1, 1 << 24));
  add_sample_rate(command, options.reading.sound);
  ImageOptions& image = options.reading.image;
  add_list(command, "--image-range", image.range, "What the pixel values 0 and 255 become")
      ->type_name("LOW,HIGH");
  add_list(command, "--image-mean", image.mean, "Is then subtracted: one value, or one per channel");
  add_list(command, "--image-std", image.deviation, "Then divides: one value, or one per channel");
  command.add_option("--image-fit", image.fit, "For an image of another size (default: stretch)")
      ->check(CLI::IsMember({"stretch", "crop", "exact"}));
  command
      .add_option("--image-background", image.background, "The grey behind transparent parts (default: 255)")
      ->check(CLI::Range(0.0, 255.0));
  command.add_flag("--image-bgr", image.bgr, "The model wants blue first");
}

void add_execution_flags(CLI::App& command, RunOptions& options) {
  command.option_defaults()->group("Running");
  command.add_option("-I,--iterations", options.iterations, "The number of inferences (default: 1)")
      ->check(CLI::Range(1, INT32_MAX));
  command
      .add_option("-P,--thread-pool-size", options.concurrent, "Share the inferences among this many threads")
      ->check(CLI::Range(0, 1024));
  command.add_flag("-n,--concurrent")->description("The same as -P 1");
  command.add_option("-r,--threshold-time", options.threshold_ms,
                     "Fail if an inference takes more milliseconds");
  command.add_flag("-R,--reuse-buffers", options.reuse_buffers,
                   "One set of buffers for all inferences, as always");
  command.add_option("-T,--tflite-executor", "ingot always reads the model itself")
      ->check(CLI::IsMember({"parser", "delegate", "opaquedelegate", "tflite"}));
}

void add_output_flags(CLI::App& command, RunOptions& options) {
  command.option_defaults()->group("Outputs");
  add_list(command, "-o,--output-name", options.output_names,
           "The outputs to give, in the order of their files");
  command
      .add_option("-w,--write-outputs-to-file", options.output_words,
                  "One text, .npy or .bin file per output, or several such sets")
      ->allow_extra_args(false)
      ->type_name("FILES");
  command.add_flag("-N,--do-not-print-output", options.quiet, "Print no output values");
  command.add_flag("-l,--dequantize-output", options.dequantize,
                   "Print, write and compare quantized outputs as floats");
  command.add_option("--top-k", options.top_k, "Print the best classes instead of all values")
      ->check(CLI::Range(1, INT32_MAX));
  command.add_option("--labels", options.labels, "The classes' names, one per line (--top-k defaults to 5)")
      ->type_name("FILE");
  command.add_flag("-v,--visualize-optimized-model", options.write_dot,
                   "Write the dot graph beside the model");
  command.add_flag("-p,--print-intermediate-layers", options.print_layers,
                   "Print every layer's output, with fusion off");
  command.add_flag("-F,--print-intermediate-layers-to-file", options.save_layers,
                   "The same, to ArmNNIntermediateLayerOutputs in the temporary folder");
  add_files(command, "-C,--compare-output", options.expected_files, "Compare with files such as -w writes");
  add_list(command, "-B,--compare-output-with-backend", options.other_backends,
           "Compare with a second run on these backends");
  command
      .add_option_function<std::string>(
          "--tolerance", [&options](const std::string& text) { options.tolerance = parse_tolerance(text); },
          "Fail if -C or -B finds a larger error; a percentage is of the largest expected value")
      ->type_name("ERROR");
}

void add_profiling_flags(CLI::App& command, ProfilingOptions& options) {
  command.option_defaults()->group("Profiling");
  CLI::Option* events =
      command.add_flag("-e,--event-based-profiling", options.events, "Print each layer's times as JSON");
  command.add_flag("--output-network-details", options.details, "Add the layers' details to it")
      ->needs(events);
  command.add_flag("--output-network-details-only", options.details_only, "The details without the times")
      ->needs(events);
  CLI::Option* external =
      command.add_flag("-a,--enable-external-profiling", options.external, "Write a capture");
  command.add_flag("-g,--file-only-external-profiling")->description("Open no socket, as always");
  command.add_option("-j,--outgoing-capture-file", options.outgoing, "The capture")
      ->type_name("FILE")
      ->needs(external);
  command.add_option("-k,--incoming-capture-file", options.incoming, "A record of the incoming packets")
      ->type_name("FILE")
      ->needs(external);
  command.add_flag("--timeline-profiling", options.timeline, "Put the timeline in the capture")
      ->needs(external);
  command
      .add_option("-u,--counter-capture-period", options.counter_period_us,
                  "Sample the counters this often, in microseconds")
      ->check(CLI::Range(0, INT32_MAX));
  command.add_option("--file-format", "Of the capture")->check(CLI::IsMember({"binary"}));
}

void add_idle_flags(CLI::App& command) {
  for (const IdleFlag& flag : idle_flags) {
    const std::string help = flag.reason;
    CLI::Option* option =
        flag.takes_value ? command.add_option(flag.names, help) : command.add_flag(flag.names, help);
    option->group(flag.fate == Fate::noted ? "Ignored, with a note" : "Refused");
  }
  command.get_option("--infer-output-shape")->excludes("--allow-expanded-dims");
  command.get_option("--bf16-turbo-mode")->needs("--enable-fast-math");
}

void check_idle_flags(const CLI::App& command) {
  for (const Fate fate : {Fate::refused, Fate::noted}) {
    for (const IdleFlag& flag : idle_flags) {
      const std::string names = flag.names;
      const std::string name = names.substr(names.find("--"));
      if (flag.fate != fate || command.count(name) == 0) continue;
      const std::string shown = name == names ? name : cat(name, " (", names.substr(0, 2), ")");
      if (fate == Fate::refused) throw UsageError(cat(shown, " is not supported: ", flag.reason));
      note(shown, " is ignored: ", flag.reason);
    }
  }
}

void check_execution(const CLI::App& command, const RunOptions& options) {
  if (!(options.threshold_ms >= 0)) throw UsageError("--threshold-time (-r) must be 0 or more");
  if (options.reading.sequence && (options.iterations > 1 || options.concurrent > 1))
    throw UsageError(
        "--sequence, or a WAV file, runs its steps once and in order, so -I and -P cannot be more than 1");
  const auto executor = command["-T"]->empty() ? std::string("parser") : command["-T"]->as<std::string>();
  if (executor == "tflite")
    throw UsageError("--tflite-executor (-T) tflite is not supported: TFLite's interpreter is not built in");
  if (executor != "parser")
    note("--tflite-executor (-T) ", executor, " is ignored: ingot runs the whole model itself");
  if (command.count("-n") > 0) note("--concurrent (-n) is the same as -P 1");
}

void check_image_options(const ImageOptions& image) {
  if (!image.range.empty() && image.range.size() != 2)
    throw UsageError("--image-range takes two numbers: LOW,HIGH");
  for (const auto* values : {&image.range, &image.mean, &image.deviation}) {
    if (!std::ranges::all_of(*values, [](float value) { return std::isfinite(value); }))
      throw UsageError("--image-range, --image-mean and --image-std take finite numbers");
  }
  if (std::ranges::count(image.deviation, 0.0F) > 0) throw UsageError("--image-std cannot be 0");
}

void check_profiling(const CLI::App& command, const ProfilingOptions& options) {
  if (options.external && options.outgoing.empty()) {
    throw UsageError(
        "--enable-external-profiling (-a) needs --outgoing-capture-file (-j): ingot writes captures to "
        "files, and opens no socket");
  }
  if (options.external && command.count("-g") == 0)
    note("the capture goes only to its file, as with -g: ingot opens no socket");
  for (const char* flag : {"--file-only-external-profiling", "--counter-capture-period", "--file-format"}) {
    if (!options.external && command.count(flag) > 0)
      note(flag, " is ignored without --enable-external-profiling (-a)");
  }
  if (options.external && options.counter_period_us > 0 && options.counter_period_us < 10'000)
    note("--counter-capture-period (-u) is raised to 10000, the protocol's shortest");
}

}  // namespace

CLI::Option* add_files(CLI::App& command, const char* names, std::vector<fs::path>& files, const char* help) {
  const auto take = [&files](const std::vector<std::string>& words) { files = paths_to_read(words); };
  return command.add_option_function<std::vector<std::string>>(names, take, help)
      ->allow_extra_args(false)
      ->type_name("FILES");
}

void add_backend_flags(CLI::App& command, PlacementFlags& flags) {
  add_list(command, "-c,--compute", flags.backends,
           "Backends in order of preference (default: CpuAcc,CpuRef)");
  add_list(command, "--pin", flags.pins, "Run a layer, as `inspect` names it, on one backend")
      ->type_name("NODE=BACKEND");
}

void add_memory_flags(CLI::App& command, PlacementFlags& flags) {
  command.add_flag("--row-by-row", flags.row_by_row,
                   "Run layers a few rows at a time wherever that saves RAM");
  command.add_flag("--reuse-inputs", flags.reuse_inputs,
                   "Save RAM by letting an inference overwrite its inputs");
}

void add_thread_flag(CLI::App& command, PlacementFlags& flags) {
  command
      .add_option("--threads,--number-of-threads", flags.threads,
                  "Threads that share one inference (default: 1)")
      ->check(CLI::Range(0, 64));
}

void add_placement_flags(CLI::App& command, PlacementFlags& flags) {
  add_backend_flags(command, flags);
  add_memory_flags(command, flags);
  add_thread_flag(command, flags);
}

void add_import_flags(CLI::App& command, RunOptions& options) {
  add_list(command, "-i,--input-name", options.import.input_names,
           "The inputs, in the order of their files and shapes");
  command
      .add_option_function<std::vector<std::string>>(
          "-s,--input-tensor-shape",
          [&options](const std::vector<std::string>& words) {
            for (const std::string& text : words) add_sizes(text, options.import);
          },
          "Sizes for the inputs' open dimensions, as whole shapes or as NAME=N")
      ->allow_extra_args(false)
      ->type_name("1,2,3:4,5");
  command.add_option("-x,--subgraph-number", options.import.subgraph, "The subgraph to take (default: 0)")
      ->check(CLI::Range(0, INT32_MAX));
}

void add_graph_flags(CLI::App& command, ImportOptions& options) {
  const auto add = [&](const char* name, std::vector<std::string>& list, const char* form, const char* help) {
    command.add_option(name, list, help)->allow_extra_args(false)->type_name(form);
  };
  add("--fix", options.fixed, "INPUT=VALUES", "Make an input a constant: numbers, or a file of them");
  add("--tie", options.ties, "OUTPUT=INPUT",
      "Keep an output as state, and feed it to an input in the next run");
  add("--bound", options.bounds, "NAME=N", "Let an open dimension have any length up to N in each run");
  add("--custom-op", options.custom_operators, "OPERATOR=LAYER",
      "Your own layer for an operator; @name is an attribute");
  add("--include", options.headers, "HEADER", "The header that defines such a layer");
}

void add_gpu_flags(CLI::App& command, GpuFlags& flags) {
  command.option_defaults()->group("GpuAcc");
  command.add_option("--gpu-device", flags.device, "Its number in `ingot devices` (default: 0)")
      ->check(CLI::Range(0, 1023));
  command.add_flag("--fp16-turbo-mode", flags.half,
                   "Store floats in 16 bits, and multiply so where the device can");
  CLI::Option* file = command.add_option("--cached-network-filepath", flags.cache_file,
                                         "Read the built kernels from here, not from ingot's cache");
  file->type_name("FILE");
  command.add_flag("--save-cached-network", flags.saves_cache_file, "Write them there too")->needs(file);
  command.add_option("--tuning-path", flags.tuning_path, "The tuner's results")->type_name("FILE");
  command
      .add_option("--tuning-level", flags.tuning_level,
                  "0 uses that file; 1 to 3 try more and more tiles, and write it")
      ->check(CLI::Range(0, 3));
}

void add_run_flags(CLI::App& command, RunOptions& options) {
  CLI::Option* positional =
      command.add_option("MODEL", options.model, "A .tflite or .onnx file")->type_name("");
  command.add_option("-m,--model-path", options.model, "The same as MODEL")
      ->type_name("FILE")
      ->excludes(positional);
  add_placement_flags(command, options.placement);
  add_import_flags(command, options);
  add_input_flags(command, options);
  add_execution_flags(command, options);
  add_output_flags(command, options);
  add_profiling_flags(command, options.profiling);
  add_gpu_flags(command, options.gpu);
  add_idle_flags(command);
}

void add_sample_rate(CLI::App& command, SoundOptions& options) {
  command
      .add_option("--sample-rate", options.sample_rate, "The rate that a WAV file must have (default: 16000)")
      ->check(CLI::Range(1, 1 << 24));
}

void check_run_flags(const CLI::App& command, RunOptions& options) {
  if (options.reading.sound.hop || std::ranges::any_of(options.input_files, has_wav_name))
    options.reading.sequence = true;
  const ImportOptions& import = options.import;
  if (!import.shapes.empty() && !import.input_names.empty() &&
      import.shapes.size() != import.input_names.size()) {
    throw UsageError(cat("-s gives ", counted(import.shapes.size(), "shape"), ", but -i names ",
                         counted(import.input_names.size(), "input")));
  }
  if (options.tolerance && options.expected_files.empty() && options.other_backends.empty())
    throw UsageError("--tolerance needs something to compare with: give -C or -B");
  check_image_options(options.reading.image);
  check_idle_flags(command);
  check_execution(command, options);
  check_profiling(command, options.profiling);
  if (!options.labels.empty() && options.top_k == 0) options.top_k = 5;
}

bool parse_command_line(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(cat(error.what(), "\nRun with --help for the options."));
  }
}

}  // namespace ingot::tool
