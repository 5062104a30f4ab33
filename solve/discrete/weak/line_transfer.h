#pragma once

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// The projection onto a patch of a line, laid out as by `System::coefficients_of`. It has a rule for each
/// overlap with the system's patches, and so keeps every integral to rounding. The error of one rule for the
/// whole patch would move a shock by more than its width.
Matrix project_on_line(const System& from, ConstMatrixView rows, const PatchSpace& to);

/// Gauss's, with so many points.
Points rule_on(Interval range, int count);

}  // namespace jetspan::detail::weak
