#include "api/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "autodiff/tape.h"
#include "core/batch_callback.h"
#include "core/collocation.h"
#include "core/earlier_value.h"
#include "core/parallel.h"
#include "core/problem/settings.h"
#include "core/sampling.h"
#include "core/switches.h"
#include "io/solution_file.h"
#include "jetspan/errors.h"
#include "linalg/product.h"
#include "solve/measure/surroundings.h"
#include "solve/measure/tails.h"
#include "solve/measure/two_sides.h"
#include "solve/solution/describe.h"
#include "solve/solution/mean.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// Of the radius. Nearer to the axis, dividing by it magnifies the error too much.
constexpr double axis_reach = 5e-4;
/// Of the domain: a place so near to a point source is on it.
constexpr double source_reach = 1e-6;
constexpr Index chunk_points = 16384;
constexpr Index error_points = 10000, size_points = 16;
constexpr std::uint64_t error_stream = 0xE2202;  // No solver draws from it.

// Moves points that miss the bounds or a break only by rounding onto them.
class Snapper {
 public:
  explicit Snapper(const Model& model)
      : model_(model),
        planes_(model.dimension()),
        tests_(curved_tests(model)),
        formula_(model.graph, tests_),
        step_(surface_inset(model)) {
    for (const Break& plane : model.breaks) planes_[plane.axis].push_back(plane.position);
  }

  /// Moves a point off a curved interface, to the side that the tests put it on. The field could otherwise be
  /// that of the other side.
  void leave_interface(std::span<double> point) const {
    if (tests_.empty()) return;
    const auto outcomes = [&](std::span<const double> at) {
      thread_local std::vector<double> values;
      formula_.run({.coordinates = at}, values);
      std::vector<double> own(tests_.size());
      for (int k = 0; k < std::ssize(own); ++k) own[k] = formula_.output(values, k);
      return own;
    };
    const std::vector<double> own = outcomes(point);
    std::vector<double> probe(point.begin(), point.end()), moved = probe;
    for (std::size_t axis = 0; axis < point.size(); probe[axis] = point[axis], ++axis)
      for (const double step : {-step_, step_}) {
        probe[axis] = point[axis] + step;
        if (outcomes(probe) != own) moved[axis] -= step;
      }
    if (!std::ranges::equal(moved, point) && outcomes(moved) == own && model_.domain.contains(moved))
      std::ranges::copy(moved, point.begin());
  }

  /// `above` is the same point, but just above any break that it lies on.
  void snap(std::span<double> point, std::span<double> above) const {
    const Box& bounds = model_.domain.bounds();
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      if (!model_.domain.is_open()) point[axis] = std::clamp(point[axis], bounds.lo[axis], bounds.hi[axis]);
      above[axis] = point[axis];
      const double rounding = model_.rounding(axis);
      const auto near = std::ranges::lower_bound(planes_[axis], point[axis] - rounding);
      if (near == planes_[axis].end() || *near > point[axis] + rounding) continue;
      point[axis] = *near;
      above[axis] = *near + rounding;
    }
  }

 private:
  static std::vector<NodeId> curved_tests(const Model& model) {
    std::vector<NodeId> tests = model.flux_form ? Materials(model).switches() : std::vector<NodeId>();
    std::erase_if(tests, [&](NodeId id) {
      return !is_jump(model.graph[id].op) || axis_count(model.graph.uses(id).axes) < 2;
    });
    return tests;
  }

  const Model& model_;
  std::vector<std::vector<double>> planes_;
  std::vector<NodeId> tests_;
  Formula formula_;
  double step_;
};

/// Of an expression with a jump, at a point of the one plane among `fixed` on which something may jump.
Reducer::Reading across_plane(const Model& model, const Field& field, const Tape& tape,
                              std::span<const Locus::Fixed> fixed, Points point) {
  point.normals.resize(model.dimension());
  for (const Locus::Fixed& plane : fixed)
    for (const Break& own : model.breaks)
      if (own.axis == plane.axis && own.axis != model.time_axis &&
          std::abs(own.position - plane.value) <= model.rounding(own.axis))
        point.normals[own.axis] = 1;
  if (std::ranges::count(point.normals, 1.0) != 1)
    throw InputError(
        "the value of a jump needs a point of one plane between materials; on a shape take mean(jump(...) on "
        "NAME), or its maximum");
  const Matrix sides = on_two_sides(model, field, point, 0, tape.slots());
  const double value = tape.run(point, sides, {}).values(0, 0);
  return {.value = value, .size = std::max(std::abs(value), mean_size(sides.values()))};
}

}  // namespace

std::vector<std::pair<Value, std::string>> Evaluator::translate(const Expr& expression, bool has_callbacks) {
  if (expression.parts())
    for (const auto& [name, text] : *expression.parts())
      if (!scope_.is_declared(name)) scope_.add_definition({name}, parse_expression({text}));
  const Text text{.value = expression.text(), .label = "expression"};
  std::vector<std::pair<Value, std::string>> parts = components(scope_.lower(parse_expression(text)).back());
  for (auto& [value, index] : parts)
    for (NodeId* part : {&value.re, &value.im}) {
      const Traits traits = scope_.traits(*part);
      if (traits.delta || traits.jump) fail(text, 0, "delta and jump have no value at a point");
      *part = traits.expansion;
      // A real eigenvalue of a complex problem is read as real.
      if (model_.eigen && model_.eigen->is_complex && model_.eigen->value_in(mode_.parameters).imag() == 0)
        *part = graph().substitute(*part,
                                   {{graph().parameter(model_.eigen->parameter + 1), graph().constant(0)}});
      std::vector<NodeId> roots{traits.expansion};
      for (const Marker& marker : scope_.markers_in(traits.expansion))
        if (marker.argument != no_node) roots.push_back(marker.argument);
      if (!has_callbacks && std::ranges::any_of(graph().reachable(roots), [&](NodeId id) {
            return graph()[id].op == Op::callback && EarlierValue::of(graph(), id) == nullptr;
          }))
        fail(
            text, 0,
            "this uses a callback, which a solution file cannot hold; evaluate it in the program that solved "
            "the problem");
    }
  return parts;
}

NodeId Evaluator::resolve(NodeId root) {
  if (problem_.description.axisymmetric) {
    const Box& bounds = model_.domain.bounds();
    const int radius = scope_.space()[0];
    const AxisMap map = model_.map_of(radius);
    if (map.moves ? graph().is_zero(scope_.ends(radius)[0])
                  : map.position(bounds.lo[radius]) <= model_.rounding(radius))
      root = scope_.regular_on_axis(root, axis_reach * bounds.width(radius));
  }
  std::unordered_map<NodeId, NodeId> numbers;
  for (const NodeId id : graph().uses(root).callbacks ? graph().reachable({&root, 1}) : std::vector<NodeId>())
    if (const EarlierValue* earlier = EarlierValue::of(graph(), id))
      numbers[id] = graph().callback(
          BatchCallback{[this, wanted = *earlier](std::span<const double> at, std::span<double> values) {
            Points points{model_.dimension(), {at.begin(), at.end()}};
            for (Index i = 0; i < points.size(); ++i) points[i][model_.time_axis.value_or(0)] -= wanted.lag;
            std::ranges::copy(mode_.field.evaluate(points, {&wanted.slot, 1}).values(), values.begin());
          }});
  for (const Marker& marker : scope_.markers_in(root)) {
    if (marker.kind == Marker::Kind::constant || marker.kind == Marker::Kind::volume) {
      numbers[marker.leaf] = graph().constant(
          marker.kind == Marker::Kind::volume ? volume() : mode_.parameters[graph()[marker.leaf].index]);
      continue;
    }
    if (marker.kind == Marker::Kind::beyond) {
      numbers[marker.leaf] =
          graph().field({graph()[marker.argument].index + Joint::beyond * model_.unknown_count()});
      continue;
    }
    const Function& function = function_of(marker);
    numbers[marker.leaf] =
        scope_.traits(marker.leaf).rest == 0
            ? graph().constant(function(model_.domain.bounds().hi, threads_).value)
            : graph().callback([&function](std::span<const double> at) { return function(at, 1).value; });
  }
  return numbers.empty() ? root : graph().substitute(root, numbers);
}

Evaluator::Function Evaluator::value_at(const Extent& extent, NodeId argument) {
  const NodeId held = extent.test == no_node
                          ? argument
                          : graph().make(Op::select, extent.test, argument, graph().constant(NAN));
  const NodeId root = within_regions(held);
  std::vector<std::function<void(Points&)>> locators;
  for (Axes left = extent.unplaced; left != 0; left &= left - 1)
    locators.push_back(locator(first_axis(left)));
  return [this, locators, fixed = extent.fixed, tape = Tape(graph(), {&root, 1}, Tape::Derivatives::none),
          switches = reads(graph(), root, [&](NodeId id) { return is_jump(graph()[id].op); }),
          has_normals = graph().uses(root).normals](std::span<const double> at, int) {
    Points points{model_.dimension(), {at.begin(), at.end()}};
    for (const auto [axis, value] : fixed) points[0][axis] = value;
    for (const auto& locate : locators) locate(points);
    if (!tape.slots().empty() && !model_.domain.contains(points[0])) return Reducer::Reading();
    if (reads_beyond(model_, tape.slots()))
      return across_plane(model_, mode_.field, tape, fixed, std::move(points));
    // A few points of the domain tell how large a value is that happens to be zero.
    Random random(1);
    if (!tape.slots().empty() && !has_normals)
      points.append(sample_interior(model_.domain, size_points, Sampling::halton, random));
    const Snapper snapper(model_);
    if (switches) snapper.leave_interface(points[0]);
    Points above = points;
    snapper.snap(points[0], above[0]);
    if (has_normals) add_normal(model_, points[0], above.normals);
    const Matrix values =
        tape.run(above,
                 tape.slots().empty() ? Matrix(0, points.size()) : mode_.field.evaluate(points, tape.slots()),
                 {})
            .values;
    Reducer::Reading reading{values(0, 0)};
    if (const Index patch = tape.slots().empty() ? -1 : mode_.field.locate(points[0]); patch >= 0) {
      reading.place.assign(points[0].begin(), points[0].end());
      const Patch& own = mode_.field.patches()[patch];
      reading.width = relative_width(model_, own.region);
      for (const Box& cell : own.basis->smooth_cells(own.region))
        if (cell.contains(points[0])) reading.width = relative_width(model_, cell);
    }
    for (const double value : values.values()) reading.size = std::fmax(reading.size, std::abs(value));
    return reading;
  };
}

Evaluator::Function Evaluator::spread_of(NodeId argument) {
  if (mode_.spread.rows() == 0)
    throw InputError("standard_error needs a solution in which a field has been fitted");
  std::vector<NodeId> slopes;
  for (int j = 0; j < mode_.spread.cols(); ++j) {
    NodeId slope = graph().partial(argument, graph().parameter(j));
    for (const Marker& marker : scope_.markers_in(argument)) {
      if (marker.argument == no_node) continue;
      const NodeId inner = graph().partial(marker.argument, graph().parameter(j));
      slope = graph().make(
          Op::add, slope,
          graph().make(Op::multiply, graph().partial(argument, marker.leaf),
                       marker.kind == Marker::Kind::mean ? scope_.mean(inner)
                                                         : scope_.reduce(scope_.reduction(marker), inner)));
    }
    slopes.push_back(resolve(slope));
  }
  return [this, formula = Formula(graph(), slopes)](std::span<const double> at, int) {
    std::vector<double> values, gradient;
    formula.run({.coordinates = at, .parameters = mode_.parameters}, values);
    for (int j = 0; j < mode_.spread.cols(); ++j) gradient.push_back(formula.output(values, j));
    double error = 0;
    for (Index i = 0; i < mode_.spread.rows(); ++i)
      error = std::hypot(error, dot(mode_.spread.row(i), gradient.data(), mode_.spread.cols()));
    return Reducer::Reading{.value = error, .size = error};
  };
}

Evaluator::Function Evaluator::integral_to_infinity(const Extent& extent, NodeId argument) {
  const Tails tails = cut_tails(model_, mode_.field, graph(), extent, argument, uncertainty_);
  if (tails.doubt > 0)
    far_error_ = std::max(far_error_, tails.converge ? tails.share + tails.doubt : INFINITY);
  if (!tails.converge) return [](std::span<const double>, int) { return Reducer::Reading(); };
  // Rules that are far finer than the tails would only integrate noise.
  const double accuracy = std::max(accuracy_, 0.01 * tails.share);
  return [reducer =
              std::make_shared<const Reducer>(model_, mode_.field, graph(), tails.extent, argument, accuracy),
          tails](std::span<const double> at, int threads) {
    Reducer::Reading reading = reducer->integral(at, threads);
    reading.error += tails.share * reading.size;
    return reading;
  };
}

Evaluator::Function Evaluator::make_function(const Marker& marker) {
  if (marker.kind == Marker::Kind::spread) return spread_of(marker.argument);
  const NodeId argument = resolve(marker.argument);
  if (marker.kind == Marker::Kind::mean && std::ranges::any_of(model_.maps, &AxisMap::is_infinite))
    return integral_to_infinity({}, graph().make(Op::divide, argument, graph().constant(volume())));
  if (marker.kind == Marker::Kind::mean) {
    const Mean mean =
        mean_of(model_, mode_.field, graph(), argument, {volume(), uncertainty_, threads_, asked_});
    Random random(1);
    const Points points = sample_interior(model_.domain, size_points, Sampling::halton, random);
    const Tape tape(graph(), {&argument, 1}, Tape::Derivatives::none);
    const double size =
        mean_size(tape.run(points, mode_.field.evaluate(points, tape.slots()), {}).values.values());
    return [reading = Reducer::Reading{mean.value, mean.error, std::fmax(size, std::abs(mean.value))}](
               std::span<const double>, int) { return reading; };
  }
  auto [kind, extent] = scope_.reduction(marker);
  if (extent.test != no_node) extent.test = resolve(extent.test);
  if (kind == Reduction::Kind::value) return value_at(extent, argument);
  if (kind == Reduction::Kind::integral && infinite_axes(model_, extent) != 0)
    return integral_to_infinity(extent, argument);
  const std::size_t meter = std::ranges::find(problem_.meters, marker.leaf) - problem_.meters.begin();
  const double metered = meter < mode_.readings.size() ? mode_.readings[meter] : NAN;
  const auto reducer =
      std::make_shared<const Reducer>(model_, mode_.field, graph(), extent,
                                      kind == Reduction::Kind::integral ? argument : within_regions(argument),
                                      std::isnan(metered) ? accuracy_ : 0.1);
  return [reducer, metered, its_kind = kind](std::span<const double> at, int threads) {
    if (its_kind != Reduction::Kind::integral)
      return reducer->extreme(its_kind == Reduction::Kind::maximum ? 1 : -1, at, threads);
    const Reducer::Reading reading = reducer->integral(at, threads);
    return std::isnan(metered) ? reading : Reducer::Reading{.value = metered, .size = reading.size};
  };
}

const Evaluator::Function& Evaluator::function_of(const Marker& marker) {
  if (const auto known = functions_.find(marker.leaf); known != functions_.end()) return known->second;
  struct Memory {
    std::mutex mutex;
    std::map<std::vector<double>, Reducer::Reading> readings;
  };
  Function function = [own = make_function(marker), rest = scope_.traits(marker.leaf).rest,
                       memory = std::make_shared<Memory>()](std::span<const double> at, int threads) {
    std::vector<double> key;
    for (std::size_t axis = 0; axis < at.size(); ++axis)
      if ((rest >> axis & 1U) != 0) key.push_back(at[axis]);
    std::unique_lock lock(memory->mutex);
    if (const auto known = memory->readings.find(key); known != memory->readings.end()) return known->second;
    lock.unlock();
    const Reducer::Reading reading = own(at, threads);
    lock.lock();
    return memory->readings[key] = reading;
  };
  return functions_[marker.leaf] = std::move(function);
}

Reducer::Reading Evaluator::read(NodeId node, std::span<const double> at) {
  const Leaves leaves{.coordinates = at};
  Reducer::Reading result{graph().evaluate(resolve(node), leaves)};
  int extremes = 0;
  for (const Marker& marker : scope_.markers_in(node)) {
    if (marker.argument == no_node) continue;
    const Reducer::Reading own = function_of(marker)(at, threads_);
    const double factor = std::abs(graph().evaluate(resolve(graph().partial(node, marker.leaf)), leaves));
    result.error += factor * own.error;
    result.size += factor * own.size;
    if (own.place.empty()) continue;
    const bool is_extreme = scope_.reduction(marker).kind != Reduction::Kind::value;
    const bool is_infinite = factor > 0 && is_on_source(marker.argument, own.place);
    if ((is_extreme || is_infinite) && !result.is_on_source)
      result.place = ++extremes == 1 || is_infinite ? own.place : std::vector<double>();
    result.is_on_source = result.is_on_source || is_infinite;
    result.is_in_corner =
        result.is_in_corner || (scope_.traits(marker.argument).order > 0 &&
                                is_in_corner(model_, own.place, is_extreme ? own.width : 0));
    result.width = result.width > 0 ? std::min(result.width, own.width) : own.width;
  }
  return result;
}

// A source drives the unknowns in its equation's flux. In an equation of higher order, the low derivatives
// stay finite.
bool Evaluator::is_on_source(NodeId expression, std::span<const double> place) {
  const std::vector<Slot> read = graph().slots({&expression, 1});
  return std::ranges::any_of(model_.point_loads(), [&](const PointLoad& load) {
    const auto is_near = [&](Locus::Fixed plane) {
      return std::abs(place[plane.axis] - plane.value) <=
             source_reach * model_.domain.bounds().width(plane.axis);
    };
    const auto is_read = [&](Slot slot) {
      return std::ranges::count(read, slot.unknown, &Slot::unknown) > 0;
    };
    if (load.place.size() < 2 || !std::ranges::all_of(load.place, is_near)) return false;
    if (model_.flux_form)
      return std::ranges::any_of(model_.graph.slots(model_.flux_form->fluxes[load.equation]), is_read);
    return std::ranges::any_of(read, [&](Slot slot) {
      return slot.derivative.order() >=
             std::ranges::max(model_.orders[slot.unknown]) - std::ssize(load.place);
    });
  });
}

NodeId Evaluator::within_regions(NodeId root) {
  std::unordered_map<NodeId, NodeId> images;
  for (const Slot slot : graph().slots({&root, 1}))
    if (const NodeId region = model_.region_of(slot.unknown); region != no_node) {
      const NodeId test = graph().copy(model_.graph, region,
                                       [&](const Node& leaf) { return graph().coordinate(leaf.index); });
      images[graph().field(slot)] =
          graph().make(Op::select, test, graph().field(slot), graph().constant(NAN));
    }
  return images.empty() ? root : graph().substitute(root, images);
}

double Evaluator::volume() {
  if (!volume_) volume_ = detail::volume(model_.domain);
  return *volume_;
}

Evaluator::Values Evaluator::run(std::vector<NodeId> nodes, std::span<const double> points) {
  for (const NodeId node : nodes)
    for (const Marker& marker : scope_.markers_in(node)) {
      if (marker.kind != Marker::Kind::reduction || scope_.traits(marker.leaf).rest != 0) continue;
      const Reduction::Kind kind = scope_.reduction(marker).kind;
      if (kind != Reduction::Kind::maximum && kind != Reduction::Kind::minimum) continue;
      if (const Reducer::Reading peak = read(marker.leaf, model_.domain.bounds().hi);
          peak.is_on_source || peak.is_in_corner)
        throw InputError(fmt::format("this extreme lies at {}, {}. Take it over a region clear of there",
                                     describe_point(model_, peak.place),
                                     peak.is_on_source
                                         ? "on a point source, where it is unbounded"
                                         : "in a sharp inner corner, where a derivative is nearly always "
                                           "unbounded; as an output it would be tested"));
    }
  for (NodeId& node : nodes) node = within_regions(resolve(node));
  const bool has_normals =
      std::ranges::any_of(nodes, [&](NodeId node) { return graph().uses(node).normals; });
  const bool switches = std::ranges::any_of(nodes, [&](NodeId node) { return scope_.traits(node).switches; });
  const Tape tape(graph(), nodes, Tape::Derivatives::none);
  const Snapper snapper(model_);
  const int dimension = model_.dimension();
  const Index count = std::ssize(points) / dimension;
  Values result{std::vector(nodes.size(), std::vector<double>(count, NAN))};
  std::atomic<std::size_t> outside = 0;

  parallel_for((count + chunk_points - 1) / chunk_points, threads_, [&](Index chunk) {
    Points inside{dimension};
    std::vector<Index> places;
    for (Index k = chunk * chunk_points; k < std::min(count, (chunk + 1) * chunk_points); ++k) {
      const std::span<const double> point = points.subspan(k * dimension, dimension);
      if (!std::ranges::all_of(point, [](double x) { return std::isfinite(x); }) ||
          !model_.domain.contains(point)) {
        ++outside;
        continue;
      }
      inside.push_back(point);
      places.push_back(k);
    }
    if (inside.empty()) return;
    for (Index k = 0; k < inside.size() && switches; ++k) snapper.leave_interface(inside[k]);
    Points above = inside;
    for (Index k = 0; k < inside.size(); ++k) snapper.snap(inside[k], above[k]);
    for (Index k = 0; k < inside.size() && has_normals; ++k) add_normal(model_, inside[k], above.normals);
    const Matrix jets =
        tape.slots().empty() ? Matrix(0, inside.size()) : mode_.field.evaluate(inside, tape.slots());
    const Matrix values = tape.run(switches || has_normals ? above : inside, jets, {}).values;
    for (Index row = 0; row < values.rows(); ++row)
      for (Index k = 0; k < inside.size(); ++k) result.rows[row][places[k]] = values(row, k);
  });
  result.outside = outside;
  return result;
}

void require_field(const Solved& solved) {
  if (solved.outcome.modes.empty())
    throw InputError("this solution holds no values, because the solve found none: " +
                     solved.outcome.summary.message);
}

int checked_threads(int threads) {
  check_options({.threads = threads});
  return thread_count(threads);
}

std::optional<TrueError> true_error(const Compiled& problem, const Outcome& outcome, const Options& options) {
  if (problem.description.exact.empty() || outcome.modes.empty()) return std::nullopt;
  Evaluator evaluator(problem, outcome.modes[0], thread_count(options.threads));
  std::vector<NodeId> nodes;  // An unknown, then its exact value.
  for (int unknown = 0; unknown < problem.model.unknown_count(); ++unknown)
    if (problem.exact[unknown] != no_node)
      nodes.insert(nodes.end(),
                   {evaluator.graph().field({unknown}),
                    evaluator.graph().make(Op::divide, problem.exact[unknown], problem.growths[unknown])});
  Random random(options.seed, error_stream);
  const Points points = sample_interior(problem.model.domain, error_points, Sampling::random, random);
  const auto rows = evaluator.run(nodes, points.coordinates).rows;

  double error_norm = 0, exact_norm = 0, largest = 0;
  for (std::size_t row = 0; row < rows.size(); row += 2) {
    for (Index k = 0; k < points.size(); ++k) {
      if (std::isnan(rows[row][k]) && !problem.description.regions.empty()) continue;
      const double error = std::abs(rows[row][k] - rows[row + 1][k]);
      error_norm = std::hypot(error_norm, error);
      exact_norm = std::hypot(exact_norm, rows[row + 1][k]);
      largest = apply(Op::max, largest, error);
    }
  }
  return TrueError{error_norm == 0 ? 0 : error_norm / exact_norm, largest};
}

}  // namespace jetspan::detail
