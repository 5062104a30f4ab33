#include "solve/adapt/least_squares/estimator.h"

#include <algorithm>

#include "solve/adapt/least_squares/reference_mesh.h"
#include "solve/forms/policy.h"
#include "solve/solution/past.h"

namespace jetspan::detail::least_squares {
namespace {

void append(std::vector<Patch>& patches, const Field& field) {
  patches.insert(patches.end(), field.patches().begin(), field.patches().end());
}

}  // namespace

Estimator::Estimator(const Operators& operators, std::vector<int> tangent_parameters, double tolerance)
    : operators_(operators),
      tangent_parameters_(std::move(tangent_parameters)),
      tangents_(tangent_parameters_.size()),
      estimate_(operators.model, tolerance),
      tangent_squares_(std::ssize(tangent_parameters_), operators.model.unknown_count()),
      balances_(operators.conditions.size() + operators.model.equations.size()) {}

void Estimator::add(LevelSolution& level, std::optional<int> slab_axis) {
  Context& context = level.space->context;
  level.newton.linearisation.reset();
  Past* const past = operators_.model.past.get();
  const Past::AsReference reading(past);
  const ReferenceMesh mesh = reference_mesh(*level.space, level.assessments, slab_axis);
  Subproblem subproblem = level.space->subproblem;
  subproblem.parameters = level.newton.iterate.parameters;
  if (subproblem.past != nullptr) subproblem.past = &last_reference_;
  const Discretisation space(context, subproblem, mesh.mesh);
  const Iterate answer = space.sample(guess_from(level.field));

  Residuals residuals = space.residuals(answer);
  Iterate reference = space.zero();
  const bool finite = residuals.finite;
  std::vector<LocalScales> scales(space.elements.size());
  if (finite) {
    const Linearisation linearisation(space, residuals, level.typical);
    reference = linearisation.corrected(answer, residuals);
    last_tangents_ = solve_tangents(space, linearisation, residuals);
    if (residuals = space.residuals(reference); residuals.finite)
      reference = linearisation.corrected(reference, residuals);
    scales = linearisation.scales();
  }

  const double safety = !finite                            ? INFINITY
                        : mesh.has_non_smooth_cells        ? policy.estimate.non_smooth_safety
                        : operators_.model.dimension() > 2 ? policy.estimate.solid_safety
                                                           : policy.estimate.safety;
  const std::size_t first = patch_errors_.size();
  patch_errors_.resize(first + level.assessments.size());
  for (Index id = 0; id < std::ssize(space.elements); ++id)
    patch_errors_[first + mesh.origins[id]].add(
        estimate_.add(space.values(answer, id), space.values(reference, id),
                      space.elements[id].blocks[0].points.weights, scales[id].unknowns, safety));

  last_reference_ = space.field(reference);
  if (past != nullptr) past->add(level.field, last_reference_);
  append(answer_, level.field);
  if (!tangent_parameters_.empty()) append(reference_, last_reference_);
  answer_parameters_ = level.newton.iterate.parameters;
  reference_parameters_ = reference.parameters;
  add_assessments(level);
}

std::vector<Field> Estimator::solve_tangents(const Discretisation& space, const Linearisation& linearisation,
                                             const Residuals& residuals) {
  std::vector<Field> fields;
  for (Index j = 0; j < std::ssize(tangent_parameters_); ++j) {
    Linearisation::RightHandSide rhs = linearisation.rhs_of_parameter(residuals, tangent_parameters_[j]);
    for (std::size_t id = 0; id < space.elements.size(); ++id)
      for (std::size_t b = 0; b < space.elements[id].blocks.size(); ++b) {
        const Block& block = space.elements[id].blocks[b];
        if (block.kind == Block::Kind::start)
          rhs.blocks[id][b] = block.symbol(residuals.partials[id][b])
                                  .apply(last_tangents_[j].evaluate(block.points, block.form->slots));
      }
    const Iterate tangent = space.from_amplitudes(linearisation.solve(rhs).amplitudes, {});
    const std::vector<Moments> moments = space.moments(tangent);
    for (Index k = 0; k < std::ssize(moments); ++k)
      tangent_squares_(j, k) += moments[k].squares + moments[k].weight * moments[k].mean * moments[k].mean;
    append(tangents_[j], fields.emplace_back(space.field(tangent)));
  }
  return fields;
}

void Estimator::add_assessments(const LevelSolution& level) {
  worsts_.push_back({level.indicator(), worst_of(level.assessments).worst_point, level.typical});
  double pollution = 0;
  for (const Assessment& assessment : level.assessments) pollution += assessment.pollution;
  pollution_ = std::max(pollution_, pollution);
  for (std::size_t id = 0; id < level.assessments.size(); ++id) {
    const Assessment& assessment = level.assessments[id];

    const double volume = volume_share(operators_.model.domain, level.space->elements[id].cell.box);
    residual_squares_ += volume * assessment.equation_indicator * assessment.equation_indicator;
    volume_ += volume;
    for (std::size_t c = 0; c < balances_.size(); ++c) {
      balances_[c].residual += assessment.balances[c].residual;
      balances_[c].terms += assessment.balances[c].terms;
    }
  }
}

Result Estimator::result() const {
  if (answer_.empty()) return {};
  Result result{.indicator = 0, .residual = std::sqrt(residual_squares_ / volume_)};
  const std::vector<Moments>& moments = estimate_.moments();
  for (const Worst& worst : worsts_) {
    double share = 0;  // A slab in which the solution is still tiny has had a stricter scale than it needs.
    for (std::size_t k = 0; k < moments.size(); ++k)
      share = std::max(share,
                       moments[k].spread() > worst.typical[k] ? worst.typical[k] / moments[k].spread() : 1);
    if (share * worst.indicator < result.indicator) continue;
    result.indicator = share * worst.indicator;
    result.worst_point = worst.point;
  }
  result.errors = estimate_.errors();
  for (double& error : result.errors) error += pollution_;
  std::vector<Patch> patches = answer_;
  for (std::size_t id = 0; id < patches.size(); ++id)
    patches[id].error = estimate_.density(patch_errors_[id]);
  result.sensitivities = tangent_squares_;
  for (Index j = 0; j < tangent_squares_.rows(); ++j)
    for (Index k = 0; k < tangent_squares_.cols(); ++k)
      result.sensitivities(j, k) = std::sqrt(tangent_squares_(j, k)) / estimate_.norm(k);
  result.modes.push_back({Field(std::move(patches)), answer_parameters_});
  result.reference = {Field(reference_), reference_parameters_};
  for (const std::vector<Patch>& tangent : tangents_) result.tangents.emplace_back(tangent);
  for (std::size_t c = 0; c < balances_.size(); ++c) {
    if (!(balances_[c].residual > result.imbalance * balances_[c].terms)) continue;
    result.imbalance = balances_[c].residual / balances_[c].terms;
    result.unmet = c < operators_.conditions.size() ? operators_.conditions[c].condition : nullptr;
  }
  if (result.imbalance > policy.verdict.named_imbalance)
    for (double& error : result.errors) error = std::max(error, result.imbalance);
  return result;
}

}  // namespace jetspan::detail::least_squares
