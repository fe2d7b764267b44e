#include "emulation/footprint.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "error.hpp"

namespace ingot::tool {
namespace {

class Elf {
 public:
  explicit Elf(const fs::path& path) : bytes_(read_file(path)), header_(at<Elf32_Ehdr>(0)) {
    for (std::size_t i = 0; i < header_.e_shnum; ++i)
      sections.push_back(at<Elf32_Shdr>(header_.e_shoff + i * sizeof(Elf32_Shdr)));
  }

  std::vector<Elf32_Shdr> sections;

  [[nodiscard]] std::string_view name(const Elf32_Shdr& section) const {
    return text(header_.e_shstrndx, section.sh_name);
  }

  [[nodiscard]] std::string contents(const Elf32_Shdr& section) const {
    return bytes_.substr(section.sh_offset, section.sh_size);
  }

  // Those in one section whose mangled names hold `part`.
  [[nodiscard]] std::vector<Elf32_Sym> symbols(std::size_t section, std::string_view part) const {
    const auto table = std::ranges::find(sections, Elf32_Word{SHT_SYMTAB}, &Elf32_Shdr::sh_type);
    if (table == sections.end()) throw Error("the image's sizes cannot be counted: it has no symbols");
    std::vector<Elf32_Sym> found;
    for (std::size_t offset = 0; offset < table->sh_size; offset += sizeof(Elf32_Sym)) {
      const auto symbol = at<Elf32_Sym>(table->sh_offset + offset);
      if (symbol.st_shndx == section && text(table->sh_link, symbol.st_name).find(part) != std::string::npos)
        found.push_back(symbol);
    }
    return found;
  }

 private:
  template <class T>
  [[nodiscard]] T at(std::size_t offset) const {
    if (offset + sizeof(T) > bytes_.size()) throw Error("the linker did not write a 32-bit ELF file");
    T value;
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return value;
  }

  [[nodiscard]] std::string_view text(std::size_t table, std::size_t offset) const {
    return &bytes_.at(sections.at(table).sh_offset + offset);
  }

  std::string bytes_;
  Elf32_Ehdr header_;
};

// Packed weights and tables have symbols. Where the compiler packed them, the constants that are read as they
// stand are string literals, which have none, so they are found by their bytes.
std::int64_t model_bytes_in(const Elf& elf, std::size_t index, const Model& model) {
  const Elf32_Shdr& section = elf.sections[index];
  const std::string all = elf.contents(section);
  std::vector<bool> in_table(all.size());
  const std::vector<Elf32_Sym> linked = elf.symbols(index, "ingot_packed_weights");
  for (const std::vector<Elf32_Sym>& tables : {linked, elf.symbols(index, "EmbeddedTable")}) {
    for (const Elf32_Sym& table : tables) {
      for (std::size_t i = 0; i < table.st_size; ++i)
        in_table.at(table.st_value - section.sh_addr + i) = true;
    }
  }
  std::string rest;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!in_table[i]) rest += all[i];
  }
  // The longest first, since a short constant may also occur within a long one.
  std::vector<std::string_view> constants;
  for (const ModelTensor& tensor : model.tensors) {
    if (tensor.is_constant() && linked.empty()) constants.emplace_back(tensor.values);
  }
  std::ranges::sort(constants, std::greater{}, &std::string_view::size);
  for (const std::string_view values : constants) {
    if (const std::size_t place = rest.find(values); place != std::string::npos)
      rest.erase(place, values.size());
  }
  return std::ssize(all) - std::ssize(rest);
}

}  // namespace

Footprint footprint_of(const fs::path& image, const Model& model) {
  const Elf elf(image);
  Footprint footprint;
  for (std::size_t index = 0; index < elf.sections.size(); ++index) {
    const Elf32_Shdr& section = elf.sections[index];
    const std::string_view name = elf.name(section);
    if ((section.sh_flags & SHF_ALLOC) == 0) continue;
    if (section.sh_type != SHT_NOBITS) footprint.flash_bytes += section.sh_size;
    if (name == ".data" || name == ".bss") footprint.static_ram_bytes += section.sh_size;
    if (name == ".rodata") footprint.model_bytes = model_bytes_in(elf, index, model);
  }
  return footprint;
}

}  // namespace ingot::tool
