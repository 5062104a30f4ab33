#include "solve/discrete/volumes/scheme.h"

#include <algorithm>
#include <utility>

#include "solve/forms/volumes/policy.h"

namespace jetspan::detail::volumes {
namespace {

/// The mean of two differences, but no more than `steepness` times either, and zero at an extreme.
double limited(double a, double b, double steepness) {
  const double mean = (a + b) / 2, low = a < b ? a : b, high = a < b ? b : a;
  return std::max(0.0, std::min(mean, steepness * low)) + std::min(0.0, std::max(mean, steepness * high));
}

}  // namespace

Scheme::Scheme(const LawTapes& law, const CellTree& tree, const Model& instant, int depth)
    : law_(law),
      tree_(tree),
      bounds_(instant.domain.bounds()),
      steepness_(instant.linear ? policy.linear_steepness : policy.steepness),
      centers_{tree.dimension(), std::vector<double>(Index{tree.size()} * tree.dimension())},
      sizes_(tree.size()) {
  for (int cell = 0; cell < tree.size(); ++cell) {
    sizes_[cell] = tree[cell].size();
    for (int axis = 0; axis < tree.dimension(); ++axis)
      centers_[cell][axis] = bounds_.lo[axis] + bounds_.width(axis) * tree[cell].center(axis);
  }
  for (int axis = 0; axis < tree.dimension(); ++axis) faces_.push_back(faces_across(axis, depth));
}

Scheme::Faces Scheme::faces_across(int axis, int depth) const {
  const int dimension = tree_.dimension();
  const std::vector<Face>& all = tree_.faces(axis);
  Faces faces{.centers = {dimension, std::vector<double>(all.size() * dimension)},
              .closeness = std::vector<double>(all.size()),
              .sides = {Points{dimension}, Points{dimension}}};
  faces.cells.fill(std::vector<int>(all.size()));
  faces.reaches.fill(faces.closeness);
  faces.shares.fill(faces.closeness);
  std::vector<bool> is_rim(tree_.size());
  for (int f = 0; f < std::ssize(all); ++f) {
    const Face cells{all[f][all[f][0] == CellTree::outside ? 1 : 0],
                     all[f][all[f][1] == CellTree::outside ? 0 : 1]};
    const int small = all[f][0] == CellTree::outside || sizes_[cells[1]] < sizes_[cells[0]] ? 1 : 0;
    std::ranges::copy(centers_[cells[small]], faces.centers[f].begin());
    faces.centers[f][axis] += (0.5 - small) * sizes_[cells[small]] * bounds_.width(axis);
    for (const int end : {0, 1}) {
      const double ratio = sizes_[cells[small]] / sizes_[cells[end]];
      faces.cells[end][f] = cells[end];
      faces.reaches[end][f] = (0.5 - (cells[0] == cells[1] ? small : end)) * sizes_[cells[end]];
      faces.shares[end][f] = all[f][end] == CellTree::outside ? 0
                             : dimension == 1                 ? 1
                             : dimension == 2                 ? ratio
                                                              : ratio * ratio;
      if (ratio < 1 && dimension > 1) faces.hanging.push_back({f, end});
    }
    if (cells[0] != cells[1]) {
      faces.closeness[f] = 2 / (sizes_[cells[0]] + sizes_[cells[1]]);
      continue;
    }
    Points& side = faces.sides[1 - small];
    faces.outer[1 - small].push_back(f);
    side.push_back(faces.centers[f]);
    side[side.size() - 1][axis] = (small == 1 ? bounds_.lo : bounds_.hi)[axis];
    for (int k = 0; k < dimension; ++k) side.normals.push_back(k == axis ? 1 - 2 * small : 0);
    is_rim[cells[0]] = tree_[cells[0]].level < depth;
  }
  for (int f = 0; f < std::ssize(all); ++f)
    for (const int end : {0, 1})
      if (faces.closeness[f] > 0 && is_rim[all[f][end]]) faces.rims.push_back({f, end});
  return faces;
}

// A large cell's difference is the mean over its small neighbours. They take it over, since their own would
// hold the slope along the face.
void Scheme::limit(int axis, const double* states, double* slopes, double* bends) const {
  const Faces& faces = faces_[axis];
  const auto& [below, above] = faces.cells;
  const Index count = tree_.size();
  Matrix differences(2, count);  // By the end of the face that a cell is at.
  for (std::size_t f = 0; f < below.size(); ++f) {
    const double difference = faces.closeness[f] * (states[above[f]] - states[below[f]]);
    differences(0, below[f]) += faces.shares[0][f] * difference;
    differences(1, above[f]) += faces.shares[1][f] * difference;
  }
  for (const auto [f, end] : faces.hanging)
    differences(1 - end, faces.cells[1 - end][f]) = differences(end, faces.cells[end][f]);
  for (Index i = 0; i < count; ++i) slopes[i] = limited(differences(0, i), differences(1, i), steepness_);
  for (const auto [f, end] : faces.rims) slopes[faces.cells[end][f]] = slopes[faces.cells[1 - end][f]];
  if (bends == nullptr) return;
  for (const int end : {0, 1})
    for (const int f : faces.outer[end]) differences(0, below[f]) = differences(1, below[f]) = 0;
  for (Index i = 0; i < count; ++i)
    bends[i] = std::max(bends[i], sizes_[i] * std::abs(differences(0, i) - differences(1, i)));
}

Scheme::Slopes Scheme::slopes(const Matrix& states, bool with_bends) const {
  Slopes found;
  if (with_bends) found.bends = Matrix(states.rows(), states.cols());
  for (int axis = 0; axis < tree_.dimension(); ++axis) {
    found.along[axis] = Matrix(states.rows(), states.cols());
    for (Index k = 0; k < states.rows(); ++k)
      limit(axis, states.row(k), found.along[axis].row(k), with_bends ? found.bends.row(k) : nullptr);
  }
  return found;
}

Matrix Scheme::face_states(int axis, const Matrix& states, const Slopes& slopes) const {
  const Faces& faces = faces_[axis];
  Matrix pairs(2 * states.rows(), faces.centers.size());
  for (Index k = 0; k < states.rows(); ++k) {
    for (const int end : {0, 1}) {
      const double *values = states.row(k), *own = slopes.along[axis].row(k);
      double* to = pairs.row(k + end * states.rows());
      for (Index f = 0; const int cell : faces.cells[end]) {
        to[f] = values[cell] + faces.reaches[end][f] * own[cell];
        ++f;
      }
    }
    for (const auto [f, end] : faces.hanging)
      for (int other = 0, large = faces.cells[end][f]; other < tree_.dimension(); ++other)
        if (other != axis)
          pairs(k + end * states.rows(), f) +=
              (tree_[faces.cells[1 - end][f]].center(other) - tree_[large].center(other)) *
              slopes.along[other](k, large);
  }
  return pairs;
}

// The flux then takes from the outer state only what enters, which is the condition of Bardos, le Roux and
// Nedelec.
bool Scheme::set_outer_states(int axis, Matrix& pairs, Matrix& bends, std::span<const double> scales,
                              std::span<const double> parameters) const {
  const Faces& faces = faces_[axis];
  const Index unknowns = pairs.rows() / 2;
  for (const int end : {0, 1}) {
    const std::vector<int>& outer = faces.outer[end];
    if (outer.empty()) continue;
    Matrix states(unknowns, std::ssize(outer));
    for (Index k = 0; k < unknowns; ++k)
      for (Index i = 0; i < states.cols(); ++i) states(k, i) = pairs(k, outer[i]);
    if (!law_.constrain(axis, end, faces.sides[end], scales, states, parameters)) return false;
    for (Index k = 0; k < unknowns; ++k)
      for (Index i = 0; i < states.cols(); ++i) {
        const double inner = std::exchange(pairs(k + end * unknowns, outer[i]), states(k, i));
        if (const int cell = faces.cells[0][outer[i]]; bends.rows() > 0)
          bends(k, cell) = std::max(bends(k, cell), std::abs(states(k, i) - inner));
      }
  }
  return true;
}

Scheme::Rates Scheme::rates(const Matrix& states, Slopes& slopes, std::span<const double> scales,
                            std::span<const double> parameters) const {
  const Index unknowns = states.rows(), count = states.cols();
  Rates found{Matrix(unknowns, count)};
  Matrix gross(unknowns + 1, count);  // The sizes of the terms, and the paces.
  for (int axis = 0; axis < tree_.dimension(); ++axis) {
    const Faces& faces = faces_[axis];
    Matrix pairs = face_states(axis, states, slopes);
    if (!set_outer_states(axis, pairs, slopes.bends, scales, parameters)) found.pace = NAN;
    const Matrix fluxes = law_.fluxes(axis, faces.centers, pairs, parameters);
    const double across = 1 / bounds_.width(axis);
    for (Index k = 0; k <= unknowns; ++k)
      for (const int end : {0, 1}) {
        double *net = k < unknowns ? found.of_stored.row(k) : nullptr, *sizes = gross.row(k);
        const double *flux = fluxes.row(k), *shares = faces.shares[end].data(),
                     factor = (2 * end - 1) * across;
        for (const int cell : faces.cells[end]) {
          const double term = factor * *shares++ * *flux++;
          sizes[cell] += std::abs(term);
          if (net != nullptr) net[cell] += term;
        }
      }
  }
  for (Index k = 0; k < unknowns; ++k)
    for (Index i = 0; i < count; ++i) {
      const double net = found.of_stored(k, i);
      found.of_stored(k, i) = (std::abs(net) < policy.cancelled * gross(k, i) ? 0 : net) / sizes_[i];
    }
  double* paces = gross.row(unknowns);
  for (Index i = 0; i < count; ++i) paces[i] /= 2 * sizes_[i];
  if (law_.has_sources()) {
    const Matrix sources = law_.sources(centers_, states, parameters);
    for (Index j = 0; j < unknowns * count; ++j) found.of_stored.values()[j] -= sources.values()[j];
    for (Index i = 0; i < count; ++i) paces[i] += sources(unknowns, i);
  }
  double largest = 0, sum = 0;
#pragma omp simd reduction(max : largest) reduction(+ : sum)
  for (Index i = 0; i < count; ++i) {
    largest = paces[i] > largest ? paces[i] : largest;
    sum += paces[i];
  }
  found.pace += std::isfinite(sum) ? largest : NAN;
  return found;
}

}  // namespace jetspan::detail::volumes
