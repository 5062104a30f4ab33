#include "io/shapes/svg_syntax.h"

#include <fmt/format.h>

#include <numbers>

namespace jetspan::detail {
namespace {

using std::numbers::pi;

class Scanner {
 public:
  Scanner(std::string_view text, const Pen& pen) : rest_(text), pen_(pen) {}

  /// Zero at the end.
  char peek() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n,")));
    return rest_.empty() ? '\0' : rest_[0];
  }
  char take() {
    const char next = peek();
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return next;
  }
  double number() {
    peek();
    const std::optional<double> value = take_number(rest_);
    if (!value) refuse("a number");
    return *value;
  }
  Vector2 point() { return {number(), number()}; }
  /// Nothing need come between it and the next number.
  bool flag() {
    if (peek() != '0' && peek() != '1') refuse("an arc's flag, 0 or 1,");
    return take() == '1';
  }
  [[noreturn]] void refuse(std::string_view what) const {
    pen_.refuse(fmt::format("{} is expected {}", what,
                            rest_.empty() ? "at the end" : fmt::format("at '{:.20}'", rest_)));
  }

 private:
  std::string_view rest_;
  const Pen& pen_;
};

/// On the unit circle that the ellipse is the image of, the arc is one between two points.
Stroke elliptic_arc(const Vector2& from, const Vector2& to, Vector2 radii, double degrees, bool is_large,
                    bool is_positive) {
  if (radii[0] * radii[1] == 0 || from == to) return Stroke::segment(from, to);
  const Vector2 half = Affine::rotation(2, -degrees)(0.5 * (to - from));
  const double reach = std::hypot(half[0] / radii[0], half[1] / radii[1]), growth = std::max(1.0, reach);
  radii = {growth * std::abs(radii[0]), growth * std::abs(radii[1])};
  const double small = reach > 1 - 1e-14 ? pi : 2 * std::asin(reach);
  const Vector2 end{half[0] / radii[0], half[1] / radii[1]};
  Stroke stroke = Stroke::bend(-1 * end, end, (is_positive ? 1 : -1) * (is_large ? 2 * pi - small : small));
  Affine map = Affine::rotation(2, degrees).after(Affine::scaling(in_space(radii)));
  map.shift = in_space(0.5 * (from + to));
  for (Vector2& point : stroke.points) point = map(point);
  return stroke;
}

Affine transform_of(std::string_view kind, std::vector<double> a, const Pen& pen) {
  const std::size_t count = a.size();
  a.resize(6);
  const auto affine = [](double xx, double yx, double xy, double yy, double x, double y) {
    return Affine{{{{xx, xy, 0}, {yx, yy, 0}, {0, 0, 1}}}, {x, y, 0}};
  };
  if (kind == "matrix" && count == 6) return affine(a[0], a[1], a[2], a[3], a[4], a[5]);
  if (kind == "translate" && (count == 1 || count == 2)) return affine(1, 0, 0, 1, a[0], a[1]);
  if (kind == "scale" && (count == 1 || count == 2)) return Affine::scaling({a[0], a[count - 1], 1});
  if (kind == "skewX" && count == 1) return affine(1, 0, std::tan(a[0] * pi / 180), 1, 0, 0);
  if (kind == "skewY" && count == 1) return affine(1, std::tan(a[0] * pi / 180), 0, 1, 0, 0);
  if (kind == "rotate" && (count == 1 || count == 3))
    return affine(1, 0, 0, 1, a[1], a[2])
        .after(Affine::rotation(2, a[0]))
        .after(affine(1, 0, 0, 1, -a[1], -a[2]));
  pen.refuse(fmt::format("'{:.20}' with {} numbers is no transform", kind, count));
}

}  // namespace

std::vector<double> svg_numbers(std::string_view text, const Pen& pen) {
  std::vector<double> numbers;
  for (Scanner scanner(text, pen); scanner.peek() != 0;) numbers.push_back(scanner.number());
  return numbers;
}

Affine svg_transform(std::string_view text, const Pen& pen) {
  Affine map;
  for (Scanner scanner(trimmed(text) == "none" ? "" : text, pen); scanner.peek() != 0;) {
    std::string kind;
    while (scanner.peek() != '(') {
      if (scanner.peek() == 0) scanner.refuse("a transform's '('");
      kind += scanner.take();
    }
    std::vector<double> arguments;
    for (scanner.take(); scanner.peek() != ')';) arguments.push_back(scanner.number());
    scanner.take();
    map = map.after(transform_of(kind, std::move(arguments), pen));
  }
  return map;
}

void draw_svg_path(std::string_view text, Pen& pen, const Pen::Setting& setting) {
  Scanner scanner(text, pen);
  Vector2 at{}, start{}, control{};
  char command = 0;
  std::size_t last_size = 0;  // The points of the curve before, if it was one.
  while (scanner.peek() != 0) {
    if (std::isalpha(static_cast<unsigned char>(scanner.peek())) != 0) command = scanner.take();
    const bool is_relative = command >= 'a';
    const Vector2 origin = is_relative ? at : Vector2{};
    const auto point = [&] { return origin + scanner.point(); };
    const auto mirrored = [&](std::size_t size) { return last_size == size ? at + (at - control) : at; };
    std::vector<Vector2> points;
    switch (is_relative ? command - 'a' + 'A' : command) {
      case 'M':
        start = at = point();
        command = is_relative ? 'l' : 'L';
        break;
      case 'Z':
        points = {at, start};
        command = 0;
        break;
      case 'L': points = {at, point()}; break;
      case 'H': points = {at, {origin[0] + scanner.number(), at[1]}}; break;
      case 'V': points = {at, {at[0], origin[1] + scanner.number()}}; break;
      case 'Q': points = {at, point(), point()}; break;
      case 'T': points = {at, mirrored(3), point()}; break;
      case 'C': points = {at, point(), point(), point()}; break;
      case 'S': points = {at, mirrored(4), point(), point()}; break;
      case 'A': {
        const Vector2 radii = scanner.point();
        const double degrees = scanner.number();
        const bool is_large = scanner.flag(), is_positive = scanner.flag();
        const Vector2 to = point();
        pen.draw(elliptic_arc(at, to, radii, degrees, is_large, is_positive), setting);
        at = to;
        break;
      }
      default: scanner.refuse("a command of a path");
    }
    last_size = points.size();
    if (points.empty()) continue;
    at = points.back();
    control = points.end()[-2];
    pen.draw(last_size == 2 ? Stroke::segment(points[0], points[1])
                            : Stroke{Stroke::Kind::bezier, points, std::vector<double>(last_size, 1)},
             setting);
  }
}

}  // namespace jetspan::detail
