#include "core/cut/balance.h"

#include <numeric>

#include "core/geometry/gauss.h"

namespace jetspan::detail {
namespace {

using Skin = Partition::Skin;

constexpr int highest_degree = 7;
/// Polynomials that nearly vanish on the skins are left out, by a ridge of this size.
constexpr double ridge = 1e-4;
/// If a normal would change by more than this, a lower degree is tried. What is left shows as a defect.
constexpr double largest_change = 0.5;

/// Products of Legendre polynomials on a brick, up to a total degree.
class Basis {
 public:
  Basis(const Brick& brick, int dimension, int degree)
      : brick_(brick), dimension_(dimension), degree_(degree) {
    for (int a = 0; a <= degree; ++a)
      for (int b = 0; a + b <= degree; ++b)
        for (int c = 0; a + b + c <= degree && (c == 0 || dimension == 3); ++c) powers_.push_back({a, b, c});
    values_.resize(powers_.size());
  }

  std::size_t size() const { return powers_.size(); }

  const std::vector<double>& at(std::span<const double> point) {
    std::array<std::array<double, highest_degree + 1>, 3> table{{{1}, {1}, {1}}};
    for (int axis = 0; axis < dimension_; ++axis)
      legendre_values(2 * (point[axis] - brick_.lo[axis]) / brick_.width(axis) - 1,
                      std::span(table[axis]).first(degree_ + 1));
    for (std::size_t k = 0; k < size(); ++k)
      values_[k] = table[0][powers_[k][0]] * table[1][powers_[k][1]] * table[2][powers_[k][2]];
    return values_;
  }

  /// The integrals of the derivatives, from those of the functions: P_j' is the sum of
  /// sqrt((2i + 1)(2j + 1)) P_i over i = j - 1, j - 3, ...
  std::vector<double> of_derivatives(const std::vector<double>& integrals, int axis) const {
    std::vector<double> found(size());
    for (std::size_t k = 0; k < size(); ++k) {
      std::array<int, 3> lower = powers_[k];
      for (--lower[axis]; lower[axis] >= 0; lower[axis] -= 2)
        found[k] += 2 / brick_.width(axis) * std::sqrt((2 * lower[axis] + 1) * (2 * powers_[k][axis] + 1)) *
                    integrals[std::ranges::lower_bound(powers_, lower) - powers_.begin()];
    }
    return found;
  }

 private:
  Brick brick_;
  int dimension_, degree_;
  std::vector<std::array<int, 3>> powers_;  ///< Ascending.
  std::vector<double> values_;
};

void add_multiple(double factor, const double* from, std::size_t count, double* to) {
  for (std::size_t k = 0; k < count; ++k) to[k] += factor * from[k];
}

/// Gaussian elimination, on the upper triangle of a positive definite matrix.
void solve(std::vector<double>& matrix, std::span<std::vector<double>> sides) {
  const std::size_t size = sides[0].size();
  for (std::size_t k = 0; k < size; ++k)
    for (std::size_t i = k + 1; i < size; ++i) {
      const double factor = -matrix[k * size + i] / matrix[k * size + k];
      add_multiple(factor, &matrix[k * size + i], size - i, &matrix[i * size + i]);
      for (std::vector<double>& side : sides) side[i] += factor * side[k];
    }
  for (std::vector<double>& side : sides)
    for (std::size_t k = size; k-- > 0;) {
      for (std::size_t i = k + 1; i < size; ++i) side[k] -= matrix[k * size + i] * side[i];
      side[k] /= matrix[k * size + k];
    }
}

/// The upper triangle, from a few points at a time, which saves most passes over it.
void add_gram(const Points& points, Basis& basis, std::vector<double>& gram) {
  constexpr Index batch = 8;
  const std::size_t size = basis.size();
  std::vector<double> rows(batch * size);
  for (Index first = 0; first < points.size(); first += batch) {
    std::ranges::fill(rows, 0.0);
    for (Index i = first; i < std::min(points.size(), first + batch); ++i)
      add_multiple(std::sqrt(points.weights[i]), basis.at(points[i]).data(), size, &rows[(i - first) * size]);
    for (std::size_t k = 0; k < size; ++k) {
      std::array<double, batch> factors{};
      for (Index i = 0; i < batch; ++i) factors[i] = rows[i * size + k];
#pragma omp simd
      for (std::size_t j = k; j < size; ++j) {
        double sum = 0;
        for (Index i = 0; i < batch; ++i) sum += factors[i] * rows[i * size + j];
        gram[k * size + j] += sum;
      }
    }
  }
}

// An interface belongs to the lower of its two parts, so a later part leaves an earlier one balanced.
bool balance_part(Partition::Rules& rules, int part, int degree) {
  const Points& volume = rules.volumes[part];
  const int dimension = volume.dimension;
  std::vector<Points*> curved;
  Brick hull = Brick::nothing();
  for (Skin& skin : rules.skins) {
    if (skin.part == part && skin.kind != Skin::Kind::open && !skin.site.plane)
      curved.push_back(&skin.points);
    for (Index i = 0; i < skin.points.size() && (skin.part == part || skin.beyond == part); ++i)
      hull.enclose(Brick::vector_of(skin.points[i]));
  }
  if (curved.empty() || hull.free_axes() != (1U << dimension) - 1) return true;

  Basis basis(hull, dimension, degree);
  const std::size_t size = basis.size();
  std::vector<double> integrals(size), gram(size * size);
  for (Index i = 0; i < volume.size(); ++i)
    add_multiple(volume.weights[i], basis.at(volume[i]).data(), size, integrals.data());
  std::vector<std::vector<double>> misses(dimension);
  for (int axis = 0; axis < dimension; ++axis) misses[axis] = basis.of_derivatives(integrals, axis);
  for (const Skin& skin : rules.skins)
    for (Index i = 0; i < skin.points.size() && (skin.part == part || skin.beyond == part); ++i) {
      const std::vector<double>& values = basis.at(skin.points[i]);
      for (int axis = 0; axis < dimension; ++axis)
        add_multiple(
            (skin.part == part ? -1 : 1) * skin.points.weights[i] * skin.points.normals[i * dimension + axis],
            values.data(), size, misses[axis].data());
    }
  for (const Points* points : curved) add_gram(*points, basis, gram);
  for (std::size_t k = size; k-- > 0;) gram[k * size + k] += ridge * gram[0];
  solve(gram, misses);

  std::vector<Vector3> changes;
  for (const Points* points : curved)
    for (Index i = 0; i < points->size(); ++i) {
      const std::vector<double>& values = basis.at((*points)[i]);
      Vector3& change = changes.emplace_back();
      for (int axis = 0; axis < dimension; ++axis)
        change[axis] = std::transform_reduce(values.begin(), values.end(), misses[axis].begin(), 0.0);
      if (!(length(change) <= largest_change)) return false;
    }
  auto change = changes.begin();
  for (Points* points : curved)
    for (Index i = 0; i < points->size(); ++i) {
      const auto normal = std::span(points->normals).subspan(i * dimension, dimension);
      const Vector3 changed = Brick::vector_of(normal) + *change++;
      points->weights[i] *= length(changed);
      std::copy_n(normalized(changed).begin(), dimension, normal.begin());
    }
  return true;
}

}  // namespace

void balance(Partition::Rules& rules, int degree) {
  for (int part = 0; part < std::ssize(rules.volumes); ++part)
    for (int own = std::min(degree, highest_degree); own > 0 && !balance_part(rules, part, own);)
      own = 2 * own / 3;
}

}  // namespace jetspan::detail
