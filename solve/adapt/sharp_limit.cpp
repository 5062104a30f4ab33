#include "solve/adapt/sharp_limit.h"

#include <fmt/format.h>

#include <map>

#include "core/random.h"
#include "solve/adapt/estimate.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {
namespace {

/// Of the time since the start.
int octave_of(const Evolution& evolution, double time) {
  return std::max(std::ilogb((time - evolution.first) / (evolution.last - evolution.first)),
                  -policy.viscosity.octaves);
}

/// Calls `visit(octave, box)` for each patch's share of each octave.
template <class Visit>
void for_pieces(const Field& field, int axis, const Evolution& evolution, const Visit& visit) {
  const auto time_at = [&](int octave) {
    return std::lerp(evolution.first, evolution.last,
                     octave > -policy.viscosity.octaves ? std::ldexp(1, octave) : 0);
  };
  Box piece;
  for (const Patch& patch : field.patches()) {
    piece = patch.region;
    const std::array ends{octave_of(evolution, piece.lo[axis]), octave_of(evolution, piece.hi[axis])};
    for (int octave = std::ranges::min(ends); octave <= std::ranges::max(ends); ++octave) {
      const std::array times{time_at(octave), time_at(octave + 1)};
      piece.lo[axis] = std::max(patch.region.lo[axis], std::ranges::min(times));
      piece.hi[axis] = std::min(patch.region.hi[axis], std::ranges::max(times));
      if (piece.width(axis) > 0) visit(octave, piece);
    }
  }
}

double measure_of(const Box& box) {
  double measure = 1;
  for (int axis = 0; axis < box.dimension(); ++axis) measure *= box.width(axis);
  return measure;
}

/// Each octave of the time gets as many random points. A quarter of them are even, and the others crowd where
/// the mesh does.
Points points_on(const Field& field, const Model& model, const Evolution& evolution) {
  const int time = model.time_axis.value_or(0);
  std::map<int, std::pair<double, double>> totals;
  for_pieces(field, time, evolution, [&](int octave, const Box& piece) {
    totals[octave].first += 1;
    totals[octave].second += measure_of(piece);
  });
  const double each = std::max<double>(policy.viscosity.points, static_cast<double>(field.patches().size())) /
                      static_cast<double>(totals.size());
  Random random(1);
  Points points{model.dimension()};
  std::vector<double> point(model.dimension());
  for_pieces(field, time, evolution, [&](int octave, const Box& piece) {
    const double measure = measure_of(piece),
                 wanted = (0.75 / totals[octave].first + 0.25 * measure / totals[octave].second) * each;
    for (int count = static_cast<int>(wanted + random.uniform(0, 1)); count > 0; --count) {
      for (int axis = 0; axis < piece.dimension(); ++axis)
        point[axis] = random.uniform(piece.lo[axis], piece.hi[axis]);
      if (!model.domain.contains(point)) continue;
      points.push_back(point);
      points.weights.push_back(measure / wanted);
    }
  });
  return points;
}

/// For each unknown, the largest root mean square change in any octave of the time since the start. Over the
/// whole span, a ripple that both viscosities wipe out early would not show.
std::vector<double> changes_between(const Model& model, const Evolution& evolution, const Field& wide,
                                    const Field& narrow, const Points& points, const Budget& budget) {
  const std::vector<Slot> slots = value_slots(model.unknown_count());
  const Matrix before = wide.evaluate(points, slots, budget.threads),
               after = narrow.evaluate(points, slots, budget.threads);
  ErrorEstimate whole(model, budget.options.tolerance);
  const double volume = whole.add(before, after, points.weights, {}, 1).volume;
  std::vector<double> changes = whole.errors();
  for (int k = 0; k < model.unknown_count(); ++k) {
    std::map<int, Moments> octaves;
    for (Index i = 0; i < points.size(); ++i) {
      octaves[octave_of(evolution, points[i][model.time_axis.value_or(0)])].add(
          {.weight = points.weights[i], .mean = std::pow(after(k, i) - before(k, i), 2)});
    }
    for (const auto& [octave, squares] : octaves)
      if (squares.mean > 0 && !model.waives(k))
        changes[k] = std::max(changes[k], std::sqrt(squares.mean * volume) / whole.norm(k));
  }
  return changes;
}

}  // namespace

// What is left is the sum of all further changes, at the slower of the last two gains. A change within the
// solves' own errors tells little of its gain.
void SharpLimit::add(const Evolution& evolution, Result& result, double accuracy, double most_gain) {
  const Field& field = result.modes[0].field;
  points_ = points_on(field, model_, evolution);
  std::vector<double> changes(model_.unknown_count(), INFINITY);
  if (std::ssize(fields_) == lag_) {
    changes = changes_between(model_, evolution, fields_.front(), field, points_, budget_);
    fields_.pop_front();
  }
  fields_.push_back(field);
  const double before = std::ssize(changes_) < lag_ ? INFINITY : changes_.end()[-lag_];
  const double change = changes_.emplace_back(std::ranges::max(changes)), gain = !std::isfinite(before) ? 0
                                                                                 : change > 0
                                                                                     ? before / change
                                                                                     : INFINITY;
  gain_ = std::min(gain, last_gain_ > 0 ? last_gain_ : INFINITY);
  last_gain_ = gain;
  const double sure = change < accuracy && before < budget_.options.tolerance
                          ? std::clamp(gain_, policy.viscosity.contact_gain, policy.viscosity.shock_gain)
                          : std::min(gain_, most_gain);
  result.errors.resize(changes.size(), INFINITY);
  for (std::size_t k = 0; k < changes.size(); ++k)
    result.errors[k] =
        sure > 1 ? std::hypot(result.errors[k], policy.viscosity.safety * changes[k] / (sure - 1)) : INFINITY;
}

Failure lack_of_sharpness(double estimate, std::string_view how, std::string_view cause) {
  return {Status::not_converged,
          fmt::format("the estimated error is {:.1e}, above the tolerance: a shock or a front is {}, and {}",
                      estimate, how, cause)};
}

}  // namespace jetspan::detail
