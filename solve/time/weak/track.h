#pragma once

#include "core/problem/evolution.h"
#include "solve/discrete/weak/transfer.h"
#include "solve/time/radau.h"

namespace jetspan::detail::weak {

/// One solution on its way through time: its state on a mesh, and the Radau step from there.
class Track {
 public:
  /// The first two must outlive this. `parameters` are those of the evolution's instant.
  Track(Discretiser& discretiser, const Evolution& evolution, Vector parameters, int stages);

  /// The model's unknowns x points: the initial values, or with an order of 1 their rates, for these
  /// parameters.
  using Starts = std::function<Matrix(const Points&, int order, const Vector& parameters)>;
  void start(const PatchMesh& mesh, const Starts& starts);
  /// Projects the state onto another mesh.
  void move_to(const PatchMesh& mesh);
  /// Takes the state as it is onto the same patches in other places.
  void carry_to(const PatchMesh& mesh);
  /// The patches are to move otherwise, so neither the factors nor the last try serve.
  void change_motion() { shift_ = tried_length_ = 0; }
  /// The data have switched, so the last step predicts nothing.
  void forget();

  /// Relative to the scales of the form's unknowns.
  struct Accuracy {
    double needed = 0, wanted = 0;
    double gain = 0;  ///< More than is needed is not wanted once every mode's error has fallen to this share.
  };
  /// Solves for the stages. False if Newton's method fails, or the equations are not elliptic. A `guide` is
  /// the polynomial of a solution nearby over the same step, on this mesh.
  bool try_step(double from, double to, const Vector& scales, Accuracy accuracy,
                const Matrix* guide = nullptr);
  /// The derivative of this track by a parameter. It uses this one's mesh and factors, and must not outlive
  /// it.
  Track tangent(int parameter) const;
  /// Of a tangent: solves the linearised equations of the step that its track has last tried. `scales` are
  /// that track's, and `starts` are given for the first step.
  bool follow(double from, double to, const Starts* starts, const Vector& scales, double accuracy);

  /// Makes the end of that step the state.
  void accept();

  const System& system() const { return *system_; }
  const Vector& state() const { return state_; }
  const Motion& motion() const { return discretiser_.motion; }
  Vector parameters_at(double time) const;
  /// How often it has been factorised.
  int factorisations() const { return factorisations_; }
  bool is_elliptic() const { return is_elliptic_; }

  // Of the step that was last tried.
  /// The mean factor by which Newton's corrections shrank, if the factors were made for this step; otherwise
  /// 0.
  double contraction() const { return is_fresh_ && !is_exact_ ? contraction_ : 0; }
  /// The relative error that the iterations have left.
  double unfinished() const { return unfinished_; }
  Vector stage(int index) const;
  const Vector& end() const { return end_; }
  /// The coefficient of each Legendre polynomial of the time, a row each.
  const Matrix& polynomial() const { return polynomial_; }
  const Radau& radau() const { return radau_; }
  /// Whether a narrow feature of a law lies between the stages, though at the end the patches see all.
  bool skips_a_law() const;
  /// The relative size of what the state holds in modes that are too quick for the step, which damps them.
  double lost(double from, const Vector& scales) const;

 private:
  void predict(double length);
  /// From a polynomial whose step starts with this one, which takes this share of it.
  void predict(const Matrix& guide, double share);
  void find_rates(double length);
  /// Of all stages, entry by entry.
  Vector stages_with_rates() const;
  Vector residuals(std::span<const double> times) const;
  void take_state(std::shared_ptr<System> next);
  /// Of a tangent: the central difference of `at(step, parameters)`.
  Vector difference(const Vector& parameters, const std::function<Vector(double, const Vector&)>& at) const;
  bool has_factors_for(double length) const;
  bool are_stale(double to) const;
  bool factorise(double from, double length);
  /// Gives a scale to each unknown that has none.
  void complete(Vector& scales, const Vector& change) const;
  bool iterate(double from, double to, Vector scales, Accuracy accuracy);
  /// From the stages, entry by entry, to the columns of a `ShiftedSolver`; and from those to a row for each.
  Vector columns_of(const Vector& stages) const;
  Matrix stages_of(const Vector& columns) const;
  void find_polynomial();
  /// Keeps what changes faster than the factors' shift.
  Vector high_pass(Vector x) const;
  /// For each entry of a vector, its share in the squared norm: of the unknowns that have a rate, or of all
  /// but the constraints' multipliers.
  Vector weights_for(const Vector& scales, bool only_with_rates) const;
  bool has_rate(int unknown) const { return evolution_.orders[discretiser_.form.unknowns()[unknown]] > 0; }

  Discretiser& discretiser_;
  const Evolution& evolution_;
  Vector parameters_;
  Radau radau_;
  int order_;      ///< The highest in time.
  bool is_exact_;  ///< The factors are those of the equations at every time and state.

  const Track* base_ = nullptr;  ///< That this is a tangent of,
  int constant_ = 0;             ///< by this parameter.
  std::shared_ptr<System> system_;
  double shift_ = 0;  ///< Of the factors, or 0 if there are none that serve.
  int factorisations_ = 0;
  bool is_elliptic_ = true;
  bool is_fresh_ = true;    ///< The factors were made for the step that was last tried,
  double linearised_ = 0;   ///< or else at this time.
  double contraction_ = 1;  ///< Of the last Newton iteration,
  double staleness_ = 0;    ///< and its step's length times the distance from its end to that time.

  double unfinished_ = 0;

  Vector state_, rate_;
  bool is_consistent_ = false;  ///< The state's unknowns without a rate follow from the others.
  Matrix last_polynomial_;      ///< Of the step before, unless the data have switched.
  double last_length_ = 0, length_ = 0;
  double tried_length_ = 0;  ///< Of the step that `polynomial_` is of, while that is not accepted.

  Matrix changes_;               ///< A row for each stage: its value less the state.
  std::array<Matrix, 2> rates_;  ///< Likewise.
  Vector end_;
  Matrix polynomial_;
};

}  // namespace jetspan::detail::weak
