#include "solve/drivers/weak/viscous_changes.h"

#include <map>
#include <set>

#include "core/geometry/gauss.h"
#include "core/random.h"
#include "solve/adapt/estimate.h"
#include "solve/basis/moving.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Random points in each patch, so that they crowd where the mesh does.
Points points_on(const Field& field, const Domain& domain) {
  Random random(1);
  Points points{domain.dimension()};
  const double wanted =
      static_cast<double>(policy.viscosity.points) / static_cast<double>(field.patches().size());
  std::vector<double> point(domain.dimension());
  for (const Patch& patch : field.patches())
    for (int count = static_cast<int>(wanted + random.uniform(0, 1)); count > 0; --count) {
      double weight = 1 / wanted;
      for (int axis = 0; axis < domain.dimension(); ++axis) {
        point[axis] = random.uniform(patch.region.lo[axis], patch.region.hi[axis]);
        weight *= patch.region.width(axis);
      }
      if (!domain.contains(point)) continue;
      points.push_back(point);
      points.weights.push_back(weight);
    }
  return points;
}

/// A rule for two solutions on moving meshes, between the faces of both, at a few times of each step of the
/// first.
Points points_between_faces(const Field& field, const Field& other, int time) {
  Points points{2};
  std::array<double, 2> point{};
  for (const Patch& step : field.patches())
    for (const auto [instant, duration] : gauss_nodes({step.region.lo[time], step.region.hi[time]}, 2)) {
      point[time] = instant;
      point[1 - time] = step.region.center(1 - time);
      std::set<double> faces;
      for (const Field* own : {&field, &other})
        for (const double face :
             dynamic_cast<const MovingPolynomials&>(*own->patches()[own->locate(point)].basis)
                 .faces_at(instant))
          faces.insert(face);
      for (auto low = faces.begin(), high = std::next(low); high != faces.end(); low = high++)
        for (const auto [place, length] : gauss_nodes({*low, *high}, 5)) {
          point[1 - time] = place;
          points.push_back(point);
          points.weights.push_back(duration * length);
        }
    }
  return points;
}

}  // namespace

Points comparison_points(const Model& model, const Field& field, const Field& other) {
  return dynamic_cast<const MovingPolynomials*>(field.patches()[0].basis.get()) != nullptr
             ? points_between_faces(field, other, model.time_axis.value_or(0))
             : points_on(field, model.domain);
}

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
      const double age =
          (points[i][model.time_axis.value_or(0)] - evolution.first) / (evolution.last - evolution.first);
      octaves[std::max(std::ilogb(age), -policy.viscosity.octaves)].add(
          {.weight = points.weights[i], .mean = std::pow(after(k, i) - before(k, i), 2)});
    }
    for (const auto& [octave, squares] : octaves)
      if (squares.mean > 0 && !model.waives(k))
        changes[k] = std::max(changes[k], std::sqrt(squares.mean * volume) / whole.norm(k));
  }
  return changes;
}

double ViscousChanges::ratio() const { return std::pow(policy.viscosity.ratio, stride_); }

double ViscousChanges::largest() const { return all_.empty() ? INFINITY : std::ranges::max(all_.back()); }

double ViscousChanges::slower_gain(const std::function<double(const std::vector<double>&)>& pick) const {
  const auto gain_of = [&](int back) { return pick(all_.end()[-back - 1]) / pick(all_.end()[-back]); };
  return all_.size() < 2 ? 0 : std::fmin(gain_of(1), all_.size() > 2 ? gain_of(2) : INFINITY);
}

double ViscousChanges::gain() const {
  return slower_gain([](const std::vector<double>& changes) { return std::ranges::max(changes); });
}

bool ViscousChanges::are_smooth() const { return gain() > std::pow(policy.viscosity.smooth_gain, stride_); }

// Changes that fall by g lie in layers that shrink by g^2, so the cosine between two in a row is 1 / g. The
// norm of the sum of all further ones is then the last one's times sqrt(g^2 + 1) / (g^2 - 1). If they were
// parallel, it would be less than sqrt(2) times that.
std::vector<double> ViscousChanges::add(std::vector<double> changes, double accuracy, double tolerance) {
  all_.push_back(changes);
  for (std::size_t k = 0; k < changes.size(); ++k) {
    const double seen = slower_gain([&](const std::vector<double>& earlier) { return earlier[k]; });
    // A change within the solves' own errors tells little of its gain.
    const double sure = changes[k] < accuracy && all_.size() > 1 && all_.end()[-2][k] < tolerance
                            ? std::clamp(seen, std::pow(policy.viscosity.contact_gain, stride_),
                                         std::pow(policy.viscosity.shock_gain, stride_))
                            : std::min(seen, std::pow(most_gain_, stride_));
    changes[k] =
        sure > 1 ? policy.viscosity.safety * changes[k] * std::hypot(sure, 1) / (sure * sure - 1) : INFINITY;
  }
  return changes;
}

}  // namespace jetspan::detail::weak
