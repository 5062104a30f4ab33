#include "solve/drivers/weak/engine.h"

#include "core/sampling.h"
#include "solve/adapt/weak/plan.h"
#include "solve/forms/policy.h"
#include "solve/solution/moments.h"

namespace jetspan::detail::weak {
namespace {

Mesh mesh_of(Budget& budget, const Model& model, const Arrangement& arrangement) {
  flux_form_of(model);
  const PhaseTimer timer(budget.monitor, "first mesh");
  Mesh mesh = first_mesh(arrangement, first_degree(model.dimension(), budget.options.tolerance),
                         budget.threads, [&] { budget.check_time(); });
  if (mesh.patches.size() < 2) throw Unsuitable{"the domain is too small for patches"};
  return mesh;
}

Vector3 sample_of(const Mesh& mesh) { return mesh.patches[0].partition->parts()[0].witness; }

/// A condition on one unknown, at one of its points, as a function of a constant value of that unknown.
struct Sampled {
  std::shared_ptr<const Formula> formula;  ///< The residual, and its derivative by the value.
  Vector3 point, normal;
  int unknown = 0;
  bool has_slopes = false;

  std::array<double, 2> at(double value, const Vector& parameters) const {
    std::vector<double> results;
    formula->run(
        {point, normal, parameters, [&](Slot slot) { return slot.derivative.order() == 0 ? value : 0; }},
        results);
    return {formula->output(results, 0), formula->output(results, 1)};
  }

  /// The value at which the residual has passed zero by `load`, by Newton's method from 1, if that finds one.
  std::optional<double> root(double load, const Vector& parameters) const {
    double value = 1;
    for (int step = 0; step < 200; ++step) {
      const auto [residual, slope] = at(value, parameters);
      const double change = (residual - std::copysign(load, slope)) / slope;
      if (!std::isfinite(value -= change)) break;
      if (std::abs(change) <= 1e-9 * std::abs(value)) return value;
    }
    return std::nullopt;
  }
};

std::vector<Sampled> sample_conditions(const Model& model) {
  std::vector<Sampled> samples;
  Graph graph = model.graph;
  Random random(1);
  for (std::size_t k = 0; k < model.conditions.size(); ++k) {
    const NodeId residual = flux_form_of(model).conditions[k];
    const std::vector<Slot> slots = graph.slots({&residual, 1});
    const auto is_other = [&](Slot slot) { return slot.unknown != slots[0].unknown; };
    if (slots.empty() || slots[0].unknown >= model.unknown_count() || std::ranges::any_of(slots, is_other) ||
        model.conditions[k].locus.kind == Locus::Kind::once)
      continue;
    const bool has_slopes = std::ranges::any_of(slots, [](Slot slot) { return slot.derivative.order() > 0; });
    const auto formula = std::make_shared<const Formula>(
        graph, std::array{residual, graph.partial(residual, graph.field({slots[0].unknown}))});
    const Points points = sample_locus(model, model.conditions[k].locus, 16, Sampling::halton, random);
    for (Index i = 0; i < points.size(); ++i)
      samples.push_back({formula, Brick::vector_of(points[i]),
                         points.normals.empty() ? Vector3{} : normal_at(points, i), slots[0].unknown,
                         has_slopes});
  }
  return samples;
}

/// For each unknown, the mean of the values that conditions give it. Failing those, it is the value at which
/// laws such as those of convection and radiation carry away the largest flux that is imposed.
Vector levels_of(const Model& model, const Vector3& sample, const Vector& parameters) {
  Vector levels(model.unknown_count()), loads(levels.size());
  const std::vector<Sampled> samples = model.linear ? std::vector<Sampled>() : sample_conditions(model);
  for (const Sampled& condition : samples)
    if (const auto [residual, slope] = condition.at(1, parameters); condition.has_slopes && slope == 0)
      loads[condition.unknown] = std::max(loads[condition.unknown], std::abs(residual));
  std::vector<std::array<Moments, 2>> found(levels.size());
  std::vector<std::array<bool, 2>> signs(levels.size());
  for (const Sampled& condition : samples)
    if (const auto root = condition.root(condition.has_slopes ? loads[condition.unknown] : 0, parameters)) {
      found[condition.unknown][condition.has_slopes ? 1 : 0].add({.weight = 1, .mean = *root});
      signs[condition.unknown][*root < 0 ? 0 : 1] = true;
    }
  // Weak laws with varying fluxes give huge values of both signs, whose mean is chance.
  for (std::size_t k = 0; k < levels.size(); ++k)
    if (Moments& laws = found[k][1]; signs[k][0] && signs[k][1] && std::abs(laws.mean) < laws.deviation())
      laws.mean = 0;
  for (std::size_t k = 0; k < levels.size(); ++k)
    levels[k] =
        model.guesses[k] != no_node
            ? model.graph.evaluate(model.guesses[k], {.coordinates = sample, .parameters = parameters})
            : found[k][found[k][0].weight > 0 ? 0 : 1].mean;
  return levels;
}

/// Divides a brick into those pieces, and others of that degree for the gaps that they leave.
void cover(const Brick& brick, int degree, const std::vector<PlannedPatch>& pieces,
           std::vector<PlannedPatch>& plan) {
  std::optional<std::pair<Index, Plane>> best;
  for (const PlannedPatch& piece : pieces)
    for (const int axis : all_axes)
      for (const Plane plane : {Plane{axis, piece.brick.lo[axis]}, Plane{axis, piece.brick.hi[axis]}}) {
        if (!brick.is_divided_by(plane, 0) || (best && best->first == 0)) continue;
        const Index cuts = std::ranges::count_if(
            pieces, [&](const PlannedPatch& other) { return other.brick.is_divided_by(plane, 0); });
        if (!best || cuts < best->first) best = {cuts, plane};
      }
  if (!best) return plan.push_back({brick, pieces.empty() ? degree : pieces[0].degree});
  for (const Brick& half : brick.halves(best->second)) {
    std::vector<PlannedPatch> own;
    for (const PlannedPatch& piece : pieces)
      if (const Brick shared = half.shared_with(piece.brick); shared.width(best->second.axis) > 0)
        own.push_back({shared, piece.degree});
    cover(half, degree, own, plan);
  }
}

}  // namespace

Engine::Engine(Budget& its_budget, const Model& its_model, const Roles& roles, const Vector& parameters)
    : budget(its_budget),
      model(its_model),
      arrangement(std::make_shared<const Arrangement>(model)),
      mesh(mesh_of(budget, model, *arrangement)),
      levels_(levels_of(model, sample_of(mesh), parameters)),
      fixed_data_(model, arrangement->materials(), GivenFormulas::Parts::fixed),
      moving_data_(model, arrangement->materials(), GivenFormulas::Parts::moving),
      form(model, arrangement->materials(), roles, sample_of(mesh), levels_, parameters),
      discretiser{
          budget, arrangement, form,
          SpaceMaker(*arrangement,
                     {std::clamp(policy.weak.rule_accuracy * budget.options.tolerance, 1e-15, 1e-5),
                      !form.is_linear()},
                     form.has_drift(), [this](int zone, const Brick& brick) {
                       return fixed_data_.bounds().in_volume(zone).is_rough(brick.box(model.dimension()));
                     })} {}

Matrix values_at(const Graph& graph, std::span<const NodeId> formulas, const Points& points,
                 const Vector& parameters) {
  Matrix values(std::ssize(formulas), points.size());
  std::vector<double> results;
  for (Index k = 0; k < values.rows(); ++k) {
    if (formulas[k] == no_node) continue;
    const Formula formula(graph, formulas[k]);
    for (Index i = 0; i < points.size(); ++i) {
      formula.run({.coordinates = points[i], .parameters = parameters}, results);
      values(k, i) = formula.output(results, 0);
    }
  }
  return values;
}

Matrix Engine::start_values(const Points& points, const Vector& parameters) const {
  Matrix values = values_at(model.graph, model.guesses, points, parameters);
  for (int k = 0; k < model.unknown_count(); ++k)
    if (model.guesses[k] == no_node) std::fill_n(values.row(k), points.size(), levels_[k]);
  return values;
}

bool Engine::adopt(const Field& field) {
  std::vector<std::vector<PlannedPatch>> pieces(mesh.patches.size());
  for (const Patch& patch : field.patches()) {
    const auto* basis = dynamic_cast<const PiecewisePolynomials*>(patch.basis.get());
    if (basis == nullptr) return false;
    const Brick brick = Brick::of(patch.region);
    const auto root = std::ranges::find_if(mesh.patches, [&](const MeshPatch& own) {
      return own.brick().contains(brick.lo) && own.brick().contains(brick.hi);
    });
    if (root == mesh.patches.end()) return false;
    pieces[root - mesh.patches.begin()].push_back({brick, basis->pieces()[0].polynomials.degree()});
  }
  std::vector<PlannedPatch> plan;
  for (std::size_t id = 0; id < pieces.size(); ++id)
    cover(mesh.patches[id].brick(), mesh.patches[id].degree, pieces[id], plan);
  for (const PlannedPatch& patch : plan) mesh.planes.add(patch.brick);
  mesh.patches = realised(plan);
  return true;
}

PatchMesh Engine::realised(const std::vector<PlannedPatch>& plan) const {
  const PhaseTimer timer(budget.monitor, "quadrature");
  return realise(*arrangement, plan, budget.threads);
}

Spaces Engine::resolve_data(const Vector& parameters, double tolerance, HiddenData* more) {
  for (Spaces spaces;;) {
    spaces = discretiser.spaces_on(mesh.patches);
    std::vector<unsigned> axes(spaces.size());
    for (HiddenData* data : {&fixed_data_, &moving_data_, more})
      if (data != nullptr)
        std::ranges::transform(
            axes, data->find(spaces, parameters, policy.weak.negligible_feature * tolerance, budget),
            axes.begin(), std::bit_or<>());
    const auto plan = plan_halving(mesh, axes);
    if (!plan) return spaces;
    mesh.patches = realised(*plan);
  }
}

}  // namespace jetspan::detail::weak
