#pragma once

// The steps of `compile`. Until `export_model`, every node is one of the scope's graph.

#include <set>

#include "core/problem/compile.h"

namespace jetspan::detail {

/// One real equation or condition, with its markers.
struct Residual {
  NodeId node = no_node;
  SyntaxPtr syntax;
  Locus locus;
  std::size_t place_offset = 0;  ///< Of `on` or `at`.
  NodeId unblurred = no_node;    ///< `node` as it was, if its jumps have been smoothed.

  NodeId region = no_node;  ///< The test after an equation's `in`.
  bool is_elsewhere = false;

  NodeId sharp() const { return unblurred == no_node ? node : unblurred; }
  Origin origin() const { return {syntax, 0}; }
  Source source() const { return {syntax->text.place(), syntax->text.value}; }
};

/// Where one of a delta's points lies, and its strength there: delta(g) = delta(x - c) / |g'(c)|.
struct Load {
  NodeId leaf = no_node;
  int axis = 0;
  double position = 0, strength = 1;
};

struct Draft {
  const Description& description;
  Scope& scope;
  Model& model;
  std::vector<Residual> equations, conditions;
  std::vector<Load> loads;
  std::set<NodeId>
      curved_jumps;  ///< Tests and signs, expanded, that switch on no plane and are differentiated.

  std::vector<Residual> loaded_conditions;  ///< Those with a delta, as they were written.
  /// The flux form's loads, joints, meters and divisions, until there is one.
  FluxForm extras;
  std::vector<NodeId> meters;  ///< The marker that each of those stands for.
  /// Conditions of a box-shaped region, for where its sides lie on the boundary.
  std::vector<Residual> on_sides;

  Graph& graph() const { return scope.graph(); }
  /// Notes that only weak patches can solve the problem.
  void require_weak(const Origin& origin, std::string_view feature) const {
    if (model.weak_feature.empty())
      model.weak_feature = origin.syntax->text.place(origin.offset) + ": " + std::string(feature);
  }
};

// equations.cpp
/// Each side less the last, as real and imaginary parts.
std::vector<NodeId> real_residuals(Scope& scope, const Statement& statement,
                                   const std::vector<Value>& values);
/// Also sets the model's orders.
void add_equations(Draft& draft);
void check_laplace(Draft& draft);
void check_constants(Draft& draft);

// conditions.cpp
void add_periodic_axes(Draft& draft, std::span<const Statement> statements);
/// Whether the domain is a solid of revolution with no bore.
bool reaches_axis(const Draft& draft);
void add_conditions(Draft& draft, std::span<const Statement> statements);
/// Keeps `on ...` off the periodic faces of a shape.
void skip_periodic_faces(Draft& draft);
/// Fixes the level of each unknown whose value appears nowhere.
void add_gauges(Draft& draft);

// infinity.cpp
/// Takes the conditions at infinity, which an open domain needs and no other may have.
void add_infinity(Draft& draft, std::span<const Statement> statements);

// joints.cpp
/// Takes a condition that holds on a surface inside the domain. Returns whether it holds on the boundary as
/// well.
bool add_joint(Draft& draft, const Statement& statement, const Residual& condition);

// elsewhere.cpp
/// Gives those conditions the part of the boundary that no other has.
void place_elsewhere(Draft& draft);

// regions.cpp
void add_regions(Draft& draft);
/// Makes one equation for each unknown out of those of the regions.
void merge_regions(Draft& draft);

// point_loads.cpp
/// Takes products of deltas out of the equations.
void take_point_loads(Draft& draft);
/// Needs the flux form.
void add_boundary_loads(Draft& draft);

// outputs.cpp
/// Checks the integrals in conditions, and makes meters of those on the boundary.
void add_condition_integrals(Draft& draft);
std::vector<Output> add_outputs(Draft& draft);

// data.cpp
void add_observations(Draft& draft);

// breaks.cpp
void find_breaks(Draft& draft);
// flux_form.cpp
/// Sets the model's flux form, if the equations have one.
void find_flux_form(Draft& draft);
// blur.cpp
void blur_curved_jumps(Draft& draft);
// matchings.cpp
void find_matchings(Draft& draft);

// export.cpp
/// Fills the model's graph, and moves the equations, conditions, guesses and matchings into it.
void export_model(Draft& draft);

// trials.cpp
void plan_trials(Draft& draft, Purpose purpose);

// checks.cpp
/// The checks that sample the exported model.
void check_model(Draft& draft);
// clashes.cpp
/// `samples` has points for each of the model's conditions.
void check_clashes(const Draft& draft, std::span<const Points> samples);

/// "x = 1, t = 0".
std::string point_text(const Model& model, std::span<const double> point);

}  // namespace jetspan::detail
