#include "solve/discrete/least_squares/face_points.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/collocation.h"
#include "solve/basis/wave_catalog.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {
namespace {

/// Points x monomials: products of Chebyshev polynomials on the box, lowest degrees first.
Matrix vandermonde(const Points& points, const Box& box, const Degrees& degrees) {
  std::vector<std::vector<int>> monomials;
  for_each_monomial(degrees, [&](const std::vector<int>& index) { monomials.push_back(index); });
  std::stable_sort(monomials.begin(), monomials.end(), [](const auto& a, const auto& b) {
    return std::accumulate(a.begin(), a.end(), 0) < std::accumulate(b.begin(), b.end(), 0);
  });
  Matrix result(points.size(), std::ssize(monomials));
  std::fill(result.values().begin(), result.values().end(), 1.0);
  for (Index i = 0; i < points.size(); ++i)
    for (int axis = 0; axis < box.dimension(); ++axis) {
      if (degrees[axis] == 0) continue;
      std::vector<double> t = {1.0, 2 * (points[i][axis] - box.center(axis)) / box.width(axis)};
      for (int n = 2; n <= degrees[axis]; ++n) t.push_back(2 * t[1] * t[n - 1] - t[n - 2]);
      for (Index j = 0; j < result.cols(); ++j) result(i, j) *= t[monomials[j][axis]];
    }
  return result;
}

/// Discrete Leja points: the pivot rows of Gaussian elimination on the Vandermonde matrix.
Points leja_subset(const Points& candidates, const Box& box, const Degrees& degrees) {
  Matrix a = vandermonde(candidates, box, degrees);
  if (a.rows() <= a.cols()) return candidates;
  std::vector<Index> rows(a.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Points chosen{.dimension = candidates.dimension};
  for (Index j = 0; j < a.cols(); ++j) {
    std::iter_swap(rows.begin() + j, std::max_element(rows.begin() + j, rows.end(), [&](Index p, Index q) {
                     return std::abs(a(p, j)) < std::abs(a(q, j));
                   }));
    chosen.push_back(candidates[rows[j]]);
    const double* pivot = a.row(rows[j]);
    for (Index i = j + 1; i < a.rows() && pivot[j] != 0; ++i) {
      double* row = a.row(rows[i]);
      const double factor = row[j] / pivot[j];
      for (Index k = j + 1; k < a.cols(); ++k) row[k] -= factor * pivot[k];
      row[j] = factor;
    }
  }

  // With L the multipliers, each candidate's values follow from those at the chosen points by L L11^-1.
  // That carries the candidates' quadrature rule over.
  chosen.weights.resize(a.cols());
  for (Index i = a.rows() - 1; i >= 0; --i) {
    if (i < a.cols()) chosen.weights[i] += candidates.weights[rows[i]];
    const double passed =
        i < a.cols() ? candidates.weights[rows[i]] - chosen.weights[i] : candidates.weights[rows[i]];
    for (Index j = 0; j < std::min(i, a.cols()); ++j) chosen.weights[j] += passed * a(rows[i], j);
  }
  return chosen;
}

/// Drops the points where the plane is boundary, with the domain on one side only.
Points inner_points(const Domain& domain, const Points& points, int axis) {
  Points kept{.dimension = points.dimension};
  const double margin = least_width(domain, axis) / 16;
  for (Index i = 0; i < points.size(); ++i)
    for (const Interval chord : domain.chords(points[i], axis))
      if (chord.lo + margin < points[i][axis] && points[i][axis] < chord.hi - margin)
        append_point(kept, points, i);
  return kept;
}

/// What one derivative multiplies a typical ripple of the cell by, along each axis.
std::vector<double> ripple_wavenumbers(const Cell& cell) {
  std::vector<double> wavenumbers(cell.degrees.size());
  for (int axis = 0; axis < cell.box.dimension(); ++axis)
    wavenumbers[axis] = cell.degrees[axis] / cell.box.width(axis) / 2;
  return wavenumbers;
}

}  // namespace

Axes damped_axes(const Subproblem& subproblem, const Mesh& mesh, const Face& face, const Points& points) {
  const Model& model = subproblem.operators->model;
  if (!subproblem.operators->linear || model.dimension() < (model.time_axis ? 3 : 2)) return 0;
  const Tape& tape = subproblem.operators->equations.tape;
  const Matrix partials =
      tape.run(points, Matrix(std::ssize(tape.slots()), points.size()), subproblem.parameters).partials;
  const Symbol symbol(tape, partials);
  Axes axes = 0;
  for (int axis = 0; axis < model.dimension(); ++axis) {
    bool damped = axis != face.axis && axis != model.time_axis;
    for (int k = 0; k < model.unknown_count() && damped; ++k) {
      const int order = model.orders[k][axis];
      damped = order >= 2 && order % 2 == 0 && model.orders[k][face.axis] == order;
      for (const int side : {face.lower, face.upper})
        damped = damped && symbol.is_elliptic(k, order, axis, face.axis, ripple_wavenumbers(mesh[side]),
                                              policy.bases.least_damping);
    }
    if (damped) axes |= only_axis(axis);
  }
  return axes;
}

Points face_points(const Domain& domain, const Mesh& mesh, const Face& face, Axes damped) {
  const Cell &lower = mesh[face.lower], &upper = mesh[face.upper];
  Box slice = lower.box;
  slice.lo[face.axis] = slice.hi[face.axis];
  Degrees degrees(slice.dimension()), counts(slice.dimension(), 1);
  for (int axis = 0; axis < slice.dimension(); ++axis) {
    if (axis == face.axis) continue;
    slice.lo[axis] = std::max(slice.lo[axis], upper.box.lo[axis]);
    slice.hi[axis] = std::min(slice.hi[axis], upper.box.hi[axis]);
    for (const Cell* side : {&lower, &upper}) {  // A short piece of a long side needs fewer points.
      const double share = std::sqrt(slice.width(axis) / side->box.width(axis));
      degrees[axis] =
          std::max(degrees[axis], static_cast<int>(std::ceil(side->degrees[axis] * share - 1e-9)));
    }

    if ((damped >> axis & 1U) != 0)
      degrees[axis] = static_cast<int>(std::ceil(policy.bases.damped_points * degrees[axis] - 1e-9));

    counts[axis] = degrees[axis] + (slice.dimension() > 2 ? 2 : 1);
  }
  Points points = fill_points(domain, slice, counts);

  if ((lower.cut || upper.cut) && face.axis < domain.shape_dimension())
    points = inner_points(domain, points, face.axis);
  return slice.dimension() > 2 && !points.empty() ? leja_subset(points, slice, degrees) : points;
}

}  // namespace jetspan::detail::least_squares
