#pragma once

#include "io/formats.hpp"

namespace ingot::tool {

// A model's file. A regular one is mapped, so that it takes memory only while its parts are read.
class ModelFile {
 public:
  // Throws an Error if it cannot be read, or is no model.
  explicit ModelFile(const fs::path& path);
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;
  ~ModelFile();

  [[nodiscard]] std::string_view bytes() const { return mapped_.empty() ? read_ : mapped_; }
  // Gives back the memory of the parts that have been read. They can still be read again.
  void release() const;

 private:
  std::string read_;
  std::string_view mapped_;
};

}  // namespace ingot::tool
