#pragma once

#include <string_view>
#include <vector>

#include "core/language/text.h"

namespace jetspan::detail {

struct Token {
  // clang-format off
  enum class Kind {
    number, name, plus, minus, times, divide, power, open, close, open_list, close_list, comma, dot, prime,
    equal, less, less_equal, greater, greater_equal,
    superscript,  ///< An exponent in raised digits. `value` holds it.
    end,
  };
  // clang-format on

  Kind kind = Kind::end;
  std::string_view spelling;  ///< Points into the text.
  std::size_t offset = 0;
  double value = 0;
};

/// The last token is `end`. Typeset signs with one meaning, such as a Unicode minus, become the plain ones;
/// any other is an error that shows what to write.
std::vector<Token> tokenize(const Text& text);

/// Whether an expression can refer to something by this name.
bool is_valid_name(std::string_view name);

}  // namespace jetspan::detail
