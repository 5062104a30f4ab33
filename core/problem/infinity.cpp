// The conditions `u = ... at infinity` and `outgoing u`.

#include <fmt/format.h>

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

void set_limit(Draft& draft, int unknown, NodeId limit, const Origin& origin) {
  if (draft.model.at_infinity[unknown] != no_node)
    fail(origin, fmt::format("{} has a condition at infinity already", draft.model.unknowns[unknown]));
  draft.model.at_infinity[unknown] = limit;
}

void add_outgoing(Draft& draft, const Statement& statement) {
  if (!draft.model.complex)
    fail({statement.syntax}, "an outgoing wave, exp(i*k*r), is complex; set complex = true");
  std::vector<std::string> names;
  for (const Text& unknown : draft.description.unknowns) names.push_back(unknown.value);
  for (const Statement::Name& name : statement.names) {
    const Origin origin{statement.syntax, name.offset};
    const auto place = static_cast<int>(std::ranges::find(names, name.name) - names.begin());
    if (place == std::ssize(names))
      fail(origin, fmt::format("'{}' is no unknown{}", name.name,
                               suggestion_or_list(name.name, names, "the unknowns are")));
    for (const int part : {0, 1}) set_limit(draft, 2 * place + part, draft.graph().constant(0), origin);
  }
  draft.model.radiates = true;
}

void add_limits(Draft& draft, const Statement& statement) {
  Graph& graph = draft.graph();
  for (const NodeId written : real_residuals(draft.scope, statement, draft.scope.lower(statement.syntax))) {
    const NodeId residual = draft.scope.expand(written);
    const auto solved = solved_for(draft.scope, residual);
    if (!solved || solved->first.derivative.order() > 0 ||
        !graph.is_constant(graph.partial(residual, graph.field(solved->first))) ||
        graph.uses(residual).normals || graph.uses(residual).parameters)
      fail({statement.syntax},
           "a condition at infinity gives the value of an unknown, as in u = 0 or u = -E*x");
    set_limit(draft, solved->first.unknown, solved->second, {statement.syntax});
  }
}

}  // namespace

void add_infinity(Draft& draft, std::span<const Statement> statements) {
  Model& model = draft.model;
  if (model.domain.is_open()) model.at_infinity.assign(model.unknowns.size(), no_node);
  for (const Statement& statement : statements) {
    if (statement.kind != Statement::Kind::outgoing && statement.kind != Statement::Kind::infinity) continue;
    if (!model.domain.is_open())
      fail({statement.syntax},
           model.maps.empty()
               ? "this domain is bounded; an open one is written as shape = \"everywhere - body\", or "
                 "with a range such as x = [0, inf]"
               : "'outgoing' needs shape = \"everywhere - body\"; on a range, cut it off and state the "
                 "radiation condition there, such as u_x = i*k*u");
    (statement.kind == Statement::Kind::outgoing ? add_outgoing : add_limits)(draft, statement);
  }
  for (int k = 0; k < std::ssize(model.at_infinity); ++k) {
    if (model.at_infinity[k] != no_node) continue;
    // A pressure follows from the velocity, up to its level.
    const Text& name = draft.description.unknowns[model.complex ? k / 2 : k];
    if (std::ranges::max(model.orders[k]) > 1)
      fail(draft.description.shape.value_or(name),
           fmt::format(
               "in an open domain {0} needs a condition: '{0} = 0 at infinity', or 'outgoing {0}' for a wave",
               name.value));
    model.at_infinity[k] = draft.graph().constant(0);
  }
}

}  // namespace jetspan::detail
