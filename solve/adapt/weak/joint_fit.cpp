#include "solve/adapt/weak/joint_fit.h"

#include <numeric>

#include "linalg/product.h"

namespace jetspan::detail::weak {

JointFit::JointFit(const System& system, std::vector<Vector> states, Vector scales)
    : system_(system),
      states_(std::move(states)),
      scales_(std::move(scales)),
      sampled_(system.patch_count()) {}

// Every rank must come to the same plan, and has the rules of only its own patches.
const std::vector<JointFit::Sampled>& JointFit::parts_of(int patch) {
  if (!sampled_[patch].empty()) return sampled_[patch];
  constexpr double rough_accuracy = 1e-3;
  const PatchSpace& space = system_.space(patch);
  const bool is_shared = system_.share().ranks() > 1;
  const std::vector<Points> rules =
      is_shared ? space.partition->rules({space.degree + 2, rough_accuracy}).volumes : std::vector<Points>();
  for (int k = 0; k < std::ssize(space.parts); ++k) {
    const PartSpace& part = space.parts[k];
    Matrix coefficients(std::ssize(states_) * std::ssize(scales_), part.basis.size());
    for (Index row = 0; const Vector& state : states_)
      for (int i = 0; i < std::ssize(scales_); ++i, ++row)
        if (const std::span<const double> own = system_.coefficients(state, patch, k, i); scales_[i] > 0)
          add_multiple(1 / scales_[i], own.data(), std::ssize(own), coefficients.row(row));
    sampled_[patch].push_back({is_shared ? rules[k] : part.samples.points,
                               is_shared ? product(coefficients, part.basis.at(rules[k]))
                                         : product(coefficients, *part.samples.values),
                               part.zone, space.degree});
  }
  return sampled_[patch];
}

Matrix JointFit::misses(std::span<const int> patches, const Brick& whole, int highest) {
  const int dimension = system_.form().channels().dimension;
  std::map<int, std::vector<const Sampled*>> zones;
  double filled = 0;
  for (const int id : patches) {
    for (const Sampled& part : parts_of(id)) zones[part.zone].push_back(&part);
    const Partition& partition = *system_.space(id).partition;
    filled += partition.is_whole() ? partition.brick().measure() : 0;
  }
  const bool is_box = zones.size() == 1 && filled > (1 - 1e-12) * whole.measure();

  Matrix squares(std::ssize(states_), highest + 1);
  for (const auto& [zone, parts] : zones) {
    Points rule{dimension};
    int degree = 0;  // That the points can tell from lower ones.
    for (const Sampled* part : parts) {
      rule.append(part->rule);
      degree = std::max(degree, is_box ? highest : std::min(highest, part->degree + 1));
    }
    Matrix rest(parts[0]->values.rows(), rule.size()), functions;
    for (Index first = 0; const Sampled* part : parts) {
      add_multiple(1, part->values, rest.view().block(0, first, rest.rows(), part->rule.size()));
      first += part->rule.size();
    }
    if (is_box)
      functions = Polynomials::on_brick(whole, dimension, degree).at(rule);
    else
      Polynomials::on_rule(rule, whole, degree, functions);

    const double volume = std::reduce(rule.weights.begin(), rule.weights.end());
    Matrix coefficients = weighted_product(rest, rule.weights, functions);
    for (double& entry : coefficients.values()) entry /= volume;
    multiply(coefficients, functions, rest, Update::subtract);
    for (Index row = 0; row < rest.rows(); ++row) {
      double missed = 0;
      for (Index q = 0; q < rule.size(); ++q) missed += rule.weights[q] * rest(row, q) * rest(row, q);
      for (int d = 0; d <= highest; ++d) {
        const Index kept = std::min(coefficients.cols(), Polynomials::count(dimension, d));
        const double* left_out = coefficients.row(row) + kept;
        squares(row / std::ssize(scales_), d) +=
            missed + volume * dot(left_out, left_out, coefficients.cols() - kept);
      }
    }
  }
  for (double& entry : squares.values()) entry = std::sqrt(entry / system_.volume());
  return squares;
}

}  // namespace jetspan::detail::weak
