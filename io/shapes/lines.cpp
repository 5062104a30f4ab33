#include "io/shapes/lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/language/lexer.h"
#include "core/language/limits.h"
#include "io/files.h"

namespace jetspan::detail {
namespace {

bool is_blank(char byte) { return byte == ' ' || ('\t' <= byte && byte <= '\r'); }

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<double> take_number(std::string_view& text) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

void refuse_line(const std::string& name, int line, std::string_view message) {
  throw PlacedError(fmt::format("{}:{}: {}", name, line, message));
}

std::string part_name(std::string_view text, std::string_view prefix) {
  std::string name(text.substr(0, max_name_bytes - prefix.size()));
  if (name.empty() || is_valid_name(name)) return name;
  const auto replace = [&](const auto& test) { std::ranges::replace_if(name, test, '_'); };
  replace([](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  if (!is_valid_name("a" + name)) replace([](unsigned char byte) { return byte >= 0x80; });
  return is_valid_name(name) ? name : std::string(prefix) + name;
}

Lines::Lines(const std::string& name, std::string_view contents) : name_(name), contents_(contents) {
  require_plain_text(name, contents);
  if (contents_.starts_with("\xEF\xBB\xBF")) contents_.remove_prefix(3);
}

bool Lines::advance() {
  if (contents_.empty()) return false;
  const auto size = std::ranges::find_if(contents_, [](char byte) { return byte == '\n' || byte == '\r'; }) -
                    contents_.begin();
  rest_ = contents_.substr(0, size);
  contents_.remove_prefix(size);
  contents_.remove_prefix(contents_.starts_with("\r\n") ? 2 : contents_.empty() ? 0 : 1);
  ++line_;
  return true;
}

std::string_view Lines::word() {
  rest_ = trimmed(rest_);
  const std::string_view found = rest_.substr(0, std::ranges::find_if(rest_, is_blank) - rest_.begin());
  rest_.remove_prefix(found.size());
  return found;
}

double Lines::number() {
  const std::string_view whole = word();
  std::string_view left = whole;
  const std::optional<double> value = take_number(left);
  if (!value || !left.empty())
    refuse(whole.empty() ? "a number is missing"
                         : fmt::format("'{:.40}' is no finite number{}", whole,
                                       left.starts_with(',') ? "; save the file with decimal points" : ""));
  return *value;
}

}  // namespace jetspan::detail
