#include "solve/discrete/trefftz/samples.h"

#include "core/random.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

struct Scatter {
  std::vector<Points> points;  ///< By part.
  double volume = 0;           ///< That each stands for.
  int count = 0;               ///< Of those that were wanted.
};

/// Fills a brick until so many points are in the domain, or in one part, unless that fills too little of it.
Scatter scatter(const Skeleton& skeleton, const Brick& bounds, int wanted, std::optional<int> only = {}) {
  const int dimension = skeleton.frame().dimension;
  Scatter found{std::vector(skeleton.parts()->count(), Points{dimension})};
  int tries = 0;
  while (found.count < wanted && tries < wanted / policy.least_volume) {
    ++tries;
    Vector3 point{};
    for (int axis = 0; axis < dimension; ++axis)
      point[axis] = bounds.lo[axis] + bounds.width(axis) * halton(tries, axis);
    const int part = skeleton.parts()->of_zone(skeleton.arrangement().zone_at(point));
    if (part < 0 || part != only.value_or(part)) continue;
    found.points[part].push_back(std::span(point).first(dimension));
    ++found.count;
  }
  found.volume = bounds.measure() / tries;
  return found;
}

}  // namespace

double Samples::root_mean_square(const double* values) const {
  double sum = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) sum += shares[i] * values[i] * values[i];
  return std::sqrt(sum);
}

Points points_in(const Skeleton& skeleton, int part, int count) {
  Scatter found = scatter(skeleton, skeleton.bounds_of(part), count, part);
  if (found.count < count) throw Declined{"a body is too thin"};
  return std::move(found.points[part]);
}

// A small part gets points of its own, since a wave that is trapped there shows nowhere else.
Samples samples_of(const Skeleton& skeleton) {
  const int wanted = policy.samples[skeleton.frame().dimension - 2], least = wanted / policy.part_share;
  const Scatter all = scatter(skeleton, skeleton.arrangement().bounds(), wanted);
  if (all.count < wanted) throw Declined{"the domain is too thin"};
  Samples samples;
  for (int part = 0; part < skeleton.parts()->count(); ++part) {
    const Index count = all.points[part].size();
    const Scatter own = count < least && part != skeleton.open_part()
                            ? scatter(skeleton, skeleton.bounds_of(part), least, part)
                            : Scatter();
    const Scatter& taken = own.count > count ? own : all;
    const Index size = samples.points.emplace_back(taken.points[part]).size();
    samples.shares.insert(samples.shares.end(), size, taken.volume);
    samples.volume += static_cast<double>(size) * taken.volume;
  }
  for (double& share : samples.shares) share /= samples.volume;
  return samples;
}

}  // namespace jetspan::detail::trefftz
