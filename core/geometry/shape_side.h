#pragma once

#include "core/domain.h"
#include "core/graph.h"

namespace jetspan::detail {

/// A function of the first coordinates that is -1 in a shape and 1 outside it. The shape is plane, or a
/// shell. The graph keeps it.
NodeId side_of_shape(Graph& graph, const ShapePtr& shape);

/// The shape, if the node is such a function. Otherwise null.
const Domain* shape_of_side(const Graph& graph, NodeId function);

}  // namespace jetspan::detail
