#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/language/algebra.h"
#include "core/language/grid.h"
#include "core/language/syntax.h"
#include "core/model.h"

namespace jetspan::detail {

/// What a parameter leaf of a scope's graph stands for. A derivative stays such a leaf, instead of being
/// pushed down at once, because what must be continuous across a jump depends on what was differentiated.
struct Marker {
  enum class Kind {
    constant,    ///< A fitted constant or an eigenvalue.
    derivative,  ///< Of `argument` along `axis`.
    delta,       ///< Of `argument`.
    mean,        ///< Of `argument` over the domain.
    volume,      ///< Of the domain.
    blur,        ///< The width of a smoothed jump.
    reduction,   ///< Of `argument`; `axis` is its number.
    beyond,      ///< The value of the unknown `argument` on the other side of a surface.
    probe,       ///< A constant that a condition makes equal to the reduction `argument`.
    spread,      ///< The standard error of `argument`.
  };
  Kind kind = Kind::constant;
  NodeId argument = no_node;
  int axis = 0;
  NodeId leaf = no_node;
};

/// An integral, an extreme or a value, over a place.
struct Reduction {
  enum class Kind { integral, maximum, minimum, value };
  Kind kind = Kind::integral;
  Extent extent;
};

/// A table with its arguments.
struct TableUse {
  std::shared_ptr<const Grid> grid;
  std::vector<NodeId> arguments;
  NodeId node = no_node;
  bool holds_outside = false;
};

/// What an expression holds, inside its markers too.
struct Traits {
  /// With derivatives carried out and deltas dropped.
  NodeId expansion = no_node;
  int nesting = 0;  ///< Of derivatives.
  int order = 0;    ///< The highest of any derivative of an unknown.
  bool delta = false, mean = false, jump = false;
  Axes rest = 0;          ///< The coordinates that its reductions are functions of.
  bool switches = false;  ///< A test, sign, abs, min or max.
};

/// A byte of a parsed text.
struct Origin {
  SyntaxPtr syntax;
  std::size_t offset = 0;
};
[[noreturn]] inline void fail(const Origin& origin, std::string_view message) {
  fail(origin.syntax->text, origin.offset, message);
}

/// A function that a program supplies, with its first derivatives if it has them.
struct CallbackDefinition {
  Text name;
  Callback value;
  std::vector<Callback> gradient;
};

/// A problem's names, and the translation of syntax that uses them into a graph. A definition is translated
/// once, when it is first needed.
class Scope {
 public:
  explicit Scope(bool complex = false) : algebra_(complex), complex_(complex) {}

  // Each refuses a name that is taken or that no expression could refer to. Coordinates come first.
  void add_coordinate(const Text& name);
  void add_unknown(const Text& name);
  /// The k-th constant is `parameter(k)`. All of them are added before anything is translated.
  /// A complex one is two.
  void add_constant(const Text& name, bool is_complex = false);
  /// One more constant, which has no name.
  NodeId add_coefficient() { return add_marker({.axis = marker_count()}, {}); }
  void add_definition(const Text& name, SyntaxPtr syntax);
  void add_callback(const CallbackDefinition& callback);
  void add_table(const Text& name, std::shared_ptr<const Grid> grid, bool holds_outside);
  /// The axes that vectors and `laplace` are over. In a solid of revolution, the first is the radius.
  void set_space(std::vector<int> axes, bool axisymmetric);
  /// The test for a shape's name. Throws InputError.
  using RegionFinder = std::function<NodeId(Scope&, const std::string&)>;
  /// `of_domain` are the shapes that the domain is made of.
  void set_shapes(RegionFinder finder, std::vector<std::string> of_domain);
  /// Lets a definition use this name, provided that only curves use the definition.
  void allow_curve_parameter(std::string name) { curve_parameters_.push_back(std::move(name)); }

  // Each of these comes before anything that it bears on is translated.
  void redefine(std::string_view name, Value value);
  /// Has the definitions translated again when they are next needed, as a later `redefine` calls for.
  void forget_definitions();
  void map_axis(int axis, const AxisMap& map);
  /// The ends may not depend on a coordinate that moves.
  void move_axis(int axis, const AxisMap& map, NodeId from, NodeId to);
  /// Only lets a place name these ends, in a scope that is read in the stated coordinates.
  void name_ends(int axis, std::array<NodeId, 2> ends) { frames_[axis].ends = ends; }
  /// Makes a real unknown a function of these coordinates only.
  void limit_unknown(int unknown, Axes axes);
  /// What a real unknown is before the time `start`.
  void set_history(int unknown, NodeId history, double start) { histories_[unknown] = {history, start}; }

  /// A further real unknown, with no name.
  int add_auxiliary(Axes axes);
  Axes axes_of(int unknown) const { return unknown_axes_[unknown]; }
  std::optional<NodeId> history_of(int unknown) const {
    return histories_.contains(unknown) ? std::optional(histories_.at(unknown).first) : std::nullopt;
  }
  const AxisMap& map_of(int axis) const { return frames_[axis].map; }
  bool moves(int axis) const { return map_of(axis).moves; }
  bool is_mapped() const {
    return std::ranges::any_of(frames_, [](const Frame& own) { return !own.map.is_identity(); });
  }
  /// The stated coordinate. The graph's own are the reference ones.
  NodeId position(int axis) const { return frames_[axis].position; }
  /// Of a range that moves.
  std::array<NodeId, 2> ends(int axis) const { return frames_[axis].ends; }
  /// Its shift and its scale.
  std::array<NodeId, 2> motion(int axis);
  /// The derivative of a stated coordinate by its reference one.
  NodeId stretch(int axis);
  /// The stated measure of a place for each reference one.
  NodeId density(const Extent& extent);
  /// Of a stated position. Nothing if the range moves and this is neither of its ends.
  std::optional<double> reference(int axis, const Value& value, const Origin& origin);

  /// The value of every node.
  std::vector<Value> lower(const SyntaxPtr& syntax);
  /// Refuses a vector or a matrix.
  Value lower(const Text& text);
  /// Each component of a less b. Throws InputError, without a place, if their shapes do not fit.
  Value difference(const Value& a, const Value& b) { return binary(Op::subtract, a, b); }
  NodeId region(const std::string& name);
  /// In a solid of revolution, with the operators' quotients by the radius replaced by their series within
  /// `reach` of the axis.
  NodeId regular_on_axis(NodeId root, double reach);
  bool is_odd_in_radius(NodeId node) const { return std::ranges::count(over_radius_, node) > 0; }
  /// Those that `region` was asked for.
  const std::vector<std::string>& tested_shapes() const { return tested_shapes_; }
  /// Makes the domain an open one, with this window.
  void set_window(Box window) { window_ = std::move(window); }
  bool is_of_domain(const std::string& part) const;
  /// A real, finite constant.
  double number(const Text& text);
  double number(Value value, const Origin& origin);
  /// Translates the definitions that nothing has used, to find their faults.
  void check_definitions();

  /// As the graph's, and under derivatives too.
  NodeId substitute(NodeId root, std::unordered_map<NodeId, NodeId> images);
  NodeId probe(NodeId reduction) { return add_marker({Marker::Kind::probe, reduction}, {}); }
  /// Of a real expression along a reference coordinate, as a marker.
  NodeId derivative(NodeId argument, int axis);
  NodeId mean(NodeId integrand);
  NodeId reduce(Reduction reduction, NodeId argument);
  NodeId blur() { return add_marker({Marker::Kind::blur}, {}); }
  Traits traits(NodeId id);
  NodeId expand(NodeId id) { return traits(id).expansion; }
  /// The markers that are leaves of `root`.
  std::vector<Marker> markers_in(NodeId root) const;
  /// Those and the markers inside them, each once.
  std::vector<Marker> all_markers_in(NodeId root) const;
  const Reduction& reduction(const Marker& marker) const { return reductions_[marker.axis]; }
  const std::vector<TableUse>& table_uses() const { return table_uses_; }
  const std::vector<int>& space() const { return space_; }
  /// One bit for each coordinate that an expression varies with.
  Axes dependence(NodeId id);
  Axes dependence(const Value& value);
  /// The first so many markers are the constants.
  Index constant_count() const { return std::ranges::count(markers_, Marker::Kind::constant, &Marker::kind); }
  const Marker& marker(int index) const { return markers_[index]; }
  int marker_count() const { return static_cast<int>(markers_.size()); }

  Graph& graph() { return algebra_.graph(); }
  const Graph& graph() const { return algebra_.graph(); }
  Algebra& algebra() { return algebra_; }
  const std::vector<std::string>& coordinates() const { return coordinates_; }
  bool is_declared(std::string_view name) const { return symbol_index_.contains(name); }
  std::optional<int> axis_of(std::string_view name) const;
  /// Where a node was first written.
  std::optional<Origin> origin(NodeId id) const;
  const std::optional<Origin>& first_laplace() const { return first_laplace_; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// Whether a coordinate of this name is one of space, unless the domain names its axes.
  static bool is_cartesian(std::string_view name);

 private:
  static constexpr int along_normal = -1;

  struct Symbol {
    Text name;
    std::string_view role;
    SyntaxPtr syntax;  ///< Of a definition.
    std::optional<Value> value;
    bool differentiable = false;
    bool open = false;  ///< It waits for the definitions that it uses.
    bool for_curves = false;
    std::optional<TableUse> table;
  };
  /// A name read as a symbol and a suffix of axes.
  struct Reading {
    int symbol = 0;
    std::vector<int> axes;
  };

  struct Frame {
    AxisMap map;
    NodeId position = no_node, slope = no_node;  ///< x(q) and dq/dx.
    std::array<NodeId, 2> ends{no_node, no_node};
  };

  // scope_frame.cpp
  /// The coordinate that a value is.
  std::optional<int> axis_at(const Value& value) const;
  /// The derivative of a reference coordinate by a stated one.
  NodeId slope(int reference, int axis);
  NodeId stated_derivative(NodeId argument, int axis);
  /// A gradient in space has these parts along the reference axes. They give one stated part, and its length.
  NodeId in_stated_axes(int axis, const std::function<NodeId(int)>& covector);
  NodeId stated_length(const std::function<NodeId(int)>& covector);
  NodeId normal(int axis);
  void visit_derivatives(Slot slot, Axes axes, const std::function<void(Slot)>& visit) const;
  NodeId earlier_value(Slot slot, double lag);
  Value call_delay(const Value& argument, const Value& written_lag);

  // scope_names.cpp
  void add(Symbol symbol);
  std::optional<Reading> read_name(const std::string& name, const Origin& origin) const;
  void read_suffix(std::string_view suffix, Reading& partial, std::vector<Reading>& readings) const;
  std::vector<int> definitions_used(const SyntaxPtr& syntax) const;
  void prepare(std::vector<int> wanted, bool skip_curve_definitions);
  [[noreturn]] void refuse_cycle(const std::vector<int>& path, int repeated) const;
  bool needs_curve(const Symbol& symbol) const;
  Value name_value(const std::string& name, const Origin& origin);
  [[noreturn]] void refuse_name(const std::string& name, const Origin& origin) const;

  // scope.cpp
  std::vector<Value> translate(const SyntaxPtr& syntax);
  Value node_value(const SyntaxNode& node, const std::vector<Value>& operands, const Origin& origin);
  void record(Value value, const std::vector<Value>& operands, const Origin& origin);
  Value derivative(Value value, int axis);
  NodeId add_marker(Marker marker, Traits traits);

  // scope_calls.cpp
  Value call(const std::string& name, const std::vector<Value>& arguments, const Origin& origin);
  Value call_diff(const std::vector<Value>& arguments);
  Value call_table(const TableUse& table, const std::vector<Value>& arguments);
  Value call_jump(const Value& argument);
  Value call_standard_error(const Value& argument);
  Value call_delta(Value argument);
  Value call_if(const std::vector<Value>& arguments);
  [[noreturn]] static void refuse_call(const std::string& name);
  static std::vector<std::string> function_names();

  // scope_vectors.cpp
  static Value array_of(std::vector<Value> parts);
  static void require_number(const Value& value);
  static Value map(const Value& value, const std::function<Value(const Value&)>& function);
  Value zip(const Value& a, const Value& b, const std::function<Value(const Value&, const Value&)>& function);
  Value binary(Op op, const Value& a, const Value& b);
  Value indexed(const std::vector<Value>& operands);
  Value padded(const Value& value, std::size_t size);
  Value trimmed(const Value& vector);
  Value over_radius(const Value& value);
  Value space_derivative(const Value& value, std::size_t k, bool of_flux = false);
  const std::vector<Value>& in_space(Value& vector, std::string_view function);
  std::optional<Value> vector_name(const std::string& name);
  Value call_vector(const std::string& name, const std::vector<Value>& arguments, const Origin& origin);
  Value gradient(Value value);
  Value divergence(Value value);
  Value laplacian(const Value& value);
  Value curl(Value value);
  Value dot(const Value& a, const Value& b);
  Value cross(const Value& a, const Value& b);
  static Value transposed(const Value& matrix);

  // scope_reductions.cpp
  Value call_reduction(const SyntaxNode& node, std::vector<Value> operands, const Origin& origin);
  Extent extent_of(const SyntaxNode& node, const std::vector<Value>& operands, const Origin& origin);
  NodeId integral(const Extent& extent, NodeId argument);

  Algebra algebra_;
  bool complex_;
  std::vector<int> space_;
  bool axisymmetric_ = false;
  std::vector<std::string> tested_shapes_;
  std::vector<NodeId> over_radius_;  ///< Numerators, each odd in the radius.
  RegionFinder find_region_ = [](Scope&, const std::string&) -> NodeId {
    throw InputError("there are no shapes here");
  };
  std::optional<Box> window_;
  std::vector<std::string> domain_shapes_;
  std::vector<Reduction> reductions_;
  std::vector<TableUse> table_uses_;
  std::vector<Frame> frames_;       ///< By axis.
  std::vector<Axes> unknown_axes_;  ///< By real unknown.
  std::map<int, std::pair<NodeId, double>> histories_;
  std::map<std::pair<Slot, double>, NodeId> earlier_values_;
  std::vector<std::string> coordinates_, curve_parameters_, notes_;
  std::vector<Symbol> symbols_;
  std::map<std::string, int, std::less<>> symbol_index_;
  std::vector<Marker> markers_;
  std::vector<Traits> marker_traits_;
  std::map<std::tuple<Marker::Kind, NodeId, int>, NodeId> marker_leaves_;
  std::vector<Traits> traits_;  ///< Of the graph's first nodes.
  std::unordered_map<NodeId, Origin> origins_;
  std::optional<Origin> first_laplace_;
};

}  // namespace jetspan::detail
