#include "model/model_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "io/descriptor.hpp"
#include "limits.hpp"

namespace ingot::tool {

ModelFile::ModelFile(const fs::path& path) {
  std::error_code ignored;
  const std::size_t size = fs::is_regular_file(path, ignored) ? fs::file_size(path, ignored) : 0;
  if (size >= 1 << 20 && size <= limits::file_bytes) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
        start != MAP_FAILED) {
      mapped_ = {static_cast<const char*>(start), size};
      check_start(Content::model, mapped_.substr(0, 1 << 16), path);
      return;
    }
  }
  read_ = read_file_of(Content::model, path);
}

ModelFile::~ModelFile() {
  if (!mapped_.empty()) munmap(const_cast<char*>(mapped_.data()), mapped_.size());
}

void ModelFile::release() const {
  if (!mapped_.empty()) madvise(const_cast<char*>(mapped_.data()), mapped_.size(), MADV_DONTNEED);
}

}  // namespace ingot::tool
