// Declaring names, and finding what a name in an expression means.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "core/language/lexer.h"
#include "core/language/limits.h"
#include "core/language/scope.h"

namespace jetspan::detail {

void Scope::add(Symbol symbol) {
  const Text& name = symbol.name;
  if (name.value.size() > max_name_bytes)
    fail(name, fmt::format("this name is longer than the limit of {} bytes", max_name_bytes));
  if (!is_valid_name(name.value))
    fail(name, 0,
         "a name starts with a letter and goes on with letters, digits and '_'; it cannot be 'and', 'or' or "
         "'not'");
  const auto [entry, is_new] = symbol_index_.try_emplace(name.value, static_cast<int>(symbols_.size()));
  if (!is_new)
    fail(name, fmt::format("'{}' is already the name of {}; choose another", name.value,
                           symbols_[entry->second].role));
  symbols_.push_back(std::move(symbol));
}

void Scope::add_coordinate(const Text& name) {
  if (std::ssize(coordinates_) == max_dimensions)
    fail(name, fmt::format("there are more than {} coordinates, which is the limit", max_dimensions));
  const NodeId leaf = graph().coordinate(static_cast<int>(coordinates_.size()));
  add({.name = name, .role = "a coordinate", .value = algebra_.real(leaf)});
  coordinates_.push_back(name.value);
  frames_.push_back({.position = leaf, .slope = graph().constant(1)});
}

void Scope::add_unknown(const Text& name) {
  const auto next = [this] {
    unknown_axes_.push_back(axes_below(coordinates_.size()));
    return graph().field({static_cast<int>(unknown_axes_.size()) - 1});
  };
  Value value = algebra_.real(next());
  if (complex_) value.im = next();
  add({.name = name, .role = "an unknown", .value = value, .differentiable = true});
}

void Scope::add_constant(const Text& name, bool is_complex) {
  Value value = algebra_.real(add_coefficient());
  if (is_complex) value.im = add_coefficient();
  add({.name = name, .role = "a constant to be found", .value = value});
}

void Scope::add_definition(const Text& name, SyntaxPtr syntax) {
  add({.name = name, .role = "a definition", .syntax = std::move(syntax), .differentiable = true});
}

void Scope::add_callback(const CallbackDefinition& callback) {
  if (!callback.gradient.empty() && callback.gradient.size() != coordinates_.size())
    fail(callback.name,
         fmt::format("the callback '{}' has {} derivatives; give one for each of {}", callback.name.value,
                     callback.gradient.size(), fmt::join(coordinates_, ", ")));
  const NodeId leaf = graph().callback(callback.value);
  for (int axis = 0; axis < std::ssize(callback.gradient); ++axis)
    graph().set_derivative(leaf, axis, graph().callback(callback.gradient[axis]));
  add({.name = callback.name, .role = "a callback", .value = algebra_.real(leaf), .differentiable = true});
}

void Scope::add_table(const Text& name, std::shared_ptr<const Grid> grid, bool holds_outside) {
  graph().keep(grid);
  add({.name = name,
       .role = "a table",
       .value = Value(),
       .table = TableUse{.grid = std::move(grid), .holds_outside = holds_outside}});
}

std::optional<int> Scope::axis_of(std::string_view name) const {
  const auto found = std::ranges::find(coordinates_, name);
  if (found == coordinates_.end()) return std::nullopt;
  return static_cast<int>(found - coordinates_.begin());
}

bool Scope::is_cartesian(std::string_view name) {
  return name == "y" || name == "z" ||
         (name.starts_with('x') && name.find_first_not_of("0123456789", 1) == std::string_view::npos);
}

// Adds the ways to read `suffix` as coordinates in a row, and stops at two.
void Scope::read_suffix(std::string_view suffix, Reading& partial, std::vector<Reading>& readings) const {
  if (suffix.empty() && !partial.axes.empty()) readings.push_back(partial);
  if (readings.size() > 1 || std::ssize(partial.axes) == max_derivative_nesting) return;
  const auto try_axis = [&](std::string_view name, int axis) {
    if (!suffix.starts_with(name)) return;
    std::string_view rest = suffix.substr(name.size());
    if (rest.size() > 1 && rest[0] == '_') rest.remove_prefix(1);
    partial.axes.push_back(axis);
    read_suffix(rest, partial, readings);
    partial.axes.pop_back();
  };
  for (int axis = 0; axis < std::ssize(coordinates_); ++axis) try_axis(coordinates_[axis], axis);
  if (!axis_of("n")) try_axis("n", along_normal);
}

std::optional<Scope::Reading> Scope::read_name(const std::string& name, const Origin& origin) const {
  if (const auto found = symbol_index_.find(name); found != symbol_index_.end())
    return Reading{found->second};
  std::vector<Reading> readings;
  for (std::size_t cut = name.find('_', 1); cut != std::string::npos; cut = name.find('_', cut + 1)) {
    const auto found = symbol_index_.find(std::string_view(name).substr(0, cut));
    if (found == symbol_index_.end() || !symbols_[found->second].differentiable) continue;
    Reading partial{found->second};
    read_suffix(std::string_view(name).substr(cut + 1), partial, readings);
  }
  if (readings.empty()) return std::nullopt;
  if (readings.size() == 1) return readings[0];
  const auto spell = [this](const Reading& reading) {
    std::string text = symbols_[reading.symbol].name.value;
    for (const int axis : reading.axes)
      text = axis == along_normal ? text + "_n" : fmt::format("diff({}, {})", text, coordinates_[axis]);
    return text;
  };
  fail(origin,
       fmt::format("'{}' reads two ways; write {} or {}", name, spell(readings[0]), spell(readings[1])));
}

// The definitions that a text uses and that have no value yet.
std::vector<int> Scope::definitions_used(const SyntaxPtr& syntax) const {
  std::vector<int> used;
  for (const SyntaxNode& node : syntax->nodes) {
    if (node.kind != SyntaxNode::Kind::name) continue;
    const auto reading = read_name(node.name, {syntax, node.offset});
    if (reading && !symbols_[reading->symbol].value) used.push_back(reading->symbol);
  }
  return used;
}

bool Scope::needs_curve(const Symbol& symbol) const {
  return std::ranges::any_of(symbol.syntax->nodes, [&](const SyntaxNode& node) {
    if (node.kind != SyntaxNode::Kind::name) return false;
    if (const auto reading = read_name(node.name, {symbol.syntax, node.offset}))
      return symbols_[reading->symbol].for_curves;
    return std::ranges::any_of(curve_parameters_, [&](const std::string& parameter) {
      return node.name == parameter || node.name.find("_" + parameter) != std::string::npos;
    });
  });
}

// Depth first with a stack of its own, because a chain of definitions may be thousands long.
void Scope::prepare(std::vector<int> wanted, bool skip_curve_definitions) {
  std::vector<int> path;
  std::vector<std::vector<int>> waiting{std::move(wanted)};
  while (!path.empty() || !waiting.back().empty()) {
    if (waiting.back().empty()) {
      Symbol& symbol = symbols_[path.back()];
      symbol.open = false;
      symbol.for_curves = skip_curve_definitions && needs_curve(symbol);
      if (!symbol.for_curves) symbol.value = translate(symbol.syntax).back();
      path.pop_back();
      waiting.pop_back();
      continue;
    }
    const int next = waiting.back().back();
    waiting.back().pop_back();
    Symbol& symbol = symbols_[next];
    if (symbol.value || (skip_curve_definitions && symbol.for_curves)) continue;
    if (symbol.open) refuse_cycle(path, next);
    symbol.open = true;
    path.push_back(next);
    waiting.push_back(definitions_used(symbol.syntax));
  }
}

void Scope::refuse_cycle(const std::vector<int>& path, int repeated) const {
  std::string chain;
  const auto first = std::ranges::find(path, repeated);
  for (auto step = first; step != path.end() && step - first <= 10; ++step)
    chain += (step - first == 10 ? "..." : symbols_[*step].name.value) + " -> ";
  const Symbol& symbol = symbols_[repeated];
  fail(symbol.syntax->text, 0,
       fmt::format("the definition of '{0}' is circular ({1}{0}); give one of these a value that does not "
                   "use the others",
                   symbol.name.value, chain));
}

void Scope::check_definitions() {
  std::vector<int> all;
  for (int k = static_cast<int>(symbols_.size()) - 1; k >= 0; --k) all.push_back(k);
  prepare(std::move(all), true);
}

Value Scope::name_value(const std::string& name, const Origin& origin) {
  if (const auto reading = read_name(name, origin)) {
    const Symbol& symbol = symbols_[reading->symbol];
    if (symbol.table)
      fail(origin,
           fmt::format("'{0}' is a table; give its arguments, as in {0}({1})", name, coordinates_.back()));
    Value value = *symbol.value;
    if (!reading->axes.empty() && !value.array && graph().is_constant(value.re) &&
        graph().is_constant(value.im)) {
      std::string note = fmt::format("'{}' is read as a derivative of the constant '{}', and is zero", name,
                                     symbol.name.value);
      if (notes_.size() < 10 && std::ranges::find(notes_, note) == notes_.end())
        notes_.push_back(std::move(note));
    }
    for (const int axis : reading->axes) value = derivative(value, axis);
    return value;
  }
  if (name == "pi" || name == "\u03C0") return algebra_.number(std::numbers::pi);
  if (name == "inf" || name == "infinity") return algebra_.number(INFINITY);
  if (name == "i" && complex_) return algebra_.number(0, 1);
  if (name.starts_with('n') && name != "nt")
    if (const auto axis = axis_of(name.substr(1))) return algebra_.real(normal(*axis));
  if (const std::optional<Value> value = vector_name(name)) return *value;
  refuse_name(name, origin);
}

void Scope::refuse_name(const std::string& name, const Origin& origin) const {
  const auto refuse = [&](std::string_view help) {
    fail(origin, fmt::format("'{}' is not defined{}", name, help));
  };
  const auto declared = [this](std::string_view part) { return symbol_index_.contains(part); };
  const std::string_view view = name;
  const std::size_t cut = name.rfind('_');
  const std::string axis = coordinates_.empty() ? "x" : coordinates_[0];

  if (std::ranges::count(function_names(), name) > 0)
    refuse(fmt::format("; the function is called as {}(...)", name));
  if (std::ranges::count(curve_parameters_, name) > 0) refuse(" here; only a curve has it");
  std::vector<std::string> known{"pi"};
  for (const Symbol& symbol : symbols_) known.push_back(symbol.name.value);
  for (const std::string& candidate : known)
    if (lower_case(candidate) == lower_case(name))
      refuse(fmt::format("; did you mean '{}'? Names are case-sensitive", candidate));
  if (name == "e") refuse("; write exp(x) for e^x");
  if (name == "i" || name == "j")
    refuse(complex_ ? "; the imaginary unit is i" : "; for the imaginary unit i, set complex = true");
  if (name == "t" || is_cartesian(name))
    refuse(fmt::format("; a coordinate needs a range under [domain], such as {} = [0, 1]", name));
  if (view.starts_with("\u0394") && declared(view.substr(2)))
    refuse(fmt::format("; write laplace({})", view.substr(2)));
  if (view.starts_with('d') && declared(view.substr(view.starts_with("d2") ? 2 : 1)))
    refuse(fmt::format("; write a derivative as u_{0} or diff(u, {0})", axis));
  if (const std::string near = suggestion(name, known); !near.empty()) refuse(near);
  if (cut != std::string::npos && declared(view.substr(0, cut)))
    refuse(fmt::format("; add it to [define]. The suffix of a derivative is made of the coordinates: {}",
                       fmt::join(coordinates_, ", ")));
  if (cut != std::string::npos)
    if (const std::string near = suggestion(view.substr(0, cut), known); !near.empty())
      refuse(fmt::format(", and neither is '{}'{}", view.substr(0, cut), near));
  for (std::size_t split = 1; split < name.size(); ++split) {
    const std::string_view left = view.substr(0, split), right = view.substr(split);
    const bool left_known = declared(left) || left == "pi" || left == "\u03C0";
    if (left_known && read_name(std::string(right), origin))
      refuse(fmt::format("; a product needs '*': write {}*{}", left, right));
    if (declared(left) && read_name(fmt::format("{}_{}", left, right), origin))
      refuse(fmt::format("; did you mean the derivative {}_{}?", left, right));
  }
  fail(origin, fmt::format("'{}' is not defined; add it to [define]", name));
}

}  // namespace jetspan::detail
