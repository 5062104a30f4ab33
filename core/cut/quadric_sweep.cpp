#include "core/cut/quadric_sweep.h"

#include <bit>
#include <numbers>

#include "core/cut/quadric_zeros.h"
#include "core/geometry/gauss.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;
using Mask = CutCell::Mask;

/// Events come from every three surfaces, so more than this many are cheaper in smaller cells.
constexpr std::size_t max_quadrics = 10;
/// Lines carry a quadric if its slope along them reaches this share of that along any axis.
constexpr double least_slope = 0.05;
/// The regions round an event are told at this share of the brick from it.
constexpr double probe_share = 1e-7;
/// Surfaces meet at no clear angle if the determinant of their normals' products is below this.
constexpr double least_independence = 1e-5;
/// A turning point that is further from a stretch than so many of its lengths does it no harm.
constexpr double turning_reach = 4;
/// The stretch between two events is divided into at most so many.
constexpr std::size_t max_stretches = 24;
/// No geometry is taken to need a higher degree than this.
constexpr double max_degree = 40;

/// A point at which some surfaces and faces meet, or at which they turn back along an axis.
struct Event {
  Vector3 point{};
  Mask members = 0;
  bool turns = false;
  double error = 0;  ///< As of a `CommonZero`.
};

/// Moves each event that is not known to rounding, along an axis, to a better one within its error. The
/// sliver between them would hold much of a surface that turns there.
void snap(std::vector<Event>& events, int axis) {
  std::ranges::stable_sort(events, {},
                           [](const Event& event) { return std::pair(event.error > 0, !event.turns); });
  for (auto event = events.begin(); event != events.end(); ++event) {
    if (event->error == 0) continue;
    const auto better = std::find_if(events.begin(), event, [&](const Event& other) {
      return std::abs(other.point[axis] - event->point[axis]) <= event->error;
    });
    event->point[axis] = better->point[axis];
  }
}

/// The nodes on a stretch are equal steps of an angle, whose cosine runs from one turning point to the next.
class SineMap {
 public:
  /// A turning point that is missing is infinite.
  SineMap(Interval stretch, Interval turns) : stretch_(stretch), turns_(turns) {
    const double reach = turning_reach * stretch.width();
    const bool below = stretch.lo - turns.lo < reach, above = turns.hi - stretch.hi < reach;
    if (!below && !above) return;
    if (!below) turns_.lo = 2 * stretch.lo - turns.hi;
    if (!above) turns_.hi = 2 * stretch.hi - turns.lo;
    angles_ = {angle_of(stretch.lo), angle_of(stretch.hi)};
  }

  bool is_plain() const { return angles_.width() == 0; }

  GaussNode node(const GaussRule& rule, int k) const {
    const double t = 0.5 * (1 + rule.nodes[k]), weight = 0.5 * rule.weights[k];
    if (is_plain()) return {stretch_.lo + t * stretch_.width(), weight * stretch_.width()};
    const double angle = angles_.lo + t * angles_.width(), sine = std::sin(angle), cosine = std::cos(angle);
    return {sine < cosine ? turns_.lo + turns_.width() * sine * sine
                          : turns_.hi - turns_.width() * cosine * cosine,
            weight * angles_.width() * turns_.width() * 2 * sine * cosine};
  }

  /// By how much it raises the degree of a polynomial. Bent geometry does that a little anyway.
  double stretching() const {
    constexpr double least = 1.1;
    if (is_plain()) return least;
    const double steepest = std::sin(2 * std::clamp(pi / 4, angles_.lo, angles_.hi));
    return std::clamp(steepest * angles_.width() * turns_.width() / stretch_.width(), least, pi / 2);
  }

 private:
  double angle_of(double position) const {
    return std::atan2(std::sqrt(position - turns_.lo), std::sqrt(turns_.hi - position));
  }

  Interval stretch_, turns_, angles_;
};

/// Stand-ins for all that is integrated: the wanted measure, and the carried surfaces' with two of its
/// moments. Each is relative to the brick.
using Measures = std::array<double, 4>;

class QuadricSweeper {
 public:
  QuadricSweeper(const CutCell& cell, int inner, Mask carried, const RuleOrder& order, const Labels& labels,
                 const std::function<void(const Line&)>& visit)
      : cell_(cell),
        brick_(cell.brick),
        axes_{inner == 0 ? 1 : 0, inner == 2 ? 1 : 2, inner},
        carried_(carried),
        order_(order),
        labels_(labels),
        visit_(visit),
        surface_count_(static_cast<int>(cell.surfaces.size())),
        fit_rule_(gauss_rule(order.accuracy > 1e-9 ? 9 : 14)) {
    if (brick_.flat(axes_[1])) std::swap(axes_[0], axes_[1]);
    for (const Surface* surface : cell.surfaces) {
      members_.push_back(*surface->quadric());
      close_ = std::max(close_, surface->rounding);
    }
    for (const int axis : {axes_[2], axes_[1]})
      for (const double end : {brick_.lo[axis], brick_.hi[axis]}) members_.push_back(quadric_of({axis, end}));
    for (const int axis : all_axes) close_ = std::max(close_, brick_.rounding(axis));
    for (const int axis : all_axes) {
      if (brick_.flat(axis)) continue;
      noise_ = std::max(noise_, close_ / brick_.width(axis));
      probe_ = std::min(probe_, probe_share * brick_.width(axis));
    }
    probe_ = std::max(probe_, 100 * close_);
    std::vector<double> legendre(fit_rule_.nodes.size());
    for (const double node : fit_rule_.nodes) {
      legendre_values(node, legendre);
      last_terms_.push_back({legendre.back(), legendre[legendre.size() - 2]});
    }
  }

  void run() { brick_.flat(axes_[0]) ? integrate<1>(brick_.lo, 1) : integrate<0>(brick_.lo, 1); }

 private:
  /// The slices' integral is smooth but at corners, and where an edge or a surface turns back.
  std::vector<Event> solid_events() const {
    const int axis = axes_[0], count = static_cast<int>(members_.size());
    Brick wider = brick_;
    for (const int k : all_axes) {
      wider.lo[k] -= brick_.width(k) / 2;
      wider.hi[k] += brick_.width(k) / 2;
    }
    std::vector<Event> events;
    for (int a = 0; a < surface_count_; ++a) {
      const Quadric& f = members_[a];
      if (!is_linear(f))
        add_events(f, derivative_of(f, axes_[1]), derivative_of(f, axes_[2]), wider, axis, {{}, bit(a), true},
                   events);
      for (int b = a + 1; b < count; ++b) {
        const Quadric& g = members_[b];
        if (!is_linear(f) || !is_linear(g))
          add_events(f, g, turning_of(f, g, axis), wider, axis, {{}, bit(a) | bit(b), true}, events);
        for (int c = b + 1; c < count; ++c)
          add_events(f, g, members_[c], brick_, axis, {{}, bit(a) | bit(b) | bit(c)}, events);
      }
    }
    return events;
  }

  std::vector<Event> slice_events(const Vector3& point) const {
    const Plane plane{axes_[0], point[axes_[0]]};
    const Quadric slice = quadric_of(plane);
    const Brick section = brick_.section(plane);
    std::vector<Event> events;
    for (int a = 0; a < surface_count_; ++a) {
      const Quadric& f = members_[a];
      if (!is_linear(f))
        add_events(f, derivative_of(f, axes_[2]), slice, section, axes_[1], {{}, bit(a), true}, events);
      for (int b = a + 1; b < std::ssize(members_); ++b)
        add_events(f, members_[b], slice, section, axes_[1], {{}, bit(a) | bit(b)}, events);
    }
    return events;
  }

  static Mask bit(int member) { return Mask{1} << member; }

  void add_events(const Quadric& f, const Quadric& g, const Quadric& h, const Brick& brick, int axis,
                  Event event, std::vector<Event>& events) const {
    zeros_.clear();
    add_common_zeros({&f, &g, &h}, brick, axis, zeros_);
    for (const CommonZero& zero : zeros_) {
      event.point = zero.point;
      event.error = zero.error;
      events.push_back(event);
    }
  }

  /// Whether each of an event's members parts two regions there, in space or within the event's slice. In
  /// doubt, it does.
  bool shows(const Event& event, bool in_slice) const {
    if (!brick_.contains(event.point, probe_ + event.error)) return false;
    if (event.error > 0) return true;
    std::array<Vector3, 3> normals{};
    std::array<int, 3> members{};
    int count = 0;
    for (int k = 0; k < std::ssize(members_); ++k) {
      Vector3 gradient = gradient_of(members_[k], event.point);
      if (in_slice) gradient[axes_[0]] = 0;
      if ((event.members & bit(k)) != 0) {
        members[count] = k;
        normals[count++] = normalized(gradient);
      } else if (const double value = value_of(members_[k], event.point) / probe_;
                 value * value * least_independence < 9 * dot(gradient, gradient)) {
        return true;
      }
    }
    // Each of the dual vectors crosses one member, and runs along the others.
    if (count == 1) normals[1] = moved({}, in_slice ? axes_[0] : axes_[1], 1);
    if (count < 3) normals[2] = normalized(cross(normals[0], normals[1]));
    const std::array duals{cross(normals[1], normals[2]), cross(normals[2], normals[0]),
                           cross(normals[0], normals[1])};
    const double determinant = dot(normals[0], duals[0]);
    if (!(determinant * determinant > least_independence)) return true;
    std::array<int, 8> found{};
    for (unsigned corner = 0; corner < 1U << count; ++corner) {
      Vector3 probe = event.point;
      probe[axes_[0]] = std::clamp(probe[axes_[0]], brick_.lo[axes_[0]], brick_.hi[axes_[0]]);
      for (int k = 0; k < count; ++k)
        probe = probe + (corner >> k & 1U ? probe_ : -probe_) / determinant * duals[k];
      found[corner] = brick_.contains(probe) ? std::max(-1, labels_(probe)) : -1;
    }
    for (int k = 0; k < count; ++k) {
      bool parts = members[k] < surface_count_ && cell_.surfaces[members[k]]->role == Surface::Role::mark;
      for (unsigned corner = 0; corner < 1U << count; ++corner)
        parts = parts || found[corner] != found[corner ^ 1U << k];
      if (!parts)
        return !in_slice &&
               !brick_.is_divided_by({axes_[0], event.point[axes_[0]]}, probe_ / std::abs(determinant));
    }
    return true;
  }

  /// Finds the crossings of the line through a point at which the label changes, and the labels between them.
  void find_line(const Vector3& point) {
    const int axis = axes_[2];
    crossings_.assign(1, {brick_.lo[axis]});
    for (int s = 0; s < surface_count_; ++s) {
      places_.clear();
      cell_.surfaces[s]->add_crossings(point, axis, brick_.range(axis), places_);
      for (const double position : places_)
        if (brick_.is_divided_by({axis, position}, close_)) crossings_.push_back({position, bit(s)});
    }
    std::ranges::sort(crossings_, {}, &Line::Crossing::position);
    crossings_.push_back({brick_.hi[axis]});
    const Line all{axis, point, 1, crossings_};
    line_.clear();
    line_labels_.clear();
    Mask pending = 0;
    for (int k = 0; k < all.stretch_count(); ++k) {
      pending |= crossings_[k].surfaces;
      if (k > 0 && all.stretch(k).width() <= close_) continue;
      if (const int label = std::max(-1, labels_(all.probe(k))); k == 0 || label != line_labels_.back()) {
        line_.push_back({crossings_[k].position, pending});
        line_labels_.push_back(label);
      }
      pending = 0;
    }
    line_.push_back(crossings_.back());
  }

  Measures measure_line(const Vector3& point) {
    find_line(point);
    const int axis = axes_[2];
    Measures found{};
    for (std::size_t k = 0; k < line_labels_.size(); ++k) {
      // Regions weigh differently, so that an interface between them shows.
      if (line_labels_[k] >= 0)
        found[0] += (line_[k + 1].position - line_[k].position) / brick_.width(axis) /
                    (2 - 1.0 / (1 + line_labels_[k]));
      if ((line_[k].surfaces & carried_) == 0) continue;
      const Vector3 at = moved(point, axis, line_[k].position);
      const Vector3 gradient = gradient_of(members_[std::countr_zero(line_[k].surfaces)], at);
      Vector3 scaled{};
      for (const int a : all_axes) scaled[a] = gradient[a] * brick_.width(a);
      const double area = std::sqrt(dot(scaled, scaled)) / std::abs(scaled[axis]);
      found[1] += area;
      for (const int level : {1, 2})
        found[1 + level] +=
            area * (at[axes_[level]] - brick_.center()[axes_[level]]) / brick_.width(axes_[level]);
    }
    return found;
  }

  /// The members of what shows further in, at a point. Nothing if no rule is wanted there.
  template <int Level>
  std::optional<std::vector<Mask>> members_within(const Vector3& point) {
    std::vector<Mask> found;
    if constexpr (Level == 0) {
      for (const Event& event : slice_events(point))
        if (shows(event, true)) found.push_back(event.members);
      if (!found.empty()) return found;
    }
    find_line(Level == 0
                  ? moved(point, axes_[1], std::lerp(brick_.lo[axes_[1]], brick_.hi[axes_[1]], off_center))
                  : point);
    for (const Line::Crossing& crossing : line_)
      for (Mask rest = crossing.surfaces; rest != 0; rest &= rest - 1) found.push_back(rest & -rest);
    if (line_labels_.size() == 1 && line_labels_[0] < 0) return std::nullopt;
    return found;
  }

  struct Fit {
    double degree = INFINITY;  ///< At which the measures' Legendre series reaches the accuracy.
    Measures integrals{};
  };

  template <int Level>
  Fit fit(const Vector3& point, const SineMap& map) {
    const int axis = axes_[Level], count = static_cast<int>(fit_rule_.nodes.size());
    Fit result;
    std::array<Measures, 2> terms{};
    for (int k = 0; k < count; ++k) {
      const GaussNode node = map.node(fit_rule_, k);
      const Vector3 there = moved(point, axis, node.position);
      Measures found;
      if constexpr (Level == 0)
        found = integrate<1>(there, 0);
      else
        found = measure_line(there);
      for (std::size_t i = 0; i < found.size(); ++i) {
        const double share = found[i] * node.weight / brick_.width(axis);
        result.integrals[i] += share;
        for (const int j : {0, 1}) terms[j][i] += last_terms_[k][j] * share;
      }
    }
    double tail = 0;
    for (const Measures& term : terms)
      for (const double entry : term) tail = std::max(tail, std::abs(entry));
    const double goal = std::max(order_.accuracy, noise_),
                 size = std::max(result.integrals[0], result.integrals[1]);
    // A tail that is not yet small may belong to a series that falls only as a power.
    if (tail <= std::max(noise_, 1e-3 * goal))
      result.degree = 0;
    else if (tail <= std::max(goal, size * (count > 9 ? 3e-6 : 1e-4)))
      result.degree =
          (count - 2) * std::log(std::min(goal / size, 0.1)) / std::log(std::min(tail / size, 0.1));
    return result;
  }

  /// The nearest places, at the ends of a stretch or beyond them, at which something in it turns back.
  Interval turns_beside(Interval stretch, int axis, std::span<const Event> events,
                        std::span<const Mask> within) const {
    Interval turns{-INFINITY, INFINITY};
    for (const Event& event : events) {
      if (!event.turns || std::ranges::count(within, event.members) == 0) continue;
      const double position = event.point[axis];
      if (position <= stretch.lo + close_)
        turns.lo = std::max(turns.lo, position < stretch.lo - close_ ? position : stretch.lo);
      if (position >= stretch.hi - close_)
        turns.hi = std::min(turns.hi, position > stretch.hi + close_ ? position : stretch.hi);
    }
    return turns;
  }

  /// Over a level's axis, where the outer coordinate is that of `point`. With a weight, it visits the lines.
  template <int Level>
  Measures integrate(const Vector3& point, double weight) {
    const int axis = axes_[Level];
    std::vector<Event> events = Level == 0 ? solid_events() : slice_events(point);
    if (std::ranges::any_of(events, [](const Event& event) { return event.error > 0; })) snap(events, axis);
    std::vector<double> ends{brick_.lo[axis], brick_.hi[axis]};
    for (const Event& event : events)
      if (brick_.is_divided_by({axis, event.point[axis]}, close_) && shows(event, Level == 1))
        ends.push_back(event.point[axis]);
    std::ranges::sort(ends);
    Measures total{};
    for (std::size_t k = 1; k < ends.size(); ++k) {
      const Interval whole{ends[k - 1], ends[k]};
      if (whole.width() <= close_) continue;
      const auto within =
          members_within<Level>(moved(point, axis, std::lerp(whole.lo, whole.hi, off_center)));
      if (within) add_stretch<Level>(point, weight, whole, turns_beside(whole, axis, events, *within), total);
    }
    return total;
  }

  template <int Level>
  void add_stretch(const Vector3& point, double weight, Interval whole, Interval turns, Measures& total) {
    std::vector<Interval> stretches{whole};  // The longest come first.
    for (std::size_t k = 0; k < stretches.size(); ++k) {
      const Interval stretch = stretches[k];
      const SineMap map(stretch, turns);
      const Fit found = fit<Level>(point, map);
      if (std::isinf(found.degree) && stretches.size() < max_stretches) {
        const double middle = map.node(gauss_rule(1), 0).position;
        stretches.insert(stretches.end(), {{stretch.lo, middle}, {middle, stretch.hi}});
        continue;
      }
      for (std::size_t i = 0; i < total.size(); ++i) total[i] += found.integrals[i];
      if (weight == 0) continue;
      // Products of two polynomials of the full degree need little accuracy, and those with one of low degree
      // all of it.
      const double needed = map.stretching() * order_.count;
      const int count = found.degree == 0 && map.is_plain()
                            ? order_.count
                            : static_cast<int>(std::ceil(
                                  std::max(needed, 0.5 * (needed + std::min(found.degree, max_degree)) + 1)));
      for (int i = 0; i < count; ++i) {
        const GaussNode node = map.node(gauss_rule(count), i);
        const Vector3 there = moved(point, axes_[Level], node.position);
        if constexpr (Level == 0) {
          integrate<1>(there, node.weight);
        } else {
          find_line(there);
          visit_({axes_[2], there, weight * node.weight, line_});
        }
      }
    }
  }

  /// Where a stretch is looked at. Symmetric shapes tend to touch at its centre.
  static constexpr double off_center = 0.4729;

  const CutCell& cell_;
  const Brick& brick_;
  std::array<int, 3> axes_;  ///< By level, outermost first.
  Mask carried_;
  RuleOrder order_;
  const Labels& labels_;
  const std::function<void(const Line&)>& visit_;
  int surface_count_;
  std::vector<Quadric> members_;  ///< The surfaces, and then the faces that the slices cross.
  double close_ = 0;              ///< Positions that are closer than this are one,
  double noise_ = 0;              ///< and this is that distance relative to the brick.
  double probe_ = INFINITY;
  const GaussRule& fit_rule_;
  std::vector<std::array<double, 2>> last_terms_;  ///< The last two Legendre polynomials at its nodes.
  mutable std::vector<CommonZero> zeros_;
  std::vector<double> places_;
  std::vector<Line::Crossing> crossings_, line_;
  std::vector<int> line_labels_;
};

/// For each axis, the largest slope of a quadric along it, as a share of that along any.
Vector3 slope_shares(const Brick& brick, const Surface& surface) {
  Vector3 slopes{};
  for (unsigned corner = 0; corner < 8; ++corner) {
    const Vector3 gradient = gradient_of(*surface.quadric(), brick.corner(corner));
    for (const int axis : all_axes) slopes[axis] = std::max(slopes[axis], std::abs(gradient[axis]));
  }
  return 1 / std::ranges::max(slopes) * slopes;
}

}  // namespace

bool suits_quadric_sweep(const CutCell& cell, const RuleOrder& order) {
  unsigned axes = 0;
  for (const Surface* surface : cell.surfaces) {
    if (surface->quadric() == nullptr) return false;
    axes |= surface->axes;
  }
  const unsigned free = cell.brick.free_axes();
  return axes == 7 && std::popcount(free) >= 2 && cell.surfaces.size() <= max_quadrics && order.count > 0 &&
         !order.rough;
}

int common_axis(const CutCell& cell) {
  Vector3 scores{};
  for (const Surface* surface : cell.surfaces) {
    const Vector3 shares = slope_shares(cell.brick, *surface);
    for (const int axis : all_axes) scores[axis] += shares[axis] + (shares[axis] >= least_slope ? 1 : 0);
  }
  return std::ranges::max(all_axes, {}, [&](int axis) { return cell.brick.flat(axis) ? -1 : scores[axis]; });
}

int carrying_axis(const Brick& brick, const Surface& surface, int preferred) {
  const Vector3 shares = slope_shares(brick, surface);
  return shares[preferred] >= least_slope
             ? preferred
             : std::ranges::max(all_axes, {}, [&](int axis) { return shares[axis]; });
}

void sweep_quadrics(const CutCell& cell, int axis, Mask carried, const RuleOrder& order, const Labels& labels,
                    const std::function<void(const Line&)>& visit) {
  QuadricSweeper(cell, axis, carried, order, labels, visit).run();
}

Points cell_rule(const CutCell& cell, int dimension, const RuleOrder& order, const Labels& labels,
                 const std::function<bool(const Vector3&)>& wanted) {
  Points points{dimension};
  const auto visit = [&](const Line& line) {
    for (int k = 0; k < line.stretch_count(); ++k)
      if (wanted(line.probe(k))) line.add_rule(k, order, points);
  };
  if (suits_quadric_sweep(cell, order)) {
    sweep_quadrics(cell, common_axis(cell), 0, order, labels, visit);
  } else {
    for (const CutCell& part : cut_cells(cell.brick, cell.surfaces))
      sweep(part, best_axis(part), order, visit);
  }
  return points;
}

}  // namespace jetspan::detail
