// Writes JSON as it goes, indented with tabs.
#pragma once

#include "ingot/text/text_writer.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Nanoseconds, written as microseconds with six decimals.
struct Microseconds {
  std::uint64_t nanoseconds = 0;
};

class JsonWriter {
 public:
  explicit JsonWriter(const TextWriter& out) : out_(out) {}

  // Starts an object's member. The key is its parts, one after the other.
  template <class... Parts>
  JsonWriter& key(const Parts&... parts) {
    text(parts...);
    out_ << ": ";
    keyed_ = true;
    return *this;
  }

  template <class... Parts>
  void text(const Parts&... parts) {
    start_value() << "\"";
    const auto escaping = [this](std::string_view part) { escape(part); };
    const TextWriter escaped(escaping);
    (escaped << ... << parts);
    out_ << "\"";
  }

  void number(std::integral auto value) { start_value() << value; }
  void number(Microseconds time) { start_value() << Decimal{time.nanoseconds, 3} << "000"; }

  // A value that is JSON already.
  void verbatim(std::string_view json) {
    start_value();
    for (const char& character : json) {
      if (character == '\n')
        new_line();
      else
        out_ << std::string_view(&character, 1);
    }
  }

  // `fill` writes the members, or the elements.
  void object(auto fill) {
    open("{");
    fill();
    close("}");
  }
  void array(auto fill) {
    open("[");
    fill();
    close("]");
  }

 private:
  [[gnu::noinline]] void open(const char* bracket) {
    start_value() << bracket;
    ++depth_;
    empty_ = true;
  }

  [[gnu::noinline]] void close(const char* bracket) {
    --depth_;
    if (!empty_) new_line();
    empty_ = false;
    out_ << bracket << (depth_ == 0 ? "\n" : "");
  }

  [[gnu::noinline]] const TextWriter& start_value() {
    if (!keyed_ && depth_ > 0) {
      if (!empty_) out_ << ",";
      new_line();
    }
    keyed_ = empty_ = false;
    return out_;
  }

  void new_line() const {
    out_ << "\n";
    for (int level = 0; level < depth_; ++level) out_ << "\t";
  }

  [[gnu::noinline]] void escape(std::string_view part) const {
    each_character(part, [&](std::string_view one) {
      if (is_control(one)) {
        const char digits[] = {static_cast<char>('0' + one[0] / 16), "0123456789abcdef"[one[0] % 16], '\0'};
        out_ << "\\u00" << digits;
      } else {
        out_ << (one == "\"" || one == "\\" ? "\\" : "") << one;
      }
    });
  }

  TextWriter out_;
  int depth_ = 0;
  bool empty_ = true;
  bool keyed_ = false;
};

}  // namespace ingot::inline INGOT_ISA::detail
