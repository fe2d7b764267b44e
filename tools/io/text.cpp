#include "io/text.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/ostreamwrapper.h>

#include <algorithm>
#include <sstream>

namespace ingot::tool {
namespace {

std::string as_utf8(std::string_view bytes) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
  // Bytes that are not well formed stay, and messages show them as such.
  if (input.GetType() == rapidjson::kUTF8) return std::string(bytes.substr(input.HasBOM() ? 3 : 0));
  std::ostringstream utf8;
  rapidjson::OStreamWrapper text(utf8);
  while (input.Peek() != 0) {
    if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, text))
      text.Put('?');
  }
  if (memory.Tell() < bytes.size()) text.Put('\0');
  return utf8.str();
}

}  // namespace

std::string plain_lines(std::string_view bytes) {
  std::string text;
  for (char before = '\0'; const char character : as_utf8(bytes)) {
    if (character != '\n' || before != '\r') text += character == '\r' ? '\n' : character;
    before = character;
  }
  return text;
}

std::string_view take_token(std::string_view& text, std::string_view delimiters) {
  text.remove_prefix(std::min(text.find_first_not_of(delimiters), text.size()));
  const std::string_view token = text.substr(0, text.find_first_of(delimiters));
  text.remove_prefix(token.size());
  return token;
}

}  // namespace ingot::tool
