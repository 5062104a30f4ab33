#include "solve/solution/cubature.h"

#include <fmt/format.h>

#include <numeric>

#include "core/collocation.h"
#include "core/cut/volume.h"
#include "core/problem/evolution.h"
#include "jetspan/errors.h"
#include "linalg/rows.h"

namespace jetspan::detail {
namespace {

/// The coarser rule has between so many points along an axis, and at most so many in all. Fewer than the
/// fewest tell nothing.
constexpr int least_count = 6, most_count = 24, fewest_count = 3;
constexpr double most_points = 2e5;
/// A rule costs as much as so many points beside its own, and a point as much as so many operations.
constexpr double points_a_rule = 500, operations_a_point = 30;
/// A point counts as one for each so many functions of the field, and so many times more if levels are
/// traced.
constexpr double functions_a_point = 100, traced_cost = 3;
/// Points are evaluated in batches that stay in the cache.
constexpr Index batch = 2048;
/// A field's error on the boundary is up to so many times its root mean square.
constexpr double boundary_error = 10;
/// A search has ended on the boundary if a step of this share of the cell leaves the domain.
constexpr double boundary_reach = 1e-3;
/// The lowest so many points start a search for a level's minimum.
constexpr Index search_starts = 3;
/// A halving that changes a rule's result by less than this share of its error tells nothing of the axis.
constexpr double telling_share = 0.25;

Points batch_of(const Points& points, Index first) {
  const Index count = std::min(batch, points.size() - first);
  Points some{points.dimension};
  some.push_back(std::span(points.coordinates).subspan(first * points.dimension, count * points.dimension));
  some.weights.assign(points.weights.begin() + first, points.weights.begin() + first + count);
  return some;
}

Matrix jets(const Patch& patch, int piece, const Points& points, std::span<const Slot> slots) {
  return slots.empty() ? Matrix(0, points.size())
                       : patch.basis->evaluate_piece(piece, patch.map, patch.weights, points, slots);
}

}  // namespace

Cubature::Cubature(const Model& model, const Field& field, const Integrand& integrand, double accuracy,
                   double uncertainty)
    : model_(model),
      domain_(model.domain),
      integrand_(integrand),
      accuracy_(accuracy),
      uncertainty_(uncertainty),
      dimension_(domain_.dimension()),
      swept_(domain_.shape_dimension() > 3 ? 0 : std::min(3, dimension_)) {
  if (swept_ == dimension_)
    arrangement_.emplace(model);
  else if (const std::optional<Evolution> evolution = evolution_of(model);
           evolution && model.time_axis == swept_)
    arrangement_.emplace(evolution->instant);
  else if (swept_ > 0)
    arrangement_.emplace(bare_model(domain_, swept_));
  for (const Patch& patch : field.patches())
    for (const Box& cell : patch.basis->smooth_cells(patch.region))
      if (const std::optional<Box> box = domain_.clip(cell)) add_cells(patch, *box);
  find_slot_errors();
}

void Cubature::add_cells(const Patch& patch, const Box& box) {
  std::vector<Plane> planes = arrangement_ ? arrangement_->planes_in(brick_of(box)) : std::vector<Plane>{};
  for (int axis = 0; axis < dimension_; ++axis)
    for (const double position : integrand_.planes()[axis])
      if (std::min(position - box.lo[axis], box.hi[axis] - position) > model_.rounding(axis))
        planes.push_back({axis, position});
  if (planes.empty()) return first_cells_.push_back({&patch, box});
  const Plane middle = planes[planes.size() / 2];
  for (const Box& half : halves(box, middle.axis, middle.position)) add_cells(patch, half);
}

// Each is the uncertainty times the slot's root mean square. A derivative that vanishes still has the error
// of its unknown, over the domain's width.
void Cubature::find_slot_errors() {
  std::vector<Slot> slots = integrand_.levels().slots();
  const std::size_t count = slots.size();
  if (count == 0) return;
  for (std::size_t s = 0; s < count; ++s) slots.push_back({slots[s].unknown});
  std::vector<double> squares(slots.size());
  double measure = 0;
  for (const Cell& cell : first_cells_)
    for (int piece = 0; piece < cell.patch->basis->piece_count(); ++piece) {
      const Points points = rule(cell, piece, {}, layers(cell, fewest_count), fewest_count);
      if (points.empty()) continue;
      const Matrix values = jets(*cell.patch, piece, points, slots);
      measure = std::accumulate(points.weights.begin(), points.weights.end(), measure);
      for (Index s = 0; s < values.rows(); ++s)
        for (Index i = 0; i < points.size(); ++i)
          squares[s] += points.weights[i] * values(s, i) * values(s, i);
    }
  for (std::size_t s = 0; s < count; ++s) {
    double least = std::sqrt(squares[count + s] / measure);
    for (int axis = 0; axis < dimension_; ++axis)
      least /= std::pow(domain_.bounds().width(axis), slots[s].derivative[axis]);
    slot_errors_.push_back(uncertainty_ * std::max(least, std::sqrt(squares[s] / measure)));
  }
}

Brick Cubature::brick_of(const Box& box) const {
  return {Brick::vector_of(std::span(box.lo).first(swept_)),
          Brick::vector_of(std::span(box.hi).first(swept_))};
}

// Gauss points along an axis: enough for the square of a polynomial with as many terms as the basis has.
int Cubature::count_for(const Patch& patch) const {
  const double terms = static_cast<double>(patch.basis->size()) / patch.basis->piece_count();
  const double degree = std::pow(terms * std::tgamma(dimension_ + 1), 1.0 / dimension_) - dimension_ / 2.0;
  const int count = std::min(
      std::clamp(patch.basis->cell_degree().value_or(static_cast<int>(degree)) + 1, least_count, most_count),
      static_cast<int>(std::pow(most_points, 1.0 / dimension_)));
  if (count < fewest_count)
    throw InputError(fmt::format("an integral over {} coordinates is out of reach", dimension_));
  return count;
}

int Cubature::widest_axis(const Box& box, Axes axes) const {
  std::vector<double> shares(dimension_);
  for (int axis = 0; axis < dimension_; ++axis)
    if ((axes >> axis & 1U) != 0) shares[axis] = box.width(axis) / domain_.bounds().width(axis);
  return static_cast<int>(std::ranges::max_element(shares) - shares.begin());
}

bool Cubature::holds(const Cell& cell, int piece, const Vector3& point) const {
  std::array<double, max_dimensions> place{};
  for (int axis = 0; axis < dimension_; ++axis)
    place[axis] = axis < swept_ ? point[axis] : cell.box.center(axis);
  return arrangement_->zone_at(point) != Arrangement::outside &&
         cell.patch->basis->piece_at(std::span(place).first(dimension_)) == piece;
}

std::vector<Cubature::Layer> Cubature::layers(const Cell& cell, int count) const {
  std::vector<Layer> all(1);
  for (int axis = swept_; axis < dimension_ && arrangement_; ++axis) {
    std::vector<Layer> product;
    for (const GaussNode& node : gauss_nodes({cell.box.lo[axis], cell.box.hi[axis]}, count))
      for (const Layer& layer : all) {
        product.push_back({layer.coordinates, layer.weight * node.weight});
        product.back().coordinates.push_back(node.position);
      }
    all = std::move(product);
  }
  return all;
}

Points Cubature::on_layers(const Points& points, std::span<const Layer> layers) {
  if (layers[0].coordinates.empty()) return points;
  Points product{points.dimension + static_cast<int>(layers[0].coordinates.size())};
  for (const Layer& layer : layers) {
    for (Index i = 0; i < points.size(); ++i) {
      product.push_back(points[i]);
      product.push_back(layer.coordinates);
    }
    for (const double weight : points.weights) product.weights.push_back(layer.weight * weight);
  }
  return product;
}

Points Cubature::rule(const Cell& cell, int piece, std::span<const Surface* const> traced,
                      std::span<const Layer> layers, int count) const {
  if (!arrangement_) return quadrature(domain_, cell.box, std::vector(dimension_, count));
  const Brick brick = brick_of(cell.box);
  std::vector<const Surface*> surfaces = arrangement_->surfaces_in(brick);
  std::erase_if(surfaces, [](const Surface* surface) { return surface->role == Surface::Role::mark; });
  for (const auto& surface : integrand_.surfaces()) surfaces.push_back(surface.get());
  surfaces.insert(surfaces.end(), traced.begin(), traced.end());
  const Points points = region_rule(brick, swept_, surfaces, {count, accuracy_},
                                    [&](const Vector3& point) { return holds(cell, piece, point); });
  return on_layers(points, layers);
}

std::array<Matrix, 2> Cubature::levels_at(const Patch& patch, int piece, const Points& points) const {
  const Tape& tape = integrand_.levels();
  Tape::Result found = tape.run(points, jets(patch, piece, points, tape.slots()), {});
  Matrix errors(found.values.rows(), points.size());
  for (Index row = 0; row < found.partials.rows(); ++row) {
    const auto [level, slot] = tape.partials()[row];
    for (Index i = 0; i < points.size(); ++i)
      errors(level, i) += std::abs(found.partials(row, i)) * slot_errors_[slot];
  }
  return {std::move(found.values), std::move(errors)};
}

// Whether a level keeps one sign on a piece, but for the field's error. The zeros of u - 1, where a condition
// says u = 1, wander in and out of the domain, and mean nothing.
bool Cubature::only_grazes(const Cell& cell, int piece, const Interpolant& level, const Points& inside,
                           std::span<const double> values, std::span<const double> errors) const {
  const auto [least, most] = std::ranges::minmax(values);
  const double sign = most >= -least ? 1 : -1;
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return sign * values[i]; });
  order.resize(std::min(search_starts, std::ssize(order)));
  const auto allowed = [&](const Vector3& point) { return holds(cell, piece, point); };
  return std::ranges::all_of(order, [&](Index i) {
    if (!(sign * values[i] >= -boundary_error * errors[i])) return false;
    const Vector3 lowest = level.descend(Brick::vector_of(inside[i].first(swept_)), sign, allowed);
    double error = errors[i];
    for (int axis = 0; axis < swept_; ++axis)
      for (const double step : {-boundary_reach, boundary_reach})
        if (arrangement_->zone_at(moved(lowest, axis, lowest[axis] + step * cell.box.width(axis))) ==
            Arrangement::outside)
          error = boundary_error * errors[i];
    return sign * level.value(lowest) >= level.error() - error;
  });
}

Cubature::Traces Cubature::trace(const Cell& cell, int piece, const Layer& layer) const {
  Traces traces;
  if (integrand_.levels().output_count() == 0 || swept_ + std::ssize(layer.coordinates) < dimension_)
    return traces;
  const Brick brick = brick_of(cell.box);
  const Matrix at_nodes =
      levels_at(*cell.patch, piece, on_layers(Interpolant::nodes(brick, swept_), {&layer, 1}))[0];
  traces.levels.reserve(at_nodes.rows());
  for (Index k = 0; k < at_nodes.rows(); ++k) traces.levels.emplace_back(brick, swept_, row_of(at_nodes, k));
  traces.misplaced.resize(at_nodes.rows());
  if (std::ranges::none_of(traces.levels, &Interpolant::may_vanish)) return traces;

  const Points inside = rule(cell, piece, {}, {&layer, 1}, count_for(*cell.patch));
  if (inside.empty()) return traces;
  const auto [values, errors] = levels_at(*cell.patch, piece, inside);
  for (Index k = 0; k < values.rows(); ++k) {
    const Interpolant& level = traces.levels[k];
    if (!level.may_vanish() || only_grazes(cell, piece, level, inside, row_of(values, k), row_of(errors, k)))
      continue;
    traces.misplaced[k] = level.misplaced_share();
    if (traces.misplaced[k] < 1) traces.surfaces.push_back(&level);
    if (traces.misplaced[k] == std::ranges::max(traces.misplaced)) traces.axis = level.busiest_axis();
  }
  return traces;
}

// Each slot may be off by the uncertainty times its largest size here.
void Cubature::add_uncertainty(Points points, const Matrix& slots, Sums& sums) const {
  const Tape& tape = integrand_.tape();
  const Tape::Result exact = tape.run(points, slots, {});
  for (double& coordinate : points.coordinates) coordinate *= 1 + geometric_rounding;
  const Matrix shifted = tape.run(points, slots, {}).values;
  const auto add = [&](double change, Index i) {
    if (std::isfinite(change)) sums.uncertain += points.weights[i] * std::abs(change);
  };
  for (Index i = 0; i < points.size(); ++i) add(shifted(0, i) - exact.values(0, i), i);
  for (Index row = 0; row < exact.partials.rows(); ++row) {
    const auto [least, most] = std::ranges::minmax(row_of(slots, tape.partials()[row].input));
    for (Index i = 0; i < points.size(); ++i)
      add(exact.partials(row, i) * uncertainty_ * std::max(-least, most), i);
  }
}

void Cubature::add_undecided(const Patch& patch, int piece, const Points& points, Sums& sums) const {
  std::vector<int> jumps;
  for (int k = 0; k < integrand_.levels().output_count(); ++k)
    if (integrand_.jumps_on(k)) jumps.push_back(k);
  if (jumps.empty()) return;
  const std::array<Matrix, 2> found = levels_at(patch, piece, points);
  for (Index i = 0; i < points.size(); ++i)
    if (std::ranges::any_of(jumps, [&](int k) { return std::abs(found[0](k, i)) < found[1](k, i); }))
      sums.undecided += points.weights[i];
}

void Cubature::add_layers(const Cell& cell, int piece, const Traces& traces, std::span<const Layer> layers,
                          int count, bool with_uncertainty, Sums& sums, Integrand::Seen& seen) const {
  for (const Interpolant& level : traces.levels) sums.work -= level.work() / operations_a_point;
  const Points points = rule(cell, piece, traces.surfaces, layers, count);
  for (const Interpolant& level : traces.levels) sums.work += level.work() / operations_a_point;
  const double cost = (traces.levels.empty() ? 1 : traced_cost) *
                      std::max(1.0, cell.patch->basis->size() / functions_a_point);
  sums.work += cost * (points_a_rule + static_cast<double>(points.size()));
  for (Index first = 0; first < points.size(); first += batch) {
    const Points some = batch_of(points, first);
    const Matrix slots = jets(*cell.patch, piece, some, integrand_.slots());
    const std::vector<double> values = integrand_.at(some, slots, seen);
    for (Index i = 0; i < some.size(); ++i) {
      sums.measure += some.weights[i];
      if (std::isfinite(values[i])) {
        sums.value += some.weights[i] * values[i];
        sums.size += some.weights[i] * std::abs(values[i]);
      } else {
        sums.undefined += some.weights[i];
        sums.culprit.assign(some[i].begin(), some[i].end());
      }
    }
    add_undecided(*cell.patch, piece, some, sums);
    if (with_uncertainty) add_uncertainty(some, slots, sums);
  }
}

void Cubature::add_sums(const Cell& cell, int piece, Traces& traces, int count, bool with_uncertainty,
                        Sums& sums, Integrand::Seen& seen) const {
  const std::vector<Layer> all = layers(cell, count);
  if (all.size() == 1 || integrand_.levels().output_count() == 0)
    return add_layers(cell, piece, traces, all, count, with_uncertainty, sums, seen);
  // If no layer has a zero, nothing is known of the places between them.
  const auto note = [&](const Traces& own) {
    if (std::ranges::none_of(own.levels, &Interpolant::may_vanish)) return;
    traces.misplaced.resize(own.misplaced.size());
    if (std::ranges::max(own.misplaced) > std::ranges::max(traces.misplaced)) traces.axis = own.axis;
    for (std::size_t k = 0; k < own.misplaced.size(); ++k)
      traces.misplaced[k] = std::max(traces.misplaced[k], own.misplaced[k]);
  };
  for (const Layer& layer : all) {
    const Traces own = trace(cell, piece, layer);
    add_layers(cell, piece, own, {&layer, 1}, count, with_uncertainty, sums, seen);
    note(own);
  }
  // A zero that only touches an end of the cell takes nothing from it.
  for (const std::vector<double>* end : {&cell.box.lo, &cell.box.hi})
    if (traces.misplaced.empty())
      if (const Traces own = trace(cell, piece, {{end->begin() + swept_, end->end()}}); own.surfaces.empty())
        note(own);
}

void Cubature::measure(Cell& cell, bool with_uncertainty) const {
  // One count is odd and the other even, so that they do not agree on a front in the middle.
  const int count = count_for(*cell.patch), finer = count + (dimension_ <= 3 ? 3 : 1);
  double largest_doubt = 0, range = 0;
  for (int piece = 0; piece < cell.patch->basis->piece_count(); ++piece) {
    Traces traces = trace(cell, piece, {});
    Integrand::Seen seen;
    const double before = cell.fine.measure;
    add_sums(cell, piece, traces, count, false, cell.coarse, seen);
    add_sums(cell, piece, traces, finer, with_uncertainty, cell.fine, seen);
    range = std::max(range, integrand_.range(seen).width());
    const Integrand::Doubt found = integrand_.doubt(cell.box, seen, traces.misplaced);
    const double doubt = found.size * (cell.fine.measure - before);
    cell.doubt += doubt;
    if (!(doubt > largest_doubt)) continue;
    largest_doubt = doubt;
    cell.axis = found.axes != 0 || traces.misplaced.empty()
                    ? widest_axis(cell.box, found.axes != 0 ? found.axes : ~Axes{0})
                    : traces.axis;
  }
  if (std::isfinite(range)) cell.forgiven = range * (cell.coarse.undecided + cell.fine.undecided);
}

// Unless the doubt decides, it is the one along which halving changes the coarser rule's result the most.
int Cubature::best_division(const Cell& cell, double& work) const {
  const double difference = std::abs(cell.fine.value - cell.coarse.value);
  if (cell.doubt > difference) return cell.axis;
  int best = widest_axis(cell.box, ~Axes{0});
  double most = telling_share * difference;
  for (int axis = 0; axis < dimension_ && dimension_ > 1; ++axis) {
    Sums sums;
    Integrand::Seen seen;
    for (const Box& box : halves(cell.box, axis, cell.box.center(axis)))
      for (int piece = 0; piece < cell.patch->basis->piece_count(); ++piece) {
        const Cell half{cell.patch, box};
        Traces traces = trace(half, piece, {});
        add_sums(half, piece, traces, count_for(*cell.patch), false, sums, seen);
      }
    work += sums.work;
    if (const double change = std::abs(sums.value - cell.coarse.value); change > most) {
      most = change;
      best = axis;
    }
  }
  return best;
}

}  // namespace jetspan::detail
