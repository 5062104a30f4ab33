#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jetspan/expression.h"

namespace jetspan {

/// A region of space. It brings the coordinates x, y and z, or x1, x2, ... in more than three dimensions.
class JETSPAN_API Shape {
 public:
  static Shape box(const std::string& name, const std::vector<Expr>& min, const std::vector<Expr>& max);
  static Shape ball(const std::string& name, const std::vector<Expr>& center, const Expr& radius);
  /// `fillet` is one radius that rounds all corners, or one for each.
  static Shape polygon(const std::string& name, const std::vector<std::array<Expr, 2>>& points,
                       const std::vector<Expr>& fillet = {});
  /// Closed. `x` and `y` are expressions in `Expr("s")`, which runs from `from` to `to`.
  static Shape curve(const std::string& name, const Expr& from, const Expr& to, const Expr& x, const Expr& y);
  static Shape cylinder(const std::string& name, const std::array<Expr, 3>& from,
                        const std::array<Expr, 3>& to, const Expr& radius);

  // Each of these reads its file at once, and throws InputError for a faulty one.
  static Shape polygon_file(const std::string& name, const std::filesystem::path& path, const Expr& scale = 1,
                            const std::vector<Expr>& fillet = {});
  /// DXF or SVG. `only` picks layers or ids.
  static Shape drawing(const std::string& name, const std::filesystem::path& path, const Expr& scale = 1,
                       const std::vector<std::string>& only = {});
  /// STL or OBJ.
  static Shape surface(const std::string& name, const std::filesystem::path& path, const Expr& scale = 1);

  /// A plane shape along z.
  static Shape extrude(const std::string& name, const Shape& section, const Expr& from, const Expr& to);
  /// A plane shape, read as (radius, z), about the z axis.
  static Shape revolve(const std::string& name, const Shape& section);

  /// All of space, for an open domain such as `Shape::everywhere() - body`.
  static Shape everywhere();

  /// About the origin, in degrees: by one angle about z, or by three about x, then y, then z.
  Shape rotated(const std::vector<Expr>& degrees) const;
  Shape moved(const std::vector<Expr>& shift) const;

  Shape operator+(const Shape& other) const;  ///< Union.
  Shape operator-(const Shape& other) const;  ///< Difference.
  Shape operator*(const Shape& other) const;  ///< Intersection.

  /// The names of the shapes that it is made of.
  std::vector<std::string> names() const;

 private:
  friend class Problem;
  friend Test inside(const Shape& shape) { return Test("inside(" + shape.text_ + ")"); }
  struct Primitive;
  Shape() = default;
  explicit Shape(Primitive primitive);
  Shape combine(char sign, const Shape& other) const;
  /// With those of the sections.
  std::vector<const Primitive*> all_primitives() const;
  void require_own_names() const;

  std::string text_;
  std::vector<std::shared_ptr<const Primitive>> primitives_;
};

/// Where a condition holds.
struct Place {
  std::vector<std::string> parts;  ///< Of the boundary.
  std::vector<Relation> fixed;     ///< Coordinates.
  std::optional<Test> test;
  bool is_elsewhere = false, is_infinity = false;

  /// Only where the test is true.
  Place where(const Test& narrower) const {
    return {parts, fixed, test ? *test && narrower : narrower, is_elsewhere, is_infinity};
  }
};

/// On the part of the boundary where no other condition holds.
inline Place elsewhere() { return {{}, {}, {}, true}; }
/// In an open domain.
inline Place at_infinity() { return {{}, {}, {}, false, true}; }
/// For an integral, a mean or an extreme. The problem must know the shape.
inline Place in(const Shape& shape) { return Place().where(inside(shape)); }
inline Place on_boundary() { return {{"boundary"}, {}, {}}; }
inline Place on(const Shape& shape) { return {shape.names(), {}, {}}; }
/// A part by its name, such as "pipe.side".
inline Place on(const std::string& part) { return {{part}, {}, {}}; }
/// `at(t == 0)`, `at(x == 0, y == 0)`.
template <class... More>
Place at(const Relation& first, const More&... more) {
  return {{}, {first, more...}, {}};
}

}  // namespace jetspan
