#include "solve/forms/weak/boundary_frame.h"

#include "linalg/dense_factors.h"
#include "linalg/product.h"

namespace jetspan::detail::weak {
namespace {

/// What is left of a row, as a share of it, when it depends on others up to rounding.
constexpr double dependence = 1e-11;

/// A row that is not used may be infinite.
Matrix sparse_product(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.cols());
  for (Index i = 0; i < a.rows(); ++i)
    for (Index k = 0; k < a.cols(); ++k)
      if (a(i, k) != 0) add_multiple(a(i, k), b.row(k), b.cols(), c.row(i));
  return c;
}

double largest(const double* values, Index count) {
  double size = 0;
  for (Index i = 0; i < count; ++i) size = std::max(size, std::abs(values[i]));
  return size;
}

class Framer {
 public:
  Framer(const Channels& channels, std::span<const double> results, const Matrix& partials,
         const Vector3& normal)
      : channels_(channels),
        m_(channels.primal),
        results_(results),
        partials_(partials),
        normal_(normal),
        rows_(m_, m_),
        sources_(m_, partials.rows()),
        echelon_(m_, m_ + partials.rows()) {}

  BoundaryFrame run(const Coefficients& inside) {
    BoundaryFrame frame;
    Matrix stiffness(m_, m_);
    for (int i = 0; i < m_; ++i) std::ranges::copy(by_normal_slopes(i), stiffness.row(i));
    Matrix regular = inside.across(normal_);
    for (int i = 0; i < m_; ++i)
      frame.is_degenerate = frame.is_degenerate || stiffness(i, i) <= dependence * regular(i, i);
    if (!frame.is_degenerate) regular = stiffness;

    add_conditions();
    frame.is_short = count_ < m_ && !is_outlet();
    complete(regular);

    // Columns of the inverse, times each row's combination of z.
    const Matrix inverted = inverse(rows_);
    Matrix y = inverted, z = inverted;
    for (int i = 0; i < m_; ++i)
      for (int k = 0; k < m_; ++k) (k < values_ ? z : y)(i, k) = 0;
    frame.jump = sparse_product(y, sources_);
    for (double& entry : frame.jump.values()) entry = -entry;
    frame.test = values_ == m_ ? identity(m_) : Matrix(m_, m_);
    if (values_ > 0 && values_ < m_)
      frame.test =
          transposed(sparse_product(sparse_product(regular, sparse_product(y, rows_)), inverse(regular)));

    Matrix flux = sparse_product(sparse_product(stiffness, z), sources_), kept = identity(m_);
    for (int i = 0; i < m_; ++i) {
      flux(i, i) -= 1;
      for (int j = 0; j < m_; ++j) {
        double& entry = frame.test(j, i);
        if (std::abs(entry - std::round(entry)) < 1e-14) entry = std::round(entry);
        kept(i, j) -= entry;
      }
    }
    frame.load = sparse_product(kept, flux);
    for (const auto& [row, unknown] : multipliers_) put_multiplier(frame.load, row, unknown);
    return frame;
  }

 private:
  bool is_outlet() const { return channels_.has_outlets || !multipliers_.empty(); }

  std::vector<double> by_normal_slopes(Index row) const {
    std::vector<double> result(m_);
    for (int j = 0; j < m_; ++j)
      for (int axis = 0; axis < channels_.dimension; ++axis)
        if (normal_[axis] != 0) result[j] += normal_[axis] * partials_(row, channels_.gradient(j, axis));
    return result;
  }

  void add_conditions() {
    std::vector<Index> with_slopes;
    for (Index row = Index{2} * m_; row < partials_.rows(); ++row) {
      const double* partials = partials_.row(row);
      const auto multiplier =
          std::find_if(partials + m_, partials + channels_.unknowns, [](double a) { return a != 0; });
      const bool has_multiplier = multiplier != partials + channels_.unknowns,
                 has_value = largest(partials, m_) > 0;
      if (largest(partials + channels_.unknowns, Index{m_} * channels_.dimension) > 0)
        with_slopes.push_back(row);
      else if (has_multiplier && !has_value)
        multipliers_.emplace_back(row, static_cast<int>(multiplier - partials));
      else if (has_value && !has_multiplier)
        add_condition({partials, partials + m_}, row);
      else if (has_value || results_[row] != 0)
        throw Unsuitable{"a condition fixes neither a value nor a flux"};
    }
    values_ = count_;
    for (const Index row : with_slopes) add_condition(by_normal_slopes(row), row);
  }

  /// A condition that depends on earlier ones must be a mere repetition of them.
  void add_condition(const std::vector<double>& row, Index source) {
    std::vector<double> combination(partials_.rows());
    combination[source] = 1;
    const std::vector<double> left = add_row(row, combination);
    for (Index channel = 0; channel <= partials_.cols() && !left.empty(); ++channel) {
      double sum = 0, size = 0;
      for (Index k = 0; k < partials_.rows(); ++k) {
        if (left[k] == 0) continue;
        const double term = left[k] * (channel < partials_.cols() ? partials_(k, channel) : results_[k]);
        sum += term;
        size += std::abs(term);
      }
      if (std::abs(sum) > 1e-9 * size + (channel < partials_.cols() ? 0 : 1e-14))
        throw Unsuitable{"there are more conditions than the fluxes need"};
    }
  }

  /// Keeps a row if it is independent of those before. Otherwise returns the combination of z that has none.
  std::vector<double> add_row(const std::vector<double>& row, const std::vector<double>& combination) {
    std::vector<double> rest = row;
    rest.insert(rest.end(), combination.begin(), combination.end());
    for (int k = 0; k < count_; ++k)
      add_multiple(-dot(rest.data(), echelon_.row(k), m_), echelon_.row(k), echelon_.cols(), rest.data());
    const double norm = std::sqrt(dot(rest.data(), rest.data(), m_)), size = largest(row.data(), m_);
    if (count_ == m_ || !(norm > dependence * size)) return {rest.begin() + m_, rest.end()};
    add_multiple(1 / norm, rest.data(), echelon_.cols(), echelon_.row(count_));
    add_multiple(1 / size, row.data(), m_, rows_.row(count_));
    add_multiple(1 / size, combination.data(), sources_.cols(), sources_.row(count_++));
    return {};
  }

  /// At an outlet, as where a pressure is given, the directions without a condition have no viscous traction.
  void complete(const Matrix& stiffness) {
    while (count_ < m_) {
      std::vector<double> best(m_);
      for (int i = 0; i < m_; ++i) {
        std::vector<double> direction(m_);
        direction[i] = 1;
        for (int k = 0; k < count_; ++k) add_multiple(-echelon_(k, i), echelon_.row(k), m_, direction.data());
        if (largest(direction.data(), m_) > largest(best.data(), m_)) best = direction;
      }
      std::vector<double> row(m_), combination(partials_.rows());
      for (int i = 0; i < m_; ++i) {
        add_multiple(best[i], stiffness.row(i), m_, row.data());
        combination[m_ + i] = is_outlet() ? best[i] : 0;
      }
      if (!add_row(row, combination).empty())
        throw Unsuitable{"the flux does not depend on every normal slope"};
    }
  }

  /// Puts the value that a condition gives a multiplier in the multiplier's place.
  void put_multiplier(Matrix& load, Index row, int unknown) const {
    double effect = 0, size = 0;
    for (int i = 0; i < m_; ++i) {
      double factor = 0;
      for (Index k = 0; k < load.cols(); ++k)
        factor += load(i, k) == 0 ? 0 : load(i, k) * partials_(k, unknown);
      load(i, row) -= factor / partials_(row, unknown);
      effect = std::max(effect, std::abs(factor));
      size = std::max(size, std::abs(partials_(i, unknown)));
    }
    if (!(effect > dependence * size)) throw Unsuitable{"a pressure is given where the normal velocity is"};
  }

  const Channels& channels_;
  int m_;
  std::span<const double> results_;
  const Matrix& partials_;
  Vector3 normal_;
  int count_ = 0, values_ = 0;  ///< Of the rows, and of those on values, which come first.
  Matrix rows_, sources_;       ///< [C; B], and each one's condition as a combination of z.
  Matrix echelon_;              ///< Both side by side, with the rows made orthonormal.
  std::vector<std::pair<Index, int>> multipliers_;  ///< Conditions on a multiplier alone, and that unknown.
};

}  // namespace

BoundaryFrame boundary_frame(const Channels& channels, std::span<const double> results,
                             const Matrix& partials, const Vector3& normal, const Coefficients& inside) {
  return Framer(channels, results, partials, normal).run(inside);
}

}  // namespace jetspan::detail::weak
