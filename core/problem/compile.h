#pragma once

#include "core/model.h"
#include "core/problem/description.h"
#include "jetspan/options.h"

namespace jetspan::detail {

/// One real number, or a function of some coordinates, that the summary reports.
struct Output {
  std::string name;
  NodeId node = no_node;   ///< In the scope's graph.
  bool is_waived = false;  ///< The tolerance leaves it out.
};

/// A problem that has been understood.
struct Compiled {
  Description description;
  /// Its names. The fitted constants and the eigenvalue are the first parameters here and in the model alike.
  Scope scope;
  Model model;
  Options options;  ///< From `[solver]`.
  /// For each of the model's unknowns, in the scope's graph; `no_node` without one.
  std::vector<NodeId> exact;
  /// For each of them, the stated unknown over the model's, which is bounded on an infinite range.
  std::vector<NodeId> growths;
  std::vector<Output> outputs;
  bool waives_unknowns = false;  ///< The tolerance is only for outputs.
  /// For each condition's text that is not among the model's, how it holds.
  std::map<std::string, std::string> remarks;
  std::vector<NodeId> meters;  ///< For each of the flux form's, its marker in the scope's graph.
  /// Of the equations, the conditions and the outputs, in the scope's graph. Each has its place.
  std::vector<std::pair<NodeId, std::optional<Locus>>> tabulated;
};

enum class Purpose {
  configuring,  ///< Only the names, the options, and the model's coordinates and time axis.
  solving,
  evaluating,  ///< A saved solution. Checks that sample the problem, and matchings, are left out.
};

/// Throws InputError, with the place of the fault.
Compiled compile(Description description, Purpose purpose = Purpose::solving);

// open_conditions.cpp
/// With a field to fit in the place of each boundary or initial value that is missing. Nothing if none is.
std::optional<Description> with_missing_conditions(const Compiled& compiled);

/// What was understood, for a person to read.
std::string report(const Compiled& compiled);

}  // namespace jetspan::detail
