#include "core/sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/geometry/prism.h"

namespace jetspan::detail {
namespace {

/// Drops the points that are not wanted.
using Filter = std::function<void(Points&)>;

/// Of each prism, to find the share of it that passes a filter.
constexpr Index fine_probes = 2048;

/// A prism, with the share of it that passes the filter and the measure of that share.
struct Stratum {
  Prism prism;
  double passing = 1, measure = 0;
};

/// The centres of a grid with `side` cells along each of the prism's directions.
Points grid_points(Prism& prism, int coordinates, Index side) {
  Points points{coordinates};
  std::vector<double> unit(prism.dimension());
  const auto total = std::llround(std::pow(side, prism.dimension()));
  for (Index i = 0; i < total; ++i) {
    Index rest = i;
    for (int k = prism.dimension() - 1; k >= 0; --k, rest /= side)
      unit[k] = (static_cast<double>(rest % side) + 0.5) / static_cast<double>(side);
    prism.draw({unit, golden_fraction(i)}, points);
  }
  return points;
}

Points scattered_points(Prism& prism, int coordinates, Index count, Sampling sampling, Random& random) {
  Points points{coordinates};
  std::vector<double> unit(prism.dimension());
  const std::uint64_t start = random.bits() % 1'000'003;
  for (Index attempt = 1; points.size() < count && attempt <= 500 * count + 10'000; ++attempt) {
    for (int k = 0; k < prism.dimension(); ++k)
      unit[k] = sampling == Sampling::random ? random.uniform() : halton(start + attempt, k);
    prism.draw({unit, sampling == Sampling::random ? random.uniform() : golden_fraction(attempt)}, points);
  }
  // The last line may have had more chords than were needed.
  points.coordinates.resize(std::min(points.size(), count) * coordinates);
  if (!points.normals.empty()) points.normals.resize(points.coordinates.size());
  points.weights.resize(points.size());
  return points;
}

Points prism_sample(Prism& prism, int coordinates, Index count, Sampling sampling, Random& random) {
  if (prism.dimension() == 0) return grid_points(prism, coordinates, 1);
  if (sampling == Sampling::grid) {
    // A grid over the bounds misses a cut piece in part, so it is refined until about enough of it hits.
    const auto wanted = static_cast<double>(count);
    double cells = wanted;
    for (int round = 0; round < 4 && cells <= 100 * wanted; ++round) {
      const Index side = std::max(1LL, std::llround(std::pow(cells, 1.0 / prism.dimension())));
      Points points = grid_points(prism, coordinates, side);
      const auto found = static_cast<double>(points.size());
      if (0.85 * wanted <= found && found <= 1.2 * wanted) return points;
      cells = std::pow(side, prism.dimension()) * wanted / std::max(found, 1.0);
    }
  }
  return scattered_points(prism, coordinates, count, sampling, random);
}

std::vector<Stratum> strata_of(std::vector<Prism> prisms, const Domain& domain, const Filter& filter,
                               Index most_probes = 0) {
  std::vector<double> scale(domain.dimension());
  for (int axis = 0; axis < domain.dimension(); ++axis) scale[axis] = domain.bounds().width(axis);
  std::vector<Stratum> strata;
  for (Prism& prism : prisms) {
    double passing = 1;
    if (filter) {
      Random random(1);
      const Index probes = std::clamp<Index>(100'000 / std::ssize(prisms), 16, most_probes);
      Points points = prism_sample(prism, domain.dimension(), probes, Sampling::halton, random);
      const auto before = static_cast<double>(points.size());
      filter(points);
      if (points.empty()) continue;
      passing = static_cast<double>(points.size()) / before;
    }
    const double measure = passing * prism.measure(scale);
    strata.push_back({std::move(prism), passing, measure});
  }
  return strata;
}

double total_measure(const std::vector<Stratum>& strata) {
  double total = 0;
  for (const Stratum& stratum : strata) total += stratum.measure;
  return total;
}

/// Shares `count` out by measure, but gives each stratum at least `least`.
Points sample(std::vector<Stratum> strata, int coordinates, Index count, Index least, Sampling sampling,
              Random& random) {
  const double total = total_measure(strata);
  Points points{coordinates};
  double running = 0;
  Index given = 0;
  for (Stratum& stratum : strata) {
    running += stratum.measure;
    const Index due = std::llround(static_cast<double>(count) * running / total);
    const Index own = std::max(due - std::exchange(given, due), stratum.prism.dimension() == 0 ? 1 : least);
    if (own > 0)
      points.append(prism_sample(stratum.prism, coordinates,
                                 std::llround(static_cast<double>(own) / stratum.passing), sampling, random));
  }
  points.weights.clear();
  return points;
}

/// The bounds, divided at the straight edges of the `where` test, so that no part that it selects is too
/// small to hit.
std::vector<Box> blocks_of(const Model& model, const Locus& locus) {
  constexpr std::size_t max_blocks = 4096;
  std::vector<Box> blocks{model.domain.bounds()};
  Axes axes = locus.where == no_node ? 0 : model.graph.uses(locus.where).axes;
  for (const Locus::Fixed& fixed : locus.fixed) axes &= ~only_axis(fixed.axis);
  for (const Break& plane : model.breaks)
    for (std::size_t i = 0, count = blocks.size();
         (axes >> plane.axis & 1U) && i < count && count < max_blocks; ++i) {
      if (plane.position <= blocks[i].lo[plane.axis] || plane.position >= blocks[i].hi[plane.axis]) continue;
      Box upper = blocks[i];
      upper.lo[plane.axis] = blocks[i].hi[plane.axis] = plane.position;
      blocks.push_back(std::move(upper));
    }
  return blocks;
}

std::vector<Stratum> locus_strata(const Model& model, const Locus& locus, Index probes) {
  std::vector<Prism> prisms;
  for (const Box& block : blocks_of(model, locus))
    for (Prism& prism : locus_prisms(model.domain, locus, block)) prisms.push_back(std::move(prism));
  Filter filter;
  if (locus.where != no_node) filter = [&](Points& points) { finish_locus(model, locus, points); };
  return strata_of(std::move(prisms), model.domain, filter, probes);
}

}  // namespace

Points sample_interior(const Domain& domain, Index count, Sampling sampling, Random& random) {
  return sample(strata_of(interior_prisms(domain, domain.bounds()), domain, {}), domain.dimension(), count, 0,
                sampling, random);
}

Points sample_locus(const Model& model, const Locus& locus, Index count, Sampling sampling, Random& random) {
  // A few points need few probes, unless those find nothing.
  const Index probes = std::clamp<Index>(2 * count, 64, fine_probes);
  std::vector<Stratum> strata = locus_strata(model, locus, probes);
  if (strata.empty() && probes < fine_probes) strata = locus_strata(model, locus, fine_probes);
  // A small hole still needs a few points, where they can be spared.
  const Index least = std::min<Index>(2, count / std::max<Index>(1, std::ssize(strata)));
  const bool exists = !strata.empty();
  Points points = sample(std::move(strata), model.dimension(), count, least, sampling, random);
  finish_locus(model, locus, points);
  // A few points may all fail the test by chance.
  if (exists && points.empty() && count > 0 && count < fine_probes)
    return sample_locus(model, locus, 4 * count, sampling, random);
  return points;
}

double locus_measure(const Model& model, const Locus& locus) {
  return total_measure(locus_strata(model, locus, fine_probes));
}

}  // namespace jetspan::detail
