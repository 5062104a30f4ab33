#include "nn/levenberg_marquardt.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/ridge_qr.h"

namespace jetspan::detail {
namespace {

/// Below the first, rounding in J'J outweighs the damping, and below the second, rounding in J does. Above
/// the third, steps are lost in rounding.
constexpr double least_damping = 1e-17, least_sharp_damping = 1e-30, most_damping = 1e8;

/// a + factor * b.
std::vector<double> plus(std::vector<double> a, double factor, std::span<const double> b) {
  add_multiple(factor, b.data(), std::ssize(a), a.data());
  return a;
}

/// Anderson's mixing: of the last few results of an iteration, the affine combination whose defects cancel
/// best.
class Mixer {
 public:
  std::vector<double> mix(std::vector<double> result, std::vector<double> defect) {
    constexpr std::size_t memory = 8;
    std::vector<double> mixed = result;
    if (const Index count = std::ssize(past_); count > 0) {
      Matrix rows(std::ssize(defect), count + 1);
      for (Index i = 0; i < rows.rows(); ++i) {
        for (Index j = 0; j < count; ++j) rows(i, j) = defect[i] - past_[j].defect[i];
        rows(i, count) = defect[i];
      }
      RidgeQr qr(count);
      qr.add_rows(rows);
      const std::vector<double> shares = qr.solve(1e-8 * qr.norm());
      for (Index j = 0; j < count; ++j)
        mixed = plus(std::move(mixed), shares[j], plus(past_[j].result, -1, result));
    }
    if (past_.size() == memory) past_.pop_front();
    past_.push_back({std::move(result), std::move(defect)});
    return mixed;
  }

 private:
  struct Iterate {
    std::vector<double> result, defect;
  };
  std::deque<Iterate> past_;
};

}  // namespace

bool LevenbergMarquardt::step(std::span<double> x) {
  const Trial start = evaluate({x.begin(), x.end()});
  loss_ = start.loss;
  if (relative_damping_ < 10 * least_damping && !is_sharp_) is_sharp_ = problem_.sharpen();
  const double trace = problem_.linearize(x), first_damping = relative_damping_;
  if (!(loss_ > 0 && trace > 0 && std::isfinite(loss_ + trace))) return false;

  for (double growth = 2; relative_damping_ < most_damping; growth *= 2) {
    ++factorizations_;
    if (problem_.factor(relative_damping_ * trace)) {
      if (const Trial trial = try_step(start); trial.loss < start.loss) {
        std::ranges::copy(trial.x, x.begin());
        loss_ = trial.loss;
        // Damping that falls as the loss does keeps the convergence quadratic (Yamashita and Fukushima).
        if (relative_damping_ == first_damping)
          relative_damping_ = std::max(relative_damping_ * std::min(0.5, loss_ / start.loss),
                                       is_sharp_ ? least_sharp_damping : least_damping);
        return true;
      }
    }
    relative_damping_ *= growth;
  }
  relative_damping_ = first_damping;
  return false;
}

LevenbergMarquardt::Trial LevenbergMarquardt::evaluate(std::vector<double> x) {
  Trial trial{std::move(x), std::vector<double>(problem_.residual_count())};
  problem_.residuals(trial.x, trial.residuals);
  trial.loss = squared_norm(trial.residuals);
  return trial;
}

// The path x + t v + t^2 a / 2 has v = -H^-1 J' r and a = -H^-1 J' r_vv, with H the damped matrix.
LevenbergMarquardt::Trial LevenbergMarquardt::try_step(const Trial& start) {
  constexpr double h = 0.1;
  std::vector<double> velocity(start.x.size()), acceleration(start.x.size());
  problem_.solve(start.residuals, velocity);
  const std::vector<double> ahead = evaluate(plus(start.x, h, velocity)).residuals,
                            behind = evaluate(plus(start.x, -h, velocity)).residuals;
  std::vector<double> promised = start.residuals, curvature(ahead.size());
  for (std::size_t i = 0; i < ahead.size(); ++i) {
    promised[i] += (ahead[i] - behind[i]) / (2 * h);
    curvature[i] = (ahead[i] - 2 * start.residuals[i] + behind[i]) / (h * h);
  }
  problem_.solve(curvature, acceleration);

  // A correction as large as the step means that the expansion has failed.
  std::vector<double> end = plus(start.x, 1, velocity);
  if (squared_norm(problem_.hidden(acceleration)) <= squared_norm(problem_.hidden(velocity)))
    end = plus(std::move(end), 0.5, acceleration);
  Trial best = evaluate(std::move(end));
  if (!std::isfinite(best.loss)) return best;
  correct(promised, best);
  if (std::vector<double> x = best.x; problem_.project(x))
    if (Trial projected = evaluate(std::move(x)); projected.loss < best.loss) return projected;
  return best;
}

// It ends with nine tenths of the promised gain, or after two steps in a row that close less than a tenth of
// the gap.
void LevenbergMarquardt::correct(std::span<const double> promised, Trial& best) {
  const double aim = squared_norm(promised);
  Mixer mixer;
  Trial present = best;
  std::vector<double> move(best.x.size());
  for (int k = 0, idle = 0; k < corrections_ && idle < 2 && best.loss - aim >= 0.1 * (loss_ - aim); ++k) {
    std::vector<double> defect = plus(std::move(present.residuals), -1, promised);
    problem_.solve(defect, move);
    present = evaluate(mixer.mix(plus(std::move(present.x), 1, move), std::move(defect)));
    if (!std::isfinite(present.loss)) return;
    idle = best.loss - present.loss > 0.1 * (best.loss - aim) ? 0 : idle + 1;
    if (present.loss < best.loss) best = present;
  }
}

}  // namespace jetspan::detail
