#pragma once

#include "linalg/multifrontal.h"
#include "solve/basis/piecewise.h"
#include "solve/discrete/weak/leaf.h"
#include "solve/solution/budget.h"
#include "solve/solution/field.h"

namespace jetspan::detail::weak {

/// Remembers what was made from some key for as long as something else holds it.
template <class Key, class Value>
class Recollection {
 public:
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) {
    std::shared_ptr<const Value> value = find(key);
    if (!value) keep(key, value = make());
    return value;
  }
  std::shared_ptr<const Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second.lock();
  }
  void keep(const Key& key, const std::shared_ptr<const Value>& value) {
    const std::scoped_lock lock(mutex_);
    entries_[key] = value;
  }
  void forget_unused() {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<const Value>> entries_;
};

/// What the systems on all meshes of one problem share. What refinement leaves alone is not made again.
struct Discretiser {
  Budget& budget;
  std::shared_ptr<const Arrangement> arrangement;
  const WeakForm& form;
  SpaceMaker maker;

  /// Throws Interrupted.
  std::vector<std::shared_ptr<const PatchSpace>> spaces_on(const PatchMesh& mesh);

  Recollection<std::pair<Brick, int>, PatchSpace> patches;
  Recollection<std::tuple<const PatchSpace*, const PatchSpace*, Brick>, FaceSpace> faces;
  /// Of a linear problem, by its parameters, and by the patch and its faces.
  Recollection<std::pair<Vector, std::vector<const void*>>, Leaf> leaves;
};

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
  Index trace_count() const { return scalars_ - traces_; }
  double volume() const { return volume_; }
  const Brick& bounds() const { return discretiser_.arrangement->bounds(); }
  /// Their diagonal.
  double length() const;
  /// Of the memory that this system takes while it is factorised.
  double bytes() const { return bytes_; }

  /// The coefficients of one of the form's unknowns on a part.
  std::span<const double> coefficients(const Vector& x, int patch, int part, int unknown) const;
  std::span<double> coefficients(Vector& x, int patch, int part, int unknown) const;
  /// Of `width` vectors, entry by entry.
  Vector gather(const Vector& x, int patch, Index width = 1) const;
  /// The model's parameters, and the slacks.
  Vector parameters(const Vector& x) const;

  /// Zero, but for the scalars, which have their parameters' values.
  Vector zero() const;
  /// The projection of functions, which `values(points)` gives as the model's unknowns x points.
  Vector project(const std::function<Matrix(const Points&)>& values) const;
  Vector project(const Field& field) const;
  /// Of a vector of another system.
  Vector project(const System& other, const Vector& x) const;
  /// See `Element::match_stiff_slope`.
  Vector with_true_fluxes(const Vector& x) const;
  Field field(const Vector& x) const;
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
  void release() { faces_.release(); }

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
  Vector rate_terms(const Vector& x, int order) const;
  /// The derivatives of the residual by each of the form's first `count` tangent parameters.
  std::vector<Vector> tangent_residuals(const Vector& x, int count) const;
  /// Solves with the factors, which are those of the linearisation up to rounding and the multipliers'
  /// diagonal.
  Vector precondition(Vector right_side, Side side = Side::plain) const;

 private:
  Matrix values(const Field& field, int patch, int part) const;
  void make_layouts(const PatchMesh& mesh);
  void make_leaves(const Vector& state, const Vector& parameters);
  /// `values(patch, part)` are at that part's points.
  Vector project_parts(const std::function<Matrix(int patch, int part)>& values) const;
  Vector assemble(const std::function<Vector(int patch)>& of_patch, Index width = 1) const;
  void for_patches(const std::function<void(int patch)>& work) const;

  Discretiser& discretiser_;
  Vector parameters_;
  std::vector<ElementLayout> layouts_;
  std::vector<std::vector<Index>> places_;     ///< In a vector, of each patch's coefficients.
  std::vector<Index> starts_;                  ///< Of each patch's own.
  Index traces_ = 0, scalars_ = 0, size_ = 0;  ///< Where those start, and the end.
  double volume_ = 0, bytes_ = 0;
  Multifrontal faces_;
  std::vector<std::shared_ptr<const Leaf>> leaves_, inherited_;
  Matrix gains_;
};

}  // namespace jetspan::detail::weak
