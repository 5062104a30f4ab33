#include "solve/discrete/learned/collocation.h"

#include <algorithm>
#include <cmath>

#include "core/shares.h"
#include "linalg/product.h"
#include "solve/discrete/learned/tabulator.h"
#include "solve/forms/symbol.h"
#include "solve/solution/moments.h"

namespace jetspan::detail::learned {

Collocation::Collocation(Context& context, std::vector<Sample> samples, const Approximation& about)
    : context_(context), samples_(std::move(samples)) {
  for (const Sample& sample : samples_) {
    const Form& form = *sample.form;
    Side side{&form.tape, sample.points, rows()};
    starts_.push_back(rows() + sample.points.size() * form.tape.output_count());
    set_factors(side, about, 1);
    if (const std::optional<int> axis = form.periodic_axis) {
      sides_.push_back(side);
      for (Index i = 0; i < side.points.size(); ++i)
        side.points[i][*axis] = context.model().domain.bounds().hi[*axis];
      set_factors(side, about, -1);
    }
    sides_.push_back(std::move(side));
  }
  linearise(about);
}

void Collocation::set_factors(Side& side, const Approximation& about, double sign) const {
  const Tape& tape = *side.tape;
  const Matrix jets = context_.model().linear ? Matrix(std::ssize(tape.slots()), side.points.size())
                                              : about.evaluate(context_.forms, side.points, tape.slots());
  const Matrix partials = tape.run(side.points, jets, {}).partials;
  LocalScales scales{context_.scales, context_.forms.map.scale};
  for (double& wavenumber : scales.wavenumbers) wavenumber *= policy.fit.wavenumber;
  side.factors = Symbol(tape, partials).sizes(scales);
  for (Index output = 0; output < side.factors.rows(); ++output) {
    const std::span sizes(side.factors.row(output), side.points.size());
    const double least = policy.fit.least_size * mean_size(sizes);
    for (Index i = 0; i < side.points.size(); ++i)
      sizes[i] = sign * side.points.weights[i] / (least > 0 ? std::max(sizes[i], least) : 1);
  }
}

// The passes over points run at about a tenth of the speed of a factorisation.
double Collocation::spend(const Approximation& approximation, Index passes) const {
  const auto dimension = static_cast<double>(approximation.units.dimension);
  double each = 60 * static_cast<double>(approximation.size()) + 600 * dimension;
  for (const Feature& feature : approximation.units.features)
    each += dimension * (feature.kind == Feature::Kind::product ? 10 * dimension : 50);
  const double operations = each * static_cast<double>(passes * rows());
  context_.spend(operations);
  return operations;
}

std::vector<double> Collocation::residuals(const Approximation& approximation) const {
  const PhaseTimer timer(context_.budget.monitor, "residuals");
  spend(approximation);
  std::vector<double> all(rows());
  for (const Side& side : sides_) {
    const Matrix jets = approximation.evaluate(context_.forms, side.points, side.tape->slots());
    const Matrix values = side.tape->run(side.points, jets, {}).values;
    for (std::size_t k = 0; k < values.values().size(); ++k)
      all[side.first_row + k] += side.factors.values()[k] * values.values()[k];
  }
  return all;
}

void Collocation::linearise(const Approximation& about) {
  const bool is_linear = context_.model().linear;
  if (is_linear && !offset_.empty()) return;
  if (!is_linear) spend(about);
  offset_.assign(rows(), 0);
  for (Side& side : sides_) {
    const Tape& tape = *side.tape;
    const Index count = side.points.size();
    const Matrix jets = is_linear ? Matrix(std::ssize(tape.slots()), count)
                                  : about.evaluate(context_.forms, side.points, tape.slots());
    Tape::Result result = tape.run(side.points, jets, {});
    double* offset = offset_.data() + side.first_row;
    for (std::size_t k = 0; k < result.values.values().size(); ++k)
      offset[k] += side.factors.values()[k] * result.values.values()[k];
    for (Index p = 0; p < result.partials.rows(); ++p) {
      const auto [output, input] = tape.partials()[p];
      for (Index i = 0; i < count; ++i) {
        result.partials(p, i) *= side.factors(output, i);
        offset[output * count + i] -= result.partials(p, i) * jets(input, i);
      }
    }
    side.coefficients = std::move(result.partials);
  }
}

void Collocation::for_each_pack(const Approximation& approximation, double from, double to,
                                const std::function<void(LearnedJets&, Rows)>& visit) const {
  for (int numbers = 0; const Side& side : sides_) {
    const std::vector<Tape::Partial>& partials = side.tape->partials();
    numbers += static_cast<int>(partials.size());
    const auto point_at = [&](double share) {
      return pack_size * std::lround(std::ceil(share * static_cast<double>(side.points.size()) / pack_size));
    };
    if (point_at(from) == point_at(to)) continue;
    context_.budget.check_time();
    const std::vector<Slot>& slots = side.tape->slots();
    LearnedJets jets(approximation.units, context_.forms.map, slots);
    std::vector<Pack> coefficients(jets.derivative_count());
    for (Index first = point_at(from); first < point_at(to); first += pack_size) {
      const Index count = std::min(pack_size, side.points.size() - first);
      jets.move_to(side.points, first);
      for (Index p = 0; p < std::ssize(partials);) {
        const int output = partials[p].output, unknown = slots[partials[p].input].unknown;
        std::ranges::fill(coefficients, Pack{});
        for (; p < std::ssize(partials) && partials[p].output == output &&
               slots[partials[p].input].unknown == unknown;
             ++p)
          coefficients[jets.derivative_of(partials[p].input)] =
              load_some(side.coefficients.row(p) + first, count);
        jets.set_operator(coefficients);
        const RowBlock block{numbers - static_cast<int>(std::ssize(partials) - p), unknown,
                             side.first_row + output * side.points.size(), side.points.size()};
        visit(jets, {block.first + first, count, block});
      }
    }
  }
}

Matrix Collocation::assemble(const Approximation& approximation, bool with_hidden, Index spare,
                             TabulatedColumns* tabulated) const {
  const PhaseTimer timer(context_.budget.monitor, "learned rows");
  const Index terms = tabulated != nullptr ? 0 : approximation.term_count();
  const Matrix weights = approximation.weight_matrix(context_.model().unknown_count());
  const Index width = terms + (with_hidden ? approximation.size() - approximation.term_count() : 0);
  Tabulator tabulator(approximation);
  Matrix matrix(rows(), width + spare);
  const auto share = [&](Index row) { return static_cast<double>(row) / static_cast<double>(rows()); };
  parallel_ranges(rows(), spend(approximation, std::ssize(sides_)), context_.budget.threads,
                  [&](Index first, Index end) {
                    std::vector<Pack> packs(width);
                    for_each_pack(approximation, share(first), share(end), [&](LearnedJets& jets, Rows rows) {
                      if (tabulated != nullptr) tabulator.add(rows.block, jets, rows.first, rows.count);
                      for (Index j = 0; j < terms; ++j)
                        packs[j] = approximation.owners[j] == rows.block.unknown ? jets.apply(j) : Pack{};
                      if (const std::span hidden = std::span(packs).subspan(terms); !hidden.empty()) {
                        std::ranges::fill(hidden, Pack{});
                        jets.add_hidden_gradient(weights.row(rows.block.unknown), hidden);
                      }
                      for (Index i = 0; i < rows.count; ++i) {
                        double* row = matrix.row(rows.first + i);
                        for (std::size_t j = 0; j < packs.size(); ++j) row[j] += packs[j][i];
                      }
                    });
                  });
  if (tabulated != nullptr) *tabulated = tabulator.finish();
  return matrix;
}

Matrix Collocation::products(const Approximation& candidates, const Matrix& vectors) const {
  const PhaseTimer timer(context_.budget.monitor, "candidate terms");
  constexpr Index depth = 32;  // Rows that are gathered for one matrix product.
  Matrix result(candidates.term_count(), vectors.cols());
  context_.spend(2.0 * static_cast<double>(rows() * result.rows() * result.cols()));
  parallel_ranges(result.rows(), spend(candidates, std::ssize(sides_)), context_.budget.threads,
                  [&](Index first, Index end) {
                    const Index count = end - first;
                    Matrix columns(count, depth), gathered(depth, vectors.cols());
                    Index filled = 0;
                    const auto flush = [&] {
                      multiply(columns.view().block(0, 0, count, filled),
                               gathered.view().block(0, 0, filled, vectors.cols()),
                               result.view().block(first, 0, count, result.cols()), Update::add);
                      filled = 0;
                      context_.budget.check_time();
                    };
                    for_each_pack(candidates, 0, 1, [&](LearnedJets& jets, Rows rows) {
                      if (filled + pack_size > depth) flush();
                      for (Index j = first; j < end; ++j)
                        store(&columns(j - first, filled),
                              candidates.owners[j] == rows.block.unknown ? jets.apply(j) : Pack{});
                      std::copy_n(vectors.row(rows.first), rows.count * vectors.cols(), gathered.row(filled));
                      filled += rows.count;
                    });
                    if (filled > 0) flush();
                  });
  return result;
}

}  // namespace jetspan::detail::learned
