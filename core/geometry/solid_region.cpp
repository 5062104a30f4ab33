#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/geometry/ball_piece.h"
#include "core/geometry/gauss.h"
#include "core/geometry/region.h"
#include "core/geometry/solid.h"
#include "core/geometry/surface_piece.h"
#include "core/interruption.h"

namespace jetspan::detail {
namespace {

using Point = std::span<const double>;

/// Rounding goes with the size of the coordinates, and with that of any curved body that they are computed
/// from.
double tolerance_of(const Shape& shape) {
  std::optional<Box> hull = shape.bounds;
  for (const Shape* basic : basic_shapes(shape))
    if (basic->shell || !basic->body->surfaces.empty()) enclose(hull, basic->bounds);
  double size = 0;
  for (int axis = 0; axis < hull->dimension(); ++axis) size = std::max(size, magnitude(*hull, axis));
  return geometric_rounding * size;
}

bool selects(std::span<const std::string> parts, const Shape& basic, const std::string& own_name) {
  return parts.empty() || std::ranges::any_of(parts, [&](const std::string& part) {
           return part == basic.name || part == own_name;
         });
}

class SolidRegion final : public Region {
 public:
  explicit SolidRegion(const Shape& shape)
      : shape_(shape),
        basics_(basic_shapes(shape)),
        tolerance_(tolerance_of(shape)),
        solid_(solid_of(shape, tolerance_)) {
    for (const Shape* basic : basics_) (basic->shell ? shells_ : bodies_).push_back(basic);
    for (int axis = 0; axis < shape.bounds.dimension(); ++axis) wall_positions_.push_back(find_walls(axis));
  }

  std::optional<Box> bounds() const override {
    if (shape_.shell) return shape_.bounds;
    const auto shared =
        free_axes(shape_.bounds).size() == shape_.bounds.lo.size() ? overlap(shape_.bounds) : std::nullopt;
    return shared ? std::optional(shared->box) : std::nullopt;
  }

  double tolerance(int /*axis*/) const override { return tolerance_; }

  // Probing around the point, and not loosening each body, leaves no film where two faces cancel.
  bool contains(Point point, Point slack) const override {
    if (holds(point)) return true;
    std::vector<double> probe(point.size());
    if (is_large_ball()) {
      for (int axis = 0; axis < std::ssize(point); ++axis)
        probe[axis] = point[axis] - std::copysign(slack[axis], point[axis] - shape_.bounds.center(axis));
      return holds(probe);
    }
    constexpr std::size_t free_signs = 10;  // Later axes repeat them, or the corners would be too many.
    for (unsigned corner = 0; corner < 1U << std::min(point.size(), free_signs); ++corner) {
      for (std::size_t axis = 0; axis < point.size(); ++axis)
        probe[axis] = point[axis] + (corner >> axis % free_signs & 1U ? slack[axis] : -slack[axis]);
      if (holds(probe)) return true;
    }
    return false;
  }

  Intervals chords(Point point, int axis) const override {
    Box line{{point.begin(), point.end()}, {point.begin(), point.end()}};
    line.lo[axis] = shape_.bounds.lo[axis];
    line.hi[axis] = shape_.bounds.hi[axis];
    return tidy(closed_in(line).chords(point, axis), tolerance_);
  }

  std::optional<Overlap> overlap(const Box& box) const override {
    if (is_large_ball()) return overlap_with_ball(box);
    const std::vector<Cell> found = cells(closed_in(box), box);
    std::optional<Box> hull;
    for (const Cell& cell : found) enclose(hull, cell.box);
    if (!hull) return std::nullopt;
    const Solid solid = closed_in(*hull);
    const auto has_gap = [&](const Box& block) { return solid.shrink(block, true).has_value(); };
    return Overlap{*hull, std::ranges::any_of(blocks(*hull), has_gap)};
  }

  Pieces interior(const Box& box) const override {
    Pieces pieces;
    if (holds_large_ball(box)) {
      pieces.push_back(std::make_unique<BallPiece>(*shape_.body, false));
      return pieces;
    }
    const Solid solid = closed_in(box);
    if (const auto shared = overlap(box); shared && !shared->cut)
      pieces.push_back(std::make_unique<BoxPiece>(shared->box));
    else
      for (const Cell& cell : cells(solid, box)) pieces.push_back(cell_piece(solid, cell, tolerance_));
    return pieces;
  }

  Pieces boundary(const Box& box, std::span<const std::string> parts) const override {
    Pieces pieces;
    if (std::ssize(free_axes(box)) < box.dimension()) return pieces;
    if (holds_large_ball(box)) {
      if (selects(parts, shape_, "")) pieces.push_back(std::make_unique<BallPiece>(*shape_.body, true));
      return pieces;
    }
    for (int axis = 0; axis < box.dimension(); ++axis)
      for (const double position : wall_positions_[axis])
        for (const int outward : {-1, 1}) add_walls(box, {axis, position, outward}, parts, pieces);
    for (const Shape* basic : shells_)
      for (int face = 0; face < std::ssize(basic->shell->faces); ++face)
        if (const PartNames& own = basic->shell->faces[face].parts;
            parts.empty() || std::ranges::find_first_of(own, parts) != own.end())
          add_face(box, *basic->shell, face, pieces);
    for (const Shape* basic : bodies_)
      for (int surface = 0; surface < std::ssize(basic->body->surfaces); ++surface)
        if (selects(parts, *basic, basic->body->surfaces[surface])) add_surface(box, *basic, surface, pieces);
    return pieces;
  }

  std::vector<double> normal(Point point, int axis) const override {
    std::vector<double> best;
    const auto consider = [&](std::vector<double> normal) {
      const int sign = facing(point, normal);
      if (sign == 0 || (!best.empty() && std::abs(normal[axis]) <= std::abs(best[axis]))) return;
      for (double& component : normal) component *= sign;
      best = std::move(normal);
    };
    for (const Shape* basic : shells_)
      for (const int along : all_axes)
        for (const Shell::Hit& hit : basic->shell->hits(Brick::vector_of(point), along))
          if (std::abs(point[along] - hit.position) <= tolerance_)
            consider({hit.normal.begin(), hit.normal.end()});
    for (const Shape* basic : bodies_) {
      const Body& body = *basic->body;
      for (const Wall& wall : body.walls)
        if (std::abs(point[wall.axis] - wall.position) <= tolerance_) consider(wall_normal(wall));
      for (int along = 0; along < std::ssize(point); ++along)
        if (const auto through = body.passage(point, along))
          for (const auto& [end, surface] : {std::pair{through->interval.lo, through->entry},
                                             std::pair{through->interval.hi, through->exit}})
            if (surface != Passage::wall && std::abs(point[along] - end) <= tolerance_)
              consider(body.normal(surface, point));
    }
    return best;
  }

  Points quadrature(const Box& box, std::span<const int> counts) const override {
    Points points{box.dimension()};
    const Solid solid = closed_in(box);
    for (const Cell& cell : cells(solid, box)) {
      const BoxPiece whole(cell.box);
      if (cell.full)
        points.append(whole.gauss_points(whole.resolution(counts)));
      else
        integrate(solid, cell.box, counts, 1, points);
    }
    return points;
  }

  double volume() const override {
    if (shape_.body) return shape_.body->volume;
    if (shape_.shell) return shape_.shell->volume;
    const int dimension = shape_.bounds.dimension();
    std::vector<int> counts(dimension, static_cast<int>(std::min(24.0, std::pow(2e4, 1.0 / dimension))));
    counts.back() = 1;
    const Points rule = quadrature(shape_.bounds, counts);
    return static_cast<double>(std::accumulate(rule.weights.begin(), rule.weights.end(), 0.0L));
  }

  std::vector<double> corners(int axis) const override {
    std::vector<double> places;
    for (const double position : wall_positions_[axis]) {
      Pieces walls;
      for (const int outward : {-1, 1}) add_walls(shape_.bounds, {axis, position, outward}, {}, walls);
      if (!walls.empty()) places.push_back(position);
    }
    for (const Shape* basic : shells_)
      for (const Shell::Flat& flat : basic->shell->flats)
        if (flat.plane.axis == axis) places.push_back(flat.plane.position);
    return places;
  }

 private:
  /// In five dimensions or more, the only body without walls is a ball. Alone, it needs no search through
  /// cells.
  bool is_large_ball() const {
    return shape_.body && shape_.body->walls.empty() && shape_.bounds.dimension() > 4;
  }
  bool holds_large_ball(const Box& box) const {
    for (int axis = 0; axis < box.dimension(); ++axis)
      if (box.lo[axis] > shape_.bounds.lo[axis] + tolerance_ ||
          box.hi[axis] < shape_.bounds.hi[axis] - tolerance_)
        return false;
    return is_large_ball();
  }
  std::optional<Overlap> overlap_with_ball(const Box& box) const {
    const std::optional<Box> hull = shape_.body->clip(box);
    if (!hull) return std::nullopt;
    std::vector<double> furthest = hull->hi;
    for (int axis = 0; axis < box.dimension(); ++axis) {
      if (!box.flat(axis) && hull->width(axis) <= tolerance_) return std::nullopt;
      if (hull->center(axis) < shape_.bounds.center(axis)) furthest[axis] = hull->lo[axis];
    }
    return Overlap{*hull, !holds(furthest)};
  }
  bool holds(Point point) const {
    Interruption::count(10 * basics_.size());
    return shape_.holds([&](const Shape& basic) {
      if (basic.shell) return basic.shell->holds(Brick::vector_of(point));
      const auto through = basic.body->passage(point, 0);
      return through && through->interval.lo <= point[0] && point[0] <= through->interval.hi;
    });
  }

  /// A step that is sure to cross a face from a point that lies on it to rounding.
  double step() const { return 2 * tolerance_; }

  int facing(Point point, Point normal) const {
    std::vector<double> behind(point.begin(), point.end()), ahead = behind;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      behind[axis] -= step() * normal[axis];
      ahead[axis] += step() * normal[axis];
    }
    return static_cast<int>(holds(behind)) - static_cast<int>(holds(ahead));
  }

  std::vector<double> wall_normal(const Wall& wall) const {
    std::vector<double> normal(shape_.bounds.dimension());
    normal[wall.axis] = wall.outward;
    return normal;
  }

  std::vector<double> find_walls(int axis) const {
    std::vector<double> positions;
    for (const Shape* basic : shells_)
      for (const Shell::Flat& flat : basic->shell->flats)
        if (flat.plane.axis == axis) positions.push_back(flat.plane.position);
    for (const Shape* basic : bodies_)
      for (const Wall& wall : basic->body->walls)
        if (wall.axis == axis) positions.push_back(wall.position);
    std::sort(positions.begin(), positions.end());
    const auto same = [&](double a, double b) { return b - a <= tolerance_; };
    positions.erase(std::unique(positions.begin(), positions.end(), same), positions.end());
    return positions;
  }

  /// The closed region within a box. Where the box is flat in the plane of a wall, that is what lies on
  /// either side.
  Solid closed_in(const Box& box) const {
    Solid solid = solid_;
    for (int axis = 0; axis < box.dimension(); ++axis) {
      if (!box.flat(axis)) continue;
      const std::vector<double>& positions = wall_positions_[axis];
      const auto wall = std::ranges::find_if(
          positions, [&](double at) { return std::abs(at - box.lo[axis]) <= tolerance_; });
      if (wall != positions.end())
        solid = solid_union(solid_at(solid, axis, *wall - step()), solid_at(solid, axis, *wall + step()));
    }
    return solid;
  }

  /// A wall that touches the box and whose plane passes through it.
  const Wall* dividing_wall(const Box& box) const {
    for (const Shape* basic : bodies_) {
      bool touches = true;
      for (int axis = 0; axis < box.dimension(); ++axis) {
        const double margin = box.flat(axis) ? -step() : tolerance_;
        touches &=
            basic->bounds.lo[axis] + margin < box.hi[axis] && box.lo[axis] < basic->bounds.hi[axis] - margin;
      }
      for (const Wall& wall : basic->body->walls)
        if (touches && box.lo[wall.axis] + tolerance_ < wall.position &&
            wall.position < box.hi[wall.axis] - tolerance_)
          return &wall;
    }
    return nullptr;
  }

  /// The box, divided until no wall passes through any block.
  std::vector<Box> blocks(const Box& box) const {
    std::vector<Box> all{box};
    for (std::size_t i = 0; i < all.size(); ++i)
      while (const Wall* wall = dividing_wall(all[i])) {
        Box upper = all[i];
        upper.lo[wall->axis] = all[i].hi[wall->axis] = wall->position;
        all.push_back(std::move(upper));
      }
    return all;
  }

  std::vector<Cell> cells(const Solid& solid, const Box& box) const {
    std::vector<Cell> found;
    for (const Box& block : blocks(box)) add_cells(solid, block, tolerance_, found);
    return found;
  }

  /// Appends the boundary that lies in one plane and faces one way.
  void add_walls(const Box& box, const Wall& plane, std::span<const std::string> parts,
                 Pieces& pieces) const {
    const int axis = plane.axis;
    const double behind = plane.position - plane.outward * step(),
                 ahead = plane.position + plane.outward * step();
    if (behind < box.lo[axis] || behind > box.hi[axis]) return;
    std::optional<Solid> named;
    for (const Shape* basic : bodies_)
      for (const Wall& wall : basic->body->walls) {
        if (wall.axis != axis || std::abs(wall.position - plane.position) > tolerance_) continue;
        if (!selects(parts, *basic, wall.part)) continue;
        Solid face = solid_at(solid_of(*basic, tolerance_), axis, wall.position);
        named = named ? solid_union(std::move(*named), std::move(face)) : std::move(face);
      }
    if (!named) return;

    Box slice = box;
    slice.lo[axis] = slice.hi[axis] = plane.position;
    if (box.dimension() == 1) {
      if (facing(slice.lo, wall_normal(plane)) > 0)
        pieces.push_back(std::make_unique<BoxPiece>(slice, wall_normal(plane)));
      return;
    }
    const Solid exposed =
        solid_intersection(solid_at(solid_, axis, behind), solid_complement(solid_at(solid_, axis, ahead)));
    const Solid wanted = solid_intersection(std::move(*named), exposed);
    for (const Cell& cell : cells(wanted, slice))
      pieces.push_back(cell_piece(wanted, cell, tolerance_, wall_normal(plane)));
  }

  void add_surface(const Box& box, const Shape& basic, int surface, Pieces& pieces) const {
    const Solid body = solid_of(basic, tolerance_);
    const auto near = body.shrink(box, false);
    if (!near) return;
    for (const Cell& cell : cells(solid_, *near)) {
      if (cell.full || !body.shrink(cell.box, true)) continue;
      auto piece = std::make_unique<SurfacePiece>(
          crossings_of(*basic.body, surface), cell.box, cell_piece(solid_, cell, tolerance_),
          [this](Point point, Point normal) { return facing(point, normal); });
      if (piece->exists()) pieces.push_back(std::move(piece));
    }
  }

  /// What lies in a side of the box belongs to it if the region behind it does.
  void add_face(const Box& box, const Shell& shell, int face, Pieces& pieces) const {
    const Brick whole = Brick::of(box), own = shell.faces[face].bounds.widened(step());
    const auto reach =
        own.touches(whole) ? shell.reach(own.shared_with(whole.widened(step()))) : std::nullopt;
    if (!reach) return;
    const Box near = reach->widened(step()).box(3);
    auto piece = std::make_unique<SurfacePiece>(
        crossings_of(shell, face), near, std::make_unique<BoxPiece>(near),
        [this, whole](Point point, Point normal) {
          const int sign = facing(point, normal);
          return whole.contains(Brick::vector_of(point) - sign * step() * Brick::vector_of(normal)) ? sign
                                                                                                    : 0;
        });
    if (piece->exists()) pieces.push_back(std::move(piece));
  }

  /// The ends of the stretches along an axis within which no body starts, stops, or starts to fill the box's
  /// section.
  std::vector<double> turning_points(const Box& box, int axis) const {
    std::vector<double> places{box.lo[axis], box.hi[axis]};
    for (const Shape* basic : basics_)
      for (const bool outside : {false, true})
        if (const auto reach = solid_of(*basic, tolerance_).shrink(box, outside))
          places.insert(places.end(), {reach->lo[axis], reach->hi[axis]});
    std::sort(places.begin(), places.end());
    places.erase(
        std::unique(places.begin(), places.end(), [&](double a, double b) { return b - a <= tolerance_; }),
        places.end());
    return places;
  }

  // Nested Gauss rules. A section's measure has square-root singularities at the turning points, which the
  // substitution x = -cos(angle) removes.
  void integrate(const Solid& solid, const Box& box, std::span<const int> counts, double weight,
                 Points& points) const {
    const std::vector<int> axes = free_axes(box);
    const int axis = axes[0];
    Box section = box;
    if (axes.size() == 1) {
      for (const Interval& chord : intersect(solid.chords(box.lo, axis), {{box.lo[axis], box.hi[axis]}}))
        for (const GaussNode& node : gauss_nodes(chord, counts[axis])) {
          section.lo[axis] = node.position;
          points.push_back(section.lo);
          points.weights.push_back(weight * node.weight);
        }
      return;
    }
    const std::vector<double> places = turning_points(box, axis);
    const int count = counts[axis] + (box.dimension() <= 3 ? 6 : 2);
    for (std::size_t i = 1; i < places.size(); ++i)
      for (const auto [angle, share] : gauss_nodes({0, std::numbers::pi}, count)) {
        section.lo[axis] = section.hi[axis] =
            std::lerp(places[i - 1], places[i], 0.5 * (1 - std::cos(angle)));
        if (const auto left = solid.shrink(section, false))
          integrate(solid, *left, counts,
                    weight * share * 0.5 * std::sin(angle) * (places[i] - places[i - 1]), points);
      }
  }

  const Shape& shape_;
  std::vector<const Shape*> basics_;
  std::vector<const Shape*> bodies_, shells_;  ///< The two kinds among them.
  double tolerance_;
  Solid solid_;
  std::vector<std::vector<double>> wall_positions_;  ///< By axis, ascending.
};

}  // namespace

std::unique_ptr<Region> solid_region(const Shape& shape) { return std::make_unique<SolidRegion>(shape); }

}  // namespace jetspan::detail
