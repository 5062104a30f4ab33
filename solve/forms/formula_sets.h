#pragma once

// Where a model's formulas hold, for their search. The model must outlive each set.

#include "core/model.h"
#include "solve/forms/given_formulas.h"

namespace jetspan::detail {

/// Within a box that the boundary may or may not cut.
GivenFormulas::Set volume_of(const Domain& domain, bool is_cut);

/// Within `cell`.
GivenFormulas::Set locus_of(const Model& model, const Locus& locus, const Box& cell);

}  // namespace jetspan::detail
