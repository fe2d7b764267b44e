#include <set>

#include "commands/commands.hpp"
#include "compiler/archive.hpp"
#include "compiler/build.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/machines.hpp"
#include "compiler/opencl.hpp"
#include "emit/c_interface.hpp"
#include "emit/library_copy.hpp"
#include "emit/model_files.hpp"
#include "emit/package.hpp"
#include "emit/seal.hpp"
#include "emit/users_headers.hpp"
#include "messages.hpp"
#include "model/builder.hpp"
#include "plan/ram_limit.hpp"
#include "rewrite/specialize.hpp"
#include "session/inputs.hpp"

namespace ingot::tool {
namespace {

// Whether a float that a layer computed is rounded to an integer. Its last bits differ between processors.
bool floats_feed_a_quantizer(const Model& model) {
  std::set<int> inexact;
  for (const ModelNode& node : model.nodes) {
    const bool reads_one = std::ranges::any_of(node.inputs, [&](int id) { return inexact.contains(id); });
    const bool converts = node.as<ConvertOptions>() != nullptr;
    for (const int output : node.outputs) {
      const ElementType type = model.tensor(output).info.type;
      if (reads_one && converts && is_quantized(type)) return true;
      if (is_floating(type) && (reads_one || (!converts && !traits_of(node.layer).keeps_quantization)))
        inexact.insert(output);
    }
  }
  return false;
}

std::string self_test_for(const CInterface& interface, Model model, const Placement& placement,
                          const Request& request) {
  specialize(model);
  model.tuned = {};  // it may be for a target that is not this machine
  const std::string inputs = given_or_seeded_inputs(interface.ports.inputs, request);
  CompiledModel compiled(model, request.model, placement.without_gpu(), target_named("host"));
  if (interface.machines.empty()) compiled.description().warn_of_fallbacks();
  return interface.self_test(inputs, compiled.run({{inputs}}).front().outputs,
                             floats_feed_a_quantizer(model));
}

// For the headers in `folder`, if their package has a notice.
void add_licence(std::vector<FileContent>& files, const fs::path& folder, const fs::path& root,
                 const char* package) {
  const fs::path notice = root / "../share/doc" / package / "copyright";
  if (std::error_code ignored; fs::exists(notice, ignored))
    files.push_back({folder / "LICENSE", read_file(notice)});
}

void add_licences(std::vector<FileContent>& files, bool needs_xsimd) {
  files.push_back({"ingot/LICENSE", std::string(bundled_source("LICENSE"))});
  const auto has_xsimd = [](const FileContent& file) { return file.path == "xsimd/xsimd.hpp"; };
  const bool holds_xsimd = std::ranges::any_of(files, has_xsimd);
  if (needs_xsimd && !holds_xsimd)
    warn("xsimd's headers are missing, so a build for x86 or NEON needs its own, or -DINGOT_NO_SIMD");
  if (holds_xsimd) add_licence(files, "xsimd", xsimd_folder(), "libxsimd-dev");
}

// Where the interface needs the arena's size, it takes the largest.
void plan_shared_arena(const Model& model, const Placement& placement,
                       const std::vector<detail::Machine>& machines, CInterface& interface) {
  if (!ModelPlan::can_plan(model))
    throw Error("--shared-arena cannot size the arena of a model with custom layers");
  for (const detail::Machine& machine : machines) {
    interface.shared_arena_bytes = std::max(
        {interface.shared_arena_bytes, ModelPlan(model, placement, machine).arena.bytes, std::size_t{1}});
    interface.alignment = std::max(interface.alignment, machine.alignment);
  }
}

bool is_for_board(const Request& request) {
  return std::ranges::any_of(request.packed_for, [](const std::string& name) {
    return names_target(name) && target_named(name).is_board();
  });
}

class Export {
 public:
  explicit Export(const Request& request)
      : request_(&request),
        folder_((fs::weakly_canonical(fs::absolute(request.product)) / "").parent_path()),
        name_(request.chosen_name("--name", folder_.filename().string())),
        placement_(placement_of(request.placement, gpu_obstacle_in_product(is_for_board(request)))) {
    if (placement_.names_gpu() && (request.loadable || request.in_place || request.shares_arena))
      throw UsageError(
          "an export with GpuAcc embeds its weights and has its own arena: leave out --loadable, "
          "--in-place and --shared-arena, or use the library");
    if (placement_.names("CpuEigen"))
      throw UsageError("an export holds no Eigen; `ingot compile` writes a header for CpuEigen");
    if (std::error_code ignored; fs::exists(folder_, ignored) && !fs::is_directory(folder_, ignored))
      throw Error(cat(request.product.string(), ": cannot write it: it is not a folder"));
    if (request.prebuilt) toolchain_ = toolchain_for_library();
    machines_ =
        toolchain_ ? std::vector{toolchain_->machine()} : request.machines({"host", baseline_machine()});
    roots_.push_back(xsimd_folder());
    if (has_self_test_ && request.input_files.empty() && !has_host_compiler()) {
      warn("the export gets no self-test, since that needs a C++ compiler: install the package g++");
      has_self_test_ = false;
    }
    if (placement_.names_gpu()) roots_.push_back(Toolchain::find(target_named("host")).opencl_folder());
  }

  void run() {
    Package package = Package::in(folder_, request_->prebuilt);
    Model model = load_model(*request_);
    check_pins(placement_, model);
    if (toolchain_) toolchain_ = toolchain_->with_headers(model.headers);
    const CInterface interface = interface_for(model);
    std::vector<FileContent> files = sources(interface, model);
    std::vector<FileContent> extras = interface.examples(has_self_test_);
    if (toolchain_) {
      const FileContent library{cat("lib", name_, ".a"), build_archive(*toolchain_, files, name_ + "_")};
      std::erase_if(files, [&](const FileContent& file) {
        return file.path != name_ + ".h" && file.path.filename() != "LICENSE";
      });
      std::ranges::for_each(files, seal);
      if (const std::string core = arduino_core(toolchain_->processor_flags()); !core.empty())
        extras.insert(extras.end(), {{"src" / files[0].path, files[0].bytes},
                                     {fs::path("src") / core / library.path, library.bytes}});
      files.push_back(library);
    } else {
      std::ranges::for_each(files, seal);
    }
    for (const detail::Machine& machine :
         request_->in_place&& ModelPlan::can_plan(model) ? machines_ : std::vector<detail::Machine>{})
      files.push_back(
          {cat(name_, "_for_", name_of(machine), ".weights"), about(request_->model.string(), [&] {
             return packed_weight_file(ModelPlan(model, placement_, machine), model);
           })});
    if (placement_.names_gpu())
      package.on_opencl.insert(name_);
    else
      package.on_opencl.erase(name_);
    package.models[name_] = package.models[name_] || has_self_test_;
    std::ranges::move(package.files(), std::back_inserter(extras));
    write(std::move(files), std::move(extras), model);
  }

 private:
  [[nodiscard]] Toolchain toolchain_for_library() const {
    const std::vector<std::string>& named = request_->packed_for;
    if (named.size() > 1 || (named.size() == 1 && !names_target(named[0])))
      throw UsageError(
          "--prebuilt needs one --target that can be compiled for, such as cortex-m4; --flags adjusts it");
    const std::string macro = "-D" + upper_case(name_);
    const auto in_section = [&](const char* ending) {
      return cat("=__attribute__((section(\".bss.", name_, ending, "\")))");
    };
    return Toolchain::find(target_named(named.empty() ? "host" : named[0]))
        .for_library(request_->processor_flags, {macro + "_DEBUG", macro + "_MEMORY" + in_section("_memory"),
                                                 macro + "_FAST_MEMORY" + in_section("_fast_memory")});
  }

  [[nodiscard]] bool embeds_weights() const { return !request_->loadable && !request_->in_place; }

  CInterface interface_for(const Model& model) {
    CInterface interface{name_,
                         placement_.spelled(),
                         "",
                         ports_of(model),
                         request_->loadable,
                         request_->in_place,
                         placement_.reuse_inputs,
                         request_->has_hook};
    if (!request_->loadable) check_tuned_for(model, machines_);
    if (request_->ram_limit || request_->shares_arena) {
      Model running = model;
      if (embeds_weights()) specialize(running);
      if (request_->ram_limit)
        placement_ = fitted_to_ram(running, placement_, machines_, *request_->ram_limit);
      if (request_->shares_arena) plan_shared_arena(running, placement_, machines_, interface);
    }
    interface.policies = placement_.policies();
    interface.fast_bytes = placement_.fast_bytes;
    if (placement_.names_gpu()) interface.backends_without_gpu = placement_.without_gpu().spelled();
    for (const detail::Machine& machine :
         embeds_weights() && ModelPlan::can_plan(model) ? machines_ : std::vector<detail::Machine>{})
      interface.machines.push_back(name_of(machine));
    if (!request_->packed_for.empty()) kernels_ = KernelFamilies(machines_);
    interface.lacks_kernels = kernels_.condition_for_others();
    if (toolchain_) interface.prebuilt_for = join(toolchain_->processor_flags(), " ");
    return interface;
  }

  // The C header comes first.
  std::vector<FileContent> sources(const CInterface& interface, Model& model) const {
    std::vector<FileContent> files = {{name_ + ".h", interface.header()},
                                      {name_ + ".cpp", interface.source()}};
    if (has_self_test_)
      files.push_back({name_ + "_self_test.cpp", self_test_for(interface, model, placement_, *request_)});
    add_users_headers(model, name_, include_folders(), files);
    const std::string source = request_->model.filename().string();
    const ModelFiles headers{&model, name_ + "_model", source, placement_, {}};
    if (request_->in_place)
      files.push_back({name_ + "_model.hpp",
                       emit_header(model, name_ + "_model", source, {.numbers = NumbersAre::left_out})});
    else if (!toolchain_ || interface.machines.empty())
      files.push_back(std::move(headers.for_header(name_ + "_model.hpp").front()));
    for (std::size_t i = 0; i < interface.machines.size(); ++i) {
      files.push_back({cat(name_, "_model_for_", interface.machines[i], ".hpp"),
                       about(request_->model.string(), [&] { return headers.packed_header(machines_[i]); })});
    }
    add_library_headers(files, roots_, kernels_);
    add_licences(files, kernels_.has_vectors());
    if (placement_.names_gpu()) add_licence(files, "CL", roots_.back(), "opencl-clhpp-headers");
    return files;
  }

  void write(std::vector<FileContent> files, std::vector<FileContent> extras, const Model& model) const {
    const auto check = [&](const FileContent& file) {
      std::vector<fs::path> read = request_->sources(model.other_files);
      for (const fs::path& root : roots_) read.push_back(root / file.path);
      if (std::error_code ignored; fs::exists(folder_ / file.path, ignored))
        check_writable(folder_ / file.path, read);
    };
    std::ranges::for_each(files, check);
    check_replaceable(folder_, files);
    const std::vector<fs::path> stale = add_unsealed(folder_, std::move(extras), files);
    for (FileContent& file : files) file.path = folder_ / file.path;
    write_tree(files);
    for (const fs::path& path : stale) fs::remove(path);
  }

  const Request* request_;
  fs::path folder_;
  std::string name_;
  bool has_self_test_ = !request_->no_self_test;
  Placement placement_;
  std::optional<Toolchain> toolchain_;  // of a prebuilt library
  std::vector<detail::Machine> machines_;
  KernelFamilies kernels_;
  std::vector<fs::path> roots_ = find_header_folders();
};

}  // namespace

void export_command(const Request& request) { Export(request).run(); }

}  // namespace ingot::tool
