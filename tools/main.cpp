// The command line of `ingot`.
#include <CLI/CLI.hpp>
#include <iostream>

#include "commands/commands.hpp"
#include "configuration.hpp"
#include "error.hpp"
#include "target/target.hpp"

namespace ingot::tool {
namespace {

// A comma-separated list, as one word.
template <class T>
CLI::Option* add_list(CLI::App& command, const char* names, std::vector<T>& list, const char* help) {
  return command.add_option(names, list, help)->delimiter(',')->allow_extra_args(false);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help, Request& request,
                      void (*action)(const Request&)) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("MODEL", request.model, "A .tflite file")->required()->type_name("");
  command.callback([&request, action] { action(request); });
  return command;
}

void add_placement(CLI::App& command, Request& request) {
  add_list(command, "-c,--compute", request.backends,
           "Backends in order of preference (default: CpuAcc,CpuRef)")
      ->check(CLI::IsMember({"CpuAcc", "CpuRef"}));
  std::vector<std::string> names;
  for (const Target& target : targets()) names.push_back(target.name);
  command.add_option("--target", request.target, "This machine (default), or one that QEMU emulates")
      ->check(CLI::IsMember(names));
}

CLI::Option* add_execution(CLI::App& command, Request& request, const char* input_help) {
  add_placement(command, request);
  return add_list(command, "-d,--input-tensor-data", request.inputs, input_help)->type_name("FILES");
}

void add_commands(CLI::App& app, Request& request) {
  CLI::App& run = add_command(app, "run", "Compile a model and run it", request, run_command);
  CLI::Option* inputs = add_execution(run, request, "One .npy file per input (default: zeros)");
  add_list(run, "-w,--write-outputs-to-file", request.outputs,
           "One .npy file per output (default: print them)")
      ->type_name("FILES");
  run.add_flag("--sequence", request.sequence, "Each file has a leading axis of steps")->needs(inputs);

  CLI::App& bench = add_command(app, "bench", "Time an inference, or count its instructions on a target",
                                request, bench_command);
  add_execution(bench, request, "One .npy file per input (default: seeded noise)");
  bench.add_option("--threads", "Threads that one inference uses")->check(CLI::IsMember({"1"}));
  bench.add_option("--seconds", request.seconds, "How long to measure on the host (default: 1)")
      ->check(CLI::Range(0.001, 3600.0));
  bench.add_flag("--layers", request.layers, "Also measure each step");
  bench.add_flag("--json", request.json, "Print one JSON object");

  CLI::App& compile = add_command(app, "compile", "Write a model as a C++ header", request, compile_command);
  compile.add_option("-o,--output", request.header, "The header to write")->required()->type_name("FILE");
  compile.add_option("--namespace", request.name_space,
                     "The namespace of Model (default: the header's name)");

  CLI::App& inspect =
      add_command(app, "inspect", "Show a model's steps, kernels and memory", request, inspect_command);
  add_placement(inspect, request);
  inspect.add_flag("--json", request.json, "Print one JSON object");
}

int fail(const std::string& message, int status) {
  std::cerr << "ingot: " << message << '\n';
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Compiles neural networks to C++ that is made for their exact shapes.", "ingot");
  app.set_version_flag("--version", std::string("ingot ") + configuration::version);
  app.require_subcommand(0, 1);
  Request request;
  add_commands(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return fail(std::string(error.what()) + "\nRun with --help for the options.", 2);
  }
  if (app.get_subcommands().empty()) return fail("a subcommand is required\n\n" + app.help(), 2);
  return std::cout.flush() ? 0 : fail("cannot write to standard output", 1);
}

}  // namespace
}  // namespace ingot::tool

int main(int argc, char** argv) {
  using ingot::tool::fail;
  try {
    return ingot::tool::run(argc, argv);
  } catch (const ingot::tool::UsageError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("there is not enough memory", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
