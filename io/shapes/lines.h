#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jetspan::detail {

std::string_view trimmed(std::string_view text);
/// Removes a finite number from the start of a text, if it starts with one.
std::optional<double> take_number(std::string_view& text);
/// Throws "name:line: message".
[[noreturn]] void refuse_line(const std::string& name, int line, std::string_view message);

/// What a layer, an id or a group is called in a condition. `prefix` goes before one that starts with a
/// digit.
std::string part_name(std::string_view text, std::string_view prefix);

/// Goes through a text by lines, and through each by words.
class Lines {
 public:
  Lines(const std::string& name, std::string_view contents);

  /// False at the end.
  bool advance();
  int line() const { return line_; }
  /// What is left of the line, without blanks round it.
  std::string_view rest() const { return trimmed(rest_); }
  /// Empty at the end of the line.
  std::string_view word();
  /// The next word, which must be one.
  double number();
  [[noreturn]] void refuse(std::string_view message) const { refuse_line(name_, line_, message); }

 private:
  const std::string& name_;
  std::string_view contents_, rest_;
  int line_ = 0;
};

}  // namespace jetspan::detail
