#include "solve/discrete/least_squares/block.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/collocation.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {

namespace {

/// Groups boundary points by the flat side that they are on. All that is curved or slanted is one more group.
std::vector<Points> by_side(Points points) {
  if (points.normals.empty()) return points.empty() ? std::vector<Points>() : std::vector{std::move(points)};
  std::vector<Points> sides(2 * points.dimension + 1, Points{points.dimension});
  for (Index i = 0; i < points.size(); ++i) {
    const double* normal = &points.normals[i * points.dimension];
    const Index axis =
        std::find_if(normal, normal + points.dimension, [](double n) { return std::abs(n) == 1; }) - normal;
    append_point(sides[2 * axis + (axis < points.dimension && normal[axis] > 0 ? 1 : 0)], points, i);
  }
  std::erase_if(sides, [](const Points& side) { return side.empty(); });
  return sides;
}

/// Every other point of a Gauss grid. Functions of a total degree fill only a corner of the grid's degrees,
/// and on these points each is mistaken only for one in the opposite corner.
Points chequered(const Points& grid, const std::vector<int>& counts) {
  Points half{grid.dimension};
  for (Index i = 0; i < grid.size(); ++i) {
    Index parity = 0;
    for (Index rest = i, axis = std::ssize(counts) - 1; axis >= 0; rest /= counts[axis--])
      parity += rest % counts[axis];
    if (parity % 2 == 0) append_point(half, grid, i);
  }
  const double factor = std::reduce(grid.weights.begin(), grid.weights.end()) /
                        std::reduce(half.weights.begin(), half.weights.end());
  for (double& weight : half.weights) weight *= factor;
  return half;
}

Points equation_points(const Domain& domain, const Cell& cell, const std::vector<int>& counts,
                       Purpose purpose) {
  const double total = std::accumulate(counts.begin(), counts.end(), 1.0, std::multiplies<>());
  // On a grid the residual's moments are nearly exact, but in three dimensions only a small patch can afford
  // one.
  if (cell.cut || counts.size() == 1 || counts.size() > 3 ||
      (counts.size() == 3 && total > policy.bases.most_grid_points))
    return fill_points(domain, cell.box, counts);
  Points grid = quadrature(domain, cell.box, counts);
  return purpose == Purpose::solve && static_cast<double>(grid.size()) == total ? chequered(grid, counts)
                                                                                : grid;
}

}  // namespace

Block start_block(const Subproblem& subproblem, const Cell& cell, const Points& points) {
  const int axis = subproblem.operators->model.time_axis.value_or(0);
  const double time = subproblem.backward ? cell.box.hi[axis] : cell.box.lo[axis];
  const InterfaceCondition& interface = subproblem.operators->interface(axis, time);
  const double step = subproblem.backward ? -interface.nudge : interface.nudge;
  const Block before{.form = subproblem.backward ? &interface.upper : &interface.lower,
                     .points = moved_to(points, axis, time - step)};
  const Matrix jets = subproblem.past->evaluate(before.points, before.form->slots);
  return {.kind = Block::Kind::start,
          .form = subproblem.backward ? &interface.lower : &interface.upper,
          .points = moved_to(points, axis, time + step),
          .target = run_block(before, jets, subproblem.parameters).values};
}

std::vector<int> point_counts(const Cell& cell, Purpose purpose) {
  std::vector<int> counts = cell.degrees;
  const int extra = counts.size() == 1 ? 4 : counts.size() == 2 ? 2 : 1;
  for (int& count : counts) count += extra + (purpose == Purpose::check ? 1 : 0);
  return counts;
}

Block integrand_block(const Operators& operators, const Cell& cell, Purpose purpose) {
  std::vector<int> counts = cell.degrees;
  for (int& count : counts)
    count = (counts.size() > 2 ? count / 2 + 2 : count + 2) + (purpose == Purpose::check ? 1 : 0);
  return {Block::Kind::integrands, &operators.integrands,
          quadrature(operators.model.domain, cell.box, counts)};
}

std::vector<Block> cell_blocks(const Subproblem& subproblem, const Cell& cell, Purpose purpose) {
  const Operators& operators = *subproblem.operators;
  const std::vector<int> counts = point_counts(cell, purpose);
  std::vector<Block> blocks;
  blocks.push_back({.form = &operators.equations,
                    .points = equation_points(operators.model.domain, cell, counts, purpose)});
  for (const ResidualForm& form : operators.conditions) {
    for (Points& side : by_side(locus_points(operators.model, form.condition->locus, cell.box, counts)))
      blocks.push_back({.kind = Block::Kind::condition, .form = &form, .points = std::move(side)});
  }
  if (subproblem.past != nullptr) {
    Box slice = cell.box;
    const int axis = operators.model.time_axis.value_or(0);
    slice.hi[axis] = slice.lo[axis];
    blocks.push_back(start_block(subproblem, cell, fill_points(operators.model.domain, slice, counts)));
  }
  return blocks;
}

Points moved_to(Points points, int axis, double position) {
  for (Index i = 0; i < points.size(); ++i) points[i][axis] = position;
  return points;
}

Tape::Result run_block(const Block& block, const Matrix& jets, std::span<const double> parameters) {
  const Tape& tape = block.form->tape;
  Tape::Result result =
      tape.run(block.points, jets.view().block(0, 0, std::ssize(tape.slots()), jets.cols()), parameters);
  const std::span<const double> target = block.target.values();
  for (std::size_t i = 0; i < target.size(); ++i) result.values.values()[i] -= target[i];
  return result;
}

PatchRows::Run linearised_run(const Block& block, const Matrix& partials, const Matrix& weights,
                              const InputMap& map, const LocalScales& scales) {
  const Tape& tape = block.form->tape;
  const Index count = block.points.size();
  PatchRows::Run run{.outputs = tape.output_count(),
                     .points = Matrix(count, block.points.dimension),
                     .summed = block.kind == Block::Kind::integrands};
  for (Index i = 0; i < count; ++i)
    for (int axis = 0; axis < block.points.dimension; ++axis)
      run.points(i, axis) = (block.points[i][axis] - map.center[axis]) * map.scale[axis];

  const Symbol symbol = block.symbol(partials);
  run.factors = Matrix(std::ssize(symbol.terms()), count);
  const LocalScales mapped{scales.unknowns, map.scale};
  for (const Symbol::Term& term : symbol.terms()) {
    double* factors = run.factors.row(std::ssize(run.terms));
    const double size = mapped.of(term.slot);
    for (Index i = 0; i < count; ++i) factors[i] = term.coefficients[i] * weights(term.output, i) * size;
    run.terms.push_back({term.output, term.slot});
  }
  return run;
}

}  // namespace jetspan::detail::least_squares
