// An importer's translators, by the names of their operators.
#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::tool {

template <class Translator>
class TranslatorTable {
 public:
  TranslatorTable(std::initializer_list<std::span<const Translator>> families) {
    for (const auto family : families) {
      for (const Translator& translator : family) by_name_.emplace(translator.operator_name, &translator);
    }
  }

  // Null for an operator that is not supported.
  [[nodiscard]] const Translator* find(std::string_view operator_name) const {
    const auto found = by_name_.find(operator_name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  [[nodiscard]] std::vector<std::string> sorted_names() const {
    std::vector<std::string> names;
    names.reserve(by_name_.size());
    for (const auto& entry : by_name_) names.emplace_back(entry.first);
    return names;
  }

 private:
  std::map<std::string_view, const Translator*> by_name_;
};

}  // namespace ingot::tool
