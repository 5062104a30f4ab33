#pragma once

#include <algorithm>
#include <vector>

#include "core/model.h"

namespace jetspan::detail {

inline bool is_fitted(const Parameter& parameter) { return parameter.kind == Parameter::Kind::fitted; }
inline bool fits_constants(const Model& model) { return std::ranges::any_of(model.parameters, is_fitted); }

/// The starting value of each of the model's parameters.
inline std::vector<double> starts_of(const Model& model) {
  std::vector<double> parameters;
  parameters.reserve(model.parameters.size());
  for (const Parameter& parameter : model.parameters) parameters.push_back(parameter.start);
  return parameters;
}

}  // namespace jetspan::detail
