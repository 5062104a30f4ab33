#include "jetspan/shape.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/state.h"
#include "core/language/lexer.h"
#include "io/shapes/shape_files.h"

namespace jetspan {
namespace {

using Type = detail::ShapeEntry::Type;

detail::ShapeEntry entry_of(const std::string& name, Type type) {
  return {{.value = name, .label = fmt::format("shape {}", name)}, type};
}

detail::ShapeEntry read_entry(const std::string& name, Type type, const std::filesystem::path& path,
                              const std::vector<std::string>& only = {}) {
  detail::ShapeEntry entry = entry_of(name, type);
  detail::with_place(entry.name, 0, [&] { read_shape_file(entry, path, only); });
  return entry;
}

}  // namespace

Shape::Shape(Primitive primitive) : text_(primitive.name()) {
  if (!detail::is_valid_name(text_))
    throw InputError(
        fmt::format("'{}' cannot name a shape; use letters, digits and '_', starting with a letter", text_));
  primitives_.push_back(std::make_shared<const Primitive>(std::move(primitive)));
  require_own_names();
}

Shape Shape::box(const std::string& name, const std::vector<Expr>& min, const std::vector<Expr>& max) {
  return Shape({entry_of(name, Type::box), min, max});
}

Shape Shape::ball(const std::string& name, const std::vector<Expr>& center, const Expr& radius) {
  return Shape({entry_of(name, Type::ball), center, {}, radius});
}

Shape Shape::polygon(const std::string& name, const std::vector<std::array<Expr, 2>>& points,
                     const std::vector<Expr>& fillet) {
  Primitive primitive{.entry = entry_of(name, Type::polygon), .fillet = fillet};
  for (const auto& [x, y] : points) {
    primitive.first.push_back(x);
    primitive.second.push_back(y);
  }
  return Shape(std::move(primitive));
}

Shape Shape::polygon_file(const std::string& name, const std::filesystem::path& path, const Expr& scale,
                          const std::vector<Expr>& fillet) {
  return Shape({.entry = read_entry(name, Type::polygon, path),
                .fillet = fillet,
                .scale = {scale},
                .file = absolute(path)});
}

Shape Shape::curve(const std::string& name, const Expr& from, const Expr& to, const Expr& x, const Expr& y) {
  return Shape({entry_of(name, Type::curve), {from, to}, {x, y}});
}

Shape Shape::cylinder(const std::string& name, const std::array<Expr, 3>& from, const std::array<Expr, 3>& to,
                      const Expr& radius) {
  return Shape({entry_of(name, Type::cylinder), {from.begin(), from.end()}, {to.begin(), to.end()}, radius});
}

Shape Shape::drawing(const std::string& name, const std::filesystem::path& path, const Expr& scale,
                     const std::vector<std::string>& only) {
  return Shape(
      {.entry = read_entry(name, Type::drawing, path, only), .scale = {scale}, .file = absolute(path)});
}

Shape Shape::surface(const std::string& name, const std::filesystem::path& path, const Expr& scale) {
  return Shape({.entry = read_entry(name, Type::surface, path), .scale = {scale}, .file = absolute(path)});
}

Shape Shape::extrude(const std::string& name, const Shape& section, const Expr& from, const Expr& to) {
  return Shape({.entry = entry_of(name, Type::extrude), .first = {from, to}, .section = section});
}

Shape Shape::revolve(const std::string& name, const Shape& section) {
  return Shape({.entry = entry_of(name, Type::revolve), .section = section});
}

Shape Shape::everywhere() {
  Shape all;
  all.text_ = "everywhere";
  return all;
}

Shape Shape::rotated(const std::vector<Expr>& degrees) const {
  Shape result = *this;
  for (auto& primitive : result.primitives_) {
    if (!primitive->rotate.empty() || !primitive->move.empty())
      throw InputError(
          fmt::format("shape {}: a shape is rotated once, and before it is moved", primitive->name()));
    Primitive changed = *primitive;
    changed.rotate = degrees;
    primitive = std::make_shared<const Primitive>(std::move(changed));
  }
  return result;
}

Shape Shape::moved(const std::vector<Expr>& shift) const {
  Shape result = *this;
  for (auto& primitive : result.primitives_) {
    Primitive changed = *primitive;
    changed.move.resize(std::max(changed.move.size(), shift.size()), 0);
    for (std::size_t k = 0; k < shift.size(); ++k) changed.move[k] = changed.move[k] + shift[k];
    primitive = std::make_shared<const Primitive>(std::move(changed));
  }
  return result;
}

std::vector<const Shape::Primitive*> Shape::all_primitives() const {
  std::vector<const Primitive*> all;
  for (const auto& primitive : primitives_) {
    if (primitive->section)
      for (const Primitive* inner : primitive->section->all_primitives()) all.push_back(inner);
    all.push_back(primitive.get());
  }
  return all;
}

void Shape::require_own_names() const {
  std::map<std::string_view, const Primitive*> known;
  for (const Primitive* primitive : all_primitives())
    if (known.try_emplace(primitive->name(), primitive).first->second != primitive)
      throw InputError(fmt::format("two shapes are named '{}'; give each its own name", primitive->name()));
}

Shape Shape::combine(char sign, const Shape& other) const {
  const auto grouped = [](const std::string& text) {
    return detail::is_valid_name(text) ? text : fmt::format("({})", text);
  };
  Shape result = *this;
  result.text_ = fmt::format("{} {} {}", sign == '*' ? grouped(text_) : text_, sign, grouped(other.text_));
  for (const auto& primitive : other.primitives_)
    if (std::ranges::count(primitives_, primitive) == 0) result.primitives_.push_back(primitive);
  result.require_own_names();
  return result;
}

Shape Shape::operator+(const Shape& other) const { return combine('+', other); }
Shape Shape::operator-(const Shape& other) const { return combine('-', other); }
Shape Shape::operator*(const Shape& other) const { return combine('*', other); }

std::vector<std::string> Shape::names() const {
  std::vector<std::string> names;
  for (const auto& primitive : primitives_) names.push_back(primitive->name());
  return names;
}

void Problem::add_shape(const Shape& shape) {
  for (const Shape::Primitive* primitive : shape.all_primitives()) {
    detail::ShapeEntry entry = primitive->entry;
    const auto adopted = [&](const std::vector<Expr>& values) {
      std::vector<detail::Text> texts;
      for (const Expr& value : values) texts.push_back(state_->adopt(value, entry.name.label));
      return texts;
    };
    entry.first = adopted(primitive->first);
    entry.second = adopted(primitive->second);
    entry.radius = adopted({primitive->radius})[0];
    entry.fillet = adopted(primitive->fillet);
    entry.scale = adopted(primitive->scale);
    entry.rotate = adopted(primitive->rotate);
    entry.move = adopted(primitive->move);
    if (primitive->section) entry.section = {.value = primitive->section->text_, .label = entry.name.label};
    detail::Description& description = state_->edit();
    std::erase_if(description.shapes,
                  [&](const detail::ShapeEntry& old) { return old.name.value == primitive->name(); });
    description.shapes.push_back(std::move(entry));
    if (!primitive->file.empty()) description.files.push_back(primitive->file);
  }
}

}  // namespace jetspan
