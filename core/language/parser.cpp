// Recursive descent over
//
//   statement = "periodic" ["in"] names | "outgoing" names ["at" "infinity"] | sum ("=" sum)+ [place]
//   place     = "in" region | "at" "infinity" | "before" fixing | locus ["where" test]
//   locus     = "on" parts | "at" fixings | "elsewhere"
//   test      = all ("or" all)*
//   all       = negation ("and" negation)*
//   negation  = "not" negation | chain
//   chain     = sum (("<" | "<=" | ">" | ">=") sum)*
//   sum       = product (("+" | "-") product)*
//   product   = signed (("*" | "/") signed)*
//   signed    = ("+" | "-") signed | postfix ["^" signed]
//   postfix   = primary ("[" tests "]")* prime* [superscript]
//   primary   = number | name | call | "inside" "(" region ")" | "(" test ")" | "[" tests "]"
//   call      = name "(" test ("on" parts | "at" fixings | "in" region | "where" test)* ("," test)* ")"

#include <fmt/format.h>

#include <algorithm>

#include "core/language/lexer.h"
#include "core/language/limits.h"
#include "core/language/syntax.h"

namespace jetspan::detail {
namespace {

using Kind = SyntaxNode::Kind;
using Sign = Token::Kind;

bool is_keyword(std::string_view word) {
  return word == "and" || word == "or" || word == "on" || word == "at" || word == "where";
}

class Parser {
 public:
  explicit Parser(const Text& text) : text_(text), tokens_(tokenize(text)) {}

  SyntaxPtr expression() {
    test();
    if (sees(Sign::equal)) refuse("an expression is expected here, not an equation");
    return finish();
  }

  SyntaxPtr lone_region() {
    region();
    return finish();
  }

  Statement statement() {
    Statement result;
    if (sees("periodic") && tokens_[next_ + 1].kind == Sign::name) {
      ++next_;
      result.kind = Statement::Kind::periodic;
      accept("in");
      do result.names.push_back(name("a coordinate"));
      while (accept(Sign::comma) || accept("and"));
    } else if (sees("outgoing") && tokens_[next_ + 1].kind == Sign::name) {
      ++next_;
      result.kind = Statement::Kind::outgoing;
      do result.names.push_back(name("an unknown"));
      while (accept(Sign::comma) || accept("and"));
      if (accept("at") && !accept("infinity")) refuse("waves are outgoing at infinity only");
    } else {
      sides(result);
      place(result);
    }
    result.syntax = finish();
    return result;
  }

 private:
  const Token& peek() const { return tokens_[next_]; }
  bool sees(Sign kind) const { return peek().kind == kind; }
  bool sees(std::string_view word) const { return sees(Sign::name) && peek().spelling == word; }
  bool sees_comparison() const { return peek().kind >= Sign::less && peek().kind <= Sign::greater_equal; }
  template <class Wanted>
  bool accept(Wanted wanted) {
    if (!sees(wanted)) return false;
    ++next_;
    return true;
  }
  [[noreturn]] void refuse(std::string_view message) const { fail(text_, peek().offset, message); }

  int add(SyntaxNode node) {
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  SyntaxPtr finish() {
    if (sees(Sign::close)) refuse("this ')' closes nothing");
    if (sees(Sign::comma) && tokens_[next_ - 1].kind == Sign::number &&
        tokens_[next_ + 1].kind == Sign::number)
      refuse(fmt::format("write decimals with a point, as in {}.{}, and no separator of thousands",
                         tokens_[next_ - 1].spelling, tokens_[next_ + 1].spelling));
    if (sees(Sign::comma)) refuse("unexpected ','; give each equation a string of its own");
    if (!sees(Sign::end)) refuse(fmt::format("unexpected '{}'", peek().spelling));
    return std::make_shared<const Syntax>(Syntax{text_, std::move(nodes_)});
  }

  Statement::Name name(std::string_view what) {
    if (!sees(Sign::name)) refuse(fmt::format("{} is expected here", what));
    const Token& token = tokens_[next_++];
    return {std::string(token.spelling), token.offset};
  }

  void sides(Statement& result) {
    do result.sides.push_back(sum());
    while (accept(Sign::equal));
    if (sees_comparison()) refuse("an inequality cannot be solved for; an equation needs '='");
    if (result.sides.size() == 1 && (sees(Sign::end) || sees(Sign::name)))
      refuse("an equation needs '=' and a right side, such as '= 0'");
  }

  void place(Statement& result) {
    result.place_offset = peek().offset;
    if (accept("on")) {
      result.kind = Statement::Kind::on;
      do result.names.push_back(part());
      while (accept(Sign::comma) || accept("and"));
    } else if (sees("at") && tokens_[next_ + 1].spelling == "infinity" &&
               tokens_[next_ + 2].kind != Sign::equal) {
      next_ += 2;
      result.kind = Statement::Kind::infinity;
      return;
    } else if (accept("at")) {
      result.kind = Statement::Kind::at;
      do result.names.push_back(fixing());
      while (accept(Sign::comma) || accept("and"));
    } else if (accept("before")) {
      result.kind = Statement::Kind::before;
      result.names.push_back(fixing());
      return;
    } else if (accept("elsewhere")) {
      result.kind = Statement::Kind::elsewhere;
    } else if (accept("in")) {
      result.region = region();
      return;
    } else if (sees("where")) {
      refuse("'where' narrows a place; put 'on boundary' or 'at x = ...' before it");
    }
    if (!accept("where")) return;
    result.where = test();
    if (sees(Sign::equal)) refuse("a test compares with < <= > or >=; for a plane write 'at x = ...'");
  }

  /// As the domain's shape is written, with an intersection binding most tightly.
  int region() {
    int left = intersection();
    while (sees(Sign::plus) || sees(Sign::minus)) {
      const Token& sign = tokens_[next_++];
      const int right = intersection();
      left =
          sign.kind == Sign::plus
              ? add({Kind::logical_or, sign.offset, {left, right}})
              : add({Kind::logical_and, sign.offset, {left, add({Kind::logical_not, sign.offset, {right}})}});
    }
    return left;
  }

  int intersection() {
    int left = -1;
    do {
      const Token& token = peek();
      const bool is_group = accept(Sign::open);
      const int right =
          is_group
              ? nested(&Parser::region)
              : add({.kind = Kind::inside, .offset = token.offset, .name = name("the name of a shape").name});
      if (is_group) close(token);
      left = left < 0 ? right : add({Kind::logical_and, token.offset, {left, right}});
    } while (accept(Sign::times));
    return left;
  }

  /// Returns the nodes of the place.
  std::vector<int> call_place(SyntaxNode& call) {
    PlaceSyntax place;
    std::vector<int> nodes, tests;
    const auto goes_on = [&](bool with_equal) {
      return sees(Sign::comma) && tokens_[next_ + 1].kind == Sign::name &&
             (tokens_[next_ + 2].kind == Sign::equal) == with_equal && accept(Sign::comma);
    };
    for (bool is_first = true;; is_first = false) {
      if (accept("on")) {
        do place.on.push_back(part());
        while (goes_on(false));
      } else if (accept("at")) {
        do nodes.push_back(place.at.emplace_back(fixing()).value);
        while (goes_on(true));
      } else if (accept("in")) {
        tests.push_back(region());
        place.has_region = true;
      } else if (accept("where")) {
        tests.push_back(nested(&Parser::test));
      } else if (is_first) {
        return {};
      } else {
        break;
      }
    }
    place.tests = static_cast<int>(tests.size());
    nodes.insert(nodes.end(), tests.begin(), tests.end());
    call.place = std::make_shared<const PlaceSyntax>(std::move(place));
    return nodes;
  }

  int bracketed(SyntaxNode node) {
    do node.operands.push_back(nested(&Parser::test));
    while (accept(Sign::comma));
    if (!accept(Sign::close_list)) fail(text_, node.offset, "this '[' is not closed");
    return add(std::move(node));
  }

  Statement::Name part() {
    if (sees("the") && tokens_[next_ + 1].spelling == "boundary") ++next_;
    Statement::Name result = name("'boundary' or the name of a shape");
    if (accept(Sign::dot)) result.name.append(".").append(name("'side', 'from' or 'to'").name);
    if (sees(Sign::equal)) refuse(fmt::format("for a plane write 'at {} = ...', not 'on'", result.name));
    return result;
  }

  Statement::Name fixing() {
    Statement::Name result = name("a coordinate, as in 'at x = 0',");
    if (sees_comparison()) refuse("'at' fixes a coordinate with '='; put a test after 'where'");
    if (!accept(Sign::equal))
      fail(text_, result.offset,
           fmt::format("write 'at {0} = ...' for a coordinate, or 'on {0}' for a boundary", result.name));
    result.value = sum();
    return result;
  }

  int joined(std::string_view word, Kind kind, int (Parser::*operand)()) {
    int left = (this->*operand)();
    while (sees(word)) {
      const std::size_t offset = tokens_[next_++].offset;
      const int right = (this->*operand)();
      left = add({kind, offset, {left, right}});
    }
    return left;
  }
  int test() { return joined("or", Kind::logical_or, &Parser::all); }
  int all() { return joined("and", Kind::logical_and, &Parser::negation); }

  int nested(int (Parser::*rule)()) {
    if (++depth_ > max_nesting)
      refuse(fmt::format("this is nested more than {} deep, which is the limit; move parts of it to [define]",
                         max_nesting));
    const int result = (this->*rule)();
    --depth_;
    return result;
  }

  int negation() {
    const std::size_t offset = peek().offset;
    return accept("not") ? add({Kind::logical_not, offset, {nested(&Parser::negation)}}) : chain();
  }

  int chain() {
    int left = sum();
    int result = -1;
    while (sees_comparison()) {
      const Token& sign = tokens_[next_++];
      const int right = sum();
      const bool strict = sign.kind == Sign::less || sign.kind == Sign::greater;
      const bool ascending = sign.kind == Sign::less || sign.kind == Sign::less_equal;
      const int link = add({strict ? Kind::less : Kind::less_equal,
                            sign.offset,
                            {ascending ? left : right, ascending ? right : left}});
      result = result < 0 ? link : add({Kind::logical_and, sign.offset, {result, link}});
      left = right;
    }
    return result < 0 ? left : result;
  }

  int sum() {
    int left = product();
    while (sees(Sign::plus) || sees(Sign::minus)) {
      const Token& sign = tokens_[next_++];
      const int right = product();
      left = add({sign.kind == Sign::plus ? Kind::add : Kind::subtract, sign.offset, {left, right}});
    }
    return left;
  }

  int product() {
    int left = signed_power();
    while (sees(Sign::times) || sees(Sign::divide)) {
      const Token& sign = tokens_[next_++];
      const int right = signed_power();
      left = add({sign.kind == Sign::times ? Kind::multiply : Kind::divide, sign.offset, {left, right}});
    }
    return left;
  }

  int signed_power() {
    const std::size_t offset = peek().offset;
    if (accept(Sign::plus)) return nested(&Parser::signed_power);
    if (accept(Sign::minus)) return add({Kind::negate, offset, {nested(&Parser::signed_power)}});
    const int base = postfix();
    const std::size_t sign = peek().offset;
    return accept(Sign::power) ? add({Kind::power, sign, {base, nested(&Parser::signed_power)}}) : base;
  }

  int postfix() {
    int result = primary();
    while (sees(Sign::open_list)) result = bracketed({Kind::index, tokens_[next_++].offset, {result}});
    if (sees(Sign::prime)) {
      SyntaxNode primes{Kind::prime, peek().offset, {result}};
      while (sees(Sign::prime)) primes.value += tokens_[next_++].value;
      if (sees(Sign::open))
        refuse("a function takes no argument here; for a value at a point write, say, u_x = 0 at x = 0");
      result = add(std::move(primes));
    }
    if (sees(Sign::superscript)) {
      const Token& raised = tokens_[next_++];
      const int exponent = add({Kind::number, raised.offset, {}, raised.value});
      result = add({Kind::power, raised.offset, {result, exponent}});
    }
    if (sees(Sign::number) || sees(Sign::open) ||
        (sees(Sign::name) && !is_keyword(peek().spelling) && !sees("in") && !sees("elsewhere") &&
         !sees("before")))
      refuse_juxtaposition();
    return result;
  }

  [[noreturn]] void refuse_juxtaposition() const {
    const Token& left = tokens_[next_ - 1];
    const std::string_view right = peek().spelling;
    const std::string word = lower_case(right);
    if (is_keyword(word) && word.size() > 1) refuse(fmt::format("write '{}' in lower case", word));
    if (word == "for" || word == "when" || word == "if")
      refuse(fmt::format(
          "unexpected '{}'; a condition holds 'on boundary' or 'at x = ...', and a choice is if(test, a, b)",
          right));
    if (left.kind == Sign::number && sees(Sign::number))
      refuse("two numbers in a row; write a number without spaces, or put an operator between them");
    const bool two_words = left.kind == Sign::name;
    refuse(fmt::format("a product needs '*': write {}*{}{}", left.spelling, right,
                       two_words ? fmt::format(", or {}({}) for a function", left.spelling, right) : ""));
  }

  int primary() {
    const Token& token = peek();
    if (accept(Sign::number)) return add({Kind::number, token.offset, {}, token.value});
    if (accept(Sign::open)) {
      const int inner = nested(&Parser::test);
      close(token);
      return inner;
    }
    if (accept(Sign::open_list)) return bracketed({Kind::list, token.offset});
    if (sees(Sign::end)) refuse(next_ == 0 ? "the expression is empty" : "the expression ends too early");
    const bool keyword = is_keyword(token.spelling) && tokens_[next_ + 1].kind == Sign::name &&
                         !is_keyword(tokens_[next_ + 1].spelling);
    if (keyword || !accept(Sign::name))
      refuse(fmt::format("a number, a name or '(' is expected before '{}'", token.spelling));

    SyntaxNode node{.kind = Kind::name, .offset = token.offset, .name = std::string(token.spelling)};
    const Token& open = peek();
    if (!accept(Sign::open)) return add(std::move(node));
    if (node.name == "inside") {
      const int inner = nested(&Parser::region);
      close(open);
      return inner;
    }
    node.kind = Kind::call;
    node.operands.push_back(nested(&Parser::test));
    const std::vector<int> of_place = call_place(node);
    while (accept(Sign::comma)) node.operands.push_back(nested(&Parser::test));
    node.operands.insert(node.operands.end(), of_place.begin(), of_place.end());
    close(open);
    return add(std::move(node));
  }

  void close(const Token& open) {
    if (accept(Sign::close)) return;
    if (sees(Sign::comma)) refuse("unexpected ','; write decimals with a point");
    const bool closed_later = std::any_of(tokens_.begin() + static_cast<std::ptrdiff_t>(next_), tokens_.end(),
                                          [](const Token& token) { return token.kind == Sign::close; });
    if (sees(Sign::equal) && closed_later)
      refuse("'=' cannot stand inside parentheses; a test compares with < <= > or >=");
    fail(text_, open.offset, "this '(' is not closed");
  }

  const Text& text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  std::vector<SyntaxNode> nodes_;
};

}  // namespace

SyntaxPtr parse_expression(const Text& text) { return Parser(text).expression(); }
SyntaxPtr parse_region(const Text& text) { return Parser(text).lone_region(); }
Statement parse_statement(const Text& text) { return Parser(text).statement(); }

}  // namespace jetspan::detail
