#include "core/collocation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/geometry/prism.h"
#include "core/geometry/region.h"

namespace jetspan::detail {
namespace {

/// How many multi-indices have a sum of degree / resolution below `budget`.
double space_dimension(std::span<const int> resolution, double budget = 1 - 1e-9) {
  if (resolution.size() == 1) return std::ceil(budget * resolution[0]);
  double count = 0;
  for (int degree = 0; degree < budget * resolution[0]; ++degree)
    count += space_dimension(resolution.subspan(1), budget - static_cast<double>(degree) / resolution[0]);
  return count;
}

/// `count` points of the Halton sequence with Chebyshev's density, from a place in it that depends on
/// `resolution`.
Points scatter(Prism& prism, int coordinates, std::span<const int> resolution, Index count) {
  std::uint64_t start = 0;
  for (const int along : resolution) start = Random(start, along).bits() % 100'003;
  Points points{coordinates};
  std::vector<double> unit(prism.dimension());
  for (Index attempt = 1; points.size() < count && attempt <= 200 * count + 2000; ++attempt) {
    for (int k = 0; k < prism.dimension(); ++k) unit[k] = halton(start + attempt, k);
    prism.draw({unit, golden_fraction(attempt), true}, points);
  }
  return points;
}

/// The share of a full set of points for each prism. Up to `allowance` of them get a full set each, however
/// small they are. More than that, as on a polygon with many sides, share about twice as many sets.
std::vector<double> shares_of(const std::vector<Prism>& prisms, const Box& box, int allowance) {
  std::vector<double> shares(prisms.size(), 1.0), scale;
  if (std::ssize(prisms) <= allowance) return shares;
  for (int axis = 0; axis < box.dimension(); ++axis) scale.push_back(box.flat(axis) ? 1 : box.width(axis));
  for (std::size_t i = 0; i < prisms.size(); ++i) shares[i] = prisms[i].measure(scale);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares)
    share = std::min(1.0, allowance * std::max(share / total, 1.0 / static_cast<double>(prisms.size())));
  return shares;
}

Points prism_points(Prism& prism, std::span<const int> counts, double share, double oversampling) {
  std::vector<int> resolution = prism.resolution(counts);
  if (prism.has_gauss_points()) {
    for (int k = 0; k < prism.base_dimension(); ++k) {
      const double reduced = std::ceil(resolution[k] * std::pow(share, 1.0 / prism.base_dimension()));
      resolution[k] = std::min(resolution[k], std::max(3, static_cast<int>(reduced)));
    }
    return prism.gauss_points(resolution);
  }
  const auto count =
      static_cast<Index>(std::ceil(oversampling * std::max(share * space_dimension(resolution), 4.0)));
  Points points = scatter(prism, static_cast<int>(counts.size()), resolution, count);
  normalize_weights(points, prism.measure(std::vector(counts.size(), 1.0)));
  return points;
}

/// Where points are scattered, there are `oversampling` for each function of the space.
Points collocate(std::vector<Prism> prisms, const Box& box, std::span<const int> counts, int allowance,
                 double oversampling) {
  const std::vector<double> shares = shares_of(prisms, box, allowance);
  Points points{box.dimension()};
  for (std::size_t i = 0; i < prisms.size(); ++i)
    points.append(prism_points(prisms[i], counts, shares[i], oversampling));
  return points;
}

}  // namespace

Points fill_points(const Domain& domain, const Box& box, std::span<const int> counts) {
  const int allowance = free_axes(box).size() <= 2 ? 8 : 2;
  return collocate(interior_prisms(domain, box), box, counts, allowance, 1.7);
}

Points locus_points(const Model& model, const Locus& locus, const Box& box, std::span<const int> counts) {
  constexpr int allowance = 24;
  std::vector<Prism> prisms = locus_prisms(model.domain, locus, box);
  // The sides of a box help to determine each other.
  const double oversampling = prisms.size() > 4 ? 1.25 : 2.5;
  Points points = collocate(std::move(prisms), box, counts, allowance, oversampling);
  finish_locus(model, locus, points);
  return points;
}

Points quadrature(const Domain& domain, const Box& box, std::span<const int> counts) {
  const auto shared = domain.overlap(box);
  Points points{box.dimension()};
  if (!shared) return points;
  const int coordinates = shared->cut ? domain.shape_dimension() : 0;
  const BoxPiece rest(sub_box(shared->box, coordinates, box.dimension()));
  Points product = rest.gauss_points(rest.resolution(counts.subspan(coordinates)));
  if (!shared->cut) return product;
  append_product(domain.region()->quadrature(sub_box(shared->box, 0, coordinates), counts), product, {},
                 points);
  return points;
}

}  // namespace jetspan::detail
