// The ranges under [domain]. One that is infinite or moves is mapped onto a fixed, finite one, and the scope
// then writes every formula in that reference coordinate.

#include <fmt/format.h>

#include <algorithm>

#include "core/parameters.h"
#include "core/problem/draft.h"
#include "core/problem/length_scale.h"
#include "core/problem/region.h"

namespace jetspan::detail {
namespace {

using Kind = AxisMap::Kind;

/// Half of an infinite range's points lie within so many of the problem's own lengths.
constexpr double lengths_to_middle = 3;

/// Reads the problem in its stated coordinates, to choose the maps.
class Mapper {
 public:
  Mapper(Draft& draft, Scope& plain, std::vector<Statement>& statements)
      : draft_(draft),
        plain_(plain),
        graph_(plain.graph()),
        statements_(statements),
        first_(region_dimension(draft.description)),
        dimension_(static_cast<int>(plain.coordinates().size())),
        time_(draft.model.time_axis),
        maps_(dimension_),
        ends_(dimension_) {}

  void run() {
    bool is_needed = false;
    for (int axis = first_; axis < dimension_; ++axis) is_needed = classify(axis) || is_needed;
    if (!is_needed) return;
    for (int axis = first_; axis < dimension_; ++axis)
      if (maps_[axis].moves) check_ends(axis);
    place_conditions_at_infinity();
    read_statements();
    for (int axis = first_; axis < dimension_; ++axis) {
      AxisMap& map = maps_[axis];
      if (map.is_infinite())
        map.length = entry(axis).length ? *entry(axis).length : lengths_to_middle * own_length(axis);
      else if (map.moves)
        examine_start(axis);
    }
    apply();
  }

 private:
  /// What a condition gives one derivative of one unknown, on one plane.
  struct Given {
    const Statement* statement = nullptr;
    Locus::Fixed plane;
    Slot slot;
    NodeId value = no_node;
  };

  const RangeEntry& entry(int axis) const { return draft_.description.ranges[axis - first_]; }
  double number(NodeId id) const { return graph_.is_constant(id) ? graph_[id].value : NAN; }

  bool classify(int axis) {
    const auto [from, to] = ends_[axis] = {plain_.expand(plain_.lower(entry(axis).from).re),
                                           plain_.expand(plain_.lower(entry(axis).to).re)};
    const bool is_bottomless = number(from) == -INFINITY, is_endless = number(to) == INFINITY;
    if (number(from) == INFINITY || number(to) == -INFINITY)
      fail(entry(axis).from, fmt::format("the range of {} is empty; write [from, to] with from below to",
                                         entry(axis).name.value));
    AxisMap& map = maps_[axis];
    map.moves = !graph_.is_constant(from) || !graph_.is_constant(to);
    if (is_bottomless || is_endless)
      map.kind = !is_bottomless ? Kind::above : is_endless ? Kind::whole : Kind::below;
    if (map.is_infinite() && map.kind != Kind::whole && !map.moves)
      map.origin = plain_.number(is_endless ? entry(axis).from : entry(axis).to);
    if (map.is_identity()) return false;
    plain_.name_ends(axis, ends_[axis]);
    draft_.require_auto(entry(axis).name.place(), map.moves ? "a range that moves" : "an infinite range");
    return true;
  }

  void check_ends(int axis) {
    const std::string& name = entry(axis).name.value;
    for (const int side : {0, 1}) {
      const Text& text = side == 0 ? entry(axis).from : entry(axis).to;
      const NodeId end = ends_[axis][side];
      const Traits traits = plain_.traits(end);
      const Axes axes = plain_.dependence(end);
      if (traits.mean || traits.jump || graph_.uses(end).normals || graph_.uses(end).callbacks)
        fail(text, "an end of a range is a formula of coordinates, fitted constants and unknowns");
      if (axis == time_ && axes != 0)
        fail(text, "an end of the time may be a fitted constant, but cannot vary");
      if ((axes >> axis & 1U) != 0)
        fail(text,
             fmt::format("an end of the range of {0} cannot depend on {0}. Declare an unknown end with the "
                         "coordinates that it has, as in \"s(t)\"; one that is a number goes under [fit]",
                         name));
      for (int other = first_; other < dimension_; ++other)
        if (maps_[other].moves && (axes >> other & 1U) != 0)
          fail(text, fmt::format(
                         "this end depends on {}, whose own range moves; that is not supported. For a fixed "
                         "region, use a shape",
                         plain_.coordinates()[other]));
    }
  }

  /// `at infinity` stands for each end that lies there.
  void place_conditions_at_infinity() {
    std::vector<Statement> placed;
    for (const Statement& statement : statements_) {
      const std::size_t before = placed.size();
      for (int axis = first_; axis < dimension_ && statement.kind == Statement::Kind::infinity; ++axis)
        for (const NodeId end : ends_[axis]) {
          if (!std::isinf(number(end)) || axis == time_) continue;
          Text text = statement.syntax->text;
          draft_.remarks[text.value] = "";
          text.value = fmt::format("{}at {} = {}", text.value.substr(0, statement.place_offset),
                                   plain_.coordinates()[axis], number(end));
          placed.push_back(parse_statement(text));
        }
      if (placed.size() == before) placed.push_back(statement);
    }
    statements_ = std::move(placed);
  }

  void read_statements() {
    for (const Text& text : draft_.description.equations) {
      const Statement statement = parse_statement(text);
      for (const NodeId node : real_residuals(plain_, statement, plain_.lower(statement.syntax)))
        equations_.push_back(plain_.expand(node));
    }
    for (const Statement& statement : statements_) {
      if (statement.kind != Statement::Kind::at || statement.names.size() != 1) continue;
      const std::vector<Value> values = plain_.lower(statement.syntax);
      const std::optional<int> axis = plain_.axis_of(statement.names[0].name);
      const Value& place = values[statement.names[0].value];
      if (!axis || place.array) continue;
      for (const NodeId node : real_residuals(plain_, statement, values)) {
        at_ends_.emplace_back(*axis, plain_.expand(node));
        if (const auto solved = solved_for(plain_, node))
          givens_.push_back(
              {&statement, {*axis, number(plain_.expand(place.re))}, solved->first, solved->second});
      }
    }
  }

  /// A point in the middle of the fixed, finite ranges, and their widths. Others have the width NaN.
  Sample middle() const {
    Sample sample{std::vector(dimension_, 0.0), std::vector<double>(dimension_, NAN),
                  starts_of(draft_.model)};
    for (int axis = first_; axis < dimension_; ++axis) {
      const double from = number(ends_[axis][0]), to = number(ends_[axis][1]);
      sample.point[axis] = std::isfinite(to - from) ? (from + to) / 2 : maps_[axis].origin;
      if (std::isfinite(to - from)) sample.widths[axis] = to - from;
    }
    return sample;
  }

  double own_length(int axis) {
    std::vector<NodeId> data;
    for (const Given& given : givens_) data.push_back(given.value);
    return length_scale(graph_, equations_, data, middle(), axis, maps_[axis].kind == Kind::below ? -1 : 1);
  }

  /// Whether the flux through a range that starts with no width starts infinite: it is given so, or an
  /// unknown must have two values at once.
  bool has_sudden_flux(int axis, const std::function<double(NodeId)>& at_start) {
    std::map<int, std::vector<double>> values;  // By unknown. NaN is one that is tied to others.
    for (const auto& [own_axis, residual] : at_ends_) {
      if (own_axis != axis) continue;
      if (!std::isfinite(at_start(residual))) return true;
      const auto solved = solved_for(plain_, residual);
      for (const Slot slot :
           plain_.traits(residual).order == 0 ? graph_.slots({&residual, 1}) : std::vector<Slot>())
        if ((plain_.axes_of(slot.unknown) >> axis & 1U) != 0)
          values[slot.unknown].push_back(solved ? at_start(solved->second) : NAN);
    }
    return std::ranges::any_of(values, [](const auto& entry) {
      const std::vector<double>& own = entry.second;
      return own.size() > 1 && !(std::abs(own[0] - own[1]) <= 1e-12 * (1 + std::abs(own[0])));
    });
  }

  /// Newton's method needs a range that is open. One that starts with no width needs no initial values, and
  /// its front moves as the time or, if the flux starts infinite, as its root.
  void examine_start(int axis) {
    Sample start = middle();
    const double first = time_ ? number(ends_[*time_][0]) : NAN;
    if (time_) start.point[*time_] = first;
    const NodeId width = graph_.make(Op::subtract, ends_[axis][1], ends_[axis][0]);
    std::map<Slot, double> initial;
    const auto at_start = [&](NodeId id) {
      return graph_.evaluate(
          id, {.coordinates = start.point, .parameters = start.parameters, .field = [&](Slot slot) {
                 return initial.contains(slot) ? initial[slot] : 0.0;
               }});
    };
    const auto is_initial = [&](const Given& given) {
      return given.plane.axis == time_ && given.plane.value == first;
    };
    const std::vector<Slot> slots = graph_.slots({&width, 1});
    for (const Given& given : givens_)
      if (is_initial(given) && std::ranges::count(slots, given.slot) > 0 && !plain_.traits(given.value).mean)
        initial[given.slot] = at_start(given.value);
    const double size = std::abs(at_start(ends_[axis][0])) + std::abs(at_start(ends_[axis][1]));
    if (at_start(width) > 1e-12 * size) return;

    const bool is_known = initial.size() == slots.size();
    if (is_known && !(at_start(width) >= -1e-12 * size && time_))
      fail(entry(axis).from,
           fmt::format("the range of {} starts with the width {:.6g}; its second end must lie "
                       "above its first",
                       entry(axis).name.value, at_start(width)));
    const double wanted = slots.empty() ? 0 : own_length(axis) - at_start(width);
    for (const Slot slot : slots)
      if (const double rise = wanted / at_start(graph_.partial(width, graph_.field(slot)));
          std::isfinite(rise))
        openings_[slot.unknown] = {at_start(graph_.field(slot)), rise,
                                   !is_known                         ? 0
                                   : has_sudden_flux(axis, at_start) ? 1
                                                                     : 2};
    if (!is_known) return;
    if (!maps_[*time_].is_identity() && maps_[*time_].kind != Kind::square)
      fail(entry(*time_).to, "a range that starts with no width needs a fixed, finite range of time");
    maps_[*time_] = {Kind::square, first, number(ends_[*time_][1]) - first};
    for (const Given& given : givens_)
      if (is_initial(given) && (plain_.axes_of(given.slot.unknown) >> axis & 1U) != 0)
        drop(*given.statement, "is not needed, since the range starts with no width");
  }

  void drop(const Statement& statement, std::string remark) {
    dropped_.insert(statement.syntax);
    draft_.remarks[statement.syntax->text.value] = std::move(remark);
  }

  /// An equation such as f' = g, where g has a given limit, gives that of the derivative too.
  std::vector<Given> implied_limits() {
    std::vector<Given> implied;
    std::map<std::pair<int, double>, std::unordered_map<NodeId, NodeId>> limits;
    for (const Given& given : givens_)
      if (std::isinf(given.plane.value) && graph_.is_constant(given.value))
        limits[{given.plane.axis, given.plane.value}][graph_.field(given.slot)] = given.value;
    for (const auto& [plane, values] : limits)
      for (const NodeId equation : equations_)
        if (const auto solved = solved_for(plain_, graph_.substitute(equation, values));
            solved && graph_.is_constant(solved->second) && !graph_.is_zero(solved->second) &&
            !values.contains(graph_.field({solved->first.unknown})))
          implied.push_back({nullptr, {plane.first, plane.second}, solved->first, solved->second});
    return implied;
  }

  /// An unknown whose k-th derivative tends to a value other than zero grows as x^k. What is solved for is
  /// the bounded factor of that. Derivatives beyond the k-th then vanish at infinity by themselves.
  void factor_growth() {
    const int parts = draft_.model.complex ? 2 : 1;
    std::map<std::pair<int, int>, int> powers;  // By stated unknown and axis.
    const auto power_of = [&](const Given& given) -> int& {
      return powers[{given.slot.unknown / parts, given.plane.axis}];
    };
    std::map<const Statement*, bool> is_implied;
    std::vector<Given> limits = implied_limits();
    // No condition brings such a limit into Newton's start.
    for (const Given& given : limits)
      if (const int axis = given.plane.axis;
          given.slot.derivative == MultiIndex().plus(axis) && !maps_[axis].moves)
        draft_.default_guesses[given.slot.unknown] = draft_.graph().make(
            Op::multiply, draft_.graph().constant(number(given.value)), draft_.scope.position(axis));
    limits.insert(limits.end(), givens_.begin(), givens_.end());
    for (const Given& given : limits)
      if (std::isinf(given.plane.value) && maps_[given.plane.axis].is_infinite() &&
          !graph_.is_zero(given.value))
        power_of(given) = std::max(power_of(given), given.slot.derivative[given.plane.axis]);
    for (const Given& given : givens_) {
      if (!std::isinf(given.plane.value) || !maps_[given.plane.axis].is_infinite()) continue;
      bool& all = is_implied.try_emplace(given.statement, true).first->second;
      all = all && given.slot.derivative[given.plane.axis] > power_of(given);
    }
    for (const auto& [statement, all] : is_implied)
      if (all) drop(*statement, "holds for any solution that has a limit there");

    Graph& graph = draft_.graph();
    for (const auto& [key, power] : powers) {
      const auto [stated, axis] = key;
      const NodeId factor = graph.make(Op::power, maps_[axis].gap(graph, axis), graph.constant(-power));
      std::array<NodeId, 2> value{no_node, graph.constant(0)};
      for (int part = 0; part < parts; ++part) {
        NodeId& growth = draft_.growths[parts * stated + part];
        growth = graph.make(Op::multiply, growth, factor);
        value[part] = graph.make(Op::multiply, growth, graph.field({parts * stated + part}));
      }
      draft_.scope.redefine(draft_.description.unknowns[stated].value, {value[0], value[1]});
    }
  }

  void apply() {
    Scope& scope = draft_.scope;
    Graph& graph = draft_.graph();
    for (int axis = first_; axis < dimension_; ++axis)
      if (!maps_[axis].moves) scope.map_axis(axis, maps_[axis]);
    factor_growth();
    for (int axis = first_; axis < dimension_; ++axis)
      if (maps_[axis].moves)
        scope.move_axis(axis, maps_[axis], scope.expand(scope.lower(entry(axis).from).re),
                        scope.expand(scope.lower(entry(axis).to).re));
    for (const auto& [unknown, opening] : openings_)
      draft_.default_guesses[unknown] = graph.make(
          Op::add, graph.constant(opening.start),
          graph.make(Op::multiply, graph.constant(opening.rise),
                     opening.power > 0
                         ? graph.make(Op::power, graph.coordinate(*time_), graph.constant(opening.power))
                         : graph.constant(1)));
    std::erase_if(statements_,
                  [&](const Statement& statement) { return dropped_.contains(statement.syntax); });
    draft_.model.maps = maps_;
    draft_.model.density = scope.density({});
  }

  /// A guess for an unknown end.
  struct Opening {
    double start = 0, rise = 0;
    int power = 0;  ///< Of the reference time, which is the root of the stated one.
  };

  Draft& draft_;
  Scope& plain_;
  Graph& graph_;  ///< Of the plain scope, as are all nodes here.
  std::vector<Statement>& statements_;
  int first_, dimension_;
  std::optional<int> time_;
  std::vector<AxisMap> maps_;
  std::vector<std::array<NodeId, 2>> ends_;
  std::vector<NodeId> equations_;
  std::vector<Given> givens_;
  std::vector<std::pair<int, NodeId>> at_ends_;  ///< The conditions on planes, each with its axis.
  std::map<int, Opening> openings_;
  std::set<SyntaxPtr> dropped_;
};

}  // namespace

void map_ranges(Draft& draft, Scope& plain, std::vector<Statement>& statements) {
  Mapper(draft, plain, statements).run();
}

// It scales each row by itself, whereas an energy is all in the far end if a coefficient grows there. On a
// line it costs nothing more, and starts Newton's method from a function that has the limits.
bool prefers_least_squares(Draft& draft) {
  const Model& model = draft.model;
  if (std::ranges::none_of(model.maps, &AxisMap::is_infinite) || !model.weak_feature.empty()) return false;
  if (model.dimension() == 1) return true;
  Graph& graph = draft.graph();
  const std::vector<double> parameters(draft.scope.marker_count(), 1.0);
  const auto size_at = [&](const std::vector<double>& point) {
    double sum = 0;
    for (const Residual& equation : draft.equations) {
      const NodeId root = draft.scope.expand(equation.node);
      for (const Slot slot : graph.slots({&root, 1}))
        if (const NodeId factor = graph.partial(root, graph.field(slot)); !graph.uses(factor).callbacks)
          sum += std::abs(graph.evaluate(
              factor, {.coordinates = point, .parameters = parameters, .field = [](Slot) { return 1.0; }}));
    }
    return sum;
  };
  for (int axis = 0; axis < model.dimension(); ++axis)
    for (const double end : {model.domain.bounds().lo[axis], model.domain.bounds().hi[axis]}) {
      if (!model.maps[axis].is_infinite() || end == 0) continue;
      std::vector<double> near = inner_point(model.domain), far = near;
      near[axis] = end * (1 - 1e-3);
      far[axis] = end * (1 - 1e-9);
      if (!(size_at(far) <= 1e3 * size_at(near)) || !(size_at(near) < 1e100)) return true;
    }
  return false;
}

Interval interval_of(Scope& scope, const RangeEntry& entry) {
  if (const AxisMap& map = scope.map_of(scope.axis_of(entry.name.value).value_or(0)); !map.is_identity())
    return map.range();
  const Interval interval{scope.number(entry.from), scope.number(entry.to)};
  const double width = interval.width();
  if (!(width > 0))
    fail(entry.from,
         fmt::format("the range of {} is [{}, {}], which is empty; write [from, to] with from below to{}",
                     entry.name.value, interval.lo, interval.hi,
                     width == 0 ? ", or put a fixed value under [define]" : ""));
  if (width < 1e-10 * std::abs(interval.hi) || width < 1e-60 || width > 1e60)
    fail(entry.from,
         fmt::format("the range of {} is [{}, {}], which double precision cannot resolve; the limits "
                     "of a width are 1e-60, 1e60 and 1e-10 of the upper end, so shift or "
                     "rescale the coordinate",
                     entry.name.value, interval.lo, interval.hi));
  return interval;
}

void build_domain(Draft& draft, std::span<const SyntaxPtr> definitions) {
  const Description& description = draft.description;
  Model& model = draft.model;
  std::vector<Range> ranges;
  for (const RangeEntry& entry : description.ranges) {
    const int axis = *draft.scope.axis_of(entry.name.value);
    const bool has_derivative =
        std::ranges::any_of(model.orders, [&](const auto& orders) { return orders[axis] > 0; });
    const bool periodic = std::ranges::count(model.periodic_axes, axis) > 0;
    if (periodic && model.map_of(axis).is_infinite())
      fail(entry.name,
           fmt::format("the range of {} is infinite, so it cannot be periodic", entry.name.value));
    ranges.push_back(
        {interval_of(draft.scope, entry), has_derivative && !periodic && axis != model.time_axis});
  }
  const ShapePtr shape = build_region(description, definitions, draft.scope);
  model.domain =
      with_place(description.shape.value_or(description.start), 0, [&] { return Domain(shape, ranges); });
  if (model.domain.is_open()) draft.scope.set_window(model.domain.bounds());
  if (description.axisymmetric) {
    const int radius = draft.scope.space()[0];
    if (!model.map_of(radius).moves &&
        model.map_of(radius).position(model.domain.bounds().lo[radius]) < -model.rounding(radius))
      fail(description.shape.value_or(description.start),
           fmt::format("the radius {} reaches below zero; give only the half on one side of the axis",
                       model.coordinates[radius]));
  }
}

}  // namespace jetspan::detail
