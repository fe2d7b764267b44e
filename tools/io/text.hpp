// Text files, however they were saved.
#pragma once

#include <string>
#include <string_view>

namespace ingot::tool {

// Without a byte-order mark, in UTF-8, and with every line ended by \n alone.
std::string plain_lines(std::string_view bytes);

// Takes the first token off `text`. Empty at the end.
std::string_view take_token(std::string_view& text, std::string_view delimiters);

}  // namespace ingot::tool
