#include "solve/time/weak/reduced_march.h"

#include <numeric>
#include <utility>
#include "core/formula.h"
#include "linalg/product.h"
#include "solve/forms/policy.h"
#include "solve/time/radau.h"

namespace jetspan::detail::weak {
namespace {

double squared_norm(ConstMatrixView rows) {
  double sum = 0;
  for (Index i = 0; i < rows.rows; ++i) sum += dot(rows.row(i), rows.row(i), rows.cols);
  return sum;
}

/// The norm of the difference between two solutions, and the rate of the modes that make it up.
std::pair<double, double> change_between(const TimeFunctions& before, const TimeFunctions& after,
                                         const SmallSystem& small) {
  const Index size = small.stiffness.rows(), shared = before.count() - small.loads.rows();
  TimeFunctions change = after.refined_by(before);
  const Index columns = change.coefficients.cols();
  const MatrixView own = change.coefficients.view().block(0, 0, size, columns);
  add_multiple(-1, before.refined_by(after).coefficients.view().block(0, 0, shared, columns),
               own.block(0, 0, shared, columns));
  const double squares = squared_norm(product(small.root, own));
  const double energy = dot(product(small.stiffness, own).row(0), own.data, size * columns);
  return {std::sqrt(squares), std::pow(std::abs(energy) / squares, 1.0 / small.order)};
}

}  // namespace

ReducedMarch::ReducedMarch(Discretiser& discretiser, const Signals& signals, Vector parameters,
                           BriefData& brief, Span span)
    : discretiser_(discretiser),
      signals_(signals),
      parameters_(std::move(parameters)),
      span_(std::move(span)),
      order_(signals.evolution.orders[0]) {
  forcing_.signals = [formula = Formula(signals.evolution.instant.graph, signals.functions), &signals,
                      parameters = parameters_, results = Vector()](double time, double* values) mutable {
    parameters[signals.evolution.time] = time;
    formula.run({.parameters = parameters}, results);
    for (int j = 0; j < std::ssize(signals.functions); ++j)
      if (!std::isfinite(values[j] = formula.output(results, j))) throw Unsuitable{"a signal is not finite"};
  };
  find_knots(brief);
  first_shift_ = std::max(
      (order_ == 1 ? policy.krylov.diffusive_shift : policy.krylov.wave_shift) / duration(), frequency_ / 2);
}

// Steps between two knots do not look at the data again. A feature that both the stages and the places
// between them see is too wide for any shorter step to miss.
void ReducedMarch::find_knots(BriefData& brief) {
  const Evolution& evolution = signals_.evolution;
  const Radau radau(Radau::most_stages);
  std::vector<double> ahead{evolution.last};
  ahead.insert(ahead.end(), evolution.switches.rbegin(), evolution.switches.rend());
  const double span = evolution.last - evolution.first;
  for (forcing_.knots = {evolution.first}; !ahead.empty();) {
    discretiser_.budget.check_time();
    const double from = forcing_.knots.back(), to = ahead.back();
    std::vector<double> times, between;
    for (const double node : radau.nodes) {
      const double last = times.empty() ? from : times.back();
      between.push_back(std::midpoint(last, times.emplace_back(std::lerp(from, to, node))));
    }
    between.push_back(to);
    if (to - from > policy.steps.shortest * std::max(span, std::abs(to)) &&
        (brief.look(from, times).hides || brief.look(from, between).hides)) {
      ahead.push_back(std::midpoint(from, to));
      continue;
    }
    // However weak an oscillation is, waves may resonate with it.
    const double frequency = brief.frequency(from, to);
    frequency_ = std::max(frequency_, frequency);
    forcing_.longest_steps.push_back(
        order_ == 2 && frequency * span > 1 ? radau.longest_phase(frequency * span) / frequency : INFINITY);
    forcing_.knots.push_back(to);
    ahead.pop_back();
  }
}

Vector ReducedMarch::parameters_with(std::span<const double> signals) const {
  Vector parameters = parameters_;
  std::ranges::copy(signals, parameters.end() - std::ssize(signals));
  parameters[signals_.evolution.time + 1] = shift_;
  return parameters;
}

// Shifts are powers of two, so that leaves are found again.
void ReducedMarch::factorise(System& system, double shift) {
  shift = std::exp2(std::round(std::log2(shift)));
  if (std::exchange(shift_, shift) != shift && !system.linearise(system.zero(), parameters_with({})))
    throw Unsuitable{"the equations are not elliptic"};
}

void ReducedMarch::check_suits(const System& system, const Stability& stability) const {
  if (!system.rate_terms(system.zero(), 3 - order_).empty()) throw Unsuitable{"waves are damped"};
  if (stability.is_unbounded || stability.growth * duration() > policy.steps.most_exponent)
    throw Unsuitable{"disturbances grow"};
  if (order_ == 1 && frequency_ > 0 &&
      stability.ringing(frequency_) * duration() * frequency_ > policy.steps.resonant_gain)
    throw Unsuitable{"what drifts may resonate"};
  const Vector a = system.project([&](const Points& points) {
    Matrix values(system.form().channels().unknowns, points.size());
    for (Index k = 0; k < values.rows(); ++k) std::fill_n(values.row(k), values.cols(), std::sqrt(k + 2.0));
    return values;
  });
  const Vector image = system.rate_terms(a, order_), twice = system.rate_terms(image, order_);
  const double direct = dot(image.data(), image.data(), std::ssize(a));
  if (!(std::abs(dot(a.data(), twice.data(), std::ssize(a)) - direct) < policy.weak.asymmetry * direct))
    throw Unsuitable{"the capacity is not symmetric"};
}

double ReducedMarch::variation(const KrylovSpace& space, const System& system, const SmallSystem& small,
                               const TimeFunctions& solution) const {
  Vector one = system.zero();
  for (int id = 0; id < system.patch_count(); ++id)
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
      for (int i = 0; i < system.form().channels().unknowns; ++i) system.coefficients(one, id, k, i)[0] = 1;
  const ConstMatrixView own =
      solution.coefficients.view().block(0, 0, space.size(), solution.coefficients.cols());
  const Matrix means = product(own, transposed(solution.constant()));
  const double squares = squared_norm(product(small.root, own)),
               level = dot(means.row(0), space.overlaps(one).data(), space.size()) / space.norm(one);
  return std::sqrt(std::max(squares - level * level, policy.estimate.rounding * squares));
}

// A mode that the space lacks shows in no change. A load r on it at its own frequency w adds up to r T / (2
// w), and the factors divide that load by w^2 + s^2.
double ReducedMarch::resonant_error(const KrylovSpace& space, const System& system,
                                    const TimeFunctions& solution) const {
  if (order_ == 1 || frequency_ * duration() < policy.steps.resonant_gain) return 0;
  std::vector<double> times;
  for (const double share : {0.31, 0.59, 0.83, 0.97}) times.push_back(forcing_.knots[0] + share * duration());
  const Matrix states = transposed(solution.at(times, 0)), rates = transposed(solution.at(times, order_));
  double largest = 0;
  for (Index i = 0; i < states.rows(); ++i)
    largest = std::max(largest, space.norm(system.precondition(space.residual(
                                    states.row(i), rates.row(i), states.row(i) + space.size()))));
  return largest * (frequency_ * frequency_ + shift_ * shift_) * duration() / (2 * frequency_);
}

TimeFunctions ReducedMarch::converge(KrylovSpace& space, System& system, double target, bool errors_last,
                                     Role role) {
  std::optional<TimeFunctions> last;
  double last_change = INFINITY, shift = shift_, highest = shift_;
  for (Index size = role == Role::reference ? last_size_ : last_size_ / 2;; size = 0) {
    const auto more = static_cast<Index>(policy.krylov.growth * static_cast<double>(space.size()));
    const Index least = space.size() + policy.krylov.least_block * space.seeds();
    size = std::max({size, least, space.size() + more});
    if (space.size() > policy.krylov.most_vectors) throw Unsuitable{"the solution has too many modes"};
    factorise(system, shift);
    space.grow(size, shift_);
    const SmallSystem small = space.projected();
    if (space.size() == 0 || (!small.is_symmetric && (order_ == 2 || system.form().channels().unknowns > 1)))
      throw Unsuitable{"the projection may be unstable"};
    const PhaseTimer timer(system.budget().monitor, "small system");
    const auto march = [&] {
      return integrate(small, forcing_, {policy.krylov.step_share * target, scale_, errors_last},
                       [&] { system.budget().check_time(); });
    };
    TimeFunctions solution = march();
    const double used = std::exchange(scale_, variation(space, system, small, solution));
    if (!std::isfinite(scale_)) throw Unsuitable{"the solution is not finite"};
    if (space.is_complete() && !(used > 0 && used < 2 * scale_)) solution = march();
    const auto [change, rate] =
        last ? change_between(*last, solution, small) : std::pair<double, double>(INFINITY, shift);
    const double allowed = policy.krylov.change_share * target * scale_;
    const double wanted =
        std::clamp(order_ == 2 ? rate : rate / 2, 1 / duration(), policy.krylov.most_rise * shift);
    if (std::isfinite(change) && change > allowed) highest = wanted;
    if (space.is_complete() || (change <= allowed && resonant_error(space, system, solution) <= allowed)) {
      if (role == Role::reference) return solution;
      last_size_ = space.size();
      // One shift serves a band of waves. Diffusion has many rates, and is best served from their middle.
      first_shift_ = order_ == 2 ? highest : std::sqrt(highest * policy.krylov.diffusive_shift / duration());
      return solution;
    }
    // New factors cost as much as many vectors, so they are made only if these gain slowly.
    const double next = change <= allowed ? frequency_ : wanted;
    if (std::pow(std::max(next / shift, shift / next), order_) > policy.krylov.shift_reach &&
        !(change < last_change / policy.krylov.quick_gain))
      shift = next;
    last_change = change;
    last = std::move(solution);
  }
}

Separated ReducedMarch::solve(const PatchMesh& mesh, const std::function<Matrix(const Points&, int)>& starts,
                              double target, Role role) {
  Separated result{std::make_unique<System>(discretiser_, mesh, parameters_)};
  System& system = *result.system;
  shift_ = 0;
  factorise(system, first_shift_);
  result.stability = Stability(system, span_, frequency_);
  check_suits(system, result.stability);

  const auto count = std::ssize(signals_.functions);
  std::vector<Vector> loads;
  for (Index j = 0; j < count; ++j) {
    Vector unit(count);
    unit[j] = -1;
    loads.push_back(system.residual(system.zero(), parameters_with(unit)));
  }
  const auto start = [&](int order) {
    return system.project([&](const Points& points) { return starts(points, order); });
  };
  KrylovSpace space(system, order_, shift_, {result.start = start(0), start(1)}, std::move(loads));
  TimeFunctions solution =
      converge(space, system, target, order_ == 2 || result.stability.ringing(1 / duration()) > 0, role);
  system.release();

  const PhaseTimer timer(system.budget().monitor, "projection");
  const ConstMatrixView all = solution.coefficients;
  Matrix functions = solution.constant();
  const ConstMatrixView own = all.block(0, 0, space.size(), all.cols);
  extend_basis(functions, product(space.projected().root, own),
               policy.krylov.dropped_share * target * scale_);
  result.modes = product(product(functions, transposed(own)), space.basis());
  result.signals = Matrix(functions.rows(), count);
  multiply_nt(functions, all.block(space.size(), 0, count, all.cols), result.signals);
  solution.coefficients = std::move(functions);
  result.history = std::make_shared<const TimeFunctions>(std::move(solution));
  return result;
}

}  // namespace jetspan::detail::weak
