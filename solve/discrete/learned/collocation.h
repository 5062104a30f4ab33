#pragma once

#include <functional>
#include <vector>

#include "linalg/simd.h"
#include "solve/discrete/learned/draw.h"

namespace jetspan::detail {
class LearnedJets;
struct TabulatedColumns;
}  // namespace jetspan::detail

namespace jetspan::detail::learned {

/// Rows that hold one operator on one unknown.
struct RowBlock {
  int number = 0, unknown = 0;
  Index first = 0, count = 0;
};

/// The residuals r of some samples. Each is divided by the size of its linearised terms, so that it reads as
/// a relative error of the unknowns, and |r|^2 is the sum over the forms of their mean squares.
class Collocation {
 public:
  /// The sizes are those at `about`, where the residuals are also linearised.
  Collocation(Context& context, std::vector<Sample> samples, const Approximation& about);

  Context& context() const { return context_; }
  const std::vector<Sample>& samples() const { return samples_; }
  Index rows() const { return starts_.back(); }
  /// A sample's part of all residuals: outputs x points.
  std::span<const double> part(std::span<const double> residuals, std::size_t sample) const {
    return residuals.subspan(starts_[sample], starts_[sample + 1] - starts_[sample]);
  }

  std::vector<double> residuals(const Approximation& approximation) const;

  /// From here on r = L u + offset, to first order about this approximation.
  void linearise(const Approximation& about);
  const std::vector<double>& offset() const { return offset_; }

  /// L of each term, then, if wanted, the derivatives of L u by the hidden numbers, and then `spare`
  /// columns of zeros. Given `tabulated`, the terms' columns go there, and the matrix has only the others.
  Matrix assemble(const Approximation& approximation, bool with_hidden, Index spare = 0,
                  TabulatedColumns* tabulated = nullptr) const;
  /// A' times `vectors`, where A is L of each term. A is never held whole.
  Matrix products(const Approximation& candidates, const Matrix& vectors) const;

 private:
  /// A periodic form has two, whose rows add up.
  struct Side {
    const Tape* tape = nullptr;
    Points points;
    Index first_row = 0;
    Matrix factors;       ///< Outputs x points.
    Matrix coefficients;  ///< The tape's partials x points, times the factors.
  };
  /// A pack of rows, within the block of all that hold one operator on one unknown.
  struct Rows {
    Index first = 0, count = 0;
    RowBlock block;
  };

  void set_factors(Side& side, const Approximation& about, double sign) const;
  /// Of each side, the packs from the share `from` of its points up to the share `to`.
  void for_each_pack(const Approximation& approximation, double from, double to,
                     const std::function<void(LearnedJets&, Rows)>& visit) const;
  /// Returns the operations of these passes over the points.
  double spend(const Approximation& approximation, Index passes = 1) const;

  Context& context_;
  std::vector<Sample> samples_;
  std::vector<Index> starts_{0};
  std::vector<Side> sides_;
  std::vector<double> offset_;
};

}  // namespace jetspan::detail::learned
