#pragma once

#include <string>

namespace jetspan::detail {

/// "1 body" or "2 bodies". The plural is the noun with an s, unless it is given.
inline std::string counted(std::size_t count, const std::string& noun, const std::string& plural = "") {
  return std::to_string(count) + " " + (count == 1 ? noun : plural.empty() ? noun + "s" : plural);
}

}  // namespace jetspan::detail
