#include "solve/verify/least_squares/posedness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/random.h"
#include "linalg/product.h"
#include "linalg/small_decompositions.h"
#include "solve/discrete/least_squares/free_waves.h"
#include "solve/forms/condition_count.h"
#include "solve/forms/policy.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail::least_squares {
namespace {

/// Fills each row with its own smooth random function of size about 1.
void fill_randomly(const Box& bounds, const Points& points, Matrix& values) {
  for (Index row = 0; row < values.rows(); ++row) {
    Random random(17, static_cast<std::uint64_t>(row));
    std::fill_n(values.row(row), values.cols(), 0.7);
    for (int wave = 0; wave < 8; ++wave) {
      std::vector<double> k(points.dimension + 1);
      for (double& entry : k) entry = random.uniform(-1.0 - wave, 1.0 + wave);
      for (Index i = 0; i < points.size(); ++i) {
        double phase = k.back();
        for (int axis = 0; axis < points.dimension; ++axis)
          phase += k[axis] * (points[i][axis] - bounds.lo[axis]) / bounds.width(axis);
        values(row, i) += 0.3 * std::sin(phase);
      }
    }
  }
}

/// Even cells: on a graded mesh the tiny cells join their neighbours so loosely that much would look free.
Mesh test_mesh(const Model& model, const Box& bounds, bool slab, bool with_breaks) {
  const int dimension = model.dimension();
  const double most_functions = (dimension == 1   ? 36
                                 : dimension == 2 ? 200
                                                  : 330) /
                                std::sqrt(model.unknown_count());
  Degrees degrees(dimension, 2);
  while (static_cast<double>(function_count(Degrees(dimension, degrees[0] + 1))) <= most_functions)
    degrees.assign(dimension, degrees[0] + 1);
  const Overlap whole = model.domain.overlap(bounds).value_or(Overlap{bounds, true});
  Mesh mesh = with_breaks ? initial_mesh(model, bounds, degrees) : Mesh{{whole.box, whole.cut, degrees}};
  const int halvings = slab || dimension > 2 ? 0 : dimension == 1 ? 2 : 1;
  for (int round = 0; round < halvings && mesh.size() < 16; ++round)
    for (int axis = 0; axis < dimension; ++axis) mesh = split(model.domain, mesh, axis);
  return mesh;
}

/// The fitted constants that enter the residuals only in a combination, as a and b do in a*b, or not at all.
std::vector<std::string> entangled_constants(const Operators& operators, const Linearisation& linearisation,
                                             const Residuals& residuals) {
  std::vector<std::string> names;
  std::vector<std::vector<double>> effects;
  for (const int p : operators.free_parameters) {
    if (operators.model.parameters[p].kind != Parameter::Kind::fitted) continue;
    names.push_back(operators.model.parameters[p].name);
    const Linearisation::RightHandSide rhs = linearisation.rhs_of_parameter(residuals, p);
    std::vector<double>& effect = effects.emplace_back(rhs.relations);
    for (const std::vector<Matrix>& blocks : rhs.blocks)
      for (const Matrix& block : blocks)
        effect.insert(effect.end(), block.values().begin(), block.values().end());
  }
  if (names.empty()) return names;

  // Columns and rows each have units of their own, so both are scaled to a largest entry near 1.
  Matrix a(std::ssize(effects[0]), std::ssize(names));
  for (Index j = 0; j < a.cols(); ++j) {
    const double norm = std::sqrt(dot(effects[j].data(), effects[j].data(), a.rows()));
    for (Index i = 0; i < a.rows() && norm > 0; ++i) a(i, j) = effects[j][i] / norm;
  }
  for (Index i = 0; i < a.rows(); ++i) {
    const double norm = std::sqrt(dot(a.row(i), a.row(i), a.cols()));
    for (Index j = 0; j < a.cols() && norm > 0; ++j) a(i, j) /= norm;
  }
  const SingularValues svd = singular_value_decomposition(a);
  std::vector<std::string> entangled;
  for (Index j = 0; j < a.cols(); ++j) {
    bool free = false;
    for (Index s = 0; s < a.cols(); ++s)
      free = free || (svd.values[s] <= policy.posedness.dependent * svd.values[0] &&
                      std::abs(svd.right(s, j)) > 1e-6);
    if (free) entangled.push_back(names[j]);
  }
  return entangled;
}

/// The homogeneous linearised problem on one mesh, with light rows that pull the unknowns towards a function.
class Anchored {
 public:
  Anchored(Context& context, const Subproblem& subproblem, const Mesh& mesh, const Field& solution,
           double weight)
      : anchors_(anchor_form(subproblem.operators->model.unknown_count(), weight)),
        space_(context, subproblem, mesh),
        from_end_(subproblem.operators->means.empty() ? 0 : 1) {
    WaveCatalog waves(1, 1e-13);
    for (Discretisation::Element& element : space_.elements) {
      element.waves = waves.get(element.cell.degrees);
      element.blocks.insert(element.blocks.end() - from_end_,
                            {Block::Kind::start, &anchors_, element.blocks[0].points});
    }
    residuals =
        space_.residuals(subproblem.operators->linear ? space_.zero() : space_.sample(guess_from(solution)));
  }

  bool has_waves() const {
    for (std::size_t id = 0; id < space_.elements.size() && residuals.finite; ++id) {
      const Discretisation::Element& element = space_.elements[id];
      if (std::ranges::max(
              FreeWaves(space_.subproblem, element.cell, element.blocks[0], residuals.partials[id][0])
                  .wavenumbers) > 0)
        return true;
    }
    return false;
  }

  /// With each cell halved that does not hold the free waves to nearly all digits.
  Mesh finer_for_waves() const {
    Mesh mesh;
    for (std::size_t id = 0; id < space_.elements.size(); ++id) {
      const auto& [cell, map, waves, blocks] = space_.elements[id];
      const FreeWaves free(space_.subproblem, cell, blocks[0], residuals.partials[id][0]);
      const double share =
          cell.box.dimension() == 1 ? policy.posedness.held_line_waves : policy.posedness.held_waves;
      for (Cell& part :
           split_along(space_.subproblem.operators->model.domain, {cell}, free.short_axes(cell, share)))
        mesh.push_back(std::move(part));
    }
    return mesh;
  }

  Linearisation linearised(const std::vector<double>& typical) const {
    return {space_, residuals, typical, Weighting::even};
  }

  /// By unknown, how far the freest function follows a pull of size 1: w^2 / (w^2 + r^2), for a weight w and
  /// a residual r. It is found by two steps of inverse iteration from noise.
  std::vector<double> followed(const Linearisation& linearisation) const {
    const std::vector<double>& scales = linearisation.scales()[0].unknowns;
    Linearisation::RightHandSide rhs = linearisation.zero_rhs();
    const auto pull = [&](std::size_t id) -> Matrix& { return *(rhs.blocks[id].end() - 1 - from_end_); };
    Random random(17);
    for (std::size_t id = 0; id < space_.elements.size(); ++id)
      for (Index k = 0; k < pull(id).rows(); ++k)
        for (Index i = 0; i < pull(id).cols(); ++i) pull(id)(k, i) = scales[k] * random.uniform(-1, 2);
    std::vector<double> sizes;
    for (int step = 0; step < 2; ++step) {
      const Iterate mode = space_.from_amplitudes(linearisation.solve(rhs).amplitudes, {});
      sizes.clear();
      for (const Moments& moments : space_.moments(mode))
        sizes.push_back(std::hypot(moments.mean, moments.deviation()) / scales[sizes.size()]);
      const double largest = std::ranges::max(sizes);
      for (std::size_t id = 0; id < space_.elements.size() && largest > 0; ++id) {
        const ConstMatrixView values = space_.values(mode, static_cast<Index>(id));
        for (Index k = 0; k < values.rows; ++k)
          for (Index i = 0; i < values.cols; ++i) pull(id)(k, i) = values(k, i) / largest;
      }
    }
    return sizes;
  }

  Residuals residuals;

 private:
  static ResidualForm anchor_form(int unknowns, double weight) {
    Graph graph;
    std::vector<NodeId> values;
    for (const Slot slot : value_slots(unknowns)) values.push_back(graph.field(slot));
    ResidualForm form(graph, values);
    form.weights.assign(values.size(), weight);
    return form;
  }

  ResidualForm anchors_;
  Discretisation space_;
  Index from_end_;
};

Failure entangled(const Model& model, const std::vector<std::string>& names) {
  if (model.trials)
    return {
        Status::not_converged,
        fmt::format("{} only moves a jump or a kink, and such a constant is found only from [[data]] or from "
                    "conditions on one quantity at a point. Smooth the switch with tanh",
                    fmt::join(names, " and "))};
  return {
      Status::ill_posed,
      fmt::format(
          "the conditions cannot determine {}: other values meet them equally well. Fix one under [define]",
          fmt::join(names, " and "))};
}

}  // namespace

NullSpace test_null_space(Context& context, const Subproblem& subproblem, const Box& bounds,
                          const Field& solution, const std::vector<double>& typical) {
  const Model& model = subproblem.operators->model;
  const double weight = policy.posedness.anchor_weight *
                        std::pow(policy.posedness.anchor_per_order, std::max(0, highest_order(model) - 2));
  // What a missing condition leaves free does not depend on the materials, and their cells may be tiny. A
  // resonance does.
  Mesh mesh = test_mesh(model, bounds, subproblem.marches, false);
  std::optional<Anchored> anchored;
  const bool with_breaks =
      !subproblem.marches && !model.breaks.empty() &&
      (anchored.emplace(context, subproblem, test_mesh(model, bounds, false, true), solution, weight)
           .has_waves() ||
       subproblem.operators->free_parameters.size() > subproblem.operators->means.size());
  if (with_breaks) mesh = test_mesh(model, bounds, false, true);
  for (;;) {
    anchored.emplace(context, subproblem, mesh, solution, weight);
    if (!anchored->residuals.finite) return {};
    Mesh finer = subproblem.marches ? mesh : anchored->finer_for_waves();
    if (finer.size() == mesh.size() || model.dimension() > 2 ||
        finer.size() >
            (model.dimension() == 1 ? policy.posedness.most_line_cells : policy.posedness.most_cells))
      break;
    mesh = std::move(finer);
  }
  std::vector<double> sizes;
  {
    const Linearisation linearisation = anchored->linearised(typical);
    if (const auto names = entangled_constants(*subproblem.operators, linearisation, anchored->residuals);
        !names.empty())
      return {entangled(model, names)};
    sizes = anchored->followed(linearisation);
  }
  if (!(std::ranges::max(sizes) > policy.posedness.sensitive_size)) return {};

  // A function that follows too little is lost in rounding, so the weight rises until it shows.
  const auto residual_on = [&](const Mesh& cells) {
    for (double light = policy.posedness.rounding_weight; light < 1;
         light /= std::sqrt(policy.posedness.visible_size)) {
      anchored.emplace(context, subproblem, cells, solution, light);
      if (!anchored->residuals.finite) break;
      const double size = std::ranges::max(anchored->followed(anchored->linearised(typical)));
      if (size > policy.posedness.visible_size) return light / std::sqrt(size);
    }
    return 1.0;
  };
  const double rounding = policy.posedness.rounding_weight / std::sqrt(policy.posedness.free_size);
  const double fine = residual_on(mesh);
  const bool is_suspect = fine < policy.posedness.suspect * weight;

  // Scaled rows shrink with the cells, so poor conditioning looks like rounding on a fine mesh. On a coarse
  // one it leaves a residual that more waves do not lower, and that accounts for the fine mesh's.
  const auto [low, high] = policy.posedness.coarse_degrees;
  const auto coarse_mesh = [&](int degree) {
    Mesh cells = with_breaks ? initial_mesh(model, bounds, {}) : test_mesh(model, bounds, true, false);
    for (Cell& cell : cells) cell.degrees.assign(model.dimension(), degree);
    return cells;
  };
  const Mesh coarse = coarse_mesh(high);
  if (mesh[0].degrees[0] > high) {
    const double plateau = residual_on(coarse);
    const double finer = std::pow(static_cast<double>(mesh.size()) / static_cast<double>(coarse.size()),
                                  1.0 / model.dimension()) *
                         mesh[0].degrees[0] / high;
    if (plateau > rounding &&
        plateau < policy.posedness.falling * fine * std::pow(finer, highest_order(model)) &&
        residual_on(coarse_mesh(low)) <
            policy.posedness.falling * plateau * std::pow(1.0 * high / low, highest_order(model) / 2.0))
      return {};
  }
  const auto resolving = [&] {
    return NullSpace{.resolving_mesh =
                         with_breaks || model.breaks.empty() ? mesh : test_mesh(model, bounds, false, true)};
  };
  if (!is_suspect) return resolving();
  if (fine > rounding) {
    for (Cell& cell : mesh)
      for (int& degree : cell.degrees) degree += std::max(1, degree / 4);
    if (residual_on(mesh) > std::max(rounding, fine / policy.posedness.falling)) return resolving();
  }
  if (model.dimension() > 1 && !model.time_axis && highest_order(model) > 2) {
    std::vector<double> widths;
    for (int axis = 0; axis < model.dimension(); ++axis) widths.push_back(bounds.width(axis));
    if (std::pow(std::ranges::max(widths) / std::ranges::min(widths), highest_order(model)) >
        policy.posedness.most_slenderness)
      return {Failure{
          Status::not_converged,
          "the domain is so slender that rounding hides the derivatives along it, and whether the solution "
          "is unique. Make the second derivatives, such as laplace(w), unknowns of their own"}};
  }
  std::vector<std::string> free;
  for (int k = 0; k < model.unknown_count(); ++k)
    if (sizes[k] > policy.posedness.free_size) free.push_back(model.unknowns[k]);
  return {Failure{Status::ill_posed, fmt::format("the problem has no unique solution: something can be added "
                                                 "to {} that changes no equation and no condition. {}",
                                                 fmt::join(free, ", "), missing_condition(model))}};
}

std::optional<Failure> CompatibilityTest::check(const LevelSolution& level) {
  const Discretisation& space = *level.space;
  const Model& model = space.subproblem.operators->model;
  const Linearisation& linearisation = *level.newton.linearisation;
  if (source_sizes_.empty()) {
    LocalScales broad{level.typical};
    std::replace(broad.unknowns.begin(), broad.unknowns.end(), 0.0, 1.0);
    for (int axis = 0; axis < model.dimension(); ++axis)
      broad.wavenumbers.push_back(2 / model.domain.bounds().width(axis));
    const Matrix norms = space.elements[0].blocks[0].symbol(linearisation.partials()[0][0]).sizes(broad);
    for (Index e = 0; e < norms.rows(); ++e)
      source_sizes_.push_back(*std::max_element(norms.row(e), norms.row(e) + norms.cols()));
  }
  Linearisation::RightHandSide source = linearisation.zero_rhs();
  for (std::size_t id = 0; id < space.elements.size(); ++id) {
    Matrix& values = source.blocks[id][0];
    fill_randomly(model.domain.bounds(), space.elements[id].blocks[0].points, values);
    for (Index e = 0; e < values.rows(); ++e)
      for (Index i = 0; i < values.cols(); ++i) values(e, i) = source_sizes_[e] * (1 + 0.01 * values(e, i));
  }
  const Iterate& iterate = level.newton.iterate;
  const std::vector<double> w = linearisation.solve(source).residual;
  const std::vector<double> r =
      linearisation.solve(linearisation.rhs_against(space.residuals(iterate), iterate.parameters)).residual;
  const double rw = dot(r.data(), w.data(), std::ssize(r)), ww = dot(w.data(), w.data(), std::ssize(r));
  const double cosine = std::abs(rw) / std::sqrt(ww * dot(r.data(), r.data(), std::ssize(r))),
               excess = rw / ww;

  // Coarse points may miss a narrow source; then fresh ones fit far worse, or the excess changes.
  const bool seen =
      worst_of(level.assessments).indicator < 10 * std::sqrt(dot(r.data(), r.data(), std::ssize(r)));
  const bool suspect = seen && cosine > policy.posedness.parallel &&
                       std::abs(excess) > std::max(1e-10, space.context.budget.options.tolerance);
  agreements_ = suspect && std::abs(excess - last_excess_) < policy.posedness.steady_excess * std::abs(excess)
                    ? agreements_ + 1
                    : 0;
  last_excess_ = suspect ? excess : 0;
  if (agreements_ < 2) return std::nullopt;
  return lack_of_balance();
}

}  // namespace jetspan::detail::least_squares
