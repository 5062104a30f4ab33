// With v = E u, the term E^2 C u of an eigenproblem becomes E C v. Only a problem that also has the first
// power needs that.

#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

/// One real part of the eigenvalue times a derivative.
NodeId times_value(Draft& draft, Slot slot) {
  Graph& graph = draft.graph();
  const NodeId own = graph.make(Op::multiply, graph.parameter(0), graph.field(slot));
  if (!draft.model.complex) return own;
  return graph.make(
      slot.unknown % 2 == 0 ? Op::subtract : Op::add, own,
      graph.make(Op::multiply, graph.parameter(1), graph.field({slot.unknown ^ 1, slot.derivative})));
}

}  // namespace

NodeId without_eigenvalue(Draft& draft, NodeId root) {
  Graph& graph = draft.graph();
  std::unordered_map<NodeId, NodeId> zeros{{graph.parameter(0), graph.constant(0)}};
  if (draft.model.complex) zeros[graph.parameter(1)] = graph.constant(0);
  return draft.scope.substitute(root, zeros);
}

void linearise_eigenproblem(Draft& draft) {
  Scope& scope = draft.scope;
  Graph& graph = draft.graph();
  const NodeId value = graph.parameter(0);
  std::vector<Residual*> residuals;
  for (auto* list : {&draft.equations, &draft.conditions})
    for (Residual& residual : *list) residuals.push_back(&residual);
  std::map<Residual*, NodeId> squares;
  bool has_first_power = false;
  for (Residual* residual : residuals) {
    const NodeId slope = graph.partial(scope.expand(residual->node), value),
                 twice = graph.partial(slope, value);
    if (graph.uses(twice).parameters || scope.traits(twice).order > 0) return;
    has_first_power = has_first_power || !graph.is_zero(without_eigenvalue(draft, slope));
    if (!graph.is_zero(twice)) squares[residual] = graph.make(Op::divide, twice, graph.constant(2));
  }
  if (squares.empty() || !has_first_power) return;

  // The residuals are linear in the unknowns, so E times a term is that term of E u.
  const int count = draft.model.unknown_count();
  std::vector<Residual> links;
  std::unordered_map<NodeId, NodeId> to_second;
  for (int k = 0; k < count; ++k) {
    const int added = add_auxiliary(draft, scope.axes_of(k));
    to_second[graph.field({k})] = times_value(draft, {added});
    links.push_back(added_for(squares.begin()->first->origin(),
                              graph.make(Op::subtract, graph.field({added}), times_value(draft, {k}))));
  }
  for (Residual* residual : residuals) {
    if (!squares.contains(residual)) continue;
    const NodeId first = without_eigenvalue(draft, graph.partial(scope.expand(residual->node), value));
    std::unordered_map<NodeId, NodeId> to_first;
    for (const Slot slot : graph.slots({&first, 1})) to_first[graph.field(slot)] = times_value(draft, slot);
    residual->node = graph.make(Op::add, without_eigenvalue(draft, residual->node),
                                graph.make(Op::add, graph.substitute(first, to_first),
                                           graph.substitute(squares[residual], to_second)));
  }
  draft.equations.insert(draft.equations.end(), links.begin(), links.end());
  draft.needs_least_squares = true;
}

}  // namespace jetspan::detail
