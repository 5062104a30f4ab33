#include "core/language/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/language/limits.h"

namespace jetspan::detail {
namespace {

using Sign = Token::Kind;

struct SignSpelling {
  std::string_view spelling;
  Sign kind;
};

// A sign comes before any that it starts with.
constexpr SignSpelling signs[] = {
    {"**", Sign::power},
    {"<=", Sign::less_equal},
    {">=", Sign::greater_equal},
    {"==", Sign::equal},
    {"+", Sign::plus},
    {"-", Sign::minus},
    {"*", Sign::times},
    {"/", Sign::divide},
    {"^", Sign::power},
    {"(", Sign::open},
    {")", Sign::close},
    {"[", Sign::open_list},
    {"]", Sign::close_list},
    {",", Sign::comma},
    {".", Sign::dot},
    {"'", Sign::prime},
    {"=", Sign::equal},
    {"<", Sign::less},
    {">", Sign::greater},
    {"\u2212", Sign::minus},
    {"\u2013", Sign::minus},
    {"\u2010", Sign::minus},
    {"\u2011", Sign::minus},
    {"\u00D7", Sign::times},
    {"\u00B7", Sign::times},
    {"\u22C5", Sign::times},
    {"\u2217", Sign::times},
    {"\u2219", Sign::times},
    {"\u00F7", Sign::divide},
    {"\u2215", Sign::divide},
    {"\u2044", Sign::divide},
    {"\u2264", Sign::less_equal},
    {"\u2A7D", Sign::less_equal},
    {"\u2265", Sign::greater_equal},
    {"\u2A7E", Sign::greater_equal},
    {"\u2032", Sign::prime},
    {"\u2019", Sign::prime},
    {"\u2033", Sign::prime},
    {"\u2034", Sign::prime},
};

constexpr std::string_view spaces[] = {" ",      "\t",     "\r",     "\n",     "\u00A0", "\u2002",
                                       "\u2003", "\u2009", "\u200A", "\u200B", "\u202F"};
constexpr std::array<std::string_view, 10> raised_digits = {"\u2070", "\u00B9", "\u00B2", "\u00B3", "\u2074",
                                                            "\u2075", "\u2076", "\u2077", "\u2078", "\u2079"};
constexpr std::string_view raised_minus = "\u207B";

struct SignAdvice {
  std::string_view spelling, fix;
};

constexpr SignAdvice sign_advice[] = {
    {"\u2202", "write a derivative as u_x or diff(u, x)"},
    {"\u2207", "write grad(u), div(U), curl(U) or laplace(u)"},
    {"\u2206", "write laplace(u)"},
    {"\u221A", "write sqrt(x)"},
    {"\u222B", "write integral(u)"},
    {"\u221E", "write inf"},
    {"\u2014", "write - for a minus"},
    {"||", "write 'or'"},
    {"&", "write 'and'"},
    {"|", "write abs(u) for an absolute value"},
    {"!=", "tests are < <= > >=, joined by 'and', 'or' and 'not'"},
    {"!", "write 'not' for a negation"},

    {"{", "write u_xx for u_{xx}, and group with ( and )"},
    {"}", "group with ( and )"},
    {"\\", "LaTeX is not read; write a/b, sin(x), pi, u_x"},
    {"$", "LaTeX is not read; write a/b, sin(x), pi, u_x"},
    {";", "give each equation a string of its own"},
    {"?", "write if(test, a, b)"},
    {"#", "put comments outside the quotes"},
};

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// The length of the letter that `rest` starts with, or 0. Accented Latin, Greek and Cyrillic letters count.
std::size_t letter_length(std::string_view rest) {
  if (rest.empty()) return 0;
  const auto first = static_cast<unsigned char>(rest[0]);
  if (first == '_' || (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z')) return 1;
  if (rest.starts_with("\u210F")) return 3;  // h-bar
  if ((first & 0xE0U) != 0xC0U || rest.size() < 2 || !is_continuation(rest[1])) return 0;
  const unsigned code = (first & 0x1FU) << 6U | (static_cast<unsigned char>(rest[1]) & 0x3FU);
  const bool latin = code == 0xB5 || (code >= 0xC0 && code <= 0x24F && code != 0xD7 && code != 0xF7);
  return latin || (code >= 0x391 && code <= 0x4FF) ? 2 : 0;
}

std::size_t name_length(std::string_view rest) {
  std::size_t length = letter_length(rest);
  while (length > 0 && length < rest.size()) {
    const std::size_t step = is_digit(rest[length]) ? 1 : letter_length(rest.substr(length));
    if (step == 0) break;
    length += step;
  }
  return length;
}

class Lexer {
 public:
  explicit Lexer(const Text& text) : text_(text), rest_(text.value) {}

  std::vector<Token> run() {
    while (!rest_.empty())
      if (!space() && !number() && !name() && !sign() && !superscript()) refuse();
    take(Sign::end, 0);
    return std::move(tokens_);
  }

 private:
  std::size_t offset() const { return text_.value.size() - rest_.size(); }

  bool take(Sign kind, std::size_t length, double value = 0) {
    tokens_.push_back({kind, rest_.substr(0, length), offset(), value});
    rest_.remove_prefix(length);
    return true;
  }

  bool space() {
    const auto* found =
        std::ranges::find_if(spaces, [&](std::string_view s) { return rest_.starts_with(s); });
    if (found == std::end(spaces)) return false;
    rest_.remove_prefix(found->size());
    return true;
  }

  bool number() {
    if (!is_digit(rest_[0]) && !(rest_[0] == '.' && rest_.size() > 1 && is_digit(rest_[1]))) return false;
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail(text_, offset(), "this number is outside the range of double precision");
    const std::string_view after = rest_.substr(end - rest_.data());
    if (after.starts_with("e\u2212") || after.starts_with("E\u2212"))
      fail(text_, offset(), "write the exponent with a plain minus, as in 1e-3");
    return take(Sign::number, end - rest_.data(), value);
  }

  bool name() {
    const std::size_t length = name_length(rest_);
    if (length > max_name_bytes)
      fail(text_, offset(), fmt::format("this name is longer than the limit of {} bytes", max_name_bytes));
    return length > 0 && take(Sign::name, length);
  }

  bool sign() {
    for (const auto& [spelling, kind] : signs)
      if (rest_.starts_with(spelling))
        return take(kind, spelling.size(), spelling == "\u2033" ? 2 : spelling == "\u2034" ? 3 : 1);
    return false;
  }

  bool superscript() {
    const std::size_t start = rest_.starts_with(raised_minus) ? raised_minus.size() : 0;
    std::size_t length = start;
    double value = 0;
    for (;;) {
      const auto* digit = std::ranges::find_if(
          raised_digits, [&](std::string_view raised) { return rest_.substr(length).starts_with(raised); });
      if (digit == raised_digits.end()) break;
      value = 10 * value + static_cast<double>(digit - raised_digits.begin());
      length += digit->size();
    }
    return length > start && take(Sign::superscript, length, start > 0 ? -value : value);
  }

  [[noreturn]] void refuse() const {
    for (const auto& [spelling, fix] : sign_advice)
      if (rest_.starts_with(spelling))
        fail(text_, offset(), fmt::format("'{}' is not understood; {}", spelling, fix));
    std::size_t length = 1;
    while (length < rest_.size() && is_continuation(rest_[length])) ++length;
    if (static_cast<unsigned char>(rest_[0]) < ' ')
      fail(text_, offset(), "a control character is not understood; in TOML a backslash starts an escape");
    fail(text_, offset(),
         fmt::format("'{}' is not understood; retype this with plain letters, digits and + - * / ^",
                     rest_.substr(0, length)));
  }

  const Text& text_;
  std::string_view rest_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(const Text& text) {
  if (text.value.size() > max_expression_bytes)
    fail(text, fmt::format("this expression has {} bytes, and the limit is {}; move parts of it to [define]",
                           text.value.size(), max_expression_bytes));
  return Lexer(text).run();
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= max_name_bytes && name_length(name) == name.size() &&
         name != "and" && name != "or" && name != "not";
}

}  // namespace jetspan::detail
