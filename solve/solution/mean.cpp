// Globally adaptive cubature: the cells with the largest errors are halved.

#include "solve/solution/mean.h"

#include <fmt/format.h>

#include "core/parallel.h"
#include "jetspan/errors.h"
#include "solve/solution/cubature.h"
#include "solve/solution/describe.h"
#include "solve/solution/lattice.h"

namespace jetspan::detail {
namespace {

using Cell = Cubature::Cell;
using Sums = Cubature::Sums;

/// The error that is aimed at, relative to the integral of the absolute value, in up to two dimensions and in
/// more, and the largest that is returned.
constexpr double plane_aim = 1e-11, solid_aim = 1e-8, largest_error = 1e-6;
/// The aim is no finer than this share of what the field's own error leaves open, in values and in the
/// places of switches, which are dearer.
constexpr double share_of_uncertainty = 1e-3, share_of_blur = 1e-2;
/// The rules' geometry is accurate to this share of the aim, so that their errors are the integrand's.
constexpr double geometry_share = 0.1;
/// A field is taken to be no better than this, since its derivatives have rounding, and no worse than this,
/// so that a failed solve's integrals still have digits.
constexpr double least_uncertainty = 1e-11, most_uncertainty = 1e-3;
/// The work, in points, that refinement may spend to reach the aim, and to reach the largest error. Each is
/// beside so many times that of the first cells.
constexpr double work_for_aim = 3e6, work_for_answer = 6e7, rounds_for_aim = 1, rounds_for_answer = 6;
/// A round halves the cells that have this share of the largest error.
constexpr double marked_share = 0.25;
/// No cell is thinner than this share of the domain, or than so many times the rounding of its place.
constexpr double thinnest_share = 1e-30, thinnest_roundings = 8;
/// An integrand without a value on this share of the domain has no integral. Less may be one singular point.
constexpr double undefined_share = 1e-3;
/// A test that the field's error decides on this share of the domain has no meaning.
constexpr double undecided_share = 0.1;

class Refinement {
 public:
  /// The error that is the `aim`, and the `limit` of what is returned, are relative to the integral of the
  /// absolute value.
  Refinement(const Model& model, const Cubature& cubature, const MeanOptions& options, double aim,
             double limit)
      : model_(model),
        cubature_(cubature),
        options_(options),
        aim_(aim),
        limit_(limit),
        cells_(cubature.first_cells()) {}

  double run() {
    parallel_for(std::ssize(cells_), options_.threads, [&](Index k) { cubature_.measure(cells_[k], true); });
    is_final_.resize(cells_.size());
    require_values();
    // Taken from later cells, this would grow at a pole, and excuse it.
    const double uncertain = total(&Sums::uncertain), first_work = total(&Sums::work);
    for (;;) {
      const double size = total(&Sums::size), aim = aim_ * size + share_of_uncertainty * uncertain;
      typical_ = size / options_.volume;
      double error = 0;
      for (const Cell& cell : cells_) error += cell.error(typical_);
      const bool will_do = error <= limit_ * size + uncertain;
      const double allowance = will_do ? work_for_aim + rounds_for_aim * first_work
                                       : work_for_answer + rounds_for_answer * first_work;
      if (error > aim && work_ < allowance && refine(aim, allowance)) continue;
      if (!will_do) fail(error / size);
      break;
    }
    const double covered = total(&Sums::measure);
    // The rules on a surface of many facets have fewer digits, as their differences show.
    double doubt = 0;
    for (const Cell& cell : cells_) doubt += std::abs(cell.fine.measure - cell.coarse.measure) / covered;
    if (!(std::abs(covered / options_.volume - 1) <=
          std::max({largest_error, options_.uncertainty, std::min(4 * doubt, 100 * largest_error)})))
      throw InputError(fmt::format(
          "the integral cannot be trusted: the solution's patches measure {:.7g}, and the domain {:.7g}",
          covered, options_.volume));
    return total(&Sums::value) / covered;
  }

 private:
  double total(double Sums::*member) const {
    long double sum = 0;
    for (const Cell& cell : cells_) sum += cell.fine.*member;
    return static_cast<double>(sum);
  }

  [[noreturn]] void fail_at(std::span<const double> point) const {
    throw InputError(fmt::format("the integrand has no finite value at {}", describe_point(model_, point)));
  }

  void require_values() const {
    double undefined = 0;
    for (const Cell& cell : cells_) {
      undefined += std::min(cell.coarse.undefined, cell.fine.undefined);
      if (undefined > undefined_share * options_.volume) fail_at(cell.fine.culprit);
    }
    if (const double share = total(&Sums::undecided) / options_.volume; share > undecided_share)
      throw InputError(
          fmt::format("the integral cannot be found: on {:.0f}% of the domain, the two sides of a test in it "
                      "differ by less than the solution's error. Compare with a value that is clear of that, "
                      "or lower the tolerance",
                      100 * share));
  }

  [[noreturn]] void fail(double error) const {
    const Cell& worst =
        *std::ranges::max_element(cells_, {}, [&](const Cell& cell) { return cell.error(typical_); });
    if (!worst.fine.culprit.empty()) fail_at(worst.fine.culprit);
    std::vector<double> center(model_.dimension());
    for (int axis = 0; axis < model_.dimension(); ++axis) center[axis] = worst.box.center(axis);
    throw InputError(fmt::format(
        "the integral cannot be found to six digits: its relative error may be {:.1g}, mostly from near {}. "
        "It may diverge there, or change too sharply or too often",
        error, describe_point(model_, center)));
  }

  bool is_too_thin(const Box& box, int axis) const {
    return box.width(axis) < std::max(thinnest_share * model_.domain.bounds().width(axis),
                                      thinnest_roundings * geometric_rounding * std::abs(box.center(axis)));
  }

  /// The cells with the largest errors, as many as the allowance of work will halve.
  std::vector<std::size_t> mark(double aim, double allowance) const {
    const auto error = [&](std::size_t k) { return cells_[k].error(typical_); };
    std::vector<std::size_t> marked;
    for (std::size_t k = 0; k < cells_.size(); ++k)
      if (!is_final_[k] && error(k) > aim / static_cast<double>(cells_.size())) marked.push_back(k);
    std::ranges::stable_sort(marked, std::greater(), error);
    std::size_t count = 0;
    for (double planned = work_; count < marked.size() && planned < allowance &&
                                 error(marked[count]) >= marked_share * error(marked[0]);
         ++count)
      planned += 2 * model_.dimension() * cells_[marked[count]].fine.work;
    marked.resize(count);
    return marked;
  }

  /// One round. False if no cell that matters can be halved.
  bool refine(double aim, double allowance) {
    const std::vector<std::size_t> marked = mark(aim, allowance);
    std::vector<std::vector<Cell>> children(marked.size());
    std::vector<double> works(marked.size());
    parallel_for(std::ssize(marked), options_.threads, [&](Index k) {
      const Cell& cell = cells_[marked[k]];
      const int axis = cubature_.best_division(cell, works[k]);
      if (is_too_thin(cell.box, axis)) return;
      for (const Box& box : halves(cell.box, axis, cell.box.center(axis))) {
        Cell& child = children[k].emplace_back(Cell{cell.patch, box});
        cubature_.measure(child, false);
        works[k] += child.coarse.work + child.fine.work;
      }
    });
    for (std::size_t k = 0; k < marked.size(); ++k) {
      work_ += works[k];
      is_final_[marked[k]] = children[k].empty();
      if (children[k].empty()) continue;
      cells_[marked[k]] = std::move(children[k][0]);
      cells_.push_back(std::move(children[k][1]));
      is_final_.push_back(false);
    }
    return !marked.empty();
  }

  const Model& model_;
  const Cubature& cubature_;
  MeanOptions options_;
  double aim_, limit_;
  std::vector<Cell> cells_;
  std::vector<bool> is_final_;  ///< By cell: whether it is too thin to be halved.
  double typical_ = 1, work_ = 0;
};

Mean in_many_coordinates(const Model& model, const Field& field, const Graph& graph, NodeId expression,
                         const MeanOptions& options) {
  const Mean mean =
      mean_on_lattices(model.domain, field, Tape(graph, {&expression, 1}, Tape::Derivatives::none),
                       std::max(solid_aim, options.accuracy.value_or(largest_error)), options.threads);
  if (!std::isfinite(mean.error))
    throw InputError(
        "the integrand is not finite, or the shape fills too little of its bounds to be sampled");
  if (!options.accuracy && mean.error > std::max(largest_error, options.uncertainty) * mean.size)
    throw InputError(
        fmt::format("the integral cannot be found to six digits in {} coordinates: its relative error may be "
                    "{:.1g}. Make it an output, which is stated with its error",
                    model.dimension(), mean.error / mean.size));
  return mean;
}

}  // namespace

Mean mean_of(const Model& model, const Field& field, const Graph& graph, NodeId expression,
             MeanOptions options) {
  if (graph.is_constant(expression)) return {graph[expression].value};
  options.uncertainty = std::fmax(least_uncertainty, std::fmin(options.uncertainty, most_uncertainty));
  if (model.dimension() > most_product_axes)
    return in_many_coordinates(model, field, graph, expression, options);
  const Integrand integrand(graph, expression, model.domain);
  // Where a test on the field switches is no better known than the field.
  const double blur = integrand.levels().slots().empty() ? 0 : options.uncertainty;
  const double aim = std::max(model.dimension() < 3 ? plane_aim : solid_aim, share_of_blur * blur);
  const Cubature cubature(model, field, integrand, geometry_share * aim, options.uncertainty);
  return {Refinement(model, cubature, options, aim, std::max(largest_error, blur)).run()};
}

}  // namespace jetspan::detail
