// Text tensor files, as people save them.
#include "io/text_tensor.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "error.hpp"

namespace ingot::tool {
namespace {

using namespace std::string_literals;
using Doubles = std::vector<double>;

PortInfo port_of(ElementType type, int count = 4) { return {"input", "7", {type, {count}}, 1}; }

Doubles parsed(const std::string& text, ElementType type = ElementType::float32) {
  const TensorData data = parse_text_tensor("x.txt", text, port_of(type), {type});
  Doubles values(data.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = data.at(i);
  return values;
}

std::string refusal(const std::string& text, ElementType type = ElementType::float32) {
  try {
    parsed(text, type);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("scenario: tensor files, with any separators and line ends") {
  for (const std::string& text :
       {"1 -2 3 40"s, "1,-2:3\t40\n"s, "\xef\xbb\xbf"s + "1, -2,\r\n\r\n3, 40,\r\n", "\n\n1\r-2\r3\r40"s,
        "+1 -2.0 .3e1 4.000000000000000000e+01"s, "1: -2: 3: 40"s, "1;-2\n3;40"s, R"("1","-2","3","40")"s,
        "\xff\xfe"s + "1\0 \0-\0"s + "2\0\r\0\n\0"s + "3\0 \0"s + "4\0"s + "0\0"s, "Identity:0: 1 -2 3 40 "s,
        "7: 1 -2 3 40 "s}) {
    CAPTURE(text);
    CHECK(parsed(text) == Doubles{1, -2, 3, 40});
    CHECK(parsed(text, ElementType::qasymm_s8) == Doubles{1, -2, 3, 40});
  }
  CHECK(parsed("a, b: \"c\", QAsymmU8 : 0 1 2 255 ", ElementType::qasymm_u8) == Doubles{0, 1, 2, 255});
  CHECK(parsed("-2147483648 2147483647 0 -0", ElementType::int32) == Doubles{INT32_MIN, INT32_MAX, 0, 0});
  CHECK(parsed("1e-60 inf -inf 1e-45") == Doubles{0, HUGE_VAL, -HUGE_VAL, 0x1p-149});
}

TEST_CASE("what -w writes reads back bit for bit") {
  std::mt19937 random(1);
  TensorData data;
  while (data.size() < 10'000) {
    if (const auto value = __builtin_bit_cast(float, static_cast<std::uint32_t>(random()));
        !std::isnan(value))
      data.append(value);
  }
  const std::string text = format_text_tensor("a:0", data);
  CHECK(text.starts_with("a:0, Float32 : "));
  CHECK(parse_text_tensor("y.txt", text, port_of(data.type, 10'000), {}).bytes == data.bytes);
}

TEST_CASE(
    "scenario: a wrong count or a bad token stops the run, with the file, the line and what was expected") {
  CHECK(refusal("1 2\n3\n\n") == "x.txt:2: the file has 3 values, but input '7', float[4], needs 4");
  CHECK(refusal("1 2 3\r\n4\r\n5.5\r\n6") ==
        "x.txt:3: the file has 6 values, but input '7', float[4], needs 4");
  CHECK(refusal("") == "x.txt:1: the file has 0 values, but input '7', float[4], needs 4");
  CHECK(refusal("1\n2\n3x\n4") == "x.txt:3: '3x' is not a number; input '7' needs 4 numbers");
  CHECK(refusal("n/a\n2\n3\n4").ends_with("needs 4 numbers"));
  CHECK(refusal("1,,3,4") == "x.txt:1: this row has an empty cell, which would shift the values after it");
  CHECK(refusal("1 2 3 0x10").starts_with("x.txt:1: '0x10' is not a number"));
  CHECK(refusal("1 2 3\n1e39") == "x.txt:2: '1e39' is out of range: input '7' takes Float32 values");
  CHECK(refusal("1 2 3 128", ElementType::qasymm_s8) ==
        "x.txt:1: '128' is out of range: input '7' takes QAsymmS8 values from -128 to 127");
  CHECK(refusal("1 2 3 -1", ElementType::qasymm_u8).ends_with("from 0 to 255"));
  CHECK(refusal("1 2 3 1.7", ElementType::qasymm_s8) ==
        "x.txt:1: '1.7' is not an integer, which input '7' needs");
  CHECK(refusal("1 2 3 nan", ElementType::int32).find("not an integer") != std::string::npos);
  CHECK(refusal("y, QAsymmU8 : 1 2 3 4", ElementType::qasymm_s8) ==
        "x.txt:1: it holds QAsymmU8, but input '7' needs QAsymmS8");
  CHECK(refusal("[1, 2,\n3, 4]").find("only spaces, tabs") != std::string::npos);
  CHECK(refusal("1 2\0 3 4"s).starts_with("x.txt: it is not a text, .npy, .npz or image file"));
}

TEST_CASE("a decimal comma or a header row is named as the likely cause") {
  for (const char* text : {"0,5 1,5 2 3,25", "0,5\n1,5\n2,5\n3,5\n", "0,5;1,5\n2,5;3,5", "0,5,1,5,2,5,3,5",
                           R"("0,5","1,5","2,5","3,5")", "1,5e-3\t2\t3\t4"}) {
    CAPTURE(text);
    CHECK(refusal(text).find("decimal comma") != std::string::npos);
  }
  for (const char* text : {"a,b\n1,2\n3,4", "# saved today\n1 2 3 4", "0,1\n1.5,2\n3,4", "0,1,2,3\n5,6,7,8",
                           "\"x\";\"y\"\n1;2\n3;4", "Run 7\n1 2 3 4"}) {
    CAPTURE(text);
    CHECK(refusal(text).find("header row") != std::string::npos);
  }
}

}  // namespace
}  // namespace ingot::tool
