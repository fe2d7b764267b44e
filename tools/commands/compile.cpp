#include "commands/commands.hpp"
#include "compiler/machines.hpp"
#include "compiler/toolchain.hpp"
#include "emit/model_files.hpp"
#include "error.hpp"
#include "format.hpp"
#include "messages.hpp"

namespace ingot::tool {

namespace {

// The user chose only the header's name, so the files beside it replace nothing but their like.
void check_data_is_own(const std::vector<FileContent>& files) {
  std::error_code ignored;
  const auto is_own = [&](const fs::path& source) {
    return fs::is_regular_file(source, ignored) &&
           read_file(source).starts_with("// Written by `ingot compile`");
  };
  for (const FileContent& file : std::span(files).subspan(1)) {
    if (fs::exists(file.path, ignored) &&
        !is_own(file.path.extension() == ".cpp" ? file.path : files[1].path))
      throw Error(cat(file.path.string(),
                      ": it exists, and `ingot compile` did not write it; choose another name with -o"));
  }
}

}  // namespace

std::vector<std::string> Request::listed_targets() const {
  std::vector<std::string> words;
  for (const std::string& list : packed_for) {
    std::error_code ignored;
    const char separator = fs::exists(list, ignored) ? '\0' : ',';  // a path may hold a comma
    std::istringstream parts(list + separator);
    for (std::string word; std::getline(parts, word, separator);) words.push_back(word);
  }
  return words;
}

std::string Request::chosen_name(const char* flag, const std::string& otherwise) const {
  std::string name = namespace_name(name_space.empty() ? otherwise : name_space);
  if (!name_space.empty() && name != name_space)
    throw UsageError(
        cat(flag, ": '", printable(name_space), "' cannot name a namespace; '", name, "' could"));
  return name;
}

std::vector<detail::Machine> Request::machines(const std::vector<std::string>& otherwise) const {
  std::map<std::string, detail::Machine> found;
  for (const std::string& word : packed_for.empty() ? otherwise : listed_targets()) {
    const bool is_target = names_target(word);
    detail::Machine machine = is_target ? machine_of(target_named(word)) : detail::Machine::named(word);
    if (std::error_code ignored; name_of(machine) != word && !is_target)
      machine = fs::is_regular_file(word, ignored) ? machine_named_in(read_file(word)) : detail::Machine{};
    if (*machine.instruction_set == '\0')
      throw UsageError(
          cat("--target: '", printable(word),
              "' is neither a target, a kernel set such as avx2_with_fma, nor the object of ingotProbe.cpp"));
    found.emplace(name_of(machine), machine);
  }
  std::vector<detail::Machine> list;
  list.reserve(found.size());
  for (const auto& [name, machine] : found) list.push_back(machine);
  return list;
}

void compile_command(const Request& request) {
  const std::string name_space = request.chosen_name("--namespace", request.product.stem().string());
  const Placement placement = placement_of(request.placement, [] { return ""; });
  const std::vector<detail::Machine> machines = request.machines();
  if (!machines.empty() && is_special(request.product))
    throw UsageError("--target writes more files beside the header, so -o must name a plain file");
  const Model model = load_model(request, true);
  check_tuned_for(model, machines);
  check_writable(request.product, request.sources(model.other_files));
  if (machines.empty() && weight_bytes(model) > 4'000'000)
    note(
        "a compiler takes long to pack ", grouped(static_cast<std::int64_t>(weight_bytes(model))),
        " bytes of weights; with --target, or with ingot_add_model, they are packed here and linked as data");
  ModelFiles output{&model, name_space, request.model.filename().string(), placement, machines};
  for (const std::string& word : request.packed_for) {
    if (std::error_code ignored; !fs::is_regular_file(word, ignored)) continue;
    const std::string probe = read_file(word);
    output.writes_steps = true;
    if (probe.find("ingot_is_not_optimized") != std::string::npos)
      output.unoptimized = machine_named_in(probe);
  }
  const std::vector<FileContent> files =
      about(request.model.string(), [&] { return output.for_header(request.product); });
  for (const FileContent& file : files) check_writable(file.path, request.sources(model.other_files));
  if (!machines.empty()) check_data_is_own(files);
  write_files(files);
}

}  // namespace ingot::tool
