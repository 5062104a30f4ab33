#include "solve/adapt/weak/indicators.h"

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// How one unknown's coefficients on one part fall off.
class Tail {
 public:
  Tail(const PartSpace& part, std::span<const double> coefficients) : part_(part), c_(coefficients) {
    std::vector<double> norms;
    for (Index first = 0; first < std::ssize(c_); first = part.basis.size(degree_)) {
      const Index count = part.basis.size(++degree_) - first;
      norms.push_back(std::sqrt(dot(&c_[first], &c_[first], count)));
    }
    // Degrees go in pairs, since a symmetric function lacks every other one.
    const auto pair = [&](int g) { return std::hypot(norms[g], g > 1 ? norms[g - 1] : 0); };
    const int gap = degree_ > 6 ? 3 : degree_ > 3 ? 2 : 1;
    const double rounding = 1e-15 * std::sqrt(dot(c_.data(), c_.data(), std::ssize(c_)));
    decay = std::clamp(std::pow(pair(degree_) / std::max(pair(degree_ - gap), 1e-300), 1.0 / gap), 0.02, 1.0);
    if (degree_ == 2)
      decay = std::clamp(norms[2] / std::max(norms[1], 1e-300), 0.02, 1.0);  // Too few for pairs.
    if (pair(degree_) < 10 * rounding) decay = std::min(decay, policy.weak.rough_at_edge);
    top_ = degree_ == 2 || norms[degree_] >= decay * norms[degree_ - 1] ? degree_ : degree_ - 1;
    factor_ = std::pow(decay, degree_ + 1 - top_);
    squares = part.volume * std::pow(factor_ * norms[top_], 2);
  }

  /// For each axis, the integral of the square of the derivative of the degrees that are left out.
  Vector3 slopes() const {
    Vector3 result{};
    const Index first = part_.basis.size(top_ - 1), count = part_.basis.size(top_) - first;
    for (const int axis : all_axes) {
      const Matrix& derivative = part_.derivatives[axis];
      for (Index row = 0; row < std::min(first, derivative.rows()); ++row)
        result[axis] +=
            part_.volume * std::pow(factor_ * dot(derivative.row(row) + first, &c_[first], count), 2);
    }
    return result;
  }

  /// The centroid of the square of the last degrees, weighted alike.
  Vector3 lean() const {
    const Matrix& values = *part_.samples.values;
    const Points& points = part_.samples.points;
    std::vector<double> sum(points.size());
    for (int g = std::max(2, degree_ - 2); g <= degree_; ++g)
      for (Index j = part_.basis.size(g - 1); j < part_.basis.size(g); ++j)
        add_multiple(c_[j] * std::pow(decay, degree_ - g), values.row(j), points.size(), sum.data());
    Vector3 moments{};
    const Vector3 center = part_.hull.center();
    double total = 1e-300;
    for (Index i = 0; i < points.size(); ++i) {
      const double weight = points.weights[i] * sum[i] * sum[i];
      total += weight;
      for (int axis = 0; axis < points.dimension; ++axis)
        moments[axis] += weight * 2 * (points[i][axis] - center[axis]) / part_.hull.width(axis);
    }
    return {moments[0] / total, moments[1] / total, moments[2] / total};
  }

  double decay = 1;
  double squares = 0;  ///< The integral of the square of the degrees that are left out.

 private:
  const PartSpace& part_;
  std::span<const double> c_;
  int degree_ = -1, top_ = 0;
  double factor_ = 1;
};

/// For each primal unknown, the jumps, with the energy of the degrees that are left out added.
std::vector<Element::Jumps> roughness(const System& system, int id, const Vector& x,
                                      std::optional<std::span<const double>> parameters) {
  const Element& element = system.element(id);
  std::vector<Element::Jumps> jumps = element.jumps(system.gather(x, id), parameters);
  for (int i = 0; i < std::ssize(jumps); ++i)
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k) {
      const Vector3 slopes = Tail(system.space(id).parts[k], system.coefficients(x, id, k, i)).slopes();
      for (const int axis : all_axes)
        jumps[i].energy += element.coefficients(k).stiffness(i, moved({}, axis, 1)) * slopes[axis];
    }
  return jumps;
}

/// What the rule's errors do to the mean of the solution that the adjoint solution stands for.
double aliasing_pollution(const System& system, int id, const Vector& x, const Vector& parameters,
                          const Vector& adjoint) {
  const Matrix errors = system.element(id).aliasing(system.gather(x, id), parameters);
  const Channels& channels = system.form().channels();
  double total = 0;
  for (int k = 0; k < errors.rows(); ++k)
    for (int i = 0; i < channels.unknowns; ++i) {
      const PartSpace& part = system.space(id).parts[k];
      const std::span<const double> c = system.coefficients(adjoint, id, k, i);
      total += errors(k, i) * std::sqrt(part.volume * dot(c.data(), c.data(), std::ssize(c)));
      for (int axis = 0; axis < channels.dimension && i < channels.primal; ++axis) {
        Vector slope(part.derivatives[axis].rows());
        multiply_by_dots(part.derivatives[axis], {c.data(), std::ssize(c), 1, 1}, column_of(slope));
        total += errors(k, channels.gradient(i, axis)) *
                 std::sqrt(part.volume * dot(slope.data(), slope.data(), std::ssize(slope)));
      }
    }
  return total;
}

void normalise(Vector3& blame) {
  const double most = std::max(std::ranges::max(blame), 1e-300);
  for (double& share : blame) share /= most;
}

/// A layer that is far too thin for a patch leaves it smooth, and shows only as a jump on the boundary.
void blame_layer(const Element::Jumps& jumps, PatchIndicator& indicator) {
  indicator.decay = 1;
  indicator.must_split = true;
  for (const int axis : all_axes) {
    const auto [low, high] = jumps.facing[axis];
    indicator.blame[axis] = low + high;
    indicator.lean[axis] = low + high > 0 ? (high - low) / (low + high) : 0;
  }
  normalise(indicator.blame);
}

/// `weights` take the integral of each unknown's square to the square of a relative error.
void describe(const System& system, int id, const Vector& x, std::span<const double> weights,
              std::span<const Element::Jumps> jumps, PatchIndicator& indicator) {
  const PatchSpace& space = system.space(id);
  std::optional<Tail> worst;
  const PartSpace* worst_part = nullptr;
  double largest = -1;
  for (int k = 0; k < std::ssize(space.parts); ++k) {
    for (int i = 0; i < std::ssize(weights); ++i) {
      const Tail tail(space.parts[k], system.coefficients(x, id, k, i));
      if (!(weights[i] * tail.squares > largest)) continue;
      largest = weights[i] * tail.squares;
      worst.emplace(tail);
      worst_part = &space.parts[k];
    }
    for (int axis = 0; axis < system.form().channels().dimension; ++axis)
      indicator.wave_degrees[axis] =
          std::max(indicator.wave_degrees[axis], system.element(id).coefficients(k).free(axis).wavenumber *
                                                     space.parts[k].hull.width(axis) / 2);
  }
  if (!worst) return;
  indicator.decay = worst->decay;
  indicator.hull = worst_part->hull;
  indicator.blame = worst->slopes();
  for (const int axis : all_axes) indicator.blame[axis] *= std::pow(indicator.hull.width(axis), 2);
  normalise(indicator.blame);
  if (indicator.decay > policy.weak.rough_at_edge) indicator.lean = worst->lean();
  for (int i = 0; i < std::ssize(jumps); ++i) {
    double outside = 0;
    for (const auto& [low, high] : jumps[i].facing) outside += low + high;
    if (!(weights[i] * outside > policy.weak.layer_ratio * largest) || outside < 0.5 * jumps[i].squares)
      continue;
    largest = weights[i] * outside / policy.weak.layer_ratio;
    blame_layer(jumps[i], indicator);
  }
}

/// Only a face of the patch can be graded towards.
Element::Sides hidden_layers(const System& system, int id, const Vector& x, const Vector& parameters,
                             std::span<const double> slopes) {
  const PatchSpace& space = system.space(id);
  const Element& element = system.element(id);
  Element::Sides layers{};
  std::optional<Element::Sides> misses;
  for (int k = 0; k < std::ssize(space.parts); ++k)
    for (const int axis : all_axes)
      for (const int end : {0, 1}) {
        const double steepness = element.coefficients(k).free(axis).steepness[end];
        if (steepness * space.partition->brick().width(axis) < 2 * layer_depths(space.degree)) continue;
        if (!misses) misses = element.slope_misses(system.gather(x, id), parameters, slopes);
        if ((*misses)[axis][end] > policy.weak.slope_miss)
          layers[axis][end] = std::max(layers[axis][end], steepness);
      }
  return layers;
}

}  // namespace

double layer_depths(int degree) { return std::max(1.0, policy.weak.held_layer * degree * degree); }

double Indicators::local_total() const {
  double squares = 0;
  for (const PatchIndicator& patch : patches) squares += patch.local * patch.local;
  return std::sqrt(squares);
}

double Indicators::total() const {
  double sum = local_total();
  for (const PatchIndicator& patch : patches) sum += patch.pollution;
  return sum;
}

double Indicators::share(int patch, double local_total) const {
  return patches[patch].pollution + (local_total > 0 ? std::pow(patches[patch].local, 2) / local_total : 0);
}

void Indicators::include(const Indicators& other) {
  const double own = local_total(), others = other.local_total();
  for (int id = 0; id < std::ssize(patches); ++id)
    if (other.share(id, others) > share(id, own)) patches[id] = other.patches[id];
  for (std::size_t i = 0; i < by_unknown.size(); ++i)
    by_unknown[i] = std::max(by_unknown[i], other.by_unknown[i]);
}

Indicators in_squares(std::span<const Indicators> all, double weight) {
  Indicators sum = all[0];
  for (std::size_t id = 0; id < sum.patches.size(); ++id) {
    double norm = 0;
    for (const Indicators& one : all) {
      norm = std::hypot(norm, one.patches[id].local);
      if (one.patches[id].local > sum.patches[id].local) sum.patches[id] = one.patches[id];
    }
    sum.patches[id].local = std::sqrt(weight) * norm;
  }
  return sum;
}

namespace {

/// The errors on the patches themselves, and the scales that they are relative to.
class LocalErrors {
 public:
  LocalErrors(const System& system, const Vector& x, const std::optional<Vector>& parameters)
      : sizes(system.sizes(x)),
        jumps(system.patch_count()),
        system_(system),
        x_(x),
        count_(system.form().channels().unknowns) {
    squares_ = system.collect([&](int id) {
      Vector squares(count_);
      if (parameters) jumps[id] = roughness(system, id, x, *parameters);
      for (int i = 0; i < count_; ++i) {
        for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
          squares[i] += Tail(system.space(id).parts[k], system.coefficients(x, id, k, i)).squares;
        if (i < std::ssize(jumps[id])) squares[i] = std::max(squares[i], jumps[id][i].squares);
      }
      return squares;
    });
    // An unknown whose variation is no more than its error may be zero, and is measured by what it balances.
    for (int i = 0; i < count_; ++i) {
      double squares = 0;
      for (int id = 0; id < system.patch_count(); ++id) squares += squares_[id][i] / system.volume();
      errors.push_back(std::sqrt(squares));
      is_faint.push_back(sizes.variations[i] <
                         policy.weak.error_margin * errors[i] + policy.estimate.rounding * sizes.typical[i]);
      scales.push_back(
          std::max(sizes.variations[i], is_faint[i] ? policy.weak.faint_share * sizes.typical[i] : 0));
    }
  }

  /// By the scales as they now are, which may be raised for unknowns that the tolerance is not for. Without
  /// pollution.
  Indicators indicators(const std::vector<bool>& ignored, bool waives = false) {
    Indicators result{std::vector<PatchIndicator>(system_.patch_count())};
    for (int i = 0; i < count_; ++i) {
      result.by_unknown.push_back(scales[i] > 0 ? errors[i] / scales[i] : 0);
      if (waives && system_.form().waives(i)) scales[i] = std::max(scales[i], sizes.typical[i]);
      weights.push_back(scales[i] > 0 && !ignored[i] ? 1 / (scales[i] * scales[i] * system_.volume()) : 0);
    }
    std::vector<double> defects(system_.patch_count());
    system_.for_patches([&](int id) {
      PatchIndicator& indicator = result.patches[id];
      const Brick& brick = system_.space(id).partition->brick();
      double thinnest = 1;
      for (int axis = 0; axis < system_.form().channels().dimension; ++axis)
        thinnest = std::min(thinnest, brick.width(axis) / system_.bounds().width(axis));
      defects[id] = system_.space(id).defect * std::sqrt(thinnest);
      const Laws& laws = system_.form().laws();
      for (int k = 0; k < std::ssize(system_.space(id).parts) && !laws.empty(); ++k)
        if (laws.hide(system_.values(x_, id, k)))
          defects[id] =
              std::max(defects[id], std::sqrt(system_.space(id).parts[k].volume / system_.volume()));
      indicator.local = std::hypot(std::sqrt(dot(weights.data(), squares_[id].data(), count_)), defects[id]);
      describe(system_, id, x_, weights, jumps[id], indicator);
      if (defects[id] > 0.7 * indicator.local)
        indicator = {indicator.local, 0, 1, true, {1, 1, 1}, {}, brick};
    });
    system_.share().exchange(result.patches);
    system_.share().exchange(defects);
    result.defect = std::ranges::max(defects);
    result.scales = scales;
    return result;
  }

  Sizes sizes;
  std::vector<std::vector<Element::Jumps>> jumps;  ///< By patch.
  Vector errors, scales, weights;                  ///< By unknown.
  std::vector<bool> is_faint;

 private:
  const System& system_;
  const Vector& x_;
  int count_;
  std::vector<Vector> squares_;  ///< By patch and unknown.
};

}  // namespace

Indicators find_indicators(const System& system, const Vector& x, const Vector& probe,
                           const std::vector<bool>& ignored, Measure measure) {
  const Channels& channels = system.form().channels();
  std::optional<PhaseTimer> timer(std::in_place, system.budget().monitor, "indicators");
  const Vector parameters = system.parameters(x);
  LocalErrors local(system, x, parameters);
  const Sizes& sizes = local.sizes;
  Vector slopes, source = x;
  double norm = 0;
  for (int i = 0; i < system.form().mode_size(); ++i)
    norm = std::hypot(norm, sizes.variations[i], sizes.means[i]);
  for (int i = 0; i < channels.unknowns; ++i) {
    double& scale = local.scales[i];
    if (measure == Measure::together) scale = i < system.form().mode_size() ? norm : 0;
    slopes.push_back(policy.weak.typical_slope * std::max(scale, local.is_faint[i] ? sizes.typical[i] : 0) /
                     system.length());
    for (int id = 0; id < system.patch_count(); ++id)
      for (int k = 0; k < std::ssize(system.space(id).parts); ++k) {
        const std::span<double> own = system.coefficients(source, id, k, i);
        own[0] -= sizes.means[i];
        add_multiple(scale, system.coefficients(probe, id, k, i).data(), std::ssize(own), own.data());
      }
  }
  Indicators result = local.indicators(ignored, true);
  timer.reset();
  const Vector adjoint = system.precondition(system.load(source, local.weights), Side::transposed);

  timer.emplace(system.budget().monitor, "indicators");
  system.for_patches([&](int id) {
    PatchIndicator& indicator = result.patches[id];
    const std::vector<Element::Jumps> dual = roughness(system, id, adjoint, std::nullopt);
    for (std::size_t i = 0; i < dual.size(); ++i)
      indicator.pollution += std::sqrt(dual[i].energy) * std::sqrt(local.jumps[id][i].energy);
    indicator.pollution += aliasing_pollution(system, id, x, parameters, adjoint);
    indicator.layers = hidden_layers(system, id, x, parameters, slopes);
  });
  system.share().exchange(result.patches);
  return result;
}

Indicators find_local_indicators(const System& system, const Vector& x,
                                 const std::optional<Vector>& parameters, const Vector& least_scales,
                                 const std::vector<bool>& ignored) {
  const PhaseTimer timer(system.budget().monitor, "indicators");
  LocalErrors local(system, x, parameters);
  for (std::size_t i = 0; i < least_scales.size(); ++i)
    local.scales[i] = std::max(local.scales[i], least_scales[i]);
  return local.indicators(ignored);
}

}  // namespace jetspan::detail::weak
