#include "emit/package.hpp"

#include <nlohmann/json.hpp>

#include "emit/header.hpp"
#include "emit/pattern.hpp"
#include "error.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view cmake_pattern =
    R"(# Written by `ingot export`. It is an ESP-IDF component, and elsewhere gives a target for each model.
if(ESP_PLATFORM)
$component  return()
endif()

cmake_minimum_required(VERSION 3.16)
project($name $languages)
$targets)";

constexpr std::string_view source_component = R"(  idf_component_register(SRCS $sources INCLUDE_DIRS .)
  set_source_files_properties($sources PROPERTIES COMPILE_OPTIONS "-std=gnu++20;-O2")
)";
constexpr std::string_view prebuilt_component = R"(  idf_component_register(INCLUDE_DIRS .)
  target_link_libraries(${COMPONENT_LIB} INTERFACE $libraries)
)";

constexpr std::string_view source_target = R"(
add_library($name STATIC $sources)
target_include_directories($name INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_compile_features($name PRIVATE cxx_std_20)
target_compile_options($name PRIVATE -O2 -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
)";
constexpr std::string_view prebuilt_target = R"(
add_library($name INTERFACE)
target_include_directories($name INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries($name INTERFACE "${CMAKE_CURRENT_LIST_DIR}/lib$name.a" m)
)";
constexpr std::string_view opencl_libraries =
    "target_link_libraries($name INTERFACE stdc++ ${CMAKE_DL_LIBS})\n";
constexpr std::string_view example_target = R"(add_executable($name_example EXCLUDE_FROM_ALL examples/$name.c)
target_link_libraries($name_example PRIVATE $name)
)";

constexpr std::string_view zephyr_module = R"(# Written by `ingot export`.
name: $name
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
)";
constexpr std::string_view zephyr_options = R"(# Written by `ingot export`.
config INGOT_$NAME
	bool "The models of $name"
	default y
$needs)";
constexpr std::string_view zephyr_cmake = R"(# Written by `ingot export`.
if(CONFIG_INGOT_$NAME)
  zephyr_include_directories(..)
$libraryendif()
)";
constexpr std::string_view zephyr_sources = R"(  zephyr_library()
  zephyr_library_sources($sources)
  set_source_files_properties($sources PROPERTIES COMPILE_OPTIONS "-std=gnu++20;-O2")
)";

constexpr std::string_view arduino_properties = R"(name=$name
version=1.0.0
author=ingot export
maintainer=ingot export
sentence=Neural networks with a C interface.
paragraph=$paragraph
category=Data Processing
url=
architectures=*
includes=$headers
$precompiled)";

constexpr std::string_view idf_manifest = R"(# Written by `ingot export`.
version: "1.0.0"
description: Neural networks with a C interface
dependencies:
  idf: ">=5.0"
)";

std::vector<std::string> sources_of(const std::string& model, bool has_test, const char* folder = "") {
  std::vector<std::string> sources = {cat(folder, model, ".cpp")};
  if (has_test) sources.push_back(cat(folder, model, "_self_test.cpp"));
  return sources;
}

// Joins the words that `words(model, has a self-test)` gives for each model.
std::string for_each_model(const Package& package, const char* separator, auto words) {
  std::vector<std::string> all;
  all.reserve(package.models.size());
  for (const auto& [model, has_test] : package.models) all.push_back(words(model, has_test));
  return join(all, separator);
}

std::string with_each_name(const Package& package, const char* separator, std::string_view pattern) {
  return for_each_model(package, separator, [&](const std::string& model, bool /*has_test*/) {
    return filled_in(pattern, model);
  });
}

std::string all_sources(const Package& package, const char* folder) {
  return for_each_model(package, " ", [&](const std::string& model, bool has_test) {
    return join(sources_of(model, has_test, folder), " ");
  });
}

std::string platformio_manifest(const Package& package) {
  std::vector<std::string> filter = {"-<*>"};
  std::vector<std::string> flags = {package.is_prebuilt ? "-L." : "-std=gnu++20"};
  for (const auto& [model, has_test] : package.models) {
    for (const std::string& source :
         package.is_prebuilt ? std::vector<std::string>{} : sources_of(model, has_test))
      filter.push_back(cat("+<", source, ">"));
    if (package.is_prebuilt) flags.push_back("-l" + model);
  }
  nlohmann::ordered_json build = {
      {"srcDir", "."}, {"includeDir", "."}, {"srcFilter", filter}, {"flags", flags}};
  if (!package.is_prebuilt) build["unflags"] = {"-std=gnu++11", "-std=gnu++14", "-std=gnu++17"};
  const nlohmann::ordered_json manifest = {
      {"name", package.name}, {"version", "1.0.0"}, {"description", "Neural networks with a C interface"},
      {"frameworks", "*"},    {"platforms", "*"},   {"build", build}};
  return manifest.dump(2) + '\n';
}

}  // namespace

Package Package::in(const fs::path& folder, bool is_prebuilt) {
  Package package{namespace_name(folder.filename().string()), is_prebuilt, {}};
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string model = entry.path().stem().string();
    if (entry.path().extension() != ".h" || model != namespace_name(model) ||
        !entry.is_regular_file(ignored) || !read_file(entry).starts_with("/* Written by `ingot export`"))
      continue;
    if (read_file(entry).find(cat(model, "_device(void)")) != std::string::npos)
      package.on_opencl.insert(model);
    const bool has[] = {fs::exists(folder / cat(model, ".cpp"), ignored),
                        fs::exists(folder / cat("lib", model, ".a"), ignored)};
    if (has[is_prebuilt ? 1 : 0])
      package.models[model] = fs::exists(folder / cat(model, "_self_test.cpp"), ignored);
    else if (has[is_prebuilt ? 0 : 1])
      throw Error(cat(folder.string(), ": it holds ", model,
                      is_prebuilt ? " as sources" : " as a prebuilt library",
                      ", and a folder holds only one kind; choose another with -o"));
  }
  return package;
}

std::vector<FileContent> Package::files() const {
  const std::string targets = for_each_model(*this, "", [&](const std::string& model, bool has_test) {
    return filled_in(cat(is_prebuilt ? prebuilt_target : source_target,
                         on_opencl.contains(model) ? opencl_libraries : "", example_target),
                     model, {{"$sources", join(sources_of(model, has_test), " ")}});
  });
  const std::string zephyr_library =
      is_prebuilt
          ? with_each_name(
                *this, "",
                "  zephyr_library_import($name_prebuilt \"${CMAKE_CURRENT_LIST_DIR}/../lib$name.a\")\n")
          : filled_in(zephyr_sources, name, {{"$sources", all_sources(*this, "../")}});
  return {
      {"CMakeLists.txt",
       filled_in(cmake_pattern, name,
                 {{"$component", std::string(is_prebuilt ? prebuilt_component : source_component)},
                  {"$sources", all_sources(*this, "")},
                  {"$libraries", with_each_name(*this, " ", "\"${CMAKE_CURRENT_LIST_DIR}/lib$name.a\"")},
                  {"$languages", is_prebuilt ? "C" : "C CXX"},
                  {"$targets", targets}})},
      {"zephyr/module.yml", filled_in(zephyr_module, name)},
      {"zephyr/Kconfig",
       filled_in(zephyr_options, name,
                 {{"$needs", is_prebuilt ? "\tselect REQUIRES_FULL_LIBC\n"
                                         : "\tselect CPP\n\tselect REQUIRES_FULL_LIBCPP\n"}})},
      {"zephyr/CMakeLists.txt", filled_in(zephyr_cmake, name, {{"$library", zephyr_library}})},
      {"library.properties", filled_in(arduino_properties, name,
                                       {{"$paragraph", is_prebuilt ? "They are built for one processor."
                                                                   : "They need a core that compiles C++20."},
                                        {"$headers", with_each_name(*this, ",", "$name.h")},
                                        {"$precompiled", is_prebuilt ? "precompiled=true\n" : ""}})},
      {"library.json", platformio_manifest(*this)},
      {"idf_component.yml", std::string(idf_manifest)}};
}

std::string arduino_core(const std::vector<std::string>& flags) {
  std::string core;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-mcpu=cortex-m")) core = flag.substr(6, flag.find_first_of("+/") - 6);
    if (flag.starts_with("-march=rv32imc")) core = "esp32c3";
  }
  return core;
}

}  // namespace ingot::tool
