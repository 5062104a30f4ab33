#include "solve/time/weak/track.h"

#include <cfloat>
#include <utility>

#include "core/geometry/gauss.h"
#include "linalg/product.h"
#include "linalg/rows.h"
#include "solve/forms/policy.h"
#include "solve/time/weak/mixing.h"
#include "solve/time/weak/shifted_solve.h"

namespace jetspan::detail::weak {
namespace {

double unit_of(double constant) { return constant == 0 ? 1 : std::abs(constant); }

double norm_of(const double* values, const Vector& weights) {
  double squares = 0;
  for (std::size_t j = 0; j < weights.size(); ++j) squares += weights[j] * values[j] * values[j];
  return std::sqrt(squares);
}

double largest_row(const Matrix& rows, const Vector& weights) {
  double largest = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    const double norm = norm_of(rows.row(i), weights);
    largest = std::isfinite(norm) ? std::max(largest, norm) : INFINITY;
  }
  return largest;
}

}  // namespace

Track::Track(Discretiser& discretiser, const Evolution& evolution, Vector parameters, int stages)
    : discretiser_(discretiser),
      evolution_(evolution),
      parameters_(std::move(parameters)),
      radau_(stages),
      order_(std::ranges::max(evolution.orders)),
      is_exact_(discretiser.form.is_linear() && evolution.has_steady_terms) {
  parameters_.resize(discretiser.form.parameter_count());
  // A constraint's multiplier has a diagonal in the factors that the equations lack.
  for (int i = discretiser.form.channels().primal; i < discretiser.form.channels().unknowns; ++i)
    is_exact_ = is_exact_ && has_rate(i);
}

void Track::start(const PatchMesh& mesh, const Starts& starts) {
  if (system_)
    move_to(mesh);
  else
    system_ = std::make_shared<System>(discretiser_, mesh, parameters_);
  for (const int order : {0, 1})
    (order == 0 ? state_ : rate_) =
        system_->project([&](const Points& points) { return starts(points, order, parameters_); });
}

void Track::move_to(const PatchMesh& mesh) {
  system_->release();
  auto next = std::make_shared<System>(discretiser_, mesh, parameters_);
  next->inherit_leaves(*system_);
  take_state(std::move(next));
  shift_ = 0;
}

void Track::carry_to(const PatchMesh& mesh) {
  system_ = std::make_shared<System>(discretiser_, mesh, parameters_);
  last_polynomial_ = {};
  change_motion();
}

// The polynomial that predicts the next try comes along.
void Track::take_state(std::shared_ptr<System> next) {
  Matrix& polynomial = tried_length_ != 0 ? polynomial_ : last_polynomial_;
  const Index terms = polynomial.rows();
  Matrix rows(terms + 2, std::ssize(state_));
  std::ranges::copy(polynomial.values(), rows.row(0));
  std::ranges::copy(state_, rows.row(terms));
  std::ranges::copy(rate_, rows.row(terms + 1));
  rows = Transfer().project(*system_, rows, *next);
  last_polynomial_ = {};
  polynomial = copy_of(rows.view().block(0, 0, terms, rows.cols()));
  state_ = copy_of_row(rows, terms);
  rate_ = copy_of_row(rows, terms + 1);
  system_ = std::move(next);
  is_consistent_ = false;
}

Track Track::tangent(int parameter) const {
  Track result(discretiser_, evolution_, parameters_, radau_.stages());
  result.base_ = this;
  result.constant_ = parameter;
  return result;
}

Vector Track::difference(const Vector& parameters,
                         const std::function<Vector(double, const Vector&)>& at) const {
  const double nudge = policy.steps.nudge * unit_of(parameters[constant_]);
  Vector result;
  for (const double step : {nudge, -nudge}) {
    Vector moved = parameters;
    moved[constant_] += step;
    const Vector values = at(step, moved);
    result.resize(values.size());
    add_multiple(0.5 / step, values.data(), std::ssize(values), result.data());
  }
  return result;
}

Vector Track::residuals(std::span<const double> times) const {
  const auto at = [&](const Vector& stages, Vector parameters) {
    Vector all;
    for (const double time : times) {
      parameters[evolution_.time] = time;
      all.insert(all.end(), parameters.begin(), parameters.end());
    }
    return system_->residual(stages, all, std::ssize(times));
  };
  const Vector own = stages_with_rates();
  if (base_ == nullptr) return at(own, parameters_at(0));
  return difference(parameters_at(0), [&](double step, const Vector& parameters) {
    Vector x = base_->stages_with_rates();
    add_multiple(step, own.data(), std::ssize(x), x.data());
    return at(x, parameters);
  });
}

bool Track::follow(double from, double to, const Starts* starts, const Vector& scales, double accuracy) {
  if (starts != nullptr) {
    system_ = base_->system_;
    for (const int order : {0, 1})
      (order == 0 ? state_ : rate_) = difference(parameters_, [&](double /*step*/, const Vector& parameters) {
        return system_->project([&](const Points& points) { return (*starts)(points, order, parameters); });
      });
  } else if (system_ != base_->system_) {
    take_state(base_->system_);
  }
  if (!base_->is_consistent_) forget();
  shift_ = base_->shift_;
  predict(length_ = to - from);
  find_rates(length_);
  Vector own = system_->sizes(state_).variations;
  for (std::size_t i = 0; i < own.size(); ++i)
    own[i] = std::max(own[i], policy.steps.least_sensitivity * scales[i] / unit_of(parameters_[constant_]));
  accuracy = std::max(accuracy, policy.steps.tangent_accuracy);
  if (!iterate(from, to, own, {std::sqrt(accuracy), accuracy})) return false;
  find_polynomial();
  return true;
}

void Track::forget() {
  is_consistent_ = false;
  last_polynomial_ = {};
  last_length_ = 0;
  if (!is_exact_) shift_ = 0;
}

Vector Track::parameters_at(double time) const {
  Vector parameters = parameters_;
  parameters[evolution_.time] = time;
  parameters[evolution_.time + 1] = shift_;
  return parameters;
}

Vector Track::weights_for(const Vector& scales, bool only_with_rates) const {
  Vector weights(state_.size());
  for (int i = 0; i < std::ssize(scales); ++i) {
    if (!(scales[i] > 0) || (!has_rate(i) && (only_with_rates || i >= discretiser_.form.channels().primal)))
      continue;
    for (int id = 0; id < system_->patch_count(); ++id)
      for (int k = 0; k < std::ssize(system_->space(id).parts); ++k)
        std::ranges::fill(system_->coefficients(weights, id, k, i),
                          system_->space(id).parts[k].volume / system_->volume() / scales[i] / scales[i]);
  }
  return weights;
}

// The last step's polynomial goes on, as far up in degree as its terms still fall out there.
void Track::predict(double length) {
  const Index size = std::ssize(state_);
  changes_ = Matrix(radau_.stages(), size);
  if (last_polynomial_.rows() == 0) {
    for (int i = 0; i < radau_.stages() && std::abs(length) < 2 * std::abs(last_length_); ++i)
      add_multiple(radau_.nodes[i] * length, rate_.data(), size, changes_.row(i));
    return;
  }
  const Vector weights = weights_for(Vector(discretiser_.form.channels().unknowns, 1.0), true);
  Vector at_start(last_polynomial_.rows()), values(at_start.size());
  legendre_values(1, at_start);
  legendre_values(1 + 2 * length / last_length_, values);
  Index degree = 1;
  double least = INFINITY;
  for (Index j = 1; j < last_polynomial_.rows(); ++j)
    if (const double term = values[j] * norm_of(last_polynomial_.row(j), weights); term < least)
      std::tie(least, degree) = std::pair(term, j);
  for (int i = 0; i < radau_.stages(); ++i) {
    legendre_values(1 + 2 * radau_.nodes[i] * length / last_length_, values);
    for (Index j = 1; j <= degree && (degree > 1 || last_polynomial_.rows() == 2); ++j)
      add_multiple(values[j] - at_start[j], last_polynomial_.row(j), size, changes_.row(i));
  }
}

// An unknown without a rate takes the guide's values, and the others take its changes.
void Track::predict(const Matrix& guide, double share) {
  Matrix shares(radau_.stages() + 1, guide.rows());
  for (int i = 0; i <= radau_.stages(); ++i)
    legendre_values(i == 0 ? -1 : 2 * share * radau_.nodes[i - 1] - 1,
                    std::span(shares.row(i), guide.rows()));
  const Matrix values = product(shares, guide);
  Vector start = copy_of_row(values, 0);
  for (int i = 0; i < discretiser_.form.channels().unknowns; ++i)
    for (int id = 0; id < system_->patch_count() && !has_rate(i); ++id)
      for (int k = 0; k < std::ssize(system_->space(id).parts); ++k)
        std::ranges::copy(system_->coefficients(state_, id, k, i),
                          system_->coefficients(start, id, k, i).begin());
  changes_ = copy_of(values.view().block(1, 0, radau_.stages(), values.cols()));
  for (int i = 0; i < radau_.stages(); ++i) add_multiple(-1, start.data(), values.cols(), changes_.row(i));
}

void Track::find_rates(double length) {
  Matrix derivative = radau_.rates;
  for (double& entry : derivative.values()) entry /= length;
  rates_[0] = product(derivative, changes_);
  if (order_ < 2) return;
  Matrix changes = rates_[0];
  for (int i = 0; i < radau_.stages(); ++i) add_multiple(-1, rate_.data(), changes.cols(), changes.row(i));
  rates_[1] = product(derivative, changes);
}

Vector Track::stage(int index) const {
  Vector x = state_;
  add_multiple(1, changes_.row(index), changes_.cols(), x.data());
  return x;
}

Vector Track::stages_with_rates() const {
  const Index stages = changes_.rows(), size = changes_.cols();
  Vector x(stages * size * (1 + order_));
  double* to = x.data();
  for (Index j = 0; j < size; ++j)
    for (Index i = 0; i < stages; ++i) *to++ = state_[j] + changes_(i, j);
  for (int order = 0; order < order_; ++order)
    for (Index j = 0; j < size; ++j)
      for (Index i = 0; i < stages; ++i) *to++ = rates_[order](i, j);
  return x;
}

bool Track::has_factors_for(double length) const {
  const double ratio = shift_ * length / radau_.mean_shift;
  return ratio > 1 / policy.steps.shift_reach && ratio < policy.steps.shift_reach;
}

// A linear problem's shifts are powers of two, so that leaves are found again. With steady terms, so are the
// times.
bool Track::factorise(double from, double length) {
  const double wanted = radau_.mean_shift / length;
  if (!discretiser_.form.is_linear())
    shift_ = wanted;
  else if (!has_factors_for(length))
    shift_ = std::copysign(std::exp2(std::round(std::log2(std::abs(wanted)))), wanted);
  const int middle = radau_.stages() / 2, before = (radau_.stages() - 1) / 2;
  const Vector all = stages_with_rates();
  Vector state;
  for (std::size_t first = 0; first < all.size(); first += radau_.stages())
    state.push_back((all[first + middle] + all[first + before]) / 2);
  const bool is_steady = discretiser_.form.is_linear() && evolution_.has_steady_terms;
  ++factorisations_;
  linearised_ = from + (radau_.nodes[middle] + radau_.nodes[before]) / 2 * length;
  is_elliptic_ = system_->linearise(state, parameters_at(is_steady ? evolution_.first : linearised_));
  if (!is_elliptic_) shift_ = 0;
  return is_elliptic_;
}

Vector Track::columns_of(const Vector& stages) const {
  const Index width = radau_.to_columns.rows(), count = radau_.stages(), size = changes_.cols();
  Vector columns(size * width);
  multiply_nt({stages.data(), size, count, count}, radau_.to_columns, {columns.data(), size, width, width});
  return columns;
}

Matrix Track::stages_of(const Vector& columns) const {
  const Index width = radau_.from_columns.cols();
  Matrix stages(radau_.stages(), changes_.cols());
  multiply_nt(radau_.from_columns, {columns.data(), stages.cols(), width, width}, stages);
  return stages;
}

// From rest, only the first change tells how large an unknown is. In equilibrium that is rounding, or what a
// pressure's diagonal leaks.
void Track::complete(Vector& scales, const Vector& change) const {
  if (std::ranges::count(scales, 0.0) == 0) return;
  const Sizes sizes = system_->sizes(change), held = system_->sizes(state_);
  const bool has_constraint = discretiser_.form.channels().primal < std::ssize(scales);
  const double share = has_constraint ? policy.weak.faint_share : std::sqrt(policy.steps.rounding);
  for (std::size_t i = 0; i < scales.size(); ++i)
    if (scales[i] == 0)
      scales[i] = std::max({std::hypot(sizes.variations[i], sizes.means[i]),
                            policy.weak.faint_share * sizes.typical[i],
                            share * std::max(held.variations[i], held.typical[i])});
}

// The simplified Newton method: one Jacobian for all stages, with which their combinations decouple.
bool Track::iterate(double from, double to, Vector scales, Accuracy accuracy) {
  const double length = to - from, inset = 4 * DBL_EPSILON * std::max(std::abs(from), std::abs(to));
  std::vector<std::complex<double>> shifts = radau_.shifts;
  for (std::complex<double>& shift : shifts) shift /= length;
  Vector weights, all_weights;
  Mixing mixing(all_weights);
  double first = 0, last = 0, gain = 1;
  double forcing = is_exact_ ? 1e-13 : policy.steps.forcing;
  bool will_do = false;
  // Data may switch just at the end.
  const double within = length - std::copysign(std::min(8 * inset, std::abs(length) / 64), length);
  Vector times;
  for (const double node : radau_.nodes) times.push_back(from + node * within);
  for (int step = 0; step < policy.steps.most_newton_steps; ++step) {
    Vector columns = system_->precondition(columns_of(residuals(times)));
    const Matrix rough = stages_of(columns);
    if (step == 0) {
      complete(scales, copy_of_row(rough, radau_.stages() - 1));
      weights = weights_for(scales, true);
      all_weights = weights_for(scales, false);
    }
    const double size = largest_row(rough, weights);
    const auto wanted = [&](double change) {
      return std::min(accuracy.wanted, policy.steps.change_accuracy * change);
    };
    const double least = forcing * size;
    if (!std::isfinite(size)) return false;
    unfinished_ = ShiftedSolver(*system_, shift_, order_, weights, shifts)
                      .solve(columns, std::max(least, wanted(size + largest_row(changes_, weights))));
    if (!(unfinished_ <= 10 * std::max(least, accuracy.needed))) return false;
    const Matrix change = stages_of(columns);
    const double now = largest_row(change, all_weights);
    // A first correction of a constraint's multiplier leaves an error of its own, however good the rest was.
    // Mixing would take back part of the multiplier with it.
    if (step == 1 && now > policy.steps.divergence * last) mixing.forget();
    add_multiple(-1, is_exact_ ? change : mixing.step(change), changes_);
    find_rates(length);
    if (is_exact_ && std::isfinite(now)) return true;

    const double rate = step > 0 ? now / last : std::max(std::sqrt(contraction_) / 2, policy.steps.forcing);
    const bool contracts = rate < policy.steps.divergence;
    const double left = std::min(now / 3, contracts ? now * rate / (1 - rate) : INFINITY);
    // Once the needed accuracy is there, rounding may be what stops the iteration.
    const bool at_rounding = now < policy.steps.rounding * norm_of(state_.data(), weights);
    if (step < 2) first = now;
    if (!at_rounding || !will_do) contraction_ = step > 1 ? std::pow(now / first, 1.0 / (step - 1)) : rate;
    // A correction that happens to gain much on the modes that are there says nothing of fainter ones.
    gain *= std::clamp(rate, forcing, 1.0);
    if (step > 0)
      forcing =
          std::clamp(policy.steps.forcing_share * rate, policy.steps.forcing, policy.steps.loosest_forcing);
    unfinished_ = left;
    will_do = left < accuracy.needed;
    if (will_do &&
        (at_rounding || gain < accuracy.gain || left <= wanted(largest_row(changes_, all_weights))))
      return true;
    if (step > 0 && !contracts &&
        (step > 1 || !(now < policy.steps.setback * std::max(last, accuracy.needed))))
      break;
    last = now;
  }
  return will_do && is_fresh_;
}

// Corrections shrink by about the step's length times the change of the Jacobian since it was taken.
bool Track::are_stale(double to) const {
  return !is_exact_ && contraction_ * std::max(1.0, std::abs(length_ * (to - linearised_)) / staleness_) >
                           policy.steps.slow_contraction;
}

bool Track::try_step(double from, double to, const Vector& scales, Accuracy accuracy, const Matrix* guide) {
  const double length = length_ = to - from, tried = std::exchange(tried_length_, 0);
  for (is_fresh_ = !has_factors_for(length) || are_stale(to);; is_fresh_ = true) {
    if (guide != nullptr)
      predict(*guide, 1);
    else if (std::abs(length) <= std::abs(tried))
      predict(polynomial_, length / tried);
    else
      predict(length);
    find_rates(length);
    if (is_fresh_ && !factorise(from, length)) {
      // A prediction may overshoot the states at which the equations are elliptic.
      changes_ = Matrix(changes_.rows(), changes_.cols());
      find_rates(length);
      if (is_exact_ || !factorise(from, length)) return false;
    }
    staleness_ = std::abs(length) * std::max(std::abs(to - linearised_), std::abs(length) / 2);
    if (iterate(from, to, scales, accuracy)) break;
    contraction_ = 1;
    if (is_fresh_ || is_exact_) return false;
  }
  find_polynomial();
  tried_length_ = length;
  return true;
}

void Track::find_polynomial() {
  const int stages = radau_.stages();
  const Index size = changes_.cols();
  end_ = state_;
  add_multiple(1, changes_.row(stages - 1), size, end_.data());
  polynomial_ = Matrix(stages + 1, size);
  multiply(radau_.legendre.view().block(0, 1, stages + 1, stages), changes_, polynomial_);
  add_multiple(1, state_.data(), size, polynomial_.row(0));
  // The start of an unknown without a rate is then no value of it. It is moved so that the degree is one
  // less.
  for (int i = 0; i < discretiser_.form.channels().unknowns && !is_consistent_; ++i)
    for (int id = 0; id < system_->patch_count() && !has_rate(i); ++id)
      for (int k = 0; k < std::ssize(system_->space(id).parts); ++k) {
        const std::span<const double> own = system_->coefficients(state_, id, k, i);
        const Index first = own.data() - state_.data();
        const Vector top(polynomial_.row(stages) + first, polynomial_.row(stages) + first + own.size());
        for (int j = 0; j <= stages; ++j)
          add_multiple(-radau_.legendre(j, 0) / radau_.legendre(stages, 0), top.data(), std::ssize(top),
                       polynomial_.row(j) + first);
      }
}

bool Track::skips_a_law() const {
  const Laws& laws = discretiser_.form.laws();
  if (laws.empty()) return false;
  std::vector<Vector> states{state_};
  for (int i = 0; i < radau_.stages(); ++i) states.push_back(stage(i));
  return system_->share().any(system_->threads(), [&](int id) {
    for (int k = 0; k < std::ssize(system_->space(id).parts); ++k) {
      const Matrix at_end = system_->values(end_, id, k);
      const auto hides_in = [&](std::span<const Vector> some) {
        Matrix all(at_end.rows(), at_end.cols() * std::ssize(some));
        for (Index i = 0; i < std::ssize(some); ++i)
          add_multiple(1, system_->values(some[i], id, k),
                       all.view().block(0, i * at_end.cols(), at_end.rows(), at_end.cols()));
        return laws.hide(all, last_length_ == 0 ? 0 : at_end.cols());
      };
      // What a step of no length would miss too calls for no shorter one.
      if (hides_in(states) && !laws.hide(at_end) && !hides_in(std::array{end_, end_})) return true;
    }
    return false;
  });
}

Vector Track::high_pass(Vector x) const {
  for (int pass = 0; pass < policy.steps.filter_passes * (3 - order_); ++pass) {
    Vector terms(x.size());
    for (int order = 1; order <= order_; ++order)
      if (const Vector term = system_->rate_terms(x, order); !term.empty())
        add_multiple(std::pow(shift_, order), term.data(), std::ssize(term), terms.data());
    add_multiple(-1, system_->precondition(std::move(terms)).data(), std::ssize(x), x.data());
  }
  return x;
}

// The polynomial's defect at the start, solved for with the factors, is the amplitude of such modes (Hairer
// and Wanner, section IV.8). That of a velocity is divided by its frequency.
double Track::lost(double from, const Vector& scales) const {
  const Index size = std::ssize(state_);
  Vector x = state_;
  x.resize(size * (1 + order_));
  for (int i = 0; i < radau_.stages(); ++i) {
    double share = 1;
    for (const double node : radau_.nodes)
      share *= node == radau_.nodes[i] ? 1 : node / (node - radau_.nodes[i]);
    for (int j = 0; j < order_; ++j) add_multiple(share, rates_[j].row(i), size, &x[(1 + j) * size]);
  }
  const Vector weights = weights_for(scales, true);
  const Vector defect =
      high_pass(system_->precondition(system_->residual(x, parameters_at(from + 1e-9 * length_))));
  double squares = std::pow(norm_of(defect.data(), weights), 2);
  if (order_ == 2) {
    Vector velocity = rate_;
    add_multiple(-1, &x[size], size, velocity.data());
    velocity = high_pass(std::move(velocity));
    if (Vector inertia = system_->rate_terms(velocity, 2); !inertia.empty()) {
      inertia = system_->precondition(std::move(inertia));
      for (Index j = 0; j < size; ++j) squares += weights[j] * velocity[j] * inertia[j];
    }
  }
  return policy.steps.filter_loss * std::sqrt(std::abs(squares));
}

void Track::accept() {
  state_ = end_;
  rate_ = copy_of_row(rates_[0], radau_.stages() - 1);
  last_polynomial_ = polynomial_;
  last_length_ = length_;
  tried_length_ = 0;
  is_consistent_ = true;
}

}  // namespace jetspan::detail::weak
