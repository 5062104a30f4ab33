#include "solve/adapt/trefftz/layout.h"

#include <numbers>
#include <numeric>
#include <utility>

#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

constexpr double right_angle = std::numbers::pi / 2;

int rounded_up(double value) { return static_cast<int>(std::ceil(value)); }

/// The radius of the largest ball that touches a part at a point, from outside, and holds none of its
/// boundary.
double clearance(const Indicator& at, std::span<const Indicator> boundary) {
  double radius = INFINITY;
  for (const Indicator& other : boundary) {
    const Vector3 offset = other.point - at.point;
    const double square = dot(offset, offset), height = dot(offset, at.outward);
    if (other.part == at.part && height > 0 && square < 2 * height * radius) radius = square / (2 * height);
  }
  return radius;
}

/// Of the residual itself.
double mean_square(std::span<const Indicator* const> owned) {
  double sum = 0, measure = 0;
  for (const Indicator* own : owned) {
    sum += own->plain * own->measure;
    measure += own->measure;
  }
  return measure > 0 ? sum / measure : 0;
}

void set_order(Center& center, int order) {
  center.order = order;
  center.coarse_order = order - 1 - (center.is_regular ? 1 : 0) - order / policy.coarse_share;
}

}  // namespace

void Layout::Progress::see(const Squares& now, double amplification) {
  if (steps > 0)
    rate = std::min(0.5 * std::log(before.total(amplification) / now.total(amplification)) / steps, usual);
  steps = 0;
}

int Layout::Progress::take(const Squares& now, double need, int most) {
  before = now;
  return steps =
             std::min(most, need < policy.least_need
                                ? 0
                                : std::max(1, rounded_up(need / std::max(rate, policy.worst_rate * usual) -
                                                         policy.least_need)));
}

Layout::Layout(const Skeleton& skeleton, Equations& equations, double digits)
    : skeleton_(skeleton), equations_(equations), dimension_(skeleton.frame().dimension), digits_(digits) {
  std::vector<std::vector<Indicator>> boundaries;
  for (int part = 0; part < skeleton.parts()->count(); ++part) {
    std::vector<Indicator>& boundary = boundaries.emplace_back();
    for (const Panel& panel : skeleton.first_panels())
      for (const BoundaryPoint& probe : panel.probes)
        if (probe.touches(part)) boundary.push_back({part, probe.point, probe.outward(part)});
    if (boundary.empty()) throw Declined{"it has no body and no second material"};
    const Vector3 middle = skeleton.bounds_of(part).center();
    double& radius = radii_.emplace_back();
    for (const Indicator& own : boundary) radius = std::max(radius, length(own.point - middle));
  }
  for (int part = 0; part < std::ssize(boundaries); ++part) {
    const std::vector<Indicator>& boundary = boundaries[part];
    const double radius = radii_[part];
    if (part != skeleton.open_part()) {
      int order =
          rounded_up(policy.first_degree[dimension_ - 2] * digits +
                     std::max(equations.operator_of(part).wavenumber() * radius / skeleton.frame().unit,
                              wave_order(part, radius)));
      for (const Polynomial& unknown : equations.particular(part).polynomials)
        order = std::max(order, degree(unknown));
      add({part, skeleton.bounds_of(part).center(), radius, order, true},
          policy.regular_rate[dimension_ - 2]);
    }
    for (const Vertex& vertex : skeleton.vertices())
      if (vertex.part == part) add_tip(vertex, boundary, radius);
    add_balls(part, boundary, radius * (part == skeleton.open_part() ? 2 : 1));
  }
}

// A hole may carry a force and a moment, and in a plate these need three orders.
int Layout::least_order(int part) const {
  const Operator& system = equations_.operator_of(part);
  int order = 1;
  for (int k = 0; k < system.size(); ++k) order = std::max(order, 1 - 2 * system.shift(k));
  return order;
}

// A slow material traps waves that the one around it cannot carry, as in a whispering gallery. The faintest
// data may resonate with them, and the gain shows that only if both sides hold them.
double Layout::wave_order(int part, double radius) const {
  double order = 0;
  for (int other = 0; other < std::ssize(radii_); ++other)
    if (const Operator& system = equations_.operator_of(other); system.oscillates())
      order =
          std::max(order, system.wavenumber() * (other == part ? radius : std::min(radius, radii_[other])));
  return order / skeleton_.frame().unit;
}

void Layout::add(const Center& center, double rate) {
  centers_.push_back(center);
  set_order(centers_.back(), std::max(center.order, least_order(center.part)));
  progress_.push_back({rate});
}

void Layout::add_tip(const Vertex& vertex, std::span<const Indicator> boundary, double radius) {
  double reach = radius;
  for (const Vertex& other : skeleton_.vertices())
    if (other.part == vertex.part && &other != &vertex)
      reach = std::min(reach, length(other.point - vertex.point));
  reach *= policy.first_reach;
  const auto has_room = [&] {
    const Vector3 point = vertex.point + reach * vertex.outward;
    const double room = policy.room * reach * std::sin(std::min(vertex.half_angle, right_angle));
    return !skeleton_.is_in(vertex.part, point) && std::ranges::none_of(boundary, [&](const Indicator& own) {
      return length(own.point - point) < room;
    });
  };
  for (; !has_room(); reach /= 2)
    if (reach < policy.least_reach * skeleton_.frame().unit)
      throw Declined{"a corner leaves no room for multipoles"};
  const double spacing = std::min(policy.layer_spacing * vertex.half_angle, policy.widest_spacing),
               ratio = std::exp(-spacing);
  // Laplace's equation has the power pi / angle of the distance.
  const double power = right_angle / (2 * right_angle - vertex.half_angle);
  Tip& tip = tips_.emplace_back(
      Tip{vertex, reach / ratio, ratio, {(std::min(power, 2.0) + policy.tip_rate) * spacing}});
  const double need =
      (power < 1 ? policy.first_singular : policy.first_smooth) * digits_ * std::numbers::ln10;
  add_layers(tip, rounded_up(need / tip.progress.rate), need);
}

void Layout::add_layers(Tip& tip, int count, double need) {
  const Vertex& vertex = tip.vertex;
  const double rate = policy.layer_rate * std::pow(2 * vertex.half_angle / right_angle, policy.layer_power);
  for (int k = 0; k < count && tip.reach * tip.ratio > policy.least_reach * skeleton_.frame().unit; ++k) {
    tip.reach *= tip.ratio;
    const Vector3 point = vertex.point + tip.reach * vertex.outward;
    if (skeleton_.is_in(vertex.part, point)) continue;
    tip.innermost = centers_.size();
    add({vertex.part, point, tip.reach * std::sin(std::min(vertex.half_angle, right_angle)),
         rounded_up(need * (count - k) / count / rate)},
        rate);
  }
}

void Layout::add_balls(int part, std::span<const Indicator> boundary, double largest) {
  std::vector<std::pair<double, const Indicator*>> balls;
  for (const Indicator& own : boundary)
    if (const double radius = clearance(own, boundary); radius < largest) balls.emplace_back(radius, &own);
  std::ranges::stable_sort(balls, std::greater(), [](const auto& ball) { return ball.first; });
  for (const auto& ball : balls) {
    const double radius = ball.first;
    const Indicator& own = *ball.second;
    const Vector3 point = own.point + radius * own.outward;
    const auto is_same = [&](const Vector3& other) {
      return length(other - point) < policy.same_center * radius;
    };
    // No other centre does as well as that of a round arc.
    const bool is_round =
        dimension_ == 2 && std::ranges::count_if(balls, [&](const auto& other) {
                             return is_same(other.second->point + other.first * other.second->outward);
                           }) > 3;
    const auto covers = [&](const Center& center) {
      const Vector3 offset = center.point - own.point;
      return center.part == part && !center.is_regular &&
             (is_round
                  ? is_same(center.point)
                  : length(offset) < policy.cover[dimension_ - 2] * radius && dot(offset, own.outward) > 0);
    };
    if (std::ranges::any_of(centers_, covers) || skeleton_.is_in(part, point)) continue;
    add({part, point, radius,
         rounded_up(policy.first_order[dimension_ - 2] * digits_ + wave_order(part, radius))},
        policy.ball_rate[dimension_ - 2]);
  }
}

// It is the centre that faces the point most closely, by the Poisson kernel of the tangent. A fifth of the
// radius is added to the height, for the layers at a sharp corner, which lie almost along its sides.
int Layout::owner_of(const Indicator& indicator) const {
  for (std::size_t k = 0; k < tips_.size(); ++k) {
    const Vector3 offset = indicator.point - tips_[k].vertex.point;
    if (tips_[k].vertex.part == indicator.part &&
        dot(offset, offset) < tips_[k].reach * tips_[k].reach * tips_[k].ratio)
      return static_cast<int>(centers_.size() + k);
  }
  int best = 0;
  double most = -INFINITY;
  for (int k = 0; k < std::ssize(centers_); ++k) {
    const Center& center = centers_[k];
    if (center.part != indicator.part) continue;
    const Vector3 offset = center.point - indicator.point;
    const double own = center.is_regular
                           ? 1 / center.radius
                           : (dot(offset, indicator.outward) + 0.2 * center.radius) / dot(offset, offset);
    if (own > most) std::tie(best, most) = std::pair(k, own);
  }
  return best;
}

double Layout::nearest_center(const Indicator& at) const {
  double nearest = skeleton_.frame().unit;
  for (const Center& center : std::span(centers_).first(known_))
    if (center.part == at.part)
      nearest = std::min(nearest, center.is_regular ? center.radius : length(center.point - at.point));
  return nearest;
}

void Layout::add_behind(const Indicator& at, double radius, int order, std::span<const Indicator> all) {
  const auto is_taken = [&](const Center& center) {
    return center.part == at.part && length(center.point - (at.point + radius * at.outward)) <
                                         policy.spawn_gap[dimension_ - 2] * radius;
  };
  if (std::ranges::any_of(std::span(centers_).subspan(known_), is_taken)) return;
  radius = std::min(radius, 0.9 * clearance(at, all));
  const Vector3 point = at.point + radius * at.outward;
  if (radius < policy.least_reach * skeleton_.frame().unit ||
      std::ranges::any_of(std::span(centers_).subspan(known_), is_taken) || skeleton_.is_in(at.part, point))
    return;
  add({at.part, point, radius, order}, policy.spawn_rate);
}

void Layout::add_behind_worst(std::span<const Indicator* const> owned, std::span<const Indicator> all) {
  for (const Indicator* own : owned) {
    if (density(*own) < policy.spawn_share[dimension_ - 2] * density(*owned[0])) return;
    add_behind(*own, policy.shrink[dimension_ - 2] * nearest_center(*own), policy.spawn_order[dimension_ - 2],
               all);
  }
}

// A residual that is narrow beside the nearest centre's distance comes from a singularity about as near as it
// is wide.
bool Layout::close_in(std::span<const Indicator* const> owned, std::span<const Indicator> all) {
  const Indicator& peak = *owned[0];
  std::vector<std::pair<double, double>> masses;
  double left = 0;
  for (const Indicator* own : owned)
    left += masses.emplace_back(length(own->point - peak.point), own->squares.total(amplification_)).second;
  std::ranges::sort(masses);
  left *= policy.peak_share;
  std::size_t count = 1;
  while (count + 1 < masses.size() && (left -= masses[count - 1].second) > 0) ++count;
  if (count >= masses.size()) return false;
  const double width = masses[count].first, shrink = policy.shrink[dimension_ - 2];
  double radius = shrink * nearest_center(peak);
  if (width > policy.narrow[dimension_ - 2] * radius) return false;
  for (bool is_first = true; is_first || radius > policy.peak_reach * width;
       radius *= shrink, is_first = false)
    add_behind(peak, radius, policy.spawn_order[dimension_ - 2], all);
  return true;
}

void Layout::refine(std::span<const Indicator> indicators, double amplification, double target) {
  amplification_ = amplification;
  known_ = centers_.size();
  std::vector<Squares> squares(known_ + tips_.size());
  std::vector<std::vector<const Indicator*>> owned(squares.size());
  for (const Indicator& indicator : indicators) {
    const int owner = owner_of(indicator);
    squares[owner].add(indicator.squares);
    owned[owner].push_back(&indicator);
  }
  // Where the residual is no larger at a vertex than beside it, more layers would only make the derivatives
  // there noisy.
  for (std::size_t k = known_; k < squares.size(); ++k) {
    const std::size_t layer = tips_[k - known_].innermost;
    if (layer >= known_ || mean_square(owned[k]) > policy.singular_excess * mean_square(owned[layer]))
      continue;
    squares[layer].add(std::exchange(squares[k], {}));
    tips_[k - known_].progress.steps = 0;
  }
  // The level at which the squares, each cut down to it, add up to the target.
  std::vector<double> sorted;
  for (const Squares& own : squares) sorted.push_back(own.total(amplification));
  std::ranges::sort(sorted);
  double level = 0;
  for (std::size_t k = 0; k < sorted.size(); target -= sorted[k++]) {
    level = target / static_cast<double>(sorted.size() - k);
    if (sorted[k] > level) break;
  }

  for (std::size_t k = 0; k < squares.size(); ++k) {
    const double need = 0.5 * std::log(squares[k].total(amplification) / level);
    Progress& progress = k < known_ ? progress_[k] : tips_[k - known_].progress;
    progress.see(squares[k], amplification);
    if (!(need > 0)) continue;
    if (k >= known_) {
      add_layers(tips_[k - known_], progress.take(squares[k], need, policy.most_new_layers), need);
      continue;
    }
    const int order = centers_[k].order, most = std::max(0, policy.most_order[dimension_ - 2] - order);
    std::ranges::stable_sort(owned[k], std::greater(), [&](const Indicator* own) { return density(*own); });
    const bool may_spawn = order >= policy.spawn_from[dimension_ - 2];
    const bool is_narrow = may_spawn && squares[k].total(amplification) > policy.leading * sorted.back() &&
                           close_in(owned[k], indicators);
    const bool has_stalled =
        (may_spawn && progress.rate < policy.least_rate[dimension_ - 2] * progress.usual) || most <= 0;
    if (has_stalled && !is_narrow) add_behind_worst(owned[k], indicators);
    const int steps = has_stalled || is_narrow ? policy.idle_steps[dimension_ - 2]
                                               : rounded_up(policy.most_growth[dimension_ - 2] * (order + 1));
    set_order(centers_[k], order + progress.take(squares[k], need, std::min(most, steps)));
  }
}

void Layout::enrich() {
  for (Center& center : centers_) set_order(center, center.order + 1 + center.order / policy.coarse_share);
  for (Tip& tip : tips_) add_layers(tip, 1, 0);
  for (Progress& progress : progress_) progress.steps = 0;
}

}  // namespace jetspan::detail::trefftz
