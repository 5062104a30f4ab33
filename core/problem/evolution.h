#pragma once

#include "core/model.h"

namespace jetspan::detail {

/// An initial value problem, as a problem in space for each instant.
struct Evolution {
  /// Of space alone, in flux form. The time and the flux form's shift are its last parameters. Unknown
  /// k + j * unknown_count() stands for the j-th rate of unknown k. The guesses are the initial values, where
  /// there are any.
  Model instant;
  int time = 0;                ///< The parameter.
  double first = 0, last = 0;  ///< A final value problem runs backwards.
  std::vector<int> orders;     ///< Of each unknown in time.
  /// The initial rates of the unknowns of second order. The others have `no_node`.
  std::vector<NodeId> rates;
  std::vector<double>
      switches;  ///< The times at which something jumps or has a kink, in the order of the march.
  bool has_steady_terms = false;  ///< No coefficient changes with time.
  /// If positive, the faces of its meshes move with the solution, and no step has a looser target than this,
  /// at which its fronts are resolved.
  double front_target = 0;
  /// Of each unknown over the whole span, if an earlier solve has told. What has only begun to flow in is
  /// then not measured by its own tiny size.
  std::vector<double> variations;

  bool follows_fronts() const { return front_target > 0; }
};

/// The instant's parameters at the start, given the model's.
std::vector<double> instant_parameters(const Evolution& evolution, std::vector<double> parameters);

/// The initial values and rates.
std::vector<NodeId> starts_of(const Evolution& evolution);

/// Nothing unless the model has a flux form with time and space, exactly the initial values that it needs,
/// and nothing else that ties times together. Interfaces and the places of conditions must stand still, and
/// there may be no callback.
std::optional<Evolution> evolution_of(const Model& model);

}  // namespace jetspan::detail
