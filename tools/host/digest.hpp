#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ingot::tool {

// 128-bit FNV-1a over a list of strings. It tells contents apart; it does not resist forgery.
class Digest {
 public:
  Digest& add(std::string_view bytes) {
    mix(std::to_string(bytes.size()) + ":");
    mix(bytes);
    return *this;
  }

  [[nodiscard]] std::string hex() const {
    std::string text;
    for (int shift = 124; shift >= 0; shift -= 4)
      text += "0123456789abcdef"[static_cast<unsigned>(state_ >> shift) % 16];
    return text;
  }

 private:
  void mix(std::string_view bytes) {
    __uint128_t state = state_;
    for (const char byte : bytes)
      state = (state ^ static_cast<unsigned char>(byte)) * ((__uint128_t{1} << 88) + 0x13b);
    state_ = state;
  }

  __uint128_t state_ = (__uint128_t{0x6c62272e07bb0142} << 64) + 0x62b821756295c58d;
};

}  // namespace ingot::tool
