#pragma once

#include "solve/basis/piecewise.h"
#include "solve/discrete/weak/card_factors.h"
#include "solve/discrete/weak/discretiser.h"
#include "solve/solution/field.h"

namespace jetspan::detail::weak {

/// How large each of the form's unknowns is.
struct Sizes {
  std::vector<double> means;
  std::vector<double>
      variations;  ///< Root mean square about the mean. The parts of a complex one share theirs.
  /// The larger of its mean and the size at which it would balance the other unknowns' terms.
  std::vector<double> typical;
};

/// The weak equations on one mesh, with the factors of their linearisation. A vector holds every patch's own
/// coefficients, then the traces, then the scalars. A state may be followed by its rates in time.
///
/// In a team, every rank has whole vectors, and the rules and the leaves of its share of the patches. What
/// reads those, as `element` and `values` do, must run in `for_patches` or `collect`. Every rank makes all
/// other calls together.
class System {
 public:
  /// `parameters` are the model's. Those that are solved for are read from a vector instead.
  System(Discretiser& discretiser, const PatchMesh& mesh, Vector parameters);

  const WeakForm& form() const { return discretiser_.form; }
  Budget& budget() const { return discretiser_.budget; }
  /// As many as its work repays.
  int threads() const;
  int patch_count() const { return static_cast<int>(layouts_.size()); }
  const PatchSpace& space(int patch) const { return *layouts_[patch].space; }
  const std::shared_ptr<const PatchSpace>& shared_space(int patch) const { return layouts_[patch].space; }
  const Element& element(int patch) const { return leaves_[patch]->element; }
  const Share& share() const { return share_; }
  /// As for `Share`.
  void for_patches(const std::function<void(int patch)>& work) const { share_.run(threads(), work); }
  template <class Work>
  auto collect(const Work& work) const {
    return share_.collect(threads(), work);
  }
  Index trace_count() const { return scalars_ - traces_; }
  double volume() const { return volume_; }
  const Brick& bounds() const { return discretiser_.arrangement->bounds(); }
  /// Their diagonal.
  double length() const;
  /// Of the memory that this system takes on a rank while it is factorised.
  double bytes() const { return bytes_ / share_.ranks(); }

  /// The coefficients of one of the form's unknowns on a part.
  std::span<const double> coefficients(const Vector& x, int patch, int part, int unknown) const;
  std::span<double> coefficients(Vector& x, int patch, int part, int unknown) const;
  /// Of `width` vectors, entry by entry.
  Vector gather(const Vector& x, int patch, Index width = 1) const;
  /// Its transpose: the sum of the patches' vectors.
  Vector assemble(const std::function<Vector(int patch)>& of_patch, Index width = 1) const;
  /// The model's parameters, and the slacks.
  Vector parameters(const Vector& x) const;

  /// Zero, but for the scalars, which have their parameters' values.
  Vector zero() const;
  /// The projection of functions, which `values(points)` gives as the model's unknowns x points.
  Vector project(const std::function<Matrix(const Points&)>& values) const;
  Vector project(const Field& field) const;
  /// Several vectors, a row each, have *coefficients* on a part, with a row for each of the model's unknowns
  /// and then for each vector. A field's are those of its projection.
  Matrix coefficients_of(ConstMatrixView rows, int patch, int part) const;
  Matrix coefficients_of(const Field& field, int patch, int part) const;
  /// The `count` vectors with those, as far as the parts have functions, and with traces to match.
  Matrix from_coefficients(Index count, const std::function<Matrix(int patch, int part)>& of_part) const;
  /// See `Element::match_stiff_slope`.
  Vector with_true_fluxes(const Vector& x) const;
  Field field(const Vector& x) const;
  /// Its unknowns are in the order of the coefficients' rows.
  Field field(ConstMatrixView rows) const;
  std::shared_ptr<const PiecewisePolynomials> basis(int patch) const;
  /// The model's unknowns x points: the values on a part's rule.
  Matrix values(const Vector& x, int patch, int part) const;
  /// The right side of a source whose coefficients are those of `x`, times a factor for each unknown.
  Vector load(const Vector& x, std::span<const double> factors) const;
  /// i times a complex function.
  Vector times_i(const Vector& x) const;
  /// The system must have been linearised.
  Sizes sizes(const Vector& x) const;
  /// The root mean square of each unknown over its scale, summed in squares.
  double product(const Vector& a, const Vector& b, std::span<const double> scales) const;
  /// Equations x unknowns, and then scalars: as from the elements, summed.
  const Matrix& gains() const { return gains_; }
  /// The source that the slacks add to an equation, relative to its other terms: the largest.
  double imbalance(const Vector& x) const;

  /// Linearises and factorises. False if the equations are not elliptic there. A linear problem is linearised
  /// at `zero()`. Other parameters may be given. Throws Interrupted and Unsuitable.
  bool linearise(const Vector& x, const Vector& others = {});
  /// Holds another system's leaves until this is linearised, so that those of its own patches are found
  /// again.
  void inherit_leaves(const System& other) {
    inherited_ = other.leaves_.empty() ? other.inherited_ : other.leaves_;
  }
  /// Frees the factors above the leaves. Only `precondition` needs them.
  void release() {
    faces_.release();
    on_card_.release();
  }

  /// With other parameters, if given. For `width` states, entry by entry, those follow one another.
  Vector residual(const Vector& x, const Vector& parameters = {}, Index width = 1) const;
  /// See `Element::add_readings`.
  Vector readings(const Vector& x) const;
  /// The residual of a linear problem at `zero()`.
  Vector start_residual() const;
  /// The linearisation times any number of changes, entry by entry.
  Vector apply(const Vector& change) const;
  /// Its terms in the first or the second rates, times those of a change; empty if there are none. This and
  /// `precondition` take 1, 4 or 8 vectors at once, entry by entry.
  Vector rate_terms(const Vector& x, int order, Side side = Side::plain) const;
  /// The derivatives of the residual by each of the form's first `count` tangent parameters.
  std::vector<Vector> tangent_residuals(const Vector& x, int count) const;
  /// Solves with the factors, which are those of the linearisation up to rounding and the multipliers'
  /// diagonal.
  Vector precondition(Vector right_side, Side side = Side::plain) const;

 private:
  System(Discretiser& discretiser, const PatchMesh& mesh, const Spaces& spaces, Vector parameters);

  void make_layouts(const PatchMesh& mesh, const Spaces& spaces);
  /// False if one is not elliptic.
  bool review_leaves();
  void make_leaves(const Vector& state, const Vector& parameters);
  /// As `from_coefficients`, for one vector, whose scalars have their parameters' values.
  Vector project_parts(const std::function<Matrix(int patch, int part)>& of_part) const;
  /// Gives every rank each patch's own coefficients from its owner.
  void exchange_own(Vector& x, Index width) const;

  Discretiser& discretiser_;
  Vector parameters_;
  Share share_;
  std::vector<ElementLayout> layouts_;
  std::vector<std::vector<Index>> places_;     ///< In a vector, of each patch's coefficients.
  std::vector<Index> starts_;                  ///< Of each patch's own.
  Index traces_ = 0, scalars_ = 0, size_ = 0;  ///< Where those start, and the end.
  double volume_ = 0, bytes_ = 0;
  Multifrontal faces_;
  CardFactors on_card_;  ///< While it is wanted, it stands for those and for the leaves' factors.
  std::vector<std::shared_ptr<const Leaf>> leaves_, inherited_;
  Matrix gains_;
  bool is_symmetric_ = true;
  std::array<bool, 2> has_rate_terms_{};
};

}  // namespace jetspan::detail::weak
