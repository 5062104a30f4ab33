#pragma once

// The large factorisations of `auto`: on the budget's accelerator if it takes them, and otherwise on the
// host. Each is counted as work, and booked in the profile with where it ran. All throw Interrupted.

#include "linalg/multifrontal.h"
#include "solve/solution/budget.h"

namespace jetspan::detail {

/// Whether the budget has an accelerator, and so many operations pay on it.
bool pays_on_card(const Budget& budget, double flops);
/// Gives work to the accelerator, and counts it if `work` says that it has been done.
bool offer(Budget& budget, std::string_view phase, double flops,
           const std::function<bool(Accelerator&)>& work);

/// On the team if there is one, and otherwise on the accelerator or the host. Throws Interrupted, also if the
/// factors would take more than `spare_bytes` on a rank.
void factorise_fronts(Budget& budget, Team* team, Multifrontal& system,
                      std::span<const Matrix* const> members, bool symmetric, double spare_bytes);

/// As `Reflectors`, but the columns of `rows` beyond the triangle's height are left undefined. Q goes to
/// `kept`, unless that is null.
void reflect(Budget& budget, MatrixView triangle, Matrix& rows, int threads, Reflection* kept = nullptr);
/// The same for the rows [leading | rest], on the accelerator alone. False if it declines.
bool reflect_on_card(Budget& budget, MatrixView triangle, const TabulatedColumns& leading, const Matrix& rest,
                     int threads, Reflection* kept);

}  // namespace jetspan::detail
