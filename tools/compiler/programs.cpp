#include "compiler/programs.hpp"

#include <sched.h>

#include "compiler/step_units.hpp"
#include "emit/header.hpp"
#include "emit/linked_data.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::clamp(CPU_COUNT(&cores), 1, 8) : 1;
}

Unit unit_of(std::string source, std::string header = "", std::string prelude = "") {
  Unit unit{"model.cpp", {}, std::move(prelude)};
  unit.files.push_back({"model.cpp", std::move(source)});
  unit.files.push_back({"model.hpp", std::move(header)});
  return unit;
}

}  // namespace

std::vector<Unit> ProgramSources::for_linux(Purpose purpose) const {
  const std::string prelude =
      "#include <cstdio>\n#include <memory>\n#include <ingot/ingot.hpp>\n#include <ingot/weight_file.hpp>\n";
  const std::string arguments = "model::Model, " + placement->spelled();
  const auto with_model = [&](const char* runner, const std::string& code) {
    const HeaderOptions options{
        .numbers = purpose == Purpose::pack ? NumbersAre::literals : NumbersAre::left_out,
        .takes_weight_files = plan == nullptr};
    return unit_of(
        cat(placement->includes(), "#include \"", runner, ".hpp\"\n#include \"model.hpp\"\n\n", code),
        emit_header(*model, "model", "a model", options), prelude);
  };
  if (purpose == Purpose::pack)
    return {with_model("packing",
                       cat("int main() { return ingot::runner::serve_packed<", arguments, ">(); }\n"))};
  if (purpose == Purpose::describe) {
    return {with_model(
        "describe",
        cat("int main() {\n  ingot::runner::describe<", arguments, placement->policies(),
            ">([](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); });\n}\n"))};
  }

  std::vector<Unit> units;
  std::string code = purpose == Purpose::mark_steps ? "#include \"marks.hpp\"\n" : "";
  std::string policies = placement->policies();
  if (plan != nullptr) {
    const StepUnits steps(*plan, usable_cores());
    for (const std::string& source : steps.sources) units.push_back(unit_of(source, "", prelude));
    code += cat("inline constexpr char elsewhere[] = \"", steps.elsewhere, "\";\n");
    policies += cat(", InPlace, InParts<", packing->key, "U, elsewhere>");
  } else {
    policies += ", Loadable";
  }
  if (purpose == Purpose::observe || purpose == Purpose::mark_steps)
    policies += purpose == Purpose::observe ? ", Hooked<Observer<Streams>>" : ", Hooked<MarkSteps>";
  units.push_back(with_model(
      "hosted", cat(code, "namespace ingot::runner {\nRunnable* make_model() { return make_hosted<",
                    arguments, policies, ">(); }\n}\n")));
  if (purpose == Purpose::library)
    units.push_back({"library.cpp"});
  else
    units.push_back(
        {"runner.cpp",
         {{"runner.cpp", "#include \"main.cpp\"\n#include \"measure.cpp\"\n#include \"serve.cpp\"\n"}}});
  return units;
}

std::vector<Unit> ProgramSources::for_board(Purpose purpose) const {
  const std::string arguments = "model::Model, " + placement->spelled();
  const std::string network = cat("Running<ingot::Network<", arguments, placement->policies());
  const std::map<Purpose, std::string> images = {
      {Purpose::run, network + ">>"},
      {Purpose::observe, cat("Observing<", arguments, placement->policies(), ">")},
      {Purpose::mark_steps, network + ", ingot::Hooked<MarkSteps>>>"},
      {Purpose::describe, cat("Describing<", arguments, placement->policies(), ">")},
      {Purpose::pack, cat("Packing<Empty, send, stop, ", arguments, ">")},
      {Purpose::empty, "Empty"}};
  std::string source =
      cat(placement->includes(), purpose == Purpose::pack ? "#include \"packing.hpp\"\n" : "",
          "#include \"on_board.hpp\"\n#include \"model.hpp\"\n\nnamespace ingot::runner {\n",
          "using Image = ", images.at(purpose), ";\n");
  for (const char* function : {"receive_inputs", "infer", "send_outputs"})
    source += cat("void ", function, "() { Image::", function, "(); }\n");
  source += "}\n";

  std::vector<Unit> units = {{"startup.cpp"}, {"harness.cpp"}};
  HeaderOptions options{.takes_weight_files = false};
  if (purpose == Purpose::empty) {
    units.push_back(unit_of(source));
    return units;
  }
  if (packing != nullptr) {
    constexpr const char* symbol = "ingot_packed_weights";
    options.numbers = NumbersAre::left_out;
    options.packed = {{packing->key, packing->statistics, symbol}};
    options.has_port_scales = false;
    Unit& data = units.emplace_back(
        unit_of(define_from_file(symbol, "weights.bin", 0, packing->size(), plan->machine.alignment)));
    data.files.push_back({"weights.bin", packing->bytes()});
  }
  units.push_back(unit_of(source, emit_header(*model, "model", "a model", options)));
  return units;
}

}  // namespace ingot::tool
