#include "solve/response/linearised_step.h"

#include <numeric>

#include "linalg/product.h"
#include "solve/forms/policy.h"
#include "solve/time/weak/mixing.h"
#include "solve/time/weak/shifted_solve.h"

namespace jetspan::detail::weak {
namespace {

/// The factors take so many right sides at once.
constexpr Index lanes = 8;

Vector part_of(const Matrix& batch, Index first, Index rows) {
  return {batch.row(first), batch.row(first + rows)};
}

/// The norm of each column, with the weights of one stage.
Vector norms_of(const Matrix& batch, const Vector& weights) {
  Vector norms(batch.cols());
  for (Index i = 0; i < batch.rows(); ++i)
    if (const double weight = weights[i % std::ssize(weights)]; weight > 0)
      for (Index j = 0; j < batch.cols(); ++j) norms[j] += weight * batch(i, j) * batch(i, j);
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

double largest_ratio(const Vector& above, const Vector& below) {
  double largest = 0;
  for (std::size_t j = 0; j < above.size(); ++j)
    if (above[j] != 0)
      largest = std::isnan(above[j] / below[j]) ? INFINITY : std::max(largest, above[j] / below[j]);
  return largest;
}

}  // namespace

Matrix mixed(ConstMatrixView factors, const Matrix& batch) {
  const Index size = batch.rows() / factors.cols, length = size * batch.cols();
  Matrix result(factors.rows * size, batch.cols());
  multiply(factors, {batch.row(0), factors.cols, length, length},
           {result.row(0), factors.rows, length, length});
  return result;
}

LinearisedStep::LinearisedStep(const System& system, std::span<const Stage> stages, bool is_exact,
                               const Timing& timing)
    : system_(system),
      stages_(stages),
      timing_(timing),
      size_(std::ssize(system.zero())),
      elements_(is_exact ? 0 : stages.size() * system.patch_count()) {
  for (Index s = 0; s < std::ssize(stages) && !is_exact; ++s)
    system.for_patches([&](int id) {
      elements_[s * system.patch_count() + id].emplace(
          system.element(id).layout(), system.gather(stages[s].state, id), stages[s].parameters);
    });
  const auto is_degenerate = [&](int id) {
    for (Index s = 0; s < std::ssize(stages); ++s)
      if (!element(s, id).is_elliptic()) return true;
    return false;
  };
  if (system.share().any(1, is_degenerate)) throw Degenerate{{"the equations are not elliptic"}};
  const int unknowns = system.form().channels().unknowns;
  const auto rate_channels = [&](int id) {
    std::vector<std::array<int, 2>> found;
    for (const int order : {1, 2})
      for (const auto& [places, coupling] : system.element(id).rate_terms(order))
        found.push_back({places.second.channel, places.first.channel});
    return found;
  };
  has_rate_.fill(std::vector<bool>(unknowns));
  for (const auto& of_patch : system.collect(rate_channels))
    for (const std::array<int, 2>& channels : of_patch)
      for (const int side : {0, 1})
        if (channels[side] < unknowns) has_rate_[side][channels[side]] = true;
}

const Element& LinearisedStep::element(Index stage, int patch) const {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor fills all.
  return elements_.empty() ? system_.element(patch) : *elements_[stage * system_.patch_count() + patch];
}

template <class OfPatch>
Matrix LinearisedStep::by_stages(const Matrix& batch, const OfPatch& of_patch) const {
  Matrix result(batch.rows(), batch.cols());
  for (Index s = 0; s < std::ssize(stages_); ++s) {
    const Vector own = part_of(batch, s * size_, size_);
    std::ranges::copy(
        system_.assemble([&](int id) { return of_patch(s, id, system_.gather(own, id, batch.cols())); },
                         batch.cols()),
        result.row(s * size_));
  }
  return result;
}

Matrix LinearisedStep::parameter_terms(ConstMatrixView changes) const {
  const PhaseTimer timer(system_.budget().monitor, "parameters");
  return by_stages(Matrix(std::ssize(stages_) * size_, changes.rows),
                   [&](Index s, int id, const Vector& /*local*/) {
                     return element(s, id).parameter_terms(system_.gather(stages_[s].state, id),
                                                           stages_[s].parameters, changes);
                   });
}

void LinearisedStep::add_parameter_gradients(const Matrix& batch, MatrixView gradients) const {
  const PhaseTimer timer(system_.budget().monitor, "parameters");
  std::vector<Matrix> shares(system_.patch_count(), Matrix(gradients.rows, gradients.cols));
  for (Index s = 0; s < std::ssize(stages_); ++s) {
    const Vector tests = part_of(batch, s * size_, size_);
    system_.for_patches([&](int id) {
      element(s, id).add_parameter_gradients(system_.gather(stages_[s].state, id), stages_[s].parameters,
                                             system_.gather(tests, id, batch.cols()), shares[id]);
    });
  }
  Matrix total(gradients.rows, gradients.cols);
  for (const Matrix& share : shares) add_multiple(1, share, total);
  system_.share().sum(total.values());
  add_multiple(1, total, gradients);
}

Matrix LinearisedStep::rate_terms(int order, const Matrix& batch, Side side) const {
  return by_stages(batch, [&](Index s, int id, const Vector& local) {
    std::vector<Index> places(element(s, id).layout().size());
    std::iota(places.begin(), places.end(), 0);
    Vector terms(local.size());
    element(s, id).add_rate_terms(order, side, batch.cols(), places, local.data(), terms.data());
    return terms;
  });
}

Matrix LinearisedStep::apply(const Matrix& batch, Side side) const {
  const PhaseTimer timer(system_.budget().monitor, "residuals");
  Matrix result = by_stages(
      batch, [&](Index s, int id, const Vector& local) { return element(s, id).apply(local, side); });
  for (int order = 1; order <= timing_.order; ++order) {
    const Matrix& rates = timing_.radau->rates;
    const Matrix power = order == 1 ? rates : product(rates, rates);
    add_multiple(std::pow(timing_.length, -order),
                 side == Side::plain ? rate_terms(order, mixed(power, batch), side)
                                     : mixed(transposed(power), rate_terms(order, batch, side)),
                 result);
  }
  return result;
}

Vector LinearisedStep::weights_for(const Matrix& batch, Side side, bool only_rates) const {
  Vector magnitudes(size_), weights(size_);
  for (Index i = 0; i < batch.rows(); ++i)
    magnitudes[i % size_] += dot(batch.row(i), batch.row(i), batch.cols());
  for (double& magnitude : magnitudes) magnitude = std::sqrt(magnitude);
  const Sizes sizes = system_.sizes(magnitudes);
  const std::vector<bool>& has_rate = has_rate_[side == Side::plain ? 0 : 1];
  for (int i = 0; i < std::ssize(has_rate); ++i) {
    if (only_rates && !has_rate[i]) continue;
    const double scale = std::max(std::hypot(sizes.variations[i], sizes.means[i]),
                                  side == Side::plain ? policy.weak.faint_share * sizes.typical[i] : 0);
    for (int id = 0; id < system_.patch_count() && scale > 0; ++id)
      for (int k = 0; k < std::ssize(system_.space(id).parts); ++k)
        std::ranges::fill(system_.coefficients(weights, id, k, i),
                          system_.space(id).parts[k].volume / system_.volume() / scale / scale);
  }
  return weights;
}

Matrix LinearisedStep::precondition_steady(const Matrix& batch, Side side) const {
  Matrix result(size_, batch.cols());
  for (Index first = 0; first < batch.cols(); first += lanes) {
    const Index count = std::min(lanes, batch.cols() - first), width = count == 1 ? 1 : lanes;
    Vector some(size_ * width);
    add_multiple(1, batch.view().block(0, first, size_, count), {some.data(), size_, count, width});
    some = system_.precondition(std::move(some), side);
    add_multiple(1, {some.data(), size_, count, width}, result.view().block(0, first, size_, count));
  }
  return result;
}

// D = F Z T, where Z multiplies by the shifts. The transpose is T' Z' F', and Z' multiplies by their
// conjugates.
Matrix LinearisedStep::precondition(const Matrix& batch, Side side, double accuracy) const {
  if (timing_.order == 0) return precondition_steady(batch, side);
  const Radau& radau = *timing_.radau;
  const bool is_plain = side == Side::plain;
  const Matrix to_columns = is_plain ? transposed(radau.to_columns) : radau.from_columns,
               from_columns = is_plain ? radau.from_columns : transposed(radau.to_columns);
  const double gain =
      std::abs(std::ranges::max(from_columns.values(), {}, [](double entry) { return std::abs(entry); }));
  std::vector<std::complex<double>> shifts;
  for (const std::complex<double> shift : radau.shifts)
    shifts.push_back((is_plain ? shift : std::conj(shift)) / timing_.length);

  const Index stages = radau.stages(), width = to_columns.cols();
  Matrix problems = transposed(batch);
  for (Index j = 0; j < problems.rows(); ++j) {
    const MatrixView own{problems.row(j), stages, size_, size_};
    if (std::all_of(own.data, own.row(stages), [](double entry) { return entry == 0; })) continue;
    Vector columns(size_ * width);
    multiply_tn(own, to_columns, {columns.data(), size_, width, width});
    columns = system_.precondition(std::move(columns), side);
    Matrix rough(size_, stages);
    multiply_nt({columns.data(), size_, width, width}, from_columns, rough);
    const Vector weights = weights_for(rough, side, true);
    const double error = ShiftedSolver(system_, timing_.shift, timing_.order, weights, shifts, side)
                             .solve(columns, accuracy / gain);
    if (elements_.empty() && !(error * gain < std::sqrt(accuracy)))
      throw Stalled{{"the linearised step has no solution"}};
    multiply_nt(from_columns, {columns.data(), size_, width, width}, own);
  }
  return transposed(problems);
}

Matrix LinearisedStep::solve(const Matrix& batch, Side side, double accuracy) const {
  if (elements_.empty() && timing_.order > 0) return precondition(batch, side, accuracy);
  const auto correction = [&](const Matrix& x, const Matrix& right) {
    Matrix rest = apply(x, side);
    add_multiple(-1, right, rest);
    return precondition(rest, side, policy.steps.forcing);
  };
  Matrix x = precondition(batch, side, policy.steps.forcing);
  Vector weights = weights_for(x, side, false);
  const Vector norms = norms_of(x, weights);
  // Steady factors are mostly exact, which one sum of all the problems shows.
  if (timing_.order == 0) {
    Matrix shares(x.cols(), 1);
    for (Index j = 0; j < x.cols(); ++j) shares(j, 0) = norms[j] > 0 ? std::cos(j) / norms[j] : 0;
    if (norms_of(correction(product(x, shares), product(batch, shares)), weights)[0] < accuracy) return x;
  }
  Vector all_weights;
  for (std::size_t s = 0; s < stages_.size(); ++s)
    all_weights.insert(all_weights.end(), weights.begin(), weights.end());
  std::vector<Mixing> mixings(x.cols(), Mixing(all_weights));
  double error = INFINITY, last = 1;
  for (int step = 0; step < policy.steps.most_newton_steps; ++step) {
    const Matrix change = correction(x, batch);
    Matrix steps = transposed(change);
    for (Index j = 0; j < steps.rows(); ++j)
      std::ranges::copy(mixings[j].step(copy_of(steps.view().block(j, 0, 1, steps.cols()))).values(),
                        steps.row(j));
    add_multiple(-1, transposed(steps), x);
    const double now = largest_ratio(norms_of(change, weights), norms);
    const bool stalls = step > 1 && now >= last;
    error = now * std::clamp(now / last, policy.steps.forcing, 1.0);
    last = now;
    if (error < accuracy || stalls) break;
  }
  if (!(error < std::sqrt(accuracy))) throw Stalled{{"the linearised equations have no solution"}};
  return x;
}

}  // namespace jetspan::detail::weak
