// ExecuteNetwork's command line, and ingot's additions to it.
#pragma once

#include <CLI/CLI.hpp>

#include "session/options.hpp"

namespace ingot::tool {

// A comma-separated list, which may be given more than once.
template <class T>
CLI::Option* add_list(CLI::App& command, const char* names, std::vector<T>& list, const char* help) {
  return command.add_option(names, list, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform([](std::string item) { return CLI::detail::trim(item); });
}

// The same for files that are read, whose paths may hold commas.
CLI::Option* add_files(CLI::App& command, const char* names, std::vector<fs::path>& files, const char* help);

void add_backend_flags(CLI::App& command, PlacementFlags& flags);
void add_memory_flags(CLI::App& command, PlacementFlags& flags);
void add_thread_flag(CLI::App& command, PlacementFlags& flags);
// All three of those.
void add_placement_flags(CLI::App& command, PlacementFlags& flags);
void add_import_flags(CLI::App& command, RunOptions& options);
// Those that change the graph, which a runner from `ingot build` cannot.
void add_graph_flags(CLI::App& command, ImportOptions& options);
void add_sample_rate(CLI::App& command, SoundOptions& options);
void add_gpu_flags(CLI::App& command, GpuFlags& flags);

// All of them, and these groups but for the graph's. After parsing, `check_run_flags` must be called.
void add_run_flags(CLI::App& command, RunOptions& options);

// Refuses what cannot be done or does not go together, and notes what is ignored.
void check_run_flags(const CLI::App& command, RunOptions& options);

// False if it only printed the help or the version. Throws a UsageError.
bool parse_command_line(CLI::App& app, int argc, char** argv);

}  // namespace ingot::tool
