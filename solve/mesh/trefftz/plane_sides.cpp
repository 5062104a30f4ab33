// Cuts the outline, and the lines and ellipses on which tests switch, wherever two of them meet.

#include <numbers>

#include "core/cut/quadric_zeros.h"
#include "core/geometry/region.h"
#include "solve/forms/trefftz/policy.h"
#include "solve/mesh/trefftz/side.h"

namespace jetspan::detail::trefftz {
namespace {

using std::numbers::pi;

/// A point and its velocity.
using Motion = std::array<Vector3, 2>;

struct Curve {
  std::function<Motion(double)> at;
  std::vector<double> cuts;  ///< The first two are its ends.
  Side kind;
  Quadric quadric;                                  ///< Unless it is of the outline,
  std::function<double(const Vector3&)> parameter;  ///< and likewise.
};

Curve outline_curve(const Arc& arc) {
  Curve curve{[arc](double s) {
                const Vector2 point = arc.point(s), velocity = arc.velocity(s);
                return Motion{{{point[0], point[1]}, {velocity[0], velocity[1]}}};
              },
              {std::min(arc.from().s, arc.to().s), std::max(arc.from().s, arc.to().s)},
              {.may_bound = true}};
  if (arc.flat(0) || arc.flat(1)) curve.kind.site.plane = {arc.flat(0) ? 0 : 1, arc.lo(arc.flat(0) ? 0 : 1)};
  return curve;
}

Curve line(const Vector3& through, const Vector3& normal, const Frame& frame) {
  const Vector3 heading{-normal[1], normal[0]},
      foot = through + dot(frame.origin - through, heading) * heading;
  return {[=](double s) {
            return Motion{foot + s * heading, heading};
          },
          {-1.1 * frame.unit, 1.1 * frame.unit},
          {.may_divide = true},
          {.origin = foot, .slope = normal},
          [=](const Vector3& point) { return dot(point - foot, heading); }};
}

Curve conic(const Surface& surface, const Frame& frame) {
  const PrincipalAxes shape(surface);
  Curve curve = line(shape.center, shape.axes[0], frame);
  curve.kind.may_divide = surface.role == Surface::Role::interface;
  if (shape.rank == 0) return curve;
  const Vector3 center = shape.center, a = shape.radius(0) * shape.axes[0],
                b = shape.radius(1) * shape.axes[1];
  curve.at = [=](double s) {
    return Motion{center + std::cos(s) * a + std::sin(s) * b, std::cos(s) * b - std::sin(s) * a};
  };
  curve.cuts = {-pi, pi, -pi / 2, 0, pi / 2};
  curve.quadric = *surface.quadric();
  curve.parameter = [=](const Vector3& point) {
    return std::atan2(dot(point - center, b) / dot(b, b), dot(point - center, a) / dot(a, a));
  };
  return curve;
}

template <class Function>
double sign_change(const Function& function, double lo, double hi) {
  const bool starts_above = function(lo) > 0;
  for (int halving = 0; halving < 54; ++halving)
    ((function((lo + hi) / 2) > 0) == starts_above ? lo : hi) = (lo + hi) / 2;
  return (lo + hi) / 2;
}

/// Finds where quadrics meet or touch one curve.
class Crossings {
 public:
  Crossings(const Curve& curve, double rounding) : curve_(curve), rounding_(rounding) {
    for (int k = 0; k <= policy.crossing_steps; ++k) {
      places_.push_back(std::lerp(curve.cuts[0], curve.cuts[1], 1.0 * k / policy.crossing_steps));
      motions_.push_back(curve.at(places_.back()));
    }
  }

  bool lies_on(const Quadric& quadric) const {
    return std::ranges::all_of(motions_,
                               [&](const Motion& motion) { return side_of(quadric, motion[0]) == 0; });
  }

  std::vector<double> with(const Quadric& quadric) const {
    if (lies_on(quadric)) return {places_.front(), places_.back()};
    const auto slope = [&](const Motion& motion) { return dot(gradient_of(quadric, motion[0]), motion[1]); };
    std::vector<double> found;
    double last_place = 0;
    int last_side = 0;
    const auto visit = [&](double place, const Vector3& point) {
      const int side = side_of(quadric, point);
      if (side == 0) found.push_back(place);
      if (side * last_side < 0)
        found.push_back(
            sign_change([&](double s) { return value_of(quadric, curve_.at(s)[0]); }, last_place, place));
      std::tie(last_place, last_side) = std::pair(place, side);
    };
    for (std::size_t k = 0; k < places_.size(); ++k) {
      // Between two samples it may cross twice, if it turns there and is near enough.
      if (k > 0 && slope(motions_[k - 1]) * slope(motions_[k]) < 0 &&
          std::abs(value_of(quadric, motions_[k][0])) <
              2 * (places_[k] - places_[k - 1]) *
                  (std::abs(slope(motions_[k - 1])) + std::abs(slope(motions_[k])))) {
        const double turn =
            sign_change([&](double s) { return slope(curve_.at(s)); }, places_[k - 1], places_[k]);
        visit(turn, curve_.at(turn)[0]);
      }
      visit(places_[k], motions_[k][0]);
    }
    return found;
  }

 private:
  int side_of(const Quadric& quadric, const Vector3& point) const {
    const double value = value_of(quadric, point);
    return std::abs(value) <= rounding_ * length(gradient_of(quadric, point)) ? 0 : value > 0 ? 1 : -1;
  }

  const Curve& curve_;
  double rounding_;
  std::vector<double> places_;
  std::vector<Motion> motions_;
};

std::vector<Curve> outline_curves(const Arrangement& arrangement, const Domain& domain) {
  const Brick& bounds = arrangement.bounds();
  Outline box;
  constexpr std::array<unsigned, 5> round{0, 1, 3, 2, 0};
  for (std::size_t k = 0; k < 4 && !domain.shape(); ++k) {
    const Vector3 from = bounds.corner(round[k]), to = bounds.corner(round[k + 1]);
    box.push_back(Arc::segment({from[0], from[1]}, {to[0], to[1]}));
  }
  const std::span<const Arc> arcs = domain.shape() ? domain.region()->outline() : box;
  if (std::ssize(arcs) > policy.most_sides) throw Declined{"the outline has too many pieces"};
  std::vector<Curve> curves;
  for (const Arc& arc : arcs) {
    Side& kind = curves.emplace_back(outline_curve(arc)).kind;
    const auto first = std::ranges::find_if(arcs, [&](const Arc& other) { return other.same_path(arc); });
    kind.path = arc.straight() ? 0 : 1 + static_cast<int>(first - arcs.begin());
    if (kind.site.plane) continue;
    kind.own_surface = arc_surface(arc, bounds);
    kind.site.surfaces = {kind.own_surface.get()};
  }
  return curves;
}

void add_sides(Curve& curve, double rounding, double margin, std::vector<Side>& sides) {
  std::ranges::sort(curve.cuts);
  std::vector<double> ends{curve.cuts.front()};
  const auto is_near = [&](double a, double b) {
    return (b - a) * length(curve.at((a + b) / 2)[1]) < (curve.kind.may_bound ? margin : rounding);
  };
  for (const double cut : curve.cuts)
    if (!is_near(ends.back(), cut) && !is_near(cut, curve.cuts.back())) ends.push_back(cut);
  ends.push_back(curve.cuts.back());
  for (std::size_t k = 0; k + 1 < ends.size(); ++k)
    sides.emplace_back(curve.kind).chart = [at = curve.at, from = ends[k], to = ends[k + 1]](double u,
                                                                                             double /*v*/) {
      const auto [point, velocity] = at(std::lerp(from, to, u));
      const double speed = length(velocity);
      return Spot{point, {velocity[1] / speed, -velocity[0] / speed}, speed * (to - from)};
    };
}

}  // namespace

std::vector<Side> plane_sides(const Arrangement& arrangement, const Domain& domain, const Frame& frame) {
  const double rounding = 4 * std::max(arrangement.step(0), arrangement.step(1));
  std::vector<Curve> outline = outline_curves(arrangement, domain), levels;
  const auto add_level = [&](Curve curve) {
    const Crossings own(curve, rounding);
    const auto same =
        std::ranges::find_if(levels, [&](const Curve& known) { return own.lies_on(known.quadric); });
    if (same == levels.end()) levels.push_back(std::move(curve));
    if (std::ssize(levels) > policy.most_sides / 4) throw Declined{"the formulas switch in too many places"};
  };
  for (const Plane& plane : arrangement.planes_in(arrangement.bounds())) {
    Curve curve = line(moved({}, plane.axis, plane.position), moved({}, plane.axis, 1), frame);
    curve.kind.site.plane = plane;
    add_level(std::move(curve));
  }
  for (const Surface* surface : arrangement.surfaces_in(arrangement.bounds(), true)) {
    if (surface->role == Surface::Role::outline) continue;
    Curve curve = conic(*surface, frame);
    curve.kind.path = curve.cuts.size() == 2 ? 0 : -1 - static_cast<int>(levels.size());
    add_level(std::move(curve));
  }

  for (Curve& curve : outline) {
    if (levels.empty()) break;
    const Crossings crossings(curve, rounding);
    for (Curve& level : levels)
      for (const double place : crossings.with(level.quadric)) {
        curve.cuts.push_back(place);
        level.cuts.push_back(level.parameter(curve.at(place)[0]));
      }
  }
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Crossings crossings(levels[i], rounding);
    for (std::size_t j = 0; j < i; ++j)
      for (const double place : crossings.with(levels[j].quadric)) {
        levels[i].cuts.push_back(place);
        levels[j].cuts.push_back(levels[j].parameter(levels[i].at(place)[0]));
      }
  }
  std::vector<Side> sides;
  for (std::vector<Curve>* curves : {&outline, &levels})
    for (Curve& curve : *curves)
      if (curve.kind.may_bound || curve.kind.may_divide)
        add_sides(curve, rounding, Arrangement::margin_share * frame.unit, sides);
  return sides;
}

}  // namespace jetspan::detail::trefftz
