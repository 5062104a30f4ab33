#include "jetspan/expression.h"

#include <fmt/format.h>

#include <cmath>

#include "core/language/lexer.h"

namespace jetspan {
namespace {

// An operand longer than this gets a name, which also keeps the nesting of any one text within the limit.
constexpr std::size_t longest_operand = 160;

// Equal texts get equal names, with no counter to share between threads. Two 64-bit hashes make a clash
// between different texts unthinkable.
std::string generated_name(std::string_view text) {
  std::uint64_t first = 0xCBF29CE484222325ULL, second = text.size();
  for (const char byte : text) {
    first = (first ^ static_cast<unsigned char>(byte)) * 0x100000001B3ULL;
    second = (second + static_cast<unsigned char>(byte)) * 0x9E3779B97F4A7C15ULL;
    second ^= second >> 29;
  }
  return fmt::format("part{:016x}{:016x}", first, second);
}

}  // namespace

Expr::Expr(double value)
    : text_(fmt::format("{}", value)), rank_(std::signbit(value) ? Rank::sum : Rank::atom) {
  if (!std::isfinite(value)) text_ = std::isnan(value) ? "(0/0)" : value > 0 ? "(1/0)" : "(-1/0)";
}

Expr::Expr(std::complex<double> value) : Expr(Expr(value.real()) + Expr(value.imag()) * Expr("i")) {}

Expr::Expr(std::string text)
    : text_(std::move(text)), rank_(detail::is_valid_name(text_) ? Rank::atom : Rank::loose) {}

Expr Expr::named() const {
  Expr result(generated_name(text_));
  auto parts = parts_ ? std::make_shared<Parts>(*parts_) : std::make_shared<Parts>();
  parts->emplace(result.text_, text_);
  result.parts_ = std::move(parts);
  return result;
}

void Expr::append(const Expr& operand, Rank needed) {
  if (operand.text_.size() > longest_operand) return append(operand.named(), needed);
  text_ += operand.rank_ < needed ? fmt::format("({})", operand.text_) : operand.text_;
  if (!parts_ || !operand.parts_ || parts_ == operand.parts_) {
    if (!parts_) parts_ = operand.parts_;
    return;
  }
  auto parts = std::make_shared<Parts>(*parts_);
  parts->insert(operand.parts_->begin(), operand.parts_->end());
  parts_ = std::move(parts);
}

Expr Expr::infix(const Expr& a, std::string_view sign, const Expr& b, Rank rank) {
  const auto tighter = static_cast<Rank>(static_cast<int>(rank) + 1);
  Expr result("");
  result.append(a, rank == Rank::sum || rank == Rank::product ? rank : tighter);
  result.text_ += sign;
  result.append(b, tighter);
  result.rank_ = rank;
  return result;
}

Expr Expr::call(std::string_view name, const std::vector<Expr>& arguments) {
  Expr result{std::string(name)};
  for (const Expr& argument : arguments) {
    result.text_ += &argument == arguments.data() ? "(" : ", ";
    result.append(argument, Rank::loose);
  }
  result.text_ += ')';
  return result;
}

Expr Expr::prefix(std::string_view sign, Rank rank) const {
  Expr result{std::string(sign)};
  result.append(*this, Rank::power);
  result.rank_ = rank;
  return result;
}

Expr Expr::suffixed(std::string_view suffix) const {
  Expr result = detail::is_valid_name(text_) ? *this : named();
  result.text_ += suffix;
  return result;
}

Test Test::compare(const Expr& a, std::string_view sign, const Expr& b) {
  return Test(Expr::infix(a, sign, b, Expr::Rank::comparison));
}
Test Test::operator&&(const Test& other) const {
  return Test(Expr::infix(expression_, " and ", other.expression_, Expr::Rank::loose));
}
Test Test::operator||(const Test& other) const {
  return Test(Expr::infix(expression_, " or ", other.expression_, Expr::Rank::loose));
}
Test Test::operator!() const { return Test(expression_.prefix("not ", Expr::Rank::loose)); }
Expr Test::choose(const Expr& a, const Expr& b) const { return Expr::call("if", {expression_, a, b}); }

}  // namespace jetspan
