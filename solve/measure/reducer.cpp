#include "solve/measure/reducer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/parallel.h"
#include "jetspan/errors.h"
#include "linalg/product.h"
#include "solve/basis/moving.h"
#include "solve/basis/stepped.h"
#include "solve/measure/two_sides.h"
#include "solve/solution/mean.h"

namespace jetspan::detail {
namespace {

/// An integral's cells are halved for up to so many points.
constexpr Index most_points = 1'000'000;
/// A search closes in on the best points of up to so many cells, if they may hold the extreme: their best
/// value, raised by this share of their spread, reaches it.
constexpr std::size_t most_candidates = 24;
constexpr double reach = 0.3;
/// Each round of it has so many points along an axis, and keeps this share of the box on each side of the
/// best.
constexpr int search_points = 5, most_rounds = 48;
constexpr double kept_share = 0.22;
/// A point is on a patch's side within the first share of its width. A value there may be off by the second
/// share, and the search then leaves out the third.
constexpr double tip_share = 1e-4, tip_error = 1e-3, tip_length = 0.02;

/// A step into the domain, as a share of the cell, and the least cosine between the normals of one smooth
/// piece of surface.
constexpr double inward_step = 1e-3, same_surface = 0.9;

int degree_of(const Patch& patch) {
  const auto* stepped = dynamic_cast<const SteppedPolynomials*>(patch.basis.get());
  const auto* basis = stepped != nullptr ? stepped->space().get()
                                         : dynamic_cast<const PiecewisePolynomials*>(patch.basis.get());
  return basis != nullptr ? basis->pieces()[0].polynomials.degree() : patch.basis->cell_degree().value_or(16);
}

}  // namespace

double relative_width(const Model& model, const Box& box) {
  double width = 1;
  for (int axis = 0; axis < model.dimension(); ++axis)
    if (axis != model.time_axis) width = std::min(width, box.width(axis) / model.domain.bounds().width(axis));
  return width;
}

Reducer::Reducer(const Model& model, const Field& field, Graph graph, const Extent& extent, NodeId expression,
                 double accuracy)
    : model_(model),
      field_(field),
      extent_(extent),
      accuracy_(accuracy),
      rules_(model, true, graph, extent, expression) {
  if (const auto axes = model.dimension() - std::ssize(extent.fixed) - axis_count(extent.rest);
      axes > most_product_axes)
    throw InputError(
        fmt::format("this would be taken over {} coordinates, and the limit is {}. Fix more of them with "
                    "'at', or take a mean or an "
                    "integral over the whole domain",
                    axes, most_product_axes));
  const std::array outputs{expression, extent.test == no_node ? graph.constant(1) : extent.test};
  tape_ = Tape(std::move(graph), outputs, Tape::Derivatives::none);
  for (const Patch& patch : field.patches())
    for (Box& region : patch.basis->smooth_cells(patch.region))
      smooth_.push_back({.patch = &patch, .region = std::move(region)});
}

// A time on a step's end belongs to the later step. A plane in space is left to the rules.
std::vector<Reducer::Cell> Reducer::cells(std::span<const double> at) const {
  const Box& bounds = model_.domain.bounds();
  std::vector<Locus::Fixed> fixed = extent_.fixed;
  for (int axis = 0; axis < model_.dimension(); ++axis)
    if ((extent_.rest >> axis & 1U) != 0) fixed.push_back({axis, at[axis]});
  std::vector<Cell> found;
  for (const auto& own : smooth_) {
    const Patch& patch = *own.patch;
    const Box& region = own.region;
    Box box = region;
    const bool meets = std::ranges::all_of(fixed, [&](Locus::Fixed plane) {
      const int axis = plane.axis;
      const double value = box.lo[axis] = box.hi[axis] =
          std::clamp(plane.value, bounds.lo[axis], bounds.hi[axis]);
      const bool has_end = value == bounds.hi[axis] || rules_.sweeps(axis);
      return region.lo[axis] <= value && (value < region.hi[axis] || (has_end && value == region.hi[axis]));
    });
    if (!meets) continue;
    const auto* stepped = dynamic_cast<const SteppedPolynomials*>(patch.basis.get());
    const int time = model_.time_axis.value_or(0);
    const auto* moving = dynamic_cast<const MovingPolynomials*>(patch.basis.get());
    const int along = moving != nullptr && box.flat(time) && !box.flat(1 - time) ? 1 - time : time;
    std::vector<double> ends{box.lo[time], box.hi[time]};
    if (along != time) {
      ends = moving->faces_at(box.lo[time]);
      for (double& end : ends) end = std::clamp(end, region.lo[along], region.hi[along]);
      ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    }
    if (stepped != nullptr && stepped->history() != nullptr && !box.flat(time))
      ends = stepped->history()->knots;
    for (std::size_t k = 0; k + 1 < ends.size(); ++k) {
      std::tie(box.lo[along], box.hi[along]) = std::pair(ends[k], ends[k + 1]);
      for (Box& piece : rules_.divide(box)) found.push_back({&patch, std::move(piece), region});
    }
  }
  return found;
}

Matrix Reducer::values(const Cell& cell, const Points& points) const {
  const Patch& patch = *cell.patch;
  if (points.empty()) return {2, 0};
  if (reads_beyond(model_, tape_.slots()))
    return tape_
        .run(points, on_two_sides(model_, field_, points, extent_.is_surface() ? 1 : -1, tape_.slots()), {})
        .values;
  const auto at = [&](const Points& own) {
    return tape_
        .run(own,
             tape_.slots().empty() ? Matrix(0, own.size())
                                   : patch.basis->evaluate(patch.map, patch.weights, own, tape_.slots()),
             {})
        .values;
  };
  Matrix found = at(points);
  if (is_inset()) return found;
  // The values twice as far inside a surface tell those on it.
  Points deeper = points;
  const double inset = surface_inset(model_);
  for (std::size_t k = 0; k < points.coordinates.size(); ++k)
    if (!std::isnan(points.normals[k]) && cell.box.width(static_cast<int>(k) % points.dimension) > 0)
      deeper.coordinates[k] -= inset * points.normals[k];
  const Matrix further = at(deeper);
  for (Index i = 0; i < points.size(); ++i)
    if (const double change = found(0, i) - further(0, i);
        std::abs(change) < 1e3 * inset_error * std::abs(found(0, i)))
      found(0, i) += change;
  return found;
}

bool Reducer::is_inset() const { return accuracy_ >= inset_error && !extent_.is_contact; }

bool Reducer::falls_inwards(const Cell& cell, Points point, double sign, double value) const {
  for (int axis = 0; axis < point.dimension; ++axis)
    point[0][axis] -= inward_step * cell.box.width(axis) * point.normals[axis];
  return extent_.is_surface() || sign * values(cell, point)(0, 0) < value;
}

void Reducer::integrate(Cell& cell) const {
  const int count = degree_of(*cell.patch) / 2 + 2;
  double coarse = 0;
  for (const int more : {0, 2}) {
    const Points points =
        rules_.rule(cell.box, cell.region, {count + more, std::clamp(accuracy_, 1e-14, 1e-5)});
    const Matrix found = values(cell, points);
    coarse = std::exchange(cell.reading, {0}).value;
    cell.points = 0;
    for (Index i = 0; i < points.size(); ++i) {
      if (points.weights[i] == 0 || found(1, i) == 0) continue;
      cell.reading.value += points.weights[i] * found(0, i);
      cell.reading.size += points.weights[i] * std::abs(found(0, i));
      ++cell.points;
    }
  }
  cell.reading.error = std::abs(cell.reading.value - coarse);
}

Reducer::Reading Reducer::integral(std::span<const double> at, int threads) const {
  std::vector<Cell> done, fresh = cells(at);
  for (Index work = 0;;) {
    parallel_for(std::ssize(fresh), threads, [&](Index k) { integrate(fresh[k]); });
    for (const Cell& cell : fresh) work += cell.points + search_points;
    std::ranges::move(std::exchange(fresh, {}), std::back_inserter(done));
    Reading total{0};
    double worst = 0;
    for (const Cell& cell : done) {
      total.value += cell.reading.value;
      total.error += cell.reading.error;
      total.size += cell.reading.size;
      worst = std::max(worst, cell.reading.error);
    }
    if (std::ranges::all_of(done, [](const Cell& cell) { return cell.points == 0; })) return {};
    if (!(total.error > accuracy_ * total.size) || work > most_points) {
      if (is_inset() && (extent_.is_surface() || !extent_.fixed.empty()))
        total.error += inset_error * total.size;
      return total;
    }
    std::erase_if(done, [&](const Cell& cell) {
      if (cell.reading.error < worst / 4) return false;
      std::vector<Box> boxes{cell.box};
      for (int axis = 0; axis < model_.dimension(); ++axis)
        for (std::size_t k = 0, count = boxes.size(); k < count && !cell.box.flat(axis); ++k) {
          boxes.push_back(boxes[k]);
          boxes.back().lo[axis] = boxes[k].hi[axis] = cell.box.center(axis);
        }
      for (Box& box : boxes) fresh.push_back({cell.patch, std::move(box), cell.region});
      return true;
    });
  }
}

void Reducer::scan(Cell& cell, double sign, int count) const {
  const Points points = rules_.rule(cell.box, cell.region, {count, 1e-2});
  const Matrix found = values(cell, points);
  cell.least = INFINITY;
  Index best = -1;
  for (Index i = 0; i < points.size(); ++i) {
    const double value = sign * found(0, i);
    if (found(1, i) == 0 || std::isnan(value)) continue;
    cell.least = std::min(cell.least, value);
    cell.reading.size = std::max(cell.reading.size, std::abs(value));
    if (best < 0 || value > sign * found(0, best)) best = i;
  }
  if (best < 0) return;
  const double most = sign * found(0, best);
  if (!(most <= cell.reading.value)) {
    cell.reading.value = most;
    cell.reading.place.assign(points[best].begin(), points[best].end());
  }

  // What is largest on a surface can gain only as much as it varies along that.
  const int dimension = points.dimension;
  double least = most;
  int neighbours = 0;
  for (Index i = 0; i < points.size(); ++i) {
    if (!(dot(&points.normals[i * dimension], &points.normals[best * dimension], dimension) > same_surface) ||
        found(1, i) == 0)
      continue;
    least = std::min(least, sign * found(0, i));
    ++neighbours;
  }
  Points point{dimension};
  append_point(point, points, best);
  if (neighbours >= search_points && extent_.fixed.empty() && extent_.test == no_node &&
      falls_inwards(cell, std::move(point), sign, most))
    cell.least = least;
}

void Reducer::zoom(Cell& cell, double sign, double size) const {
  const Box whole = cell.box;
  for (int round = 0; round < most_rounds && cell.reading.value - cell.least > accuracy_ * size; ++round) {
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      const double half = std::max(kept_share * cell.box.width(axis),
                                   whole.flat(axis) ? 0 : 1e-10 * model_.domain.bounds().width(axis));
      const double center = std::clamp(cell.reading.place[axis], whole.lo[axis], whole.hi[axis]);
      cell.box.lo[axis] = std::max(whole.lo[axis], center - half);
      cell.box.hi[axis] = std::min(whole.hi[axis], center + half);
    }
    cell.reading.error = cell.reading.value;
    scan(cell, sign, search_points);
    cell.reading.error = cell.reading.value - cell.reading.error;
  }
}

// Where an interface touches a patch's side, it leaves a cusp of no volume, at whose tip a polynomial is
// hardly bound. The patch across the side knows better, if its value is near enough to be of the same
// material.
void Reducer::search(Cell& cell, double sign, double size) const {
  Cell rest{cell.patch, cell.box, cell.region};
  zoom(cell, sign, size);
  const Box& region = cell.patch->region;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    if (rest.box.flat(axis)) continue;
    Points across{model_.dimension(), cell.reading.place, std::vector<double>(model_.dimension(), NAN)};
    const bool is_low = across[0][axis] < region.center(axis);
    const double side = is_low ? region.lo[axis] : region.hi[axis], width = region.width(axis);
    if (std::abs(across[0][axis] - side) > tip_share * width) continue;
    across[0][axis] = side;
    const double own = sign * values(cell, across)(0, 0);
    across[0][axis] += (is_low ? -10 : 10) * model_.rounding(axis);
    const Index other = field_.locate(across[0]);
    if (other < 0 || &field_.patches()[other] == cell.patch || !model_.domain.contains(across[0])) continue;
    const Matrix found = values({&field_.patches()[other]}, across);
    const double excess = own - sign * found(0, 0);
    if (found(1, 0) == 0 || !(excess > accuracy_ * size && excess < tip_error * size)) continue;
    cell.reading.value -= excess;
    (is_low ? rest.box.lo : rest.box.hi)[axis] += (is_low ? tip_length : -tip_length) * rest.box.width(axis);
    scan(rest, sign, degree_of(*cell.patch) / 2 + 3);
    if (!std::isnan(rest.reading.value)) zoom(rest, sign, size);
    if (rest.reading.value > cell.reading.value) cell = rest;
    return;
  }
}

Reducer::Reading Reducer::extreme(double sign, std::span<const double> at, int threads) const {
  std::vector<Cell> all = cells(at);
  parallel_for(std::ssize(all), threads,
               [&](Index k) { scan(all[k], sign, degree_of(*all[k].patch) / 2 + 3); });
  std::erase_if(all, [](const Cell& cell) { return std::isnan(cell.reading.value); });
  if (all.empty()) return {};
  const auto hope = [](const Cell& cell) {
    return cell.reading.value + reach * (cell.reading.value - cell.least);
  };
  const auto value = [](const Cell& cell) { return cell.reading.value; };
  const double size =
      std::ranges::max(all, {}, [](const Cell& cell) { return cell.reading.size; }).reading.size;
  std::iter_swap(all.begin(), std::ranges::max_element(all, {}, value));
  std::ranges::stable_sort(all.begin() + 1, all.end(), std::greater(), hope);
  search(all[0], sign, size);
  Index count = 1;
  while (count < std::ssize(all) && count < static_cast<Index>(most_candidates) &&
         hope(all[count]) > value(all[0]) + accuracy_ * size)
    ++count;
  parallel_for(count - 1, threads, [&](Index k) { search(all[k + 1], sign, size); });
  const Cell& best = *std::ranges::max_element(all, {}, value);
  Reading result = best.reading;
  if (count < std::ssize(all))
    result.error += std::clamp(hope(all[count]) - result.value, 0.0, accuracy_ * size);
  result.value *= sign;
  result.size = size;
  if (is_inset()) result.error += inset_error * size;
  result.width = relative_width(model_, best.region);
  return result;
}

}  // namespace jetspan::detail
