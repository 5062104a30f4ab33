#pragma once

#include <algorithm>
#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "core/axis_map.h"
#include "core/domain.h"
#include "core/graph.h"

namespace jetspan::detail {

/// Where a piece of the problem was written, for messages.
struct Source {
  std::string place;  ///< "file:line:column", or empty for a problem that a program built.
  std::string text;
};

/// Where a condition holds.
struct Locus {
  enum class Kind {
    boundary,  ///< `on boundary`, or `on NAME`.
    slice,     ///< `at x = 0`, `at x = 0, y = 0`.
    once,      ///< A relation between parameters, such as `mean(p) = 0`.
  };
  struct Fixed {
    int axis = 0;
    double value = 0;
    bool operator==(const Fixed&) const = default;
  };

  Kind kind = Kind::boundary;
  std::vector<std::string> parts;  ///< Of the boundary. Empty for all of it.
  std::vector<Fixed> fixed;  ///< Of a slice. A value within rounding of an end of the domain is that end.
  NodeId where = no_node;    ///< A test on coordinates and normals.
};

/// What an integral, an extreme or a value is taken over.
struct Extent {
  bool on_boundary = false;
  std::vector<std::string> parts;  ///< Of the boundary. Empty for all of it.
  NodeId surface = no_node;        ///< The test of a region, if the place is that region's surface.
  bool is_contact = false;         ///< Only where that surface has the domain on both sides, as a jump needs.
  NodeId test = no_node;
  std::vector<Locus::Fixed> fixed;
  Axes rest = 0;  ///< One bit for each coordinate that the result is a function of.
  Axes unplaced =
      0;  ///< The fixed ones whose range moves, and whose value is therefore still the stated one.
  bool is_surface() const { return on_boundary || surface != no_node; }
};

/// A residual that should vanish: the left side less the right.
struct Equation {
  NodeId residual = no_node;
  Source source;
};

struct Condition {
  NodeId residual = no_node;
  Locus locus;
  Source source;
  bool is_added = false;  ///< By a transformation, on behalf of its source.
};

/// A scalar that is solved for.
struct Parameter {
  enum class Kind {
    fitted,  ///< From `[fit]`.
    given,   ///< Set from outside the least-squares problem, as an eigenvalue is.
    mean,    ///< The mean of `integrand` over the domain. An integral is the volume times such a mean.
    blur,    ///< The width, relative to the domain's, over which a `curved_flux_jump` is smoothed.
  };
  Kind kind = Kind::fitted;
  std::string name;
  double start = 0;
  NodeId integrand = no_node;
};

/// Across a break, `quantity` on the upper side less that on the lower side equals `jump`.
struct Matching {
  NodeId quantity = no_node;
  NodeId jump = no_node;  ///< Given data, from a point load. Zero without one.
};

/// A plane strictly inside the domain's bounds on which something is not smooth: a straight jump or kink of
/// an `if`, `min`, `max`, `abs` or `sign`, a `delta`, the edge of a `where`, or a condition's slice.
struct Break {
  int axis = 0;
  double position = 0;
  /// With a load or a jump under `diff`, these replace the usual continuity of every unknown and its
  /// derivatives below the order. Otherwise empty.
  std::vector<Matching> matchings;
  bool is_knot = false;  ///< Of a table.
};

/// Readings of one unknown.
struct Observations {
  int unknown = 0;
  Points points;
  std::vector<double> values;
  std::vector<double> sigmas;  ///< Empty when the rows have equal weight.
  MultiIndex derivative;
};

struct Model;
class Past;

/// How to find fitted constants by solving a problem of its own for each trial of their values.
struct Trials {
  /// The data or, without any, as many conditions at a point as there are constants. Empty if there are too
  /// few.
  std::vector<Observations> readings;
  /// The problem without those, and with these values of the fitted constants written in. Throws InputError.
  std::function<Model(std::span<const double>)> with_constants;
};

struct EigenRequest {
  int parameter = 0;
  int count = 1;
  std::complex<double> near;
  Source source;
  bool is_complex = false;  ///< The next parameter is then its imaginary part.

  std::complex<double> value_in(std::span<const double> parameters) const {
    return {parameters[parameter], is_complex ? parameters[parameter + 1] : 0};
  }
  /// A value at about this distance from `near`, which is no likely eigenvalue.
  std::complex<double> shift(double offset) const {
    return near - offset * std::complex(1.0, is_complex ? 0.6 : 0.0);
  }
  void set(std::span<double> parameters, std::complex<double> value) const {
    parameters[parameter] = value.real();
    if (is_complex) parameters[parameter + 1] = value.imag();
  }
};

/// A function that is found from data: its start, plus polynomials whose coefficients are `given` parameters.
struct FittedField {
  std::string name;
  NodeId value = no_node;
  int first = 0;             ///< The first of those parameters.
  std::vector<int> degrees;  ///< Of the polynomials, ascending.
};

struct FieldFit {
  /// The fields have so many sizes, each with the polynomials of the one before and more.
  static constexpr int levels = 4;
  std::vector<FittedField> fields;
  std::vector<Condition> bindings;  ///< The conditions that read the fields and no unknown.
  bool can_grow = false;
  /// The same problem with fields of that size. One that a user states has the largest.
  std::function<Model(int level)> at_level;
};

/// Adds `strength` to an equation's source at a point, or along a line across all axes but one.
struct PointLoad {
  std::vector<Locus::Fixed> place;
  int equation = 0;
  NodeId strength = no_node;
};

/// A condition on a surface inside the domain, which holds from one side. Unknown k + `beyond` *
/// unknown_count() stands for the value of unknown k on the other.
struct Joint {
  static constexpr int beyond = 3;  ///< The lower multiples are rates.
  NodeId residual = no_node;
  NodeId side = no_node,
         holds = no_node;  ///< Tests for that side, and for its part on which the condition holds.
};

/// An integral over some of the boundary, which the weak form takes itself.
struct Meter {
  NodeId integrand = no_node;
  Locus locus;
  std::optional<int>
      parameter;  ///< A `mean` that is the integral over the domain's volume. Otherwise it is only read.
};

/// The equations as  div F + S = 0,  where F and S read the unknowns and their first derivatives in space,
/// and S their rates in time. Jumps are sharp here, and a point load is a step in F.
struct FluxForm {
  std::vector<std::vector<NodeId>> fluxes;  ///< fluxes[equation][axis]
  std::vector<NodeId> sources;
  std::vector<NodeId> conditions;  ///< The residuals of `Model::conditions`, with sharp jumps.
  /// For each unknown, whether it is never differentiated twice, as a pressure is not. F and S read only its
  /// value.
  std::vector<bool> is_multiplier;
  /// In the problem of an instant, the parameter that a change of a value is multiplied by in its rate.
  std::optional<int> shift;
  std::vector<PointLoad> loads;
  std::vector<Joint> joints;
  std::vector<Meter> meters;
  std::vector<NodeId> divisions;  ///< Tests that divide materials, though the equations may not change.

  /// Calls `visit(NodeId&)` for every expression of those four.
  template <class Visit>
  void visit_extras(const Visit& visit) {
    for (PointLoad& load : loads) visit(load.strength);
    for (Joint& joint : joints)
      for (NodeId* node : {&joint.residual, &joint.side, &joint.holds}) visit(*node);
    for (Meter& meter : meters)
      for (NodeId* node : {&meter.integrand, &meter.locus.where}) visit(*node);
    for (NodeId& test : divisions) visit(test);
  }
};

/// A problem as the solvers see it: checked, real, and without names to look up. It holds no exact solution.
struct Model {
  Graph graph;
  Domain domain;
  std::vector<std::string> coordinates;
  /// A complex unknown p is two in a row, p_re and p_im; each complex equation is two as well.
  std::vector<std::string> unknowns;
  bool complex = false;
  /// The last so many unknowns were added by a transformation, and no user sees them.
  int auxiliary_count = 0;
  std::optional<int> time_axis;
  /// For each axis, how the stated coordinate follows from the one here. Empty if they are all the same.
  std::vector<AxisMap> maps;
  NodeId density = no_node;  ///< With maps, the stated volume for each volume here.
  double least_delay = INFINITY;
  std::shared_ptr<Past> past;  ///< What the delays read, once a solve has bound them to it.

  std::vector<Equation> equations;
  std::vector<Condition> conditions;
  std::vector<int> periodic_axes;
  /// In an open domain, for each unknown: the formula that it tends to.
  std::vector<NodeId> at_infinity;
  bool radiates = false;  ///< Its waves are outgoing.
  std::vector<Parameter> parameters;
  std::vector<Break> breaks;  ///< Ascending by axis, then position.
  /// A coefficient under `diff` jumps on a curved or slanted surface, or one that depends on an unknown.
  /// The residuals then hold a smooth step in its place, whose width is the `blur` parameter.
  std::optional<Source> curved_flux_jump;
  std::optional<FluxForm> flux_form;
  std::vector<PointLoad> loads;  ///< Of equations that have no flux form, and no other load or jump.
  /// What the problem has that only its flux form states, with the place. Empty if there is nothing.
  std::string weak_feature;
  /// The same for what only `auto` can solve.
  std::optional<Source> auto_feature;
  /// For each unknown, the test of the region that it lives in, and outside which it is zero; or `no_node`.
  std::vector<NodeId> regions;
  std::vector<bool> is_waived;  ///< For each unknown, whether the tolerance leaves it out. It may be empty.
  std::vector<Observations> observations;
  std::optional<EigenRequest> eigen;
  std::vector<NodeId> guesses;  ///< For each unknown; `no_node` without one.

  /// orders[unknown][axis]: the most derivatives along that axis in any term of the equations.
  std::vector<std::vector<int>> orders;
  /// Equations, conditions and integrands are all affine in the unknowns and the `mean` parameters.
  bool linear = false;
  std::optional<Trials> trials;
  FieldFit field_fit;
  /// What the user should know about how the problem was read.
  std::vector<std::string> notes;

  int dimension() const { return domain.dimension(); }
  /// Positions along an axis that are closer than this are one.
  double rounding(int axis) const {
    const Box& bounds = domain.bounds();
    return 1e-14 * std::max(std::abs(bounds.lo[axis]), std::abs(bounds.hi[axis]));
  }
  const std::vector<PointLoad>& point_loads() const { return flux_form ? flux_form->loads : loads; }
  AxisMap map_of(int axis) const { return maps.empty() ? AxisMap() : maps[axis]; }
  bool has_delay() const { return std::isfinite(least_delay); }
  bool waives(int unknown) const { return unknown < std::ssize(is_waived) && is_waived[unknown]; }
  NodeId region_of(int unknown) const { return unknown < std::ssize(regions) ? regions[unknown] : no_node; }
  int unknown_count() const { return static_cast<int>(unknowns.size()); }
};

/// "x = 1, t = 0", in the stated coordinates, with so many digits.
std::string stated_point(const Model& model, std::span<const double> point, int digits);

}  // namespace jetspan::detail
