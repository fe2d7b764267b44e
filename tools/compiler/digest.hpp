#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <iomanip>

#include "format.hpp"

namespace ingot::tool {

// 128 bits that tell lists of strings apart. They do not resist forgery.
class Digest {
 public:
  Digest& add(std::string_view bytes) {
    const XXH128_hash_t own = XXH3_128bits(bytes.data(), bytes.size());
    parts_ += cat(own.high64, " ", own.low64, ";");
    return *this;
  }

  [[nodiscard]] std::string hex() const {
    const XXH128_hash_t all = XXH3_128bits(parts_.data(), parts_.size());
    return cat(std::hex, std::setfill('0'), std::setw(16), all.high64, std::setw(16), all.low64);
  }

 private:
  std::string parts_;
};

}  // namespace ingot::tool
