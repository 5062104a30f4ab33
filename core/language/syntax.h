#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/language/text.h"

namespace jetspan::detail {

struct PlaceName {
  std::string name;
  std::size_t offset = 0;
  int value = -1;  ///< After `at`.
};

/// What follows the first argument of an integral, a mean, an extreme or a value. The nodes of the fixed
/// values, of the region and of the test are operands of the call, after its arguments.
struct PlaceSyntax {
  std::vector<PlaceName> on, at;  ///< The first may end with coordinates.
  bool has_region = false;        ///< One of the tests follows `in`.
  int tests = 0;
};

struct SyntaxNode {
  // clang-format off
  enum class Kind {
    number, name, call, list, index, inside, prime, negate, add, subtract, multiply, divide, power,
    less, less_equal,  ///< `a > b` is read as `b < a`.
    logical_not, logical_and, logical_or,
  };
  // clang-format on

  Kind kind = Kind::number;
  std::size_t offset = 0;  ///< Of its name or sign in the text.
  std::vector<int> operands;
  double value = 0;  ///< A number, or how many primes there are.
  std::string name;
  std::shared_ptr<const PlaceSyntax> place;
};

/// The trees of one text. Operands come before the nodes that use them, so a plain loop visits a tree of any
/// depth, and the root of a lone expression is the last node.
struct Syntax {
  Text text;
  std::vector<SyntaxNode> nodes;
};
using SyntaxPtr = std::shared_ptr<const Syntax>;

/// An equation or a condition. Its integers are roots in `syntax`.
struct Statement {
  enum class Kind { everywhere, on, at, elsewhere, periodic, infinity, outgoing, before };
  using Name = PlaceName;
  SyntaxPtr syntax;
  std::vector<int> sides;  ///< Each equals the last.
  Kind kind = Kind::everywhere;
  std::size_t place_offset = 0;  ///< Of `on` or `at`.
  std::vector<Name> names;       ///< Parts of the boundary, coordinates or unknowns.
  int where = -1;
  int region = -1;  ///< The test after `in`.
};

SyntaxPtr parse_expression(const Text& text);
Statement parse_statement(const Text& text);
/// Names of shapes with + - * between them, as a test.
SyntaxPtr parse_region(const Text& text);

}  // namespace jetspan::detail
