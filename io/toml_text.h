#pragma once

// Strings as TOML writes them.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/language/text.h"

namespace jetspan::detail {

inline std::string quoted(const Text& text) {
  std::string result = "\"";
  for (const char byte : text.value) {
    if (static_cast<unsigned char>(byte) < ' ' || byte == '"' || byte == '\\' || byte == '\x7F')
      result += fmt::format("\\u{:04X}", static_cast<int>(byte));
    else
      result += byte;
  }
  return result + '"';
}

inline std::string quoted_list(const std::vector<Text>& texts) {
  std::vector<std::string> items;
  for (const Text& text : texts) items.push_back(quoted(text));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace jetspan::detail
