#pragma once

// A problem in flux form, arranged for the weak equations
//
//     (F(u, G), grad v) + (S(u, G), v) = <F . n, v>.
//
// Each equation with a flux is paired with the unknown that it diffuses, and signed so that it does so
// forwards. Integrals, conditions at a point and the constants that they fix *border* the system. A border
// condition with no constant of its own must remove a freedom, such as the level of a pressure. It gets a
// *slack*, a source in the shape of the condition, which is zero if the problem has a solution.

#include <map>
#include <mutex>

#include "core/cut/materials.h"
#include "solve/forms/laws.h"
#include "solve/forms/weak/channels.h"
#include "solve/forms/weak/moving_frame.h"

namespace jetspan::detail::weak {

/// Which of the model's parameters are solved for.
struct Roles {
  bool finds_constants = true;  ///< Those under [fit], from conditions.
  bool has_border = true;       ///< An eigenproblem's integral conditions only set the size of its modes.
  /// Fixed parameters that are channels all the same, after the border's, for derivatives by them.
  std::vector<int> tangents;
  bool moves = false;  ///< Each patch has a `MovingFrame`, whose parameters are the last.
};

/// Every method may be called from several threads at once.
class WeakForm {
 public:
  struct PointCondition {
    Vector3 point{};
    int condition = 0;
  };

  /// The equations are paired as they are at `sample`, with the unknowns at `values`. The model and the
  /// materials must outlive this. Throws Unsuitable.
  WeakForm(const Model& model, const Materials& materials, const Roles& roles, const Vector3& sample,
           std::span<const double> values, std::span<const double> parameters);

  const Channels& channels() const { return channels_; }
  const Laws& laws() const { return laws_; }
  /// The model's unknown for each of the form's.
  const std::vector<int>& unknowns() const { return unknowns_; }
  /// How many scalars are solved for. The slacks are the last of them.
  int border_size() const { return border_size_; }
  int slack_count() const { return static_cast<int>(slack_conditions_.size()); }
  /// The parameter of each scalar. The slacks are parameters too, after the model's.
  const std::vector<int>& scalar_parameters() const { return scalar_parameters_; }
  int parameter_count() const {
    return static_cast<int>(model_.parameters.size()) + slack_count() +
           (frame_ ? MovingFrame::parameter_count : 0);
  }
  bool moves() const { return frame_.has_value(); }
  /// The parameter, in the problem of an instant.
  int time() const { return form_.shift.value_or(0) - 1; }
  const std::vector<PointCondition>& point_conditions() const { return point_conditions_; }

  /// What a change of a value is multiplied by in its rate, or zero in a steady problem.
  double shift(std::span<const double> parameters) const {
    return form_.shift ? parameters[*form_.shift] : 0;
  }
  bool is_steady() const { return !form_.shift; }
  bool is_linear() const { return linear_; }
  bool is_complex() const { return model_.complex; }
  /// Whether every primal unknown is auxiliary: a potential, whose derivatives the stated ones are.
  bool has_potential() const { return unknowns()[0] >= model_.unknown_count() - model_.auxiliary_count; }
  /// How many of the first unknowns make the norm of a mode. A pressure has other units, and does not count.
  int mode_size() const { return has_potential() ? channels_.unknowns : channels_.primal; }
  bool waives(int unknown) const { return model_.waives(unknowns()[unknown]); }
  /// Whether anything carries a primal unknown along, which calls for upwinding.
  bool has_drift() const { return drift_; }

  /// Sources, fluxes and the border's integrands.
  const Pointwise& in_volume(int zone) const;
  /// F . n for each primal unknown; the part of that which is due to gradients; and the conditions.
  const Pointwise& on_boundary(int zone, const std::vector<int>& conditions) const;
  const Pointwise& at_point(int zone, const PointCondition& point) const;
  const std::vector<PointLoad>& loads() const { return form_.loads; }
  const Pointwise& at_load(int load) const;
  /// Of the meters among a skin's conditions: the border's integrands or, if they are only `read`, the
  /// others' by their number.
  const Pointwise& of_meters(int zone, const std::vector<int>& conditions, bool read) const;
  int meter_count() const { return static_cast<int>(form_.meters.size()); }

  /// How a surface inside the domain acts on the zone on one side, where that is more than continuity.
  struct JointTerms {
    Pointwise terms;  ///< As on the boundary.
    /// By primal unknown: whether what leaves this side enters the other, and whether this side's conditions
    /// rule it.
    std::vector<bool> is_coupled, is_ruled;
  };
  /// Null if it is continuity. On a face all unknowns are ruled, and what is beyond is the trace.
  const JointTerms* joint(int zone, int beyond, bool on_face) const;

 private:
  using Outputs = std::map<int, NodeId>;

  void pair_equations(const Vector3& sample, std::span<const double> values,
                      std::span<const double> parameters);
  void plan_border(const Roles& roles);
  void classify();
  int channel_of(Slot slot) const;
  int border_row(int condition) const;
  /// What a condition at a point reads, if that is one multiplier.
  std::optional<Slot> pinned_multiplier(int condition) const;
  /// Adds the slack of a condition, if it has one, times the derivatives of `functional`.
  void add_slack(Graph& graph, int condition, NodeId functional, Outputs& outputs) const;
  NodeId signed_flux(Graph& graph, NodeId flux, int unknown) const;
  Pointwise compile(const Graph& graph, const std::vector<NodeId>& nodes) const;
  Pointwise compile(const Graph& graph, const Outputs& outputs) const;
  std::vector<NodeId> fluxes_in(int zone) const;
  bool lives_in(int unknown, int zone) const { return materials_.holds(model_.region_of(unknown), zone); }
  bool reads_only_living(NodeId condition, int zone) const;
  /// The results of `on_boundary`. An unknown that `is_free` has no flux, and one that `is_tied` is
  /// continuous.
  Pointwise boundary_terms(int zone, const std::vector<NodeId>& conditions, const std::vector<bool>& is_free,
                           const std::vector<bool>& is_tied) const;
  std::optional<JointTerms> make_joint(int zone, int beyond, bool on_face) const;
  template <class Make>
  const Pointwise& cached(std::vector<int> key, const Make& make) const;

  const Model& model_;
  const FluxForm& form_;
  const Materials& materials_;
  Laws laws_;
  Channels channels_;
  std::vector<int> unknowns_, equations_;
  std::vector<double> signs_;  ///< Of the equations.
  std::vector<int> means_, border_conditions_, slack_conditions_, scalar_parameters_;
  std::vector<PointCondition> point_conditions_;
  std::optional<MovingFrame> frame_;
  int border_size_ = 0;
  bool linear_ = false, drift_ = false;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<int>, Pointwise> compiled_;
  mutable std::map<std::tuple<int, int, bool>, std::optional<JointTerms>> joints_;
};

/// Throws Unsuitable if there is none.
const FluxForm& flux_form_of(const Model& model);

}  // namespace jetspan::detail::weak
