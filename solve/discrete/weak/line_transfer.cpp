#include "solve/discrete/weak/line_transfer.h"

#include "core/geometry/gauss.h"
#include "linalg/product.h"

namespace jetspan::detail::weak {

Matrix project_on_line(const System& from, ConstMatrixView rows, const PatchSpace& to) {
  const Brick& brick = to.partition->brick();
  Matrix result(rows.rows * from.form().channels().unknowns, to.degree + 1);
  for (int id = 0; id < from.patch_count(); ++id) {
    const PatchSpace& own = from.space(id);
    const Interval overlap = brick.shared_with(own.partition->brick()).range(0);
    if (!(overlap.lo < overlap.hi)) continue;
    const Points rule = rule_on(overlap, (to.degree + own.degree) / 2 + 1);
    const Matrix functions =
        weighted_product(own.parts[0].basis.at(rule), rule.weights, to.parts[0].basis.at(rule));
    add_multiple(1 / brick.width(0), product(from.coefficients_of(rows, id, 0), functions), result);
  }
  return result;
}

Points rule_on(Interval range, int count) {
  Points rule{1};
  for (const auto [position, weight] : gauss_nodes(range, count)) {
    rule.coordinates.push_back(position);
    rule.weights.push_back(weight);
  }
  return rule;
}

}  // namespace jetspan::detail::weak
