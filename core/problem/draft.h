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
  bool is_added = false;  ///< As in `Condition`.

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

  std::vector<NodeId> growths;                 ///< As in `Compiled`.
  std::map<std::string, std::string> remarks;  ///< Likewise.
  std::vector<Residual> bindings;              ///< Conditions on fitted fields alone.
  /// Where Newton's method starts for an unknown end or one that grows, unless the problem says. By unknown.
  std::map<int, NodeId> default_guesses;
  /// By unknown: what is added to the part that is solved for, where fronts are taken out of it.
  std::map<int, NodeId> fronts;
  std::vector<int> amplitudes;       ///< The auxiliary unknowns in those.
  bool needs_least_squares = false;  ///< A transformation has left equations that weak patches would misread.

  Graph& graph() const { return scope.graph(); }
  /// Notes that only weak patches can solve the problem.
  void require_weak(const Origin& origin, std::string_view feature) const {
    if (model.weak_feature.empty())
      model.weak_feature = origin.syntax->text.place(origin.offset) + ": " + std::string(feature);
  }
  void require_auto(const std::string& place, std::string_view feature) const {
    if (!model.auto_feature) model.auto_feature = {place, std::string(feature)};
  }
};

// equations.cpp
/// Each side less the last, as real and imaginary parts.
std::vector<NodeId> real_residuals(Scope& scope, const Statement& statement,
                                   const std::vector<Value>& values);
/// Also sets the model's orders.
void add_equations(Draft& draft);
void check_equation_count(const Draft& draft);
/// Raises the model's orders, or those of one unknown, to those of the derivatives in a residual.
void raise_orders(Draft& draft, NodeId residual, std::optional<int> only = {});
/// The value that a residual gives the one derivative that it reads; nothing unless it is affine in that.
std::optional<std::pair<Slot, NodeId>> solved_for(Scope& scope, NodeId residual);
/// A further real unknown, of these coordinates, whose error does not count.
int add_auxiliary(Draft& draft, Axes axes);
/// An equation or a condition that a transformation adds on behalf of something that was written.
Residual added_for(const Origin& origin, NodeId node, Locus locus = {});
void check_laplace(Draft& draft);
void check_constants(Draft& draft);

// ranges.cpp
/// Maps the ranges that are infinite or move. `plain` is a copy of the scope, which this may use up.
void map_ranges(Draft& draft, Scope& plain, std::vector<Statement>& statements);
/// Of the reference coordinate.
Interval interval_of(Scope& scope, const RangeEntry& entry);
/// Sets the model's domain, once its orders are known.
void build_domain(Draft& draft, std::span<const SyntaxPtr> definitions);

/// Whether an infinite range is better left to least squares.
bool prefers_least_squares(Draft& draft);

// fewer_coordinates.cpp
/// Tells the scope which unknowns lack a coordinate.
void limit_unknowns(Draft& draft);
Axes axes_named(const Scope& scope, std::span<const Text> names);
/// Gives each of those an equation in the whole domain.
void extend_unknowns(Draft& draft);
/// A second derivative along a reference coordinate, even of an unknown that lacks it, times the squared
/// width.
NodeId curvature(Draft& draft, int unknown, int axis);
/// Whether a plane is an end of a range that is not periodic.
bool is_range_end(const Model& model, Locus::Fixed plane);
/// The boundary across these axes, with the outward flux of those curvatures.
struct Side {
  Locus locus;
  NodeId flux = no_node;
};
std::vector<Side> sides_of(Draft& draft, int unknown, Axes axes);
/// Lets no flux of an unknown cross the boundary along these axes, except on one side.
void insulate(Draft& draft, const Origin& origin, int unknown, Axes axes,
              std::optional<Locus::Fixed> open = {});

// carried_fronts.cpp
/// Takes the jumps and kinks that a constant speed carries along a range out of the unknowns.
void take_out_fronts(Draft& draft);

// nonlocal.cpp
/// Replaces the integrals and values in equations and conditions that are more than one number.
void localise(Draft& draft);
/// An expression that lacks the axis, and equals `value` on the plane.
NodeId spread_from(Draft& draft, const Origin& origin, NodeId value, Locus::Fixed plane);

// delays.cpp
void add_histories(Draft& draft, std::span<const Statement> statements);
/// Checks the delays, and adds the initial values that the histories give.
void add_delays(Draft& draft, std::span<const Statement> statements);
/// The times at which the delays pass on a kink from the start or from one of these.
std::vector<double> echoes(Draft& draft, const std::set<double>& kinks);

// fields.cpp
/// The label of a condition that readings stand in for.
constexpr std::string_view missing_label = "a missing condition";
/// Gives each fitted field its polynomials. `plain` is as for `map_ranges`.
void expand_fields(Draft& draft, Scope& plain, std::span<const SyntaxPtr> definitions);
/// Moves the conditions on those fields alone to the bindings.
void take_bindings(Draft& draft);

// eigen_squares.cpp
/// Makes an eigenproblem linear in its eigenvalue.
void linearise_eigenproblem(Draft& draft);
/// With the eigenvalue at zero.
NodeId without_eigenvalue(Draft& draft, NodeId root);

// gradient_modes.cpp
/// Takes a null space of gradients out of an eigenproblem.
void skip_gradients(Draft& draft);

// conditions.cpp
/// The middle, if the domain has it.
std::vector<double> inner_point(const Domain& domain);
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
/// Checks the integrals in conditions and equations, and makes meters of those on the boundary.
void add_condition_integrals(Draft& draft);
void check_extent(const Draft& draft, const Extent& extent, const Origin& origin);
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
