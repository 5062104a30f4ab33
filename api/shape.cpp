#include "jetspan/shape.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/state.h"
#include "core/language/lexer.h"

namespace jetspan {

using Type = detail::ShapeEntry::Type;

Shape::Shape(Primitive primitive) : text_(primitive.name) {
  if (!detail::is_valid_name(text_))
    throw InputError(
        fmt::format("'{}' cannot name a shape; use letters, digits and '_', starting with a letter", text_));
  primitives_.push_back(std::make_shared<const Primitive>(std::move(primitive)));
}

Shape Shape::box(const std::string& name, const std::vector<Expr>& min, const std::vector<Expr>& max) {
  return Shape({name, Type::box, min, max});
}

Shape Shape::ball(const std::string& name, const std::vector<Expr>& center, const Expr& radius) {
  return Shape({name, Type::ball, center, {}, radius});
}

Shape Shape::polygon(const std::string& name, const std::vector<std::array<Expr, 2>>& points) {
  Primitive primitive{name, Type::polygon};
  for (const auto& [x, y] : points) {
    primitive.first.push_back(x);
    primitive.second.push_back(y);
  }
  return Shape(std::move(primitive));
}

Shape Shape::curve(const std::string& name, const Expr& from, const Expr& to, const Expr& x, const Expr& y) {
  return Shape({name, Type::curve, {from, to}, {x, y}});
}

Shape Shape::cylinder(const std::string& name, const std::array<Expr, 3>& from, const std::array<Expr, 3>& to,
                      const Expr& radius) {
  return Shape({name, Type::cylinder, {from.begin(), from.end()}, {to.begin(), to.end()}, radius});
}

Shape Shape::everywhere() {
  Shape all;
  all.text_ = "everywhere";
  return all;
}

Shape Shape::combine(char sign, const Shape& other) const {
  const auto grouped = [](const std::string& text) {
    return detail::is_valid_name(text) ? text : fmt::format("({})", text);
  };
  Shape result = *this;
  result.text_ = fmt::format("{} {} {}", sign == '*' ? grouped(text_) : text_, sign, grouped(other.text_));
  for (const auto& primitive : other.primitives_) {
    const auto same =
        std::ranges::find_if(primitives_, [&](const auto& own) { return own->name == primitive->name; });
    if (same == primitives_.end())
      result.primitives_.push_back(primitive);
    else if (*same != primitive)
      throw InputError(fmt::format("two shapes are named '{}'; give each its own name", primitive->name));
  }
  return result;
}

Shape Shape::operator+(const Shape& other) const { return combine('+', other); }
Shape Shape::operator-(const Shape& other) const { return combine('-', other); }
Shape Shape::operator*(const Shape& other) const { return combine('*', other); }

std::vector<std::string> Shape::names() const {
  std::vector<std::string> names;
  for (const auto& primitive : primitives_) names.push_back(primitive->name);
  return names;
}

}  // namespace jetspan
