#include "solve/adapt/least_squares/indicators.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "linalg/product.h"
#include "solve/adapt/least_squares/hidden_data.h"
#include "solve/discrete/least_squares/bad_data.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {
namespace {

constexpr double hopeless = 1e3;

struct Indicator {
  double size = 0;
  Index worst = 0;  ///< The point.
};

/// The root mean square of the scaled residuals, unless a few of them stand far above it.
Indicator indicator_of(const Matrix& residuals, const Matrix& norms) {
  Indicator indicator;
  double largest = 0;
  for (Index output = 0; output < residuals.rows(); ++output) {
    double squares = 0;
    for (Index i = 0; i < residuals.cols(); ++i) {
      const double ratio = residuals(output, i) == 0 ? 0 : std::abs(residuals(output, i) / norms(output, i));
      const double scaled = ratio < hopeless ? ratio : hopeless;
      squares += scaled * scaled;
      if (scaled <= largest) continue;
      largest = scaled;
      indicator.worst = i;
    }
    indicator.size = std::max({indicator.size, largest / policy.indicators.peak,
                               std::sqrt(squares / static_cast<double>(residuals.cols()))});
  }
  return indicator;
}

/// The worst of the points, and a few from all over.
Points some_of(const Points& points, Index worst) {
  Points result{points.dimension};
  if (!points.empty()) append_point(result, points, worst);
  for (const double share : {0.04, 0.37, 0.66, 0.98})
    if (points.dimension > 1 && points.size() > 4)
      append_point(result, points, static_cast<Index>(share * static_cast<double>(points.size())));
  return result;
}

/// Whether a line along the axis stays on the same place as the points.
bool runs_along(const Points& points, int axis) {
  bool varies = false;
  for (Index i = 0; i < points.size(); ++i) {
    if (!points.normals.empty() && points.normals[i * points.dimension + axis] != 0) return false;
    varies = varies || points[i][axis] != points[0][axis];
  }
  return varies;
}

/// Assesses one cell.
class Examiner {
 public:
  Examiner(const Discretisation& space, const Iterate& iterate, Index cell)
      : space_(space),
        operators_(*space.subproblem.operators),
        iterate_(iterate),
        cell_(cell),
        element_(space.elements[cell]) {}

  Assessment run(const std::vector<double>& typical) {
    const Cell& cell = element_.cell;
    const std::vector<Block> blocks = cell_blocks(space_.subproblem, cell, Purpose::check);
    result_.balances.resize(operators_.conditions.size() + operators_.model.equations.size());
    // With surplus conditions, a clash can hide in the equations of ever smaller cells, or of a tiny first
    // slab.
    // On a line or in a steep material, so can a jump in the flux that least squares finds cheaper than the
    // true solution.
    const bool steady_line = cell.box.dimension() == 1 && !operators_.model.time_axis;
    const bool may_clash = steady_line || (operators_.has_steep_coefficients && cell.box.dimension() > 1) ||
                           (!space_.context.surplus.empty() && space_.subproblem.past == nullptr);
    std::vector<Indicator> indicators;
    for (const Block& block : blocks) {
      const Matrix jets = jets_at(block);
      const Tape::Result found = run_block(block, jets, iterate_.parameters);
      if (block.kind == Block::Kind::equations)
        scales_ = local_scales(operators_, cell, found.values, found.partials, typical);
      const Indicator indicator = indicator_of(found.values, block.symbol(found.partials).sizes(scales_));
      if (indicator.size >= hopeless / policy.indicators.peak)
        refuse_bad_data(operators_.model, block, found.values);
      note(block, indicators.emplace_back(indicator));
      if (block.kind == Block::Kind::equations) {
        result_.equation_indicator = indicator.size;
        weigh_axes(block, found.partials);
        result_.waves = FreeWaves(space_.subproblem, cell, block, found.partials);
        if (space_.subproblem.marches && cell.box.dimension() == 1 && !operators_.linear)
          examine_start(block);
        const Matrix sizes = block.symbol(found.partials).sizes(broad_scales(2));
        for (Index output = 0; output < sizes.rows(); ++output)
          broad_sizes_.push_back(*std::min_element(sizes.row(output), sizes.row(output) + sizes.cols()));
        result_.short_wave_axes = result_.waves.short_axes(cell, policy.indicators.resolved_waves);
      }

      if (block.kind == Block::Kind::condition || (block.kind == Block::Kind::equations && may_clash))
        add_balances(block, jets, found);
    }
    examine_interfaces();
    if (!operators_.integrands.given.empty()) examine_integrands();
    examine_hidden_data(blocks);
    result_.weighted =
        importance(operators_.model, cell.box) *
        std::max(result_.indicator * result_.waves.resonance, result_.short_wave_axes.empty() ? 0.0 : 1.0);
    const ConstMatrixView values = space_.values(iterate_, cell_);
    if (operators_.laws.hide(values)) {
      unseen_load_ += std::sqrt(volume_share(operators_.model.domain, cell.box));
      result_.unseen_axes = axes_below(cell.box.dimension());
    }
    result_.pollution = std::max(result_.indicator * corner_factor(), std::min(1.0, unseen_load_));
    result_.weighted = std::max(result_.weighted, result_.pollution);
    if (highest_order(operators_.model) > 2)
      result_.pollution = std::max(result_.pollution, lost_load(blocks[0]));

    for (Index k = 0; k < values.rows; ++k)
      for (Index i = 0; i < values.cols; ++i)
        result_.rounding =
            std::max(result_.rounding, DBL_EPSILON * std::abs(values(k, i)) / scales_.unknowns[k]);
    result_.claims.resize(cell.box.dimension());
    for (std::size_t b = 0; b < blocks.size(); ++b)
      if (b == 0 || indicators[b].size > 0.5 * result_.indicator) add_claims(blocks[b], indicators[b]);
    add_spectra(some_of(blocks[0].points, indicators[0].worst));
    return std::move(result_);
  }

 private:
  Matrix jets_at(const Block& block) const {
    return element_.waves->evaluate(element_.map, iterate_.amplitudes[cell_], block.points,
                                    block.form->slots);
  }

  /// An error e on a cell of width h has the energy e^2 h^(2 - 2m), in a plane and with derivatives of order
  /// m.
  double corner_factor() const {
    const Box& box = element_.cell.box;
    const Domain& domain = operators_.model.domain;
    const auto holds = [&](const Vector2& corner) {
      return std::ranges::all_of(std::array{0, 1}, [&](int axis) {
        return std::abs(corner[axis] - box.center(axis)) <= 0.501 * box.width(axis);
      });
    };
    if (std::ranges::none_of(space_.context.ambiguous_corners, holds)) return 0;
    if (highest_order(operators_.model) == 1) return 1;
    const double width = std::max(box.width(0), box.width(1));
    return std::max(domain.bounds().width(0), domain.bounds().width(1)) * width *
           std::pow(std::min(scales_.wavenumbers[0], scales_.wavenumbers[1]), 2) *
           policy.indicators.corner_energy;
  }

  /// A residual oscillates along the axes that lack waves. What a condition's residual does not show along
  /// its own side is laid on the axes across it.
  void add_claims(const Block& like, Indicator indicator) {
    const Cell& cell = element_.cell;
    const Points through = some_of(like.points, indicator.worst);
    std::vector<double> claims(through.dimension);
    std::vector<int> across;
    for (int axis = 0; axis < through.dimension; ++axis) {
      if (through.dimension == 1 || !runs_along(like.points, axis)) {
        across.push_back(axis);
        continue;
      }
      const Lines lines(operators_.model.domain, cell, through, axis);
      const Block block = like.kind == Block::Kind::start ? start_block(space_.subproblem, cell, lines.points)
                                                          : Block{like.kind, like.form, lines.points};
      Tape::Result found = run_block(block, jets_at(block), iterate_.parameters);
      const Matrix norms = block.symbol(found.partials).sizes(scales_);
      for (std::size_t i = 0; i < norms.values().size(); ++i) {
        double& value = found.values.values()[i] /= norms.values()[i];
        if (!std::isfinite(value)) value = 0;
      }
      claims[axis] = (0.1 + median_degree(lines.coefficients(found.values))) / lines.degree;
    }
    const double shown = std::accumulate(claims.begin(), claims.end(), 0.0);
    for (const int axis : across)
      claims[axis] = std::max(0.0, 0.9 - shown) / static_cast<double>(across.size());
    const double total = std::accumulate(claims.begin(), claims.end(), 0.0);
    for (int axis = 0; axis < through.dimension; ++axis)
      result_.claims[axis] += (1e-17 + indicator.size) * claims[axis] / total;
  }

  void add_spectra(const Points& through) {
    for (int axis = 0; axis < through.dimension; ++axis) {
      const Lines lines(operators_.model.domain, element_.cell, through, axis);
      Matrix values = element_.waves->evaluate(element_.map, iterate_.amplitudes[cell_], lines.points,
                                               value_slots(operators_.model.unknown_count()));
      for (Index k = 0; k < values.rows(); ++k)
        for (Index i = 0; i < values.cols(); ++i) values(k, i) /= scales_.unknowns[k];
      result_.spectra.emplace_back(lines, values);
    }
  }

  void note(const Block& block, Indicator indicator) {
    if (indicator.size <= result_.indicator) return;
    result_.indicator = indicator.size;
    result_.worst_point.assign(block.points[indicator.worst].begin(), block.points[indicator.worst].end());
  }

  void weigh_axes(const Block& block, const Matrix& partials) {
    const Matrix shares = block.symbol(partials).axis_shares(scales_);
    result_.dominance.resize(shares.cols());
    for (Index output = 0; output < shares.rows(); ++output)
      for (Index axis = 0; axis < shares.cols(); ++axis) result_.dominance[axis] += shares(output, axis);
  }

  void add_balances(const Block& block, Matrix jets, Tape::Result found) {
    const Box& bounds = operators_.model.domain.bounds();
    const LocalScales broad = broad_scales(4);
    const Index count = block.points.size();
    double measure = 1 / static_cast<double>(count);
    for (int axis = 0; axis < bounds.dimension(); ++axis) {
      if (block.kind == Block::Kind::equations ? bounds.dimension() > 1 || space_.context.surplus.empty()
                                               : block.points[0][axis] != block.points[count - 1][axis])
        measure *= element_.cell.box.width(axis) / bounds.width(axis);
    }
    for (Matrix* matrix : {&jets, &found.partials})
      for (double& entry : matrix->values()) entry = std::abs(entry);
    const Matrix norms = block.symbol(found.partials).sizes(broad),
                 terms = block.symbol(found.partials).apply(jets);
    const Index first = block.kind == Block::Kind::equations ? std::ssize(operators_.conditions)
                                                             : block.form - operators_.conditions.data();
    for (Index output = 0; output < norms.rows(); ++output)
      for (Index i = 0; i < count; ++i) {
        result_.balances[first + output].residual += measure * std::abs(found.values(output, i));
        result_.balances[first + output].terms += measure * (norms(output, i) + terms(output, i));
      }
  }

  /// One side of an interface, at the face's full set of points, and what it matches there.
  std::pair<Block, Tape::Result> interface_side(Index cell, Index b) const {
    const Discretisation::Element& element = space_.elements[cell];
    Block block = element.blocks[b];
    Matrix jets = iterate_.jets[cell][b];
    if (const Points& all = space_.face_checks[block.face]; !all.empty()) {
      block.points = moved_to(all, block.axis, block.points[0][block.axis]);
      jets = element.waves->evaluate(element.map, iterate_.amplitudes[cell], block.points, block.form->slots);
    }
    Tape::Result found = run_block(block, jets, iterate_.parameters);
    return {std::move(block), std::move(found)};
  }

  void examine_interfaces() {
    for (Index b = 0; b < std::ssize(element_.blocks); ++b) {
      if (element_.blocks[b].kind != Block::Kind::interface) continue;
      auto [block, here] = interface_side(cell_, b);
      const auto [other, there] = interface_side(block.other_cell, block.other_block);
      LocalScales finest = scales_;  // As in the fit, the narrower side sets the scale of a derivative.
      for (int axis = 0; axis < element_.cell.box.dimension(); ++axis)
        finest.wavenumbers[axis] *= std::max(
            1.0, element_.cell.box.width(axis) / space_.elements[block.other_cell].cell.box.width(axis));
      Matrix norms = block.symbol(here.partials).sizes(finest);
      const Matrix other_norms = other.symbol(there.partials).sizes(finest);
      for (std::size_t i = 0; i < norms.values().size(); ++i) {
        here.values.values()[i] = 0.5 * (here.values.values()[i] - there.values.values()[i]);
        norms.values()[i] = std::max(norms.values()[i], other_norms.values()[i]);
      }
      note(block, indicator_of(here.values, norms));
    }
  }

  void note_unseen(const Witness& witness, const Matrix& misses, const Matrix& norms) {
    Indicator indicator = indicator_of(misses, norms);
    if (!std::isfinite(misses(0, indicator.worst))) return;  // Data may be singular at one point.
    indicator.size /= policy.indicators.witness_discount;
    if (indicator.size > policy.indicators.unseen * result_.indicator) result_.unseen_axes |= witness.axes;
    note(witness.block, indicator);
  }

  /// A narrow residual is a load on the whole domain, however small it is beside the terms of a small cell.
  void weigh_load(const Witness& witness, const Matrix& residuals) {
    const Box& bounds = operators_.model.domain.bounds();
    for (Index output = 0; output < residuals.rows(); ++output)
      for (Index i = 0; i < residuals.cols(); ++i) {
        double load = std::abs(residuals(output, i)) * witness.block.points.weights[i] / broad_sizes_[output];
        for (int axis = 0; axis < bounds.dimension(); ++axis) load /= bounds.width(axis);
        if (!std::isfinite(load) || load <= unseen_load_) continue;
        unseen_load_ = load;
        if (load > result_.indicator * importance(operators_.model, element_.cell.box))
          result_.unseen_axes |= witness.axes;
      }
  }

  /// At a high order, a load on a small cell changes its values so little that the residual can take it
  /// whole. This is the share of the solution that such a load causes, if the residual is as large as it.
  double lost_load(const Block& equations) const {
    const Points& points = equations.points;
    const Tape::Result data =
        run_block(equations, Matrix(std::ssize(equations.form->slots), points.size()), iterate_.parameters);
    const Matrix norms = equations.symbol(data.partials).sizes(scales_);
    const double volume = std::reduce(points.weights.begin(), points.weights.end());
    double lost = 0;
    for (Index output = 0; output < norms.rows(); ++output) {
      const double density =
          std::abs(dot(data.values.row(output), points.weights.data(), points.size())) / volume;
      if (!(density > broad_sizes_[output])) continue;
      const double share =
          result_.indicator * mean_size({norms.row(output), norms.row(output) + norms.cols()}) / density;
      lost = std::max(lost, std::min(1.0, share * share) * density / broad_sizes_[output] *
                                volume_share(operators_.model.domain, element_.cell.box));
    }
    return std::min(1.0, lost);
  }

  /// The scales of a function that varies by so many radians over the whole domain.
  LocalScales broad_scales(double radians) const {
    LocalScales broad = scales_;
    for (int axis = 0; axis < std::ssize(broad.wavenumbers); ++axis)
      broad.wavenumbers[axis] = radians / operators_.model.domain.bounds().width(axis);
    return broad;
  }

  /// An ODE may be at its quickest where a slab starts, and have left that state before the first point.
  void examine_start(const Block& equations) {
    const Box& box = element_.cell.box;
    const double time = std::lerp(box.lo[0], box.hi[0], space_.subproblem.backward ? 1 - 1e-6 : 1e-6);
    const Block start{
        equations.kind, equations.form, {.dimension = 1, .coordinates = {time}, .weights = {1}}};
    const FreeWaves waves(space_.subproblem, element_.cell, start,
                          run_block(start, jets_at(start), iterate_.parameters).partials);
    result_.waves.growth = std::max(result_.waves.growth, waves.growth);
  }

  void examine_hidden_data(const std::vector<Block>& blocks) {
    const auto examine = [&](const std::vector<Witness>& witnesses) {
      for (const Witness& witness : witnesses) {
        const Tape::Result found = run_block(witness.block, jets_at(witness.block), iterate_.parameters);
        note_unseen(witness, found.values, witness.block.symbol(found.partials).sizes(scales_));
        if (witness.block.kind == Block::Kind::equations) weigh_load(witness, found.values);
      }
    };
    for (const Block& block : blocks)
      if (block.kind != Block::Kind::start)
        examine(find_witnesses(operators_.model, element_.cell, block, iterate_.parameters));
    for (const ResidualForm& form : operators_.conditions)
      examine(find_missed_places(operators_.model, element_.cell, form,
                                 point_counts(element_.cell, Purpose::check)));
  }

  /// An integrand has no residual. Its error is that of its rule, which another rule shows, or that of a
  /// stretch which both miss.
  void examine_integrands() {
    const auto values_of = [&](const Block& block) {
      return run_block(block, jets_at(block), iterate_.parameters);
    };
    const auto means_of = [](const Matrix& values, const std::vector<double>& weights) {
      Matrix means(values.rows(), 1);
      for (Index j = 0; j < values.rows(); ++j)
        means(j, 0) =
            dot(values.row(j), weights.data(), values.cols()) / std::reduce(weights.begin(), weights.end());
      return means;
    };
    const Block &own = element_.blocks.back(),
                other = integrand_block(operators_, element_.cell, Purpose::check);
    if (own.points.empty() || other.points.empty()) return;
    const Tape::Result found = values_of(own);
    const Matrix means = means_of(found.values, own.points.weights);
    Matrix norms = means_of(own.symbol(found.partials).sizes(scales_), own.points.weights);
    for (Index j = 0; j < norms.rows(); ++j) norms(j, 0) += std::abs(means(j, 0));
    Matrix change = means_of(values_of(other).values, other.points.weights);
    add_multiple(-1, means, change);
    const Axes axes = operators_.integrands.given.axes();
    const Indicator indicator = indicator_of(change, norms);
    if (indicator.size > result_.indicator) result_.unseen_axes |= axes;
    note(own, indicator);

    for (const Witness& witness : find_witnesses(operators_.model, element_.cell, own, iterate_.parameters)) {
      Matrix misses = values_of(witness.block).values, sizes = misses;
      for (Index j = 0; j < misses.rows(); ++j) {
        const auto [least, most] = std::ranges::minmax(std::span(found.values.row(j), found.values.cols()));
        for (Index i = 0; i < misses.cols(); ++i) {
          misses(j, i) =
              std::max({0.0, misses(j, i) - (2 * most - least), (2 * least - most) - misses(j, i)});
          sizes(j, i) = norms(j, 0);
        }
      }
      note_unseen(witness, misses, sizes);
    }
  }

  const Discretisation& space_;
  const Operators& operators_;
  const Iterate& iterate_;
  Index cell_;
  const Discretisation::Element& element_;
  LocalScales scales_;
  std::vector<double> broad_sizes_;  ///< Of each equation's terms, at the least.
  double unseen_load_ = 0;
  Assessment result_;
};

}  // namespace

std::vector<Assessment> assess(const Discretisation& space, const Iterate& iterate,
                               const std::vector<double>& typical) {
  std::vector<Assessment> assessments(space.elements.size());
  space.for_each_cell("check on fresh points",
                      [&](Index id) { assessments[id] = Examiner(space, iterate, id).run(typical); });
  return assessments;
}

const Assessment& worst_of(const std::vector<Assessment>& assessments) {
  return *std::max_element(assessments.begin(), assessments.end(),
                           [](const Assessment& a, const Assessment& b) { return a.weighted < b.weighted; });
}

}  // namespace jetspan::detail::least_squares
