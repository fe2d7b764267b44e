#pragma once

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// Success, or why something was refused. It only points to its strings.
class Status {
 public:
  constexpr Status() = default;
  constexpr Status(const char* reason, const char* subject = "") : reason_(reason), subject_(subject) {}

  [[nodiscard]] constexpr bool ok() const { return reason_[0] == '\0'; }
  [[nodiscard]] constexpr const char* reason() const { return reason_; }
  // The name of the node or tensor at fault, where there is one.
  [[nodiscard]] constexpr const char* subject() const { return subject_; }

 private:
  const char* reason_ = "";
  const char* subject_ = "";
};

}  // namespace ingot::inline INGOT_ISA
