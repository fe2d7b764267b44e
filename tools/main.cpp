// The command line of `ingot`.
#include <cmath>

#include "commands/commands.hpp"
#include "compiler/opencl.hpp"
#include "compiler/toolchain.hpp"
#include "configuration.hpp"
#include "emulation/target.hpp"
#include "messages.hpp"
#include "session/flags.hpp"

namespace ingot::tool {
namespace {

void add_model_changes(CLI::App& command, Request& request) {
  add_graph_flags(command, request.import);
  command
      .add_option("--stream", request.streamed_samples,
                  "Take this many new samples in each run, and keep the rest of the frame")
      ->check(CLI::Range(1, 1 << 24));
  CLI::Option* then = command
                          .add_option("--then", request.second_model,
                                      "A second model, which reads a window of the first one's outputs")
                          ->type_name("MODEL");
  command.add_option("--every", request.period, "Run the second model only in every Nth inference")
      ->check(CLI::Range(1, 1 << 24))
      ->needs(then);
  command.add_option("--weights", request.weights, "Take the weights from this file of `ingot weights`")
      ->type_name("FILE");
  command.add_option("--tuned", request.tuned, "Take the kernels that this file of `ingot tune` names")
      ->type_name("FILE");
}

void add_seconds(CLI::App& command, Request& request, const char* help) {
  const auto set = [&request](double seconds) {
    if (std::isnan(seconds)) throw UsageError("--seconds needs a number");
    request.seconds = seconds;
  };
  command.add_option_function<double>("--seconds", set, help)->check(CLI::Range(0.001, 3600.0));
}

void add_sample(CLI::App& command, Request& request) {
  add_files(command, "-d,--input-tensor-data", request.input_files,
            "One file per input (default: seeded noise)");
  command.add_flag("-q,--quantize-input", request.reading.quantize,
                   "The files of quantized inputs hold floats");
  add_sample_rate(command, request.reading.sound);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help, Request& request,
                      const std::function<void(const Request&)>& action) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("MODEL", request.model, "A .tflite or .onnx file")->required()->type_name("");
  add_import_flags(command, request);
  add_model_changes(command, request);
  command.callback([&request, action] { action(request); });
  return command;
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const Target& target : targets()) names.push_back(target.name);
  return names;
}

std::string why_no_target(const std::string& name) {
  return names_target(name)
             ? ""
             : cat(name, " is not in {", join(target_names(), ","), "}, and is no folder with a board.json");
}

void add_target(CLI::App& command, Request& request) {
  command
      .add_option("--target", request.target,
                  "This machine (default), another processor, or the folder of a board")
      ->check(why_no_target, cat("{", join(target_names(), ","), "}"));
}

CLI::Option* add_packing_targets(CLI::App& command, Request& request, const char* help) {
  return command.add_option("--target", request.packed_for, help)
      ->allow_extra_args(false)
      ->type_name("TARGET");
}

CLI::Option* add_bytes(CLI::App& command, const char* name, auto& bytes, const char* help) {
  return command.add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(1LL, 1LL << 40).description(""))
      ->type_name("BYTES");
}

void add_ram_limit(CLI::App& command, Request& request) {
  add_bytes(command, "--ram-limit", request.ram_limit,
            "Choose a schedule whose arena and state fit, as in 64K");
}

void add_fast_ram(CLI::App& command, Request& request) {
  add_bytes(command, "--fast-ram", request.placement.fast_bytes,
            "Put the busiest buffers in a second region of this size");
}

void add_placement(CLI::App& command, Request& request) {
  add_placement_flags(command, request.placement);
  add_ram_limit(command, request);
  add_target(command, request);
}

void add_export(CLI::App& app, Request& request) {
  CLI::App& command =
      add_command(app, "export", "Write a model as a library with a C interface", request, export_command);
  command.add_option("-o,--output", request.product, "The folder to write")->required()->type_name("DIR");
  command.add_option("--name", request.name_space,
                     "What the files and functions start with (default: the folder's name)");
  add_backend_flags(command, request.placement);
  add_memory_flags(command, request.placement);
  add_ram_limit(command, request);
  add_fast_ram(command, request);
  add_sample(command, request);
  add_packing_targets(command, request,
                      "Pack the weights for these, and hold only their kernels (default: this machine)");
  CLI::Option* prebuilt =
      command.add_flag("--prebuilt", request.prebuilt, "Compile it for the target, into a static library");
  command
      .add_option("--flags", request.processor_flags,
                  "More flags for that compiler, as in --flags=-mfloat-abi=softfp")
      ->needs(prebuilt);
  command
      .add_flag("--loadable", request.loadable,
                "Pack the weights into RAM at start-up, and take weight files")
      ->excludes(command.add_flag("--in-place", request.in_place,
                                  "Hold no weights, and read a packed weight file where it lies"));
  command.add_flag("--shared-arena", request.shares_arena,
                   "Work in memory that the program gives, and may share");
  command.add_flag("--hook", request.has_hook, "Call a function of the program's around each step");
  command.add_flag("--no-self-test", request.no_self_test, "Write no self-test");
}

void add_inspect(CLI::App& app, Request& request) {
  CLI::App& command = add_command(app, "inspect", "Show a model's steps, kernels and memory", request,
                                  [](const Request& own) {
                                    for (const std::string& name : own.listed_targets()) {
                                      if (!names_target(name))
                                        throw UsageError("--target: " + why_no_target(name));
                                    }
                                    inspect_command(own);
                                  });
  add_placement_flags(command, request.placement);
  add_ram_limit(command, request);
  add_fast_ram(command, request);
  const std::string help = cat("One of ", join(target_names()), " or a board's folder; --html takes several");
  add_packing_targets(command, request, help.c_str());
  CLI::Option* json = command.add_flag("--json", request.json, "Print one JSON object");
  CLI::Option* dot = command.add_flag("--dot", request.dot, "Print the graph for Graphviz")->excludes(json);
  CLI::Option* html =
      command.add_flag("--html", request.html, "Print a web page with the graph, its costs and its memory")
          ->excludes(json)
          ->excludes(dot);
  command.add_flag("--measure", request.measures, "Add to the page what `bench --layers` measures")
      ->needs(html)
      ->excludes("--fast-ram");
  command.add_option("-o,--output", request.product, "Write to this file instead")->type_name("FILE");
}

void add_python_commands(CLI::App& app, Request& request) {
  const auto add = [&](const char* name, void (*action)(const Request&)) -> CLI::App& {
    CLI::App& command = *add_command(app, name, "For the Python package", request, action).group("");
    command.add_option("-o,--output", request.product);
    add_placement(command, request);
    add_gpu_flags(command, request.gpu);
    return command;
  };
  add("python-load", python_load_command);
  CLI::App& layers = add("python-layers", python_layers_command);
  add_sample(layers, request);
  layers.add_flag("--sequence", request.reading.sequence);
  layers.add_flag("--unfused", request.layers);
}

void add_commands(CLI::App& app, Request& request) {
  CLI::App& run = *app.add_subcommand("run", "Compile a model and run it; takes ExecuteNetwork's flags");
  add_target(run, request);
  add_ram_limit(run, request);
  add_model_changes(run, request);
  add_run_flags(run, request);
  run.callback([&] {
    check_run_flags(run, request);
    run_command(request);
  });

  CLI::App& bench = add_command(app, "bench", "Time an inference, or count its instructions on a target",
                                request, bench_command);
  add_placement(bench, request);
  add_sample(bench, request);
  add_seconds(bench, request, "How long to measure on the host (default: 1)");
  bench.add_flag("--layers", request.layers, "Also measure each step");
  bench.add_flag("--json", request.json, "Print one JSON object");
  add_gpu_flags(bench, request.gpu);

  CLI::App& tune = add_command(app, "tune", "Time other kernels on this machine, and write down the fastest",
                               request, tune_command);
  tune.remove_option(tune.get_option("--tuned"));
  tune.add_option("-o,--output", request.product, "The file to write, for --tuned")
      ->required()
      ->type_name("FILE");
  add_sample(tune, request);
  add_memory_flags(tune, request.placement);
  add_thread_flag(tune, request.placement);
  tune.add_option("--candidates", request.candidates, "The most kernels to try for each layer (default: 6)")
      ->check(CLI::Range(1, 100));
  add_seconds(tune, request, "How long each measurement takes (default: 0.1)");

  CLI::App& build =
      add_command(app, "build", "Write a static Linux program that runs a model, with run's flags", request,
                  build_command);
  add_placement(build, request);
  build.add_option("-o,--output", request.product, "The program to write")->required()->type_name("FILE");

  CLI::App& compile = add_command(app, "compile", "Write a model as a C++ header", request, compile_command);
  compile.add_option("-o,--output", request.product, "The header to write")->required()->type_name("FILE");
  compile.add_option("--namespace", request.name_space,
                     "The namespace of Model (default: the header's name)");
  add_backend_flags(compile, request.placement);
  CLI::Option* packs =
      add_packing_targets(compile, request, "Pack the weights for these, and write them as data to link");
  compile.get_option("--compute")->needs(packs);
  compile.get_option("--pin")->needs(packs);

  add_export(app, request);

  CLI::App& weights =
      add_command(app, "weights", "Write a model's weights as a file that a built program can load", request,
                  [&app](const Request& own) {
                    weights_command(own, app.get_subcommand("weights")->count("--target") > 0);
                  });
  weights.add_option("-o,--output", request.product, "The file to write")->required()->type_name("FILE");
  weights.add_option("--level", request.import.level, "Write it for a header of an earlier level")
      ->check(CLI::Range(first_level, newest_level));
  add_backend_flags(weights, request.placement);
  add_target(weights, request);
  CLI::Option* target =
      weights.get_option("--target")->description("Also pack them for this processor, to be read in place");
  weights.get_option("--compute")->needs(target);
  weights.get_option("--pin")->needs(target);

  CLI::App& cache = *app.add_subcommand("cache", "Show the cache of compiled models");
  cache.add_flag("--clear", request.clear, "Empty it");
  cache.callback([&] { cache_command(request); });

  add_inspect(app, request);
  add_python_commands(app, request);

  app.add_subcommand("operators", "List the operators that the importers take")->callback(operators_command);

  app.add_subcommand("devices", "List the OpenCL devices that GpuAcc can use")->callback([] {
    std::cout << list_gpu_devices();
  });

  CLI::App& timeline =
      *app.add_subcommand("timeline", "Decode a profiling capture, of ingot's or of Arm NN's");
  timeline.add_option("CAPTURE", request.capture, "The capture's file")->required()->type_name("");
  timeline.add_option("--format", request.format, "The entities (default), a report, or a trace")
      ->check(CLI::IsMember({"text", "json", "perfetto"}));
  timeline.callback([&] { timeline_command(request); });
}

void run(int argc, char** argv) {
  CLI::App app("Compiles neural networks to C++ that is made for their exact shapes.", "ingot");
  app.set_version_flag("--version", std::string("ingot ") + configuration::version);
  app.add_flag_callback(
      "--prefix",
      [] {
        std::cout << find_header_folders().front().parent_path().string() << '\n';
        throw CLI::Success();
      },
      "Print the folder that holds ingot's headers and its CMake package, and exit");
  app.require_subcommand(0, 1);
  Request request;
  add_commands(app, request);
  if (parse_command_line(app, argc, argv) && app.get_subcommands().empty())
    throw UsageError("a subcommand is required\n\n" + app.help());
}

}  // namespace
}  // namespace ingot::tool

int main(int argc, char** argv) {
  return ingot::tool::exit_status_of([&] { ingot::tool::run(argc, argv); });
}
