// A step passes on z, the value and, with second rates, the rate. With the stages X and the matrices of
// `LinearisedStep`,
//
//     A X = C S1 z + M S2 z - B c,    z' = E X + F z,
//
// where S1 z and S2 z are what the start takes off the stages' rates. Values are read from the polynomial
// through the start and the stages.

#include "solve/response/march_response.h"

#include <utility>

#include "linalg/product.h"
#include "solve/basis/stepped.h"
#include "solve/response/block_map.h"
#include "solve/response/linearised_step.h"
#include "solve/response/resolution.h"

namespace jetspan::detail::weak {
namespace {

/// Data may switch at the end of a step, so its last stage is so much of its length before that.
constexpr double inset = 1e-9;
/// The record is of a reference solution. So many degrees and stages less still meet the tolerance.
constexpr int coarser = 1;
/// A rate that a step passes on magnifies the errors of its stages, which must be so much smaller.
constexpr double rate_accuracy = 0.01;

/// The matrices above, for a step of some length.
struct Links {
  Links(const Radau& radau, double length, int order)
      : stages_to_end(order, radau.stages()), start_to_end(order, order) {
    const int last = radau.stages() - 1;
    Matrix sums(radau.stages(), 1);
    for (int i = 0; i <= last; ++i)
      for (int j = 0; j <= last; ++j) sums(i, 0) += radau.rates(i, j) / length;
    start_to_rates.assign(order, Matrix(radau.stages(), order));
    for (int i = 0; i <= last; ++i)
      start_to_rates[0](i, 0) = start_to_rates.back()(i, order - 1) = sums(i, 0);
    stages_to_end(0, last) = 1;
    if (order < 2) return;
    add_multiple(1 / length, product(radau.rates, sums),
                 start_to_rates[1].view().block(0, 0, radau.stages(), 1));
    add_multiple(1 / length, radau.rates.row(last), radau.stages(), stages_to_end.row(1));
    start_to_end(1, 0) = -sums(last, 0);
  }

  std::vector<Matrix> start_to_rates;  ///< S1 and S2
  Matrix stages_to_end, start_to_end;  ///< E and F
};

class MarchResponse final : public Response {
 public:
  MarchResponse(Discretiser& discretiser, const Evolution& evolution, const Model& model, Mode solution,
                double accuracy)
      : discretiser_(discretiser),
        evolution_(evolution),
        axis_(model.time_axis.value_or(0)),
        widths_(widths_a_degree(model)),
        order_(std::ranges::max(evolution.orders)),
        solution_(std::move(solution)),
        radau_(stepped(solution_.field.patches()[0]).degree() - coarser),
        parameters_(instant_parameters(evolution, solution_.parameters)),
        accuracy_(accuracy * (order_ > 1 ? rate_accuracy : 1)),
        is_exact_(discretiser.form.is_linear() && evolution.has_steady_terms) {
    parameters_.resize(discretiser.form.parameter_count());
    parameters_[evolution.time + 1] = 0;
    // A constraint's multiplier has a diagonal in the factors that the equations lack.
    for (int i = discretiser.form.channels().primal; i < discretiser.form.channels().unknowns; ++i)
      is_exact_ = is_exact_ && evolution.orders[discretiser.form.unknowns()[i]] > 0;
  }

  Matrix tangents(std::span<const Observations> places, ConstMatrixView changes) override try {
    prepare();
    Matrix values(point_count(places), changes.rows), carried = transposed(changes);
    Factors factors;
    for (const Step& step : steps_) {
      if (&step == steps_.data() || !step.transfer.empty()) {
        Matrix start(order_ * step.mesh->locator.size(), changes.rows);
        (&step == steps_.data() ? starts(changes.cols) : step.transfer).apply(carried, start);
        carried = std::move(start);
      }
      const LinearisedStep equations = linearise(step, factors);
      const Links links(radau_, step.to - step.from, order_);
      Matrix right = equations.parameter_terms(changes);
      for (double& entry : right.values()) entry = -entry;
      for (int order = 1; order <= order_; ++order)
        add_multiple(
            1, equations.rate_terms(order, mixed(links.start_to_rates[order - 1], carried), Side::plain),
            right);
      const Matrix stages = equations.solve(right, Side::plain, accuracy_);
      const auto [of_start, of_stages] = values_at(places, step);
      of_start.apply(carried, values);
      of_stages.apply(stages, values);
      carried = mixed(links.start_to_end, carried);
      add_multiple(1, mixed(links.stages_to_end, stages), carried);
    }
    return transposed(values);
  } catch (const Unsuitable&) {
    return {};
  }

  Matrix gradients(std::span<const Observations> places, ConstMatrixView weights, Index count) override try {
    prepare();
    const Matrix sources = transposed(weights);
    Matrix through_terms(weights.rows, count),
        carried(order_ * steps_.back().mesh->locator.size(), weights.rows);
    Factors factors;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      const LinearisedStep equations = linearise(*step, factors);
      const Links links(radau_, step->to - step->from, order_);
      const auto [of_start, of_stages] = values_at(places, *step);
      Matrix right = mixed(transposed(links.stages_to_end), carried);
      of_stages.apply(sources, right, Side::transposed);
      const Matrix stages = equations.solve(right, Side::transposed, accuracy_);
      equations.add_parameter_gradients(stages, through_terms);
      carried = mixed(transposed(links.start_to_end), carried);
      of_start.apply(sources, carried, Side::transposed);
      for (int order = 1; order <= order_; ++order)
        add_multiple(1,
                     mixed(transposed(links.start_to_rates[order - 1]),
                           equations.rate_terms(order, stages, Side::transposed)),
                     carried);
      if (step->transfer.empty()) continue;
      Matrix earlier(order_ * step[1].mesh->locator.size(), weights.rows);
      step->transfer.apply(carried, earlier, Side::transposed);
      carried = std::move(earlier);
    }
    Matrix result(count, weights.rows);
    starts(count).apply(carried, result, Side::transposed);
    add_multiple(-1, transposed(through_terms), result);
    return transposed(result);
  } catch (const Unsuitable&) {
    return {};
  }

 private:
  struct Layout {
    Layout(Discretiser& discretiser, const PatchMesh& patches, const Vector& parameters)
        : system(discretiser, patches, parameters), locator(system) {}

    System system;  ///< Never linearised, so that it takes little memory.
    Locator locator;
  };
  struct Step {
    double from = 0, to = 0;
    std::shared_ptr<const Layout> mesh;
    BlockMap transfer;  ///< From the mesh before, if that is another.
    std::vector<LinearisedStep::Stage> stages;
  };
  struct Factors {
    const Layout* mesh = nullptr;
    std::unique_ptr<System> system;
    double shift = 0;
  };

  static const SteppedPolynomials& stepped(const Patch& patch) {
    return dynamic_cast<const SteppedPolynomials&>(*patch.basis);
  }

  /// Reads the steps off the solution's patches, which come step by step.
  void prepare() {
    if (!steps_.empty()) return;
    std::vector<Step> steps;
    const std::vector<Patch>& patches = solution_.field.patches();
    std::map<Brick, std::shared_ptr<const Partition>> partitions;
    std::vector<const PiecewisePolynomials*> last;
    Vector in_space = widths_;
    in_space.erase(in_space.begin() + axis_);
    for (auto first = patches.begin(), end = first; first != patches.end(); first = end) {
      std::vector<const PiecewisePolynomials*> bases;
      std::vector<PlannedPatch> plan;
      for (; end != patches.end() && end->region.lo[axis_] == first->region.lo[axis_]; ++end) {
        Box box = end->region;
        for (std::vector<double>* corner : {&box.lo, &box.hi}) corner->erase(corner->begin() + axis_);
        bases.push_back(stepped(*end).space().get());
        plan.push_back({Brick::of(box), bases.back()->pieces()[0].polynomials.degree() - coarser});
      }
      Step step{first->region.lo[axis_], first->region.hi[axis_]};
      if (evolution_.last < evolution_.first) std::swap(step.from, step.to);
      if (std::exchange(last, bases) == bases) {
        step.mesh = steps.back().mesh;
      } else {
        plan = resolving(std::move(plan), in_space);
        for (PlannedPatch& patch : plan) patch.partition = partitions[patch.brick];
        const PatchMesh mesh = realise(*discretiser_.arrangement, plan, discretiser_.budget.threads);
        for (const MeshPatch& patch : mesh) partitions[patch.brick()] = patch.partition;
        step.mesh = std::make_shared<const Layout>(discretiser_, mesh, parameters_);
        if (!steps.empty())
          step.transfer = projection(steps.back().mesh->locator, step.mesh->locator, order_);
      }
      add_parts(std::move(step), steps);
    }
    steps_ = std::move(steps);
  }

  /// With their stages, and each short enough for the fields.
  void add_parts(Step whole, std::vector<Step>& steps) const {
    const int count = std::max(
        1, static_cast<int>(std::ceil(std::abs(whole.to - whole.from) / (widths_[axis_] * radau_.stages()))));
    for (int k = 0; k < count; ++k) {
      Step& step = steps.emplace_back(Step{std::lerp(whole.from, whole.to, 1.0 * k / count),
                                           std::lerp(whole.from, whole.to, (k + 1.0) / count), whole.mesh,
                                           std::exchange(whole.transfer, {})});
      for (const double node : radau_.nodes)
        step.stages.push_back(stage_at(step.mesh->system, std::lerp(step.from, step.to, node * (1 - inset))));
    }
  }

  LinearisedStep::Stage stage_at(const System& system, double time) const {
    const PhaseTimer timer(discretiser_.budget.monitor, "transfer");
    LinearisedStep::Stage stage{.parameters = parameters_};
    stage.parameters[evolution_.time] = time;
    std::vector<Slot> slots = value_slots(discretiser_.form.channels().unknowns);
    for (int order = 0; order <= order_; ++order) {
      const Vector own = system.project([&](const Points& points) {
        Points in_time{points.dimension + 1};
        for (Index i = 0; i < points.size(); ++i) {
          in_time.push_back(points[i]);
          in_time.coordinates.insert(in_time.coordinates.end() - (points.dimension - axis_), time);
        }
        return solution_.field.evaluate(in_time, slots);
      });
      stage.state.insert(stage.state.end(), own.begin(), own.end());
      for (Slot& slot : slots) slot.derivative = slot.derivative.plus(axis_);
    }
    return stage;
  }

  LinearisedStep linearise(const Step& step, Factors& factors) const {
    const double length = step.to - step.from, wanted = radau_.mean_shift / length;
    const double shift =
        is_exact_ ? std::copysign(std::exp2(std::round(std::log2(std::abs(wanted)))), wanted) : wanted;
    if (factors.mesh != step.mesh.get() || factors.shift != shift || !is_exact_) {
      auto system = std::make_unique<System>(step.mesh->system);
      if (factors.system) system->inherit_leaves(*factors.system);
      factors = {step.mesh.get(), std::move(system), shift};
      const LinearisedStep::Stage& middle = step.stages[radau_.stages() / 2];
      Vector parameters = is_exact_ ? parameters_ : middle.parameters;
      parameters[evolution_.time + 1] = shift;
      if (!factors.system->linearise(middle.state, parameters))
        throw Degenerate{{"the equations are not elliptic"}};
    }
    return {*factors.system, step.stages, is_exact_, {&radau_, length, shift, order_}};
  }

  /// From a change of the first parameters to that of the first step's start.
  BlockMap starts(Index count) const {
    const Locator& locator = steps_[0].mesh->locator;
    const System& system = locator.system();
    const int unknowns = system.form().channels().unknowns;
    std::map<int, Tape> tapes;  // By order and unknown.
    for (int k = 0; k < order_ * unknowns; ++k)
      if (const NodeId formula = (k < unknowns ? evolution_.instant.guesses
                                               : evolution_.rates)[system.form().unknowns()[k % unknowns]];
          formula != no_node && evolution_.instant.graph.uses(formula).parameters)
        tapes[k] = Tape(evolution_.instant.graph, {&formula, 1});
    return BlockMap::by_patches(system, [&](int id, BlockMap& map) {
      for (const auto& [key, tape] : tapes)
        for (int k = 0; const PartSpace& part : system.space(id).parts) {
          const Points& rule = part.samples.points;
          const Matrix partials = tape.run(rule, Matrix(0, rule.size()), parameters_).partials;
          Matrix slopes(count, rule.size());
          for (Index p = 0; p < partials.rows(); ++p)
            if (const int input = tape.partials()[p].input; input < count)
              add_multiple(1 / part.volume, partials.row(p), rule.size(), slopes.row(input));
          map.add(key / unknowns * locator.size() + locator.first(id, k++, key % unknowns), 0,
                  weighted_product(
                      part.samples.values->view().block(0, 0, locator.count(id, key % unknowns), rule.size()),
                      rule.weights, slopes));
        }
    });
  }

  /// The factors of the start and of each stage in a value at a share of the step. The start is no value of
  /// an unknown without a rate.
  Vector shares_at(double share, bool has_rate) const {
    Vector nodes{0}, shares(radau_.stages() + 1);
    nodes.insert(nodes.end(), radau_.nodes.begin(), radau_.nodes.end());
    const std::size_t first = has_rate ? 0 : 1;
    for (std::size_t i = first; i < nodes.size(); ++i) {
      shares[i] = 1;
      for (std::size_t j = first; j < nodes.size(); ++j)
        shares[i] *= j == i ? 1 : (share - nodes[j]) / (nodes[i] - nodes[j]);
    }
    return shares;
  }

  /// The values at those places that lie in a step, from its start and from its stages.
  std::array<BlockMap, 2> values_at(std::span<const Observations> places, const Step& step) const {
    // A time at which two steps meet belongs to the upper one, as in a `Field`.
    const auto [lo, hi] = std::minmax(step.from, step.to);
    const bool is_lowest = lo == std::min(steps_[0].from, steps_.back().to),
               is_highest = hi == std::max(steps_[0].from, steps_.back().to);
    std::array<BlockMap, 2> maps;
    for (Index row = 0; const Observations& place : places) {
      Points points{place.points.dimension - 1};
      std::vector<Index> rows;
      Vector shares;
      for (Index i = 0; i < place.points.size(); ++i, ++row) {
        const std::span<const double> point = place.points[i];
        if ((point[axis_] < lo && !is_lowest) || (point[axis_] >= hi && !is_highest)) continue;
        points.push_back(point.first(axis_));
        points.push_back(point.subspan(axis_ + 1));
        rows.push_back(row);
        const Vector own = shares_at((point[axis_] - step.from) / (step.to - step.from),
                                     evolution_.orders[place.unknown] > 0);
        shares.insert(shares.end(), own.begin(), own.end());
      }
      if (rows.empty()) continue;
      const ConstMatrixView all{shares.data(), std::ssize(rows), radau_.stages() + 1, radau_.stages() + 1};
      step.mesh->locator.add_values(place.unknown, points, rows, all.block(0, 0, all.rows, 1), maps[0]);
      step.mesh->locator.add_values(place.unknown, points, rows, all.block(0, 1, all.rows, radau_.stages()),
                                    maps[1]);
    }
    return maps;
  }

  Discretiser& discretiser_;
  const Evolution& evolution_;
  int axis_;
  Vector widths_;  ///< As from `widths_a_degree`.
  int order_;
  Mode solution_;
  Radau radau_;
  Vector parameters_;
  double accuracy_;
  bool is_exact_;  ///< One factorisation holds the equations at every time and state.
  std::vector<Step> steps_;
};

}  // namespace

std::shared_ptr<Response> march_response(Discretiser& discretiser, const Evolution& evolution,
                                         const Model& model, Mode solution, double accuracy) {
  return std::make_shared<MarchResponse>(discretiser, evolution, model, std::move(solution), accuracy);
}

}  // namespace jetspan::detail::weak
