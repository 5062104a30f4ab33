#pragma once

#include <complex>
#include <initializer_list>
#include <limits>
#include <map>
#include <memory>
#include <numbers>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "jetspan/export.h"

namespace jetspan {

inline constexpr double pi = std::numbers::pi;
/// The end of an infinite range.
inline constexpr double inf = std::numeric_limits<double>::infinity();

class Test;
struct Relation;
struct Place;

/// An expression of a problem file, built with C++ operators or from its text. It is a plain value that
/// belongs to no problem: its names are looked up when a problem or a solution uses it.
class JETSPAN_API Expr {
 public:
  /// Long parts, under generated names. Sharing them keeps `e = e * e` in a loop from doubling the text.
  using Parts = std::map<std::string, std::string>;

  Expr() : Expr(0.0) {}
  Expr(double value);
  template <class Integer>
  requires std::is_integral_v<Integer> Expr(Integer value) : Expr(static_cast<double>(value)) {}
  /// For a problem that is complex.
  Expr(std::complex<double> value);
  /// A name, or anything that a problem file could say, such as "k*u_x".
  Expr(std::string text);
  Expr(const char* text) : Expr(std::string(text)) {}

  const std::string& text() const { return text_; }
  /// What the generated names in `text` stand for. Null if there are none.
  const std::shared_ptr<const Parts>& parts() const { return parts_; }

  friend Expr operator+(const Expr& a, const Expr& b) { return infix(a, " + ", b, Rank::sum); }
  friend Expr operator-(const Expr& a, const Expr& b) { return infix(a, " - ", b, Rank::sum); }
  friend Expr operator*(const Expr& a, const Expr& b) { return infix(a, "*", b, Rank::product); }
  friend Expr operator/(const Expr& a, const Expr& b) { return infix(a, "/", b, Rank::product); }
  friend Expr pow(const Expr& a, const Expr& b) { return infix(a, "^", b, Rank::power); }
  Expr operator-() const { return prefix("-", Rank::sum); }
  Expr& operator+=(const Expr& b) { return *this = *this + b; }
  Expr& operator-=(const Expr& b) { return *this = *this - b; }
  Expr& operator*=(const Expr& b) { return *this = *this * b; }
  Expr& operator/=(const Expr& b) { return *this = *this / b; }

  friend Expr sin(const Expr& a) { return call("sin", {a}); }
  friend Expr cos(const Expr& a) { return call("cos", {a}); }
  friend Expr tan(const Expr& a) { return call("tan", {a}); }
  friend Expr asin(const Expr& a) { return call("asin", {a}); }
  friend Expr acos(const Expr& a) { return call("acos", {a}); }
  friend Expr atan(const Expr& a) { return call("atan", {a}); }
  friend Expr sinh(const Expr& a) { return call("sinh", {a}); }
  friend Expr cosh(const Expr& a) { return call("cosh", {a}); }
  friend Expr tanh(const Expr& a) { return call("tanh", {a}); }
  friend Expr sech(const Expr& a) { return call("sech", {a}); }
  friend Expr asinh(const Expr& a) { return call("asinh", {a}); }
  friend Expr acosh(const Expr& a) { return call("acosh", {a}); }
  friend Expr atanh(const Expr& a) { return call("atanh", {a}); }
  friend Expr exp(const Expr& a) { return call("exp", {a}); }
  friend Expr log(const Expr& a) { return call("log", {a}); }
  friend Expr log10(const Expr& a) { return call("log10", {a}); }
  friend Expr sqrt(const Expr& a) { return call("sqrt", {a}); }
  friend Expr abs(const Expr& a) { return call("abs", {a}); }
  friend Expr sign(const Expr& a) { return call("sign", {a}); }
  friend Expr erf(const Expr& a) { return call("erf", {a}); }
  friend Expr erfc(const Expr& a) { return call("erfc", {a}); }
  friend Expr j0(const Expr& a) { return call("j0", {a}); }
  friend Expr j1(const Expr& a) { return call("j1", {a}); }
  friend Expr re(const Expr& a) { return call("re", {a}); }
  friend Expr im(const Expr& a) { return call("im", {a}); }
  friend Expr conj(const Expr& a) { return call("conj", {a}); }
  friend Expr delta(const Expr& a) { return call("delta", {a}); }
  friend Expr laplace(const Expr& a) { return call("laplace", {a}); }
  friend Expr grad(const Expr& a) { return call("grad", {a}); }
  friend Expr div(const Expr& a) { return call("div", {a}); }
  friend Expr curl(const Expr& a) { return call("curl", {a}); }
  friend Expr norm(const Expr& a) { return call("norm", {a}); }
  friend Expr sym(const Expr& a) { return call("sym", {a}); }
  friend Expr transpose(const Expr& a) { return call("transpose", {a}); }
  friend Expr trace(const Expr& a) { return call("trace", {a}); }
  friend Expr dot(const Expr& a, const Expr& b) { return call("dot", {a, b}); }
  friend Expr cross(const Expr& a, const Expr& b) { return call("cross", {a, b}); }
  friend Expr outer(const Expr& a, const Expr& b) { return call("outer", {a, b}); }
  friend Expr jump(const Expr& a) { return call("jump", {a}); }
  /// The value at a time that is earlier by `lag`.
  friend Expr delay(const Expr& a, const Expr& lag) { return call("delay", {a, lag}); }
  /// Of a fitted field, in a solution.
  friend Expr standard_error(const Expr& a) { return call("standard_error", {a}); }
  friend Expr maximum(const Expr& a) { return call("maximum", {a}); }
  friend Expr minimum(const Expr& a) { return call("minimum", {a}); }
  /// Over a place, and over only those coordinates if any are named.
  friend Expr integral(const Expr& a, const Place& place, const std::vector<Expr>& over = {}) {
    return a.reduced("integral", place, over);
  }
  friend Expr mean(const Expr& a, const Place& place, const std::vector<Expr>& over = {}) {
    return a.reduced("mean", place, over);
  }
  friend Expr maximum(const Expr& a, const Place& place, const std::vector<Expr>& over = {}) {
    return a.reduced("maximum", place, over);
  }
  friend Expr minimum(const Expr& a, const Place& place, const std::vector<Expr>& over = {}) {
    return a.reduced("minimum", place, over);
  }
  friend Expr value(const Expr& a, const Place& place) { return a.reduced("value", place, {}); }
  /// A vector or, of vectors, a matrix.
  static Expr list(const std::vector<Expr>& parts);
  /// A part of one, counted from 1.
  Expr operator[](int index) const;
  friend Expr integral(const Expr& a) { return call("integral", {a}); }
  friend Expr mean(const Expr& a) { return call("mean", {a}); }
  friend Expr atan2(const Expr& y, const Expr& x) { return call("atan2", {y, x}); }
  friend Expr min(const Expr& a, const Expr& b) { return call("min", {a, b}); }
  friend Expr max(const Expr& a, const Expr& b) { return call("max", {a, b}); }

  friend Expr diff(const Expr& a, const Expr& coordinate, int order = 1) {
    return order == 1 ? call("diff", {a, coordinate}) : call("diff", {a, coordinate, order});
  }
  /// The derivative along the outward normal: a file's `u_n`.
  friend Expr normal_derivative(const Expr& a) { return a.suffixed("_n"); }
  /// The part of the outward normal along a coordinate: a file's `nx`.
  friend Expr normal(const Expr& coordinate) { return std::string("n").append(coordinate.text_); }

 private:
  friend class Test;
  friend class Problem;
  friend struct TableFunction;
  /// How tightly the text binds.
  enum class Rank { loose, comparison, sum, product, power, atom };

  static Expr infix(const Expr& a, std::string_view sign, const Expr& b, Rank rank);
  static Expr call(std::string_view name, const std::vector<Expr>& arguments);
  /// Its text, followed by that of a place.
  Expr placed(const Place& place) const;
  Expr reduced(std::string_view name, const Place& place, const std::vector<Expr>& over) const;
  Expr prefix(std::string_view sign, Rank rank) const;
  Expr suffixed(std::string_view suffix) const;
  Expr named() const;
  /// Adds an operand's text, in parentheses if it binds less tightly than `needed`.
  void append(const Expr& operand, Rank needed);

  std::string text_;
  Rank rank_ = Rank::atom;
  std::shared_ptr<const Parts> parts_;
};

/// A comparison of expressions. Write a chain as `0.4 < y && y < 0.6`.
class JETSPAN_API Test {
 public:
  explicit Test(Expr expression) : expression_(std::move(expression)) {}
  static Test compare(const Expr& a, std::string_view sign, const Expr& b);

  const Expr& expression() const { return expression_; }
  Test operator&&(const Test& other) const;
  Test operator||(const Test& other) const;
  Test operator!() const;
  Expr choose(const Expr& a, const Expr& b) const;

 private:
  Expr expression_;
};

inline Test operator<(const Expr& a, const Expr& b) { return Test::compare(a, " < ", b); }
inline Test operator<=(const Expr& a, const Expr& b) { return Test::compare(a, " <= ", b); }
inline Test operator>(const Expr& a, const Expr& b) { return Test::compare(a, " > ", b); }
inline Test operator>=(const Expr& a, const Expr& b) { return Test::compare(a, " >= ", b); }

/// A file's `if(test, a, b)`.
inline Expr if_else(const Test& test, const Expr& a, const Expr& b) { return test.choose(a, b); }

/// An equation, written `left == right`.
struct Relation {
  Expr left, right;
};

inline Relation operator==(const Expr& left, const Expr& right) { return {left, right}; }

}  // namespace jetspan
