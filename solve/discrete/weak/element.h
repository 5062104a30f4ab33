#pragma once

// The weak equations of one patch: the unfitted hybrid high-order method of mixed order (Burman, Cicuttin,
// Delay and Ern, SIAM J. Sci. Comput. 43, 2021), for any flux.
//
// On a part K the unknown u is a polynomial of degree p, and t is its trace: a polynomial of its own on a
// face, the conditions' value on the boundary, and the stiffer material's u on an interface. With q of degree
// p - 1, the lifted gradient G and the residual are
//
//     (G, q)_K = (grad u, q)_K + <t - u, q . n>,
//     R(v, s)  = (F(u, G), G(v, s))_K + (S(u, G), v)_K + tau <t - Pu, s - Pv> - <boundary flux, s>,
//
// where P projects onto a face's polynomials, and tau = stiffness p / thickness + speed. Any tau > 0 is
// stable, however thin the part. With drift, q has degree p, which makes the flux an upwind one.

#include "linalg/block_sum.h"
#include "solve/discrete/weak/element_layout.h"
#include "solve/forms/weak/boundary_frame.h"

namespace jetspan::detail::weak {

/// A patch's equations, linearised at one state. The penalties and the boundary's frames stay as they are
/// there.
///
/// In time, a state may be followed by its first and second rates, laid out alike; without them they are
/// zero. The linearisation takes the rate of a change to be the form's shift times the change.
class Element {
 public:
  /// Throws Unsuitable if the conditions are.
  Element(ElementLayout layout, std::span<const double> state, std::span<const double> parameters);

  const ElementLayout& layout() const { return layout_; }
  const Coefficients& coefficients(int part) const { return coefficients_[part]; }
  /// If not, nothing else may be asked.
  bool is_elliptic() const { return elliptic_; }

  /// The largest of the waves along the boundary that a Robin condition of the growing sign sustains, or 0.
  double surface_wavenumber() const { return surface_wavenumber_; }

  /// A point of the boundary at which the fluxes lack a condition; empty if there is none.
  std::span<const double> unconditioned_point() const;

  /// Of `width` states at once, entry by entry. Their parameters follow one another.
  std::vector<double> residual(std::span<const double> state, std::span<const double> parameters,
                               Index width = 1) const;
  /// The linearisation times any number of vectors, entry by entry. It goes from gradients to fluxes, since
  /// through the matrix rounding would act as a source as large as the contrast.
  std::vector<double> apply(std::span<const double> change, Side side = Side::plain) const;
  /// The change of the residual at a state, entry by entry, for each row of `changes` of the first
  /// parameters.
  std::vector<double> parameter_terms(std::span<const double> state, std::span<const double> parameters,
                                      ConstMatrixView changes) const;
  /// Its transpose: adds a row for each of the `tests`, which come entry by entry.
  void add_parameter_gradients(std::span<const double> state, std::span<const double> parameters,
                               std::span<const double> tests, MatrixView gradients) const;
  /// The linearisation's terms in the first or the second rates, between values.
  const Couplings& rate_terms(int order) const { return rate_terms_[order - 1]; }
  /// Adds them times `width` vectors, entry by entry, which have the patch's coefficients `where` that says.
  void add_rate_terms(int order, Side side, Index width, std::span<const Index> where, const double* from,
                      double* to) const;
  /// The linearisation. Multipliers get a tiny diagonal, so that the patch can eliminate all of them.
  Matrix matrix() const { return matrix_terms().evaluate(); }
  /// The same, not yet added up. It must not outlive the element.
  BlockSum matrix_terms() const;

  /// By axis and end.
  using Sides = std::array<std::array<double, 2>, 3>;

  /// How far one unknown is from its trace.
  struct Jumps {
    double energy = 0;   ///< The integral of tau (t - u)^2 over the surface.
    double squares = 0;  ///< The integral of (t - u)^2 over a layer as thick as polynomials can resolve.
    Sides facing{};      ///< How much of that is on the boundary that faces each way.
  };
  /// For each primal unknown. Without parameters the state is taken as a test function.
  std::vector<Jumps> jumps(std::span<const double> state,
                           std::optional<std::span<const double>> parameters) const;
  /// How far the slope is from what the conditions ask, on flat boundaries without a given value: the most
  /// over the primal unknowns, each relative to its entry of `slopes`.
  Sides slope_misses(std::span<const double> state, std::span<const double> parameters,
                     std::span<const double> slopes) const;
  /// By part and channel: the norm of the error that the rule makes in a source or a flux, as far as one can
  /// tell from the share of it that the polynomials miss. Empty if they are polynomials themselves.
  Matrix aliasing(std::span<const double> state, std::span<const double> parameters) const;
  /// Where one combination of slopes is far stiffer than the rest, as the divergence is in rubber, its error
  /// would swamp the flux. This changes the polynomials by the least that gives it the lifted gradient's
  /// value.
  void match_stiff_slope(std::span<double> state, std::span<const double> parameters) const;
  /// Adds the patch's share to the integral of each of the form's meters, unless it cannot be read; NaN
  /// stands for nothing so far. The slopes on the boundary are those that give the flux in the residual, so
  /// that forces and total fluxes converge twice as fast.
  void add_readings(std::span<const double> state, std::span<const double> parameters,
                    std::span<double> readings) const;
  /// Equations x (unknowns and scalars): the integral of the terms' size if each has the size 1 and changes
  /// over `length`.
  Matrix gains(double length) const;

 private:
  struct Lifted {
    /// A column for each vector, with the coefficients of every channel of every part, and then the rates.
    /// Values at points that are made from it go through the points once for each column.
    Matrix channels;
    std::vector<double> jumps;  ///< t - Pu, in the places of the traces.
  };
  struct Boundary {
    const SkinSpace* space = nullptr;
    const Pointwise* terms = nullptr;
    /// Each has a row for every entry of the frame's matrix, and a column for each point. The load has the
    /// penalty in it.
    Matrix jump, load, test, tau;
    bool has_values = false, lacks_a_condition = false;
    /// A joint is a boundary of its part whose conditions may read the part `beyond`, and whose test
    /// functions are those of the part less those beyond.
    const WeakForm::JointTerms* joint = nullptr;
    int beyond = 0;
    bool couples(int unknown) const { return joint != nullptr && joint->is_coupled[unknown]; }
  };
  struct Interface {
    const SkinSpace* space = nullptr;
    Matrix tau;  ///< Primal x points.
  };
  struct PointTerm {
    int part = 0;
    Samples samples;
    const Pointwise* terms = nullptr;
  };

  /// The derivatives of one channel's source by some parameters, a row for each, at the points of a rule.
  struct ParameterTerm {
    Place place;
    const Points& rule;
    const Matrix& basis;
    const Matrix& partials;
    double factor = 1;
    bool is_lift = false;  ///< It changes a gradient, as boundary values do, and is not tested itself.
  };

  // element.cpp
  const PartSpace& part(int index) const { return layout_.space->parts[index]; }
  MatrixView rows_of(Matrix& channels, Place place) const;
  ConstMatrixView rows_of(const Matrix& channels, Place place) const;
  /// What a face's moments of a jump are multiplied by in the gradient.
  double share_of(const ElementLayout::Side& side) const {
    return side.outward * side.trace->area / part(side.part).volume;
  }
  /// Without the boundary's share of the gradients.
  Lifted lift(std::span<const double> x, Index width = 1) const;
  void apply(const Couplings& couplings, const Matrix& from, Matrix& to, Side side = Side::plain) const;
  /// `duals` are the integrals of the sources and the fluxes times each function. `lifts` are the boundary's.
  std::vector<double> test(const Lifted& lifted, Matrix duals, const Couplings& lifts) const;
  Matrix jets_of(const Tape& tape, const Pointwise& terms, int part, const Samples& samples,
                 const Matrix& channels) const;
  Tape::Result run(const Tape& tape, const Boundary& boundary, const Matrix& channels,
                   std::span<const double> parameters) const;
  Tape::Result run(const Tape& tape, const Pointwise& terms, int part, const Samples& samples,
                   const Matrix& channels, std::span<const double> parameters) const;
  void integrate(const Points& points, const Matrix& basis, std::span<const double> values, Place place,
                 double factor, Matrix& channels) const;
  void add_terms(const Pointwise& terms, int part, const Samples& samples, const Matrix& channels,
                 std::span<const double> parameters, Matrix& duals) const;
  Matrix boundary_jumps(const Boundary& boundary, const Matrix& channels,
                        std::span<const double> parameters) const;
  void lift_boundary_data(Matrix& channels, std::span<const double> parameters) const;

  // element_matrix.cpp
  /// Whether the couplings make the linearisation symmetric.
  bool is_symmetric() const;
  /// What the parts' own coefficients give the gradients, but for the boundary. `side_lifts` has what each
  /// side's trace gives them.
  Couplings inner_lifts(std::span<const Matrix> side_lifts) const;
  /// The duals of every unit vector, a column each: the blocks that are not zero, by their first column.
  using UnitDuals = std::map<Place, std::map<Index, BlockSum::Id>>;
  using Lifts = std::map<std::pair<Place, Place>, BlockSum::Id>;
  UnitDuals unit_duals(BlockSum& sum, const Lifts& lifts, std::span<const BlockSum::Id> side_lifts) const;

  // element_linearisation.cpp
  double penalty(int part, int unknown, const Vector3& normal) const;
  void couple(Couplings& couplings, Place to, Place from, MomentTable& table, double factor,
              std::span<const double> coefficient) const;
  void couple_term(Place to, Place from, int rate, MomentTable& table, std::span<const double> coefficient);
  void linearise_terms(const Pointwise& terms, const Matrix& partials, int part, MomentTable table);
  void add_interface(const SkinSpace& space);
  void frame_boundary(Boundary& boundary, const Tape::Result& at_points) const;
  bool is_singular_edge(const SkinSpace& space) const;
  void linearise_boundary(const Boundary& boundary, const Matrix& partials);

  // element_parameters.cpp
  void visit_parameter_terms(std::span<const double> state, std::span<const double> parameters, Index count,
                             const std::function<void(const ParameterTerm&)>& visit) const;

  // element_sources.cpp
  void add_joints(const SkinSpace& interface);
  void add_face_joints();
  void find_point_terms();
  Points points_of(const PointLoad& load) const;

  ElementLayout layout_;
  std::vector<std::shared_ptr<const SkinSpace>> reversed_;  ///< Interfaces as the parts beyond them see them.
  std::vector<Coefficients> coefficients_;
  bool elliptic_ = true;
  double surface_wavenumber_ = 0;
  Matrix side_penalties_;  ///< Sides x primal: tau times the area.
  std::vector<Boundary> boundaries_;
  std::vector<Interface> interfaces_;
  std::vector<PointTerm> point_terms_;
  /// Of the interfaces, which are linear,
  Couplings interface_lifts_, interface_penalties_;
  /// and of all else: what the boundary adds to the gradients of a change and of a test function, and the
  /// terms.
  Couplings boundary_lifts_, test_lifts_, terms_;
  std::array<Couplings, 2> rate_terms_;
  double shift_;
};

}  // namespace jetspan::detail::weak
