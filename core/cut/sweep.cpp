#include "core/cut/sweep.h"

#include <bit>
#include <deque>
#include <numbers>

#include "core/geometry/gauss.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;
using Crossing = Line::Crossing;

/// A formula that is degenerate along a curve has knots at every scale, so their number is limited.
constexpr std::size_t max_cells = 600;
/// More surfaces than this in a cell make its events dear, since they come from every pair.
constexpr std::size_t crowd = 6;
/// Samples between two known events, in search of others, and how far from them the first and last lie.
constexpr int probe_count = 7;
constexpr double probe_inset = 1e-6;
/// The search is dear among creases, and is spared if so many halvings part the surfaces.
constexpr int meeting_halvings = 9;
/// A stretch whose geometry is not resolved is halved at most this often.
constexpr std::size_t max_halvings = 12;
/// One that is shorter than this times the accuracy is taken to be resolved, since any rule gets its first
/// digits.
constexpr double slight = 30;
/// No fit tells anything of a rough surface. Its nodes crowd to both ends of a stretch that has this share of
/// the cell, and are then at least so many.
constexpr double short_share = 0.1;
constexpr int least_crowded = 6;
/// To take facets for a curve gives three or four digits. Each further one is worth so many pieces of an
/// exact rule.
constexpr double pieces_a_digit = 20;

/// Towards which ends of a stretch the nodes crowd.
enum class Crowding { none, low, high, both };

/// The place of a Gauss node of [-1, 1] in a stretch, and its weight there.
GaussNode place(const GaussRule& rule, std::size_t k, Interval stretch, Crowding crowding) {
  const double t = 0.5 * (1 + rule.nodes[k]), weight = 0.5 * rule.weights[k] * stretch.width();
  if (crowding == Crowding::none) return {stretch.lo + t * stretch.width(), weight};
  // 1 - cos(angle) = 2 sin(angle / 2)^2 keeps its digits at the crowded end.
  const bool from_top = crowding == Crowding::high || (crowding == Crowding::both && t > 0.5);
  const double scale = crowding == Crowding::both ? 1 : 2;
  const double half_angle = (from_top ? 1 - t : t) * pi / (2 * scale), sine = std::sin(half_angle);
  const double distance = scale * sine * sine * stretch.width();
  return {from_top ? stretch.hi - distance : stretch.lo + distance,
          weight * pi * sine * std::cos(half_angle)};
}

/// By how much crowding raises the degree of a polynomial.
double stretching(Crowding crowding) {
  return crowding == Crowding::none ? 1.1 : crowding == Crowding::both ? pi / 2 : std::numbers::sqrt2;
}

int rough_count(int count) { return 2 * count + 2; }

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 29);
}

/// Whether two surfaces still share a piece of the cell after so many halvings.
bool may_meet(const CutCell& cell, int halvings) {
  if (cell.surfaces.size() < 2 || halvings == 0) return cell.surfaces.size() >= 2;
  const int axis = cell.brick.widest_axis();
  return std::ranges::any_of(
      cell.brick.halves({axis, std::lerp(cell.brick.lo[axis], cell.brick.hi[axis], 0.4729)}),
      [&](const Brick& half) { return may_meet(cell_on(half, cell.surfaces), halvings - 1); });
}

class Sweeper {
 public:
  Sweeper(const CutCell& cell, int inner, const RuleOrder& order,
          const std::function<void(const Line&)>& visit)
      : cell_(cell), brick_(cell.brick), order_(order), visit_(visit) {
    for (const Surface* surface : cell.surfaces) {
      curved_axes_ |= surface->axes;
      rounding_ = std::max(rounding_, surface->rounding);
      radius_ = std::max(radius_, surface->radius);
    }
    for (const bool curved : {false, true})
      for (const int axis : all_axes)
        if (axis != inner && !brick_.flat(axis) && is_curved(axis) == curved) axes_.push_back(axis);
    inner_ = static_cast<int>(axes_.size());
    axes_.push_back(inner);
    for (std::size_t s = 0; s < cell.surfaces.size() && inner_ > 0; ++s)
      if (std::optional<Creases> own =
              cell.surfaces[s]->creases(brick_, axes_, std::max(1.0, digits() - 3.5) * pieces_a_digit)) {
        is_rough_ = is_rough_ || own->is_rough;
        creases_.emplace_back(s, std::move(*own));
      }
    simple_ = cell.surfaces.size() <= 1 || (!creases_.empty() && !may_meet(cell, meeting_halvings));
    for (std::size_t s = 0; s < cell.surfaces.size() && simple_; ++s)
      simple_ = std::ranges::any_of(
                    creases_, [&](const auto& own) { return own.first == s && own.second.is_complete; }) ||
                cell.surfaces[s]->is_monotone(brick_);
  }

  bool is_rough() const { return is_rough_; }

  void run(int level, Vector3 point, double weight) {
    std::vector<Crossing> events;
    std::vector<Crossing>& found = level == inner_ ? line_ : events;
    find_events(level, point, found);
    if (level == inner_) return visit_({axes_[level], point, weight, found});
    for (std::size_t k = 1; k < events.size(); ++k)
      integrate(level, point, weight, {events[k - 1].position, events[k].position}, events.size() - 1);
  }

  std::vector<Vector3> meetings() {
    std::vector<Crossing> events;
    std::vector<Vector3> found;
    find_events(0, brick_.lo, events);
    const int axis = axes_[inner_];
    for (const Crossing& event : events) {
      const Vector3 point = moved(brick_.lo, axes_[0], event.position);
      places_.clear();
      for (const Surface* surface : cell_.surfaces)
        surface->add_crossings(point, axis, brick_.range(axis), places_);
      std::ranges::sort(places_);
      for (std::size_t k = 1; k < places_.size(); ++k)
        if (places_[k] - places_[k - 1] < 1e3 * tolerance(axis))
          found.push_back(moved(point, axis, places_[k]));
    }
    return found;
  }

 private:
  double digits() const { return -std::log10(order_.accuracy); }
  bool is_curved(int axis) const { return (curved_axes_ >> axis & 1U) != 0; }
  double tolerance(int axis) const { return std::max(rounding_, brick_.rounding(axis)); }

  /// Sorts the events, joins those that coincide, and puts the cell's faces at the two ends.
  void tidy(int axis, std::vector<Crossing>& events) const {
    const double close = tolerance(axis);
    std::erase_if(events, [&](const Crossing& at) {
      return !brick_.is_divided_by({axis, at.position}, close);
    });
    events.push_back({brick_.lo[axis]});
    std::ranges::sort(events, {}, &Crossing::position);
    std::size_t last = 0;
    for (std::size_t k = 1; k < events.size(); ++k)
      if (events[k].position - events[last].position > close)
        events[++last] = events[k];
      else
        events[last].surfaces |= events[k].surfaces;
    events.resize(last + 1);
    events.push_back({brick_.hi[axis]});
  }

  /// The events along a level's axis, where the outer coordinates are those of `point`. On the innermost
  /// level they are the crossings. Further out, `surfaces` is merely a tag that tells events apart.
  void find_events(int level, Vector3 point, std::vector<Crossing>& events) {
    const int axis = axes_[level];
    events.clear();
    for (unsigned edge = 0; edge < 1U << (inner_ - level) && is_curved(axis); ++edge) {
      for (int k = level + 1; k <= inner_; ++k)
        point[axes_[k]] = (edge >> (k - level - 1) & 1U ? brick_.hi : brick_.lo)[axes_[k]];
      for (std::size_t s = 0; s < cell_.surfaces.size(); ++s) {
        places_.clear();
        cell_.surfaces[s]->add_crossings(point, axis, brick_.range(axis), places_);
        for (const double position : places_)
          events.push_back({position, level == inner_ ? CutCell::Mask{1} << s : mix(s + 1, edge << 8U)});
      }
    }
    add_creases(level, point, events);
    tidy(axis, events);
    if (level == inner_ || simple_ || !is_curved(axis)) return;

    const std::size_t known = events.size();
    for (std::size_t k = 1; k < known; ++k)
      search(level, point, {events[k - 1].position, events[k].position}, events);
    if (events.size() > known) tidy(axis, events);
  }

  void add_creases(int level, const Vector3& point, std::vector<Crossing>& events) const {
    const int axis = axes_[level], outer = axes_[0];
    for (const auto& [s, creases] : creases_) {
      const CutCell::Mask tag = level == inner_ ? CutCell::Mask{1} << s : mix(s + 1, 1);
      if (level == 0)
        for (const Vector3& stop : creases.stops) events.push_back({stop[axis], tag});
      if (level != 1) continue;
      for (const auto& [a, b] : creases.lines)
        if ((a[outer] <= point[outer]) != (b[outer] <= point[outer]))
          events.push_back(
              {std::lerp(a[axis], b[axis], (point[outer] - a[outer]) / (b[outer] - a[outer])), tag});
    }
  }

  std::uint64_t pattern(int level, const Vector3& point, double position) {
    std::vector<Crossing> events;
    std::vector<Crossing>& found = level + 1 == inner_ ? line_ : events;
    find_events(level + 1, moved(point, axes_[level], position), found);
    std::uint64_t hash = 1;
    for (const Crossing& event : found) hash = mix(hash, event.surfaces);
    return hash;
  }

  /// Appends the events within a stretch that lie on no edge of the cell: tangents, and places where
  /// surfaces meet.
  void search(int level, const Vector3& point, Interval stretch, std::vector<Crossing>& events) {
    const int axis = axes_[level];
    const double share = is_rough_ ? (level == 0 ? 1 : 0.1) : level + 1 == inner_ ? 0 : 1e-3;
    const double precision = std::max(tolerance(axis) / 16, share * order_.accuracy * brick_.width(axis));
    // Beside a tangent, a round surface stays within rounding of a face for a while, which is no event.
    const double inset = std::max({probe_inset * brick_.width(axis), 1e3 * tolerance(axis),
                                   2 * std::sqrt(radius_ * tolerance(axes_[level + 1]))});
    if (stretch.width() <= 4 * inset) return;
    double left = stretch.lo + inset;
    std::uint64_t before = pattern(level, point, left);
    for (int k = 1; k <= probe_count; ++k) {
      const double end =
          k == probe_count ? stretch.hi - inset : std::lerp(stretch.lo, stretch.hi, (k + 0.09) / probe_count);
      const std::uint64_t at_end = pattern(level, point, end);
      for (int changes = 0; before != at_end && changes < probe_count; ++changes) {
        double right = end;
        std::uint64_t after = at_end;
        while (right - left > precision) {
          const double middle = 0.5 * (left + right);
          const std::uint64_t there = pattern(level, point, middle);
          if (there != before) after = there;
          (there == before ? left : right) = middle;
        }
        // Where two surfaces meet they coincide over a stretch of rounding, which is one event.
        events.push_back({right, mix(before, after)});
        left = std::min(end, right + 64 * tolerance(axis));
        before = pattern(level, point, left);
      }
      left = end;
      before = at_end;
    }
  }

  /// Appends numbers that describe the geometry further in, each of a size of about 1.
  void describe(int level, const Vector3& point, std::vector<double>& numbers) {
    const int axis = axes_[level];
    std::vector<Crossing> events;
    std::vector<Crossing>& found = level == inner_ ? line_ : events;
    find_events(level, point, found);
    for (std::size_t k = 1; k < found.size(); ++k) {
      if (level < inner_)
        describe(level + 1, moved(point, axis, std::lerp(found[k - 1].position, found[k].position, 0.47)),
                 numbers);
      if (k + 1 == found.size()) break;
      numbers.push_back((found[k].position - brick_.lo[axis]) / brick_.width(axis));
      if (level < inner_) continue;
      const Surface& surface = *cell_.surfaces[std::countr_zero(found[k].surfaces)];
      numbers.push_back(std::abs(surface.normal(moved(point, axis, found[k].position))[axis]));
    }
  }

  struct Fit {
    double degree = INFINITY;  ///< At which the geometry's Legendre series reaches the accuracy.
    double lean = 0;           ///< Positive if its last terms add up at the upper end.
  };

  Fit fit(int level, const Vector3& point, Interval stretch, Crowding crowding) {
    const int axis = axes_[level], count = order_.accuracy > 1e-9 ? 9 : 14;
    const GaussRule& rule = gauss_rule(count);
    std::vector<double> numbers, last, next_to_last, legendre(count);
    for (int k = 0; k < count; ++k) {
      numbers.clear();
      describe(level + 1, moved(point, axis, place(rule, k, stretch, crowding).position), numbers);
      if (k > 0 && numbers.size() != last.size()) return {};
      last.resize(numbers.size());
      next_to_last.resize(numbers.size());
      legendre_values(rule.nodes[k], legendre);
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        last[i] += 0.5 * rule.weights[k] * legendre[count - 1] * numbers[i];
        next_to_last[i] += 0.5 * rule.weights[k] * legendre[count - 2] * numbers[i];
      }
    }
    double tail = 0, lean = 0;
    for (std::size_t i = 0; i < last.size(); ++i) {
      tail = std::max({tail, std::abs(last[i]), std::abs(next_to_last[i])});
      lean += last[i] * next_to_last[i];
    }
    // A short stretch weighs little, and nothing is known better than to rounding.
    double noise = 0;
    for (int k = level; k <= inner_; ++k)
      noise = std::max(noise, tolerance(axes_[k]) / brick_.width(axes_[k]));
    const double goal = std::max(order_.accuracy, noise) * brick_.width(axis) / stretch.width();
    if (tail <= std::max(noise, 1e-3 * goal)) return {0, lean};
    // A tail that is not yet small may belong to a series that falls only as a power.
    if (tail > std::max(goal, count > 9 ? 3e-6 : 1e-4)) return {INFINITY, lean};
    return {(count - 2) * std::log(std::min(goal, 0.1)) / std::log(std::min(tail, 0.1)), lean};
  }

  void integrate(int level, const Vector3& point, double weight, Interval whole, std::size_t stretch_count) {
    const int axis = axes_[level];
    const Crowding plain = order_.rough ? Crowding::both : Crowding::none;
    int least = order_.rough ? rough_count(order_.count) : order_.count;
    if (order_.count == 0 || !is_curved(axis)) return add_nodes(level, point, weight, whole, plain, least);
    if (!creases_.empty()) {
      // Creases make many stretches, and a polynomial varies less on a short one. But a few short ones may be
      // all of a small part, and so may one in a corner or on a face.
      const double share =
          std::max(whole.width() / brick_.width(axis), 1 / static_cast<double>(stretch_count));
      const bool may_be_all = inner_ == 1 || whole.lo == brick_.lo[axis] || whole.hi == brick_.hi[axis];
      const int fewest = may_be_all ? order_.count : order_.rough ? least_crowded : 2;
      const auto scaled = [&](double base, double count) {
        return std::max(fewest, static_cast<int>(std::ceil(base + count * std::sqrt(share))));
      };
      if (is_rough_ && share > short_share)
        return add_nodes(
            level, point, weight, whole, Crowding::both,
            std::max(least_crowded, scaled(0, (inner_ == 1 ? 2 : 1) * (1.5 * least + digits()))));
      least = std::min(least + 1, scaled(digits() / 3, 1.5 * least));
      if (is_rough_ || creases_.size() == cell_.surfaces.size())
        return add_nodes(level, point, weight, whole, plain, least);
    }
    std::vector<Interval> stretches{whole};  // The longest come first.
    for (std::size_t k = 0; k < stretches.size(); ++k) {
      const Interval stretch = stretches[k];
      const bool is_slight = stretch.width() < slight * order_.accuracy * brick_.width(axis);
      Crowding crowding = plain;
      Fit best = is_slight ? Fit{0} : fit(level, point, stretch, crowding);
      for (const Crowding other : {best.lean > 0 ? Crowding::high : Crowding::low, Crowding::both})
        if (std::isinf(best.degree) && !order_.rough) best = fit(level, point, stretch, crowding = other);
      if (std::isinf(best.degree) && stretches.size() < 2 * max_halvings) {
        const double middle = 0.5 * (stretch.lo + stretch.hi);
        stretches.insert(stretches.end(), {{stretch.lo, middle}, {middle, stretch.hi}});
        continue;
      }
      // Products of two polynomials of the full degree need little accuracy, and those with one of low
      // degree all of it.
      const double needed = stretching(crowding) * std::min(least, order_.count),
                   degree = std::min(best.degree, 40.0);
      const int count = static_cast<int>(std::ceil(std::max(needed, 0.5 * (needed + degree) + 1)));
      add_nodes(level, point, weight, stretch, crowding,
                degree > 0 || crowding != Crowding::none ? std::max(least, count) : least);
    }
  }

  void add_nodes(int level, const Vector3& point, double weight, Interval stretch, Crowding crowding,
                 int count) {
    const int axis = axes_[level];
    if (count == 0) {
      run(level + 1, moved(point, axis, std::lerp(stretch.lo, stretch.hi, 0.4729)), weight * stretch.width());
      return;
    }
    const GaussRule& rule = gauss_rule(count);
    for (int k = 0; k < count; ++k) {
      const GaussNode node = place(rule, k, stretch, crowding);
      run(level + 1, moved(point, axis, node.position), weight * node.weight);
    }
  }

  const CutCell& cell_;
  const Brick& brick_;
  RuleOrder order_;
  const std::function<void(const Line&)>& visit_;
  std::vector<int> axes_;  ///< By level, outermost first.
  int inner_ = 0;          ///< The innermost level.
  unsigned curved_axes_ = 0;
  double rounding_ = 0, radius_ = 0;
  bool simple_ = false;  ///< All events lie on the cell's edges, or on creases.
  std::vector<std::pair<std::size_t, Creases>> creases_;  ///< With the number of their surface.
  bool is_rough_ = false;
  std::vector<double> places_;
  std::vector<Crossing> line_;
};

std::optional<Plane> next_division(const CutCell& cell, std::size_t made) {
  const Brick& brick = cell.brick;
  const int widest = brick.widest_axis();
  const bool too_many = cell.surfaces.size() > CutCell::max_surfaces;
  if ((made > max_cells && !too_many) || brick.width(widest) < 1e3 * brick.rounding(widest))
    return std::nullopt;
  const auto off_center = [&](const Plane& plane) {
    return std::abs(plane.position - brick.center()[plane.axis]) / brick.width(plane.axis);
  };
  std::optional<Plane> best;
  for (const Surface* surface : cell.surfaces)
    if (const auto knot = surface->knot(brick); knot && (!best || off_center(*knot) < off_center(*best)))
      best = knot;
  if (!best && (too_many || (cell.surfaces.size() > crowd && made < max_cells / 8)))
    best = {widest, brick.center()[widest]};
  return best;
}

}  // namespace

CutCell::Mask CutCell::mask_at(const Vector3& point) const {
  Mask mask = 0;
  for (std::size_t s = 0; s < surfaces.size(); ++s) mask |= Mask{surfaces[s]->is_above(point)} << s;
  return mask;
}

CutCell cell_on(const Brick& brick, std::span<const Surface* const> surfaces) {
  CutCell cell{brick};
  for (const Surface* surface : surfaces)
    if (surface->bounds.touches(brick, surface->rounding) && surface->may_cross(brick))
      cell.surfaces.push_back(surface);
  return cell;
}

std::vector<CutCell> cut_cells(const Brick& brick, std::span<const Surface* const> surfaces, int halvings) {
  std::deque<std::pair<CutCell, int>> pending;
  const auto add = [&](const Brick& part, std::span<const Surface* const> candidates, int halvings_left) {
    pending.emplace_back(cell_on(part, candidates), halvings_left);
  };
  std::vector<CutCell> cells;
  for (add(brick, surfaces, halvings); !pending.empty();) {
    auto [cell, halvings_left] = std::move(pending.front());
    pending.pop_front();
    std::optional<Plane> division = next_division(cell, cells.size() + pending.size());
    if (const int widest = cell.brick.widest_axis();
        !division && !cell.surfaces.empty() && halvings_left-- > 0)
      division = {widest, cell.brick.center()[widest]};
    if (division) {
      for (const Brick& half : cell.brick.halves(*division)) add(half, cell.surfaces, halvings_left);
      continue;
    }
    cell.surfaces.resize(
        std::min(cell.surfaces.size(), CutCell::max_surfaces));  // Only at the size of rounding.
    cells.push_back(std::move(cell));
  }
  return cells;
}

void Line::add_rule(int k, const RuleOrder& order, Points& points) const {
  const auto add = [&](const Vector3& place, double length) {
    for (int a = 0; a < points.dimension; ++a) points.coordinates.push_back(place[a]);
    points.weights.push_back(weight * length);
  };
  if (stretch(k).width() == 0) return add(point, 1);
  if (order.count == 0) return add(probe(k), stretch(k).width());
  const GaussRule& rule = gauss_rule(order.rough ? rough_count(order.count) : order.count);
  for (std::size_t i = 0; i < rule.nodes.size(); ++i) {
    const GaussNode node = place(rule, i, stretch(k), order.rough ? Crowding::both : Crowding::none);
    add(moved(point, axis, node.position), node.weight);
  }
}

int best_axis(const CutCell& cell) {
  Vector3 scores{};
  for (const Surface* surface : cell.surfaces) {
    const Vector3 normal = surface->normal(cell.brick.center());
    for (const int axis : all_axes) scores[axis] += std::isfinite(normal[axis]) ? std::abs(normal[axis]) : 0;
    if (const auto sure = sure_axis(cell.brick, *surface)) scores[*sure] += 1;
  }
  return std::ranges::max(all_axes, {}, [&](int axis) { return cell.brick.flat(axis) ? -1 : scores[axis]; });
}

std::optional<int> sure_axis(const Brick& brick, const Surface& surface) {
  constexpr double least_cosine = 0.4;
  if (!surface.is_monotone(brick)) return std::nullopt;
  const Vector3 middle = surface.normal(brick.center());
  const int axis = steepest_axis(middle);
  for (unsigned corner = 0; corner < 8; ++corner)
    if ((corner & ~(brick.free_axes() & surface.axes)) == 0 &&
        !(surface.normal(brick.corner(corner))[axis] * std::copysign(1.0, middle[axis]) >= least_cosine))
      return std::nullopt;
  return axis;
}

Points brick_rule(const Brick& brick, int dimension, const RuleOrder& order) {
  Points points{dimension};
  sweep({brick}, 0, order, [&](const Line& line) { line.add_rule(0, order, points); });
  return points;
}

std::vector<Vector3> meetings(const CutCell& cell) {
  return Sweeper(cell, best_axis(cell), {}, {}).meetings();
}

bool sweep(const CutCell& cell, int axis, const RuleOrder& order,
           const std::function<void(const Line&)>& visit) {
  Sweeper sweeper(cell, axis, order, visit);
  sweeper.run(0, cell.brick.lo, 1);
  return sweeper.is_rough();
}

}  // namespace jetspan::detail
