// The functions that expressions can call.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "core/language/limits.h"
#include "core/language/scope.h"

namespace jetspan::detail {
namespace {

constexpr std::size_t any_number = -1;

struct Function {
  std::string_view name;
  Op op = Op::constant;  ///< `constant` for one that is no single operation.
  std::size_t fewest = 1, most = 1;
  std::string_view arguments = "x";
};

constexpr Function functions[] = {
    {"sin", Op::sin},
    {"cos", Op::cos},
    {"tan", Op::tan},
    {"asin", Op::asin},
    {"acos", Op::acos},
    {"atan", Op::atan},
    {"sinh", Op::sinh},
    {"cosh", Op::cosh},
    {"tanh", Op::tanh},
    {"sech", Op::sech},
    {"asinh", Op::asinh},
    {"acosh", Op::acosh},
    {"atanh", Op::atanh},
    {"exp", Op::exp},
    {"log", Op::log},
    {"ln", Op::log},
    {"sqrt", Op::sqrt},
    {"abs", Op::abs},
    {"sign", Op::sign},
    {"erf", Op::erf},
    {"erfc", Op::erfc},
    {"j0", Op::j0},
    {"j1", Op::j1},
    {"atan2", Op::atan2, 2, 2, "y, x"},
    {"min", Op::min, 2, any_number, "a, b, ..."},
    {"max", Op::max, 2, any_number, "a, b, ..."},
    {"if", Op::constant, 3, 3, "test, a, b"},
    {"diff", Op::constant, 2, 3, "expression, x) or diff(expression, x, order"},
    {"delta", Op::constant, 1, 1, "x - c"},
    {"delay", Op::constant, 2, 2, "expression, lag"},
    {"standard_error"},
    {"log10"},
    {"re"},
    {"im"},
    {"conj"},
    {"jump"},
    {"integral"},
    {"mean"},
    {"maximum"},
    {"minimum"},
    {"value"},
    {"inside"},
    {"laplace"},  // From here on, they are those of vectors.
    {"grad"},
    {"div"},
    {"curl"},
    {"norm"},
    {"sym"},
    {"transpose"},
    {"trace"},
    {"dot", Op::constant, 2, 2, "a, b"},
    {"cross", Op::constant, 2, 2, "a, b"},
    {"outer", Op::constant, 2, 2, "a, b"},
};

struct Advice {
  std::string_view name, fix;
};

constexpr Advice advice[] = {
    {"rot", "curl(U)"},
    {"tr", "trace(A)"},
    {"inner", "dot(a, b)"},
    {"laplacian", "laplace(u)"},
    {"lap", "laplace(u)"},
    {"\u0394", "laplace(u)"},
    {"\u03B4", "delta(x - c)"},
    {"dirac", "delta(x - c)"},
    {"pow", "a^b"},
    {"heaviside", "if(x < c, 0, 1)"},
    {"step", "if(x < c, 0, 1)"},
    {"where", "if(test, a, b)"},
    {"piecewise", "if(test, a, b)"},
    {"arcsin", "asin(x)"},
    {"arccos", "acos(x)"},
    {"arctan", "atan(x)"},
    {"arctan2", "atan2(y, x)"},
    {"sgn", "sign(x)"},
    {"cot", "1/tan(x)"},
    {"coth", "1/tanh(x)"},
    {"sec", "1/cos(x)"},
    {"real", "re(z)"},
    {"imag", "im(z)"},
    {"d", "diff(u, x)"},
    {"stderr", "standard_error(k)"},
    {"lag", "delay(u, 1)"},
    {"besselj", "j0(x) or j1(x)"},
};

}  // namespace

std::vector<std::string> Scope::function_names() {
  std::vector<std::string> names;
  for (const Function& function : functions) names.emplace_back(function.name);
  return names;
}

Value Scope::call(const std::string& name, const std::vector<Value>& arguments, const Origin& origin) {
  if (const auto found = symbol_index_.find(name); found != symbol_index_.end())
    if (const std::optional<TableUse>& table = symbols_[found->second].table)
      return call_table(*table, arguments);
  const auto* function = std::ranges::find(functions, name, &Function::name);
  if (function == std::end(functions)) {
    if (!read_name(name, origin) && name != "pi") refuse_call(name);
    throw InputError(
        fmt::format("'{0}' is no function and takes no arguments. For a product write {0}*(...); for a "
                    "value at a point write, say, {0} = 1 at {1} = 0, or value({0} at {1} = 0){2}",
                    name, coordinates_.empty() ? "x" : coordinates_[0],
                    axis_of("t") ? fmt::format("; for an earlier one, delay({}, 1)", name) : ""));
  }
  if (arguments.size() < function->fewest || arguments.size() > function->most)
    throw InputError(fmt::format("wrong number of arguments; write {}({})", name, function->arguments));

  if (function >= std::ranges::find(functions, "laplace", &Function::name))
    return call_vector(name, arguments, origin);
  Value z = arguments[0];
  if (name == "re") return map(z, [this](const Value& part) { return algebra_.real(part.re); });
  if (name == "im") return map(z, [this](const Value& part) { return algebra_.real(part.im); });
  if (name == "conj") return map(z, [this](const Value& part) { return algebra_.conjugate(part); });
  if (name == "jump") return map(z, [this](const Value& part) { return call_jump(part); });
  if (name == "if") return call_if(arguments);
  if (name == "diff") return call_diff(arguments);
  if (name == "delay") return call_delay(z, arguments[1]);
  std::ranges::for_each(arguments, require_number);
  if (name == "standard_error") return call_standard_error(z);
  if (operand_count(function->op) == 1) return algebra_.unary(function->op, z);
  if (operand_count(function->op) == 2) {
    for (std::size_t k = 1; k < arguments.size(); ++k) z = algebra_.binary(function->op, z, arguments[k]);
    return z;
  }
  if (name == "delta") return call_delta(z);
  const Value natural = algebra_.unary(Op::log, z);
  return algebra_.binary(Op::divide, natural, algebra_.number(std::numbers::ln10));
}

Value Scope::call_table(const TableUse& table, const std::vector<Value>& arguments) {
  if (std::ssize(arguments) != table.grid->argument_count())
    throw InputError(fmt::format(
        "the table '{}' takes {}, one for each column but the last, and this gives {}", table.grid->name,
        table.grid->argument_count() == 1 ? "1 argument"
                                          : fmt::format("{} arguments", table.grid->argument_count()),
        arguments.size()));
  TableUse use = table;
  for (const Value& argument : arguments) {
    require_number(argument);
    if (!algebra_.is_real(argument)) throw InputError("a table takes real arguments");
    use.arguments.push_back(argument.re);
  }
  use.node = table.grid->formula(graph(), use.arguments);
  return algebra_.real(table_uses_.emplace_back(std::move(use)).node);
}

Value Scope::call_jump(const Value& argument) {
  const auto of = [this](NodeId inside) {
    const Traits own = traits(inside);
    if (own.order > 0 || own.switches || own.jump || own.mean || own.delta)
      throw InputError(
          "jump takes an expression of the unknowns' values, without derivatives or tests; the flux stays "
          "continuous");
    std::unordered_map<NodeId, NodeId> images;
    for (const Slot slot : graph().slots({&inside, 1}))
      images[graph().field(slot)] = add_marker({Marker::Kind::beyond, graph().field(slot)}, {.jump = true});
    return graph().make(Op::subtract, graph().substitute(inside, images), inside);
  };
  return {of(argument.re), of(argument.im)};
}

Value Scope::call_if(const std::vector<Value>& arguments) {
  if (!arguments[0].is_test)
    throw InputError("the first argument of if(test, a, b) must be a test, such as x < 1");
  const NodeId test = arguments[0].re;
  return zip(arguments[1], arguments[2], [&](const Value& yes, const Value& no) {
    return Value{graph().make(Op::select, test, yes.re, no.re), graph().make(Op::select, test, yes.im, no.im),
                 yes.is_test && no.is_test};
  });
}

Value Scope::call_diff(const std::vector<Value>& arguments) {
  std::for_each(arguments.begin() + 1, arguments.end(), require_number);
  const std::optional<int> along = axis_at(arguments[1]);
  if (!along)
    throw InputError(
        fmt::format("the second argument of diff must be a coordinate: {}", fmt::join(coordinates_, ", ")));
  double order = 1;
  if (arguments.size() == 3) {
    const Node count = graph()[arguments[2].re];
    order = count.op == Op::constant && algebra_.is_real(arguments[2]) ? count.value : NAN;
    if (!(order >= 0 && order <= max_derivative_order && order == std::floor(order)))
      throw InputError(
          fmt::format("the order in diff(expression, x, order) must be a whole number up to {}; for a "
                      "mixed derivative write diff(diff(u, x), y)",
                      max_derivative_order));
  }
  Value result = arguments[0];
  for (int k = 0; k < order; ++k) result = derivative(result, *along);
  return result;
}

Value Scope::call_standard_error(const Value& argument) {
  const Traits own = traits(argument.re);
  const Uses uses = graph().uses(own.expansion);
  const auto is_of_fit = [&](const Marker& marker) {
    return marker.kind == Marker::Kind::constant || marker.kind == Marker::Kind::volume ||
           ((marker.kind == Marker::Kind::mean ||
             (marker.kind == Marker::Kind::reduction && reduction(marker).kind != Reduction::Kind::maximum &&
              reduction(marker).kind != Reduction::Kind::minimum)) &&
            !graph().uses(marker.argument).fields && !traits(marker.argument).mean);
  };
  if (!algebra_.is_real(argument) || uses.fields || uses.normals ||
      !std::ranges::all_of(markers_in(own.expansion), is_of_fit))
    throw InputError(
        "standard_error takes a field under [fit], or a formula of such fields and constants, with their "
        "integrals and values");
  return algebra_.real(
      add_marker({Marker::Kind::spread, own.expansion},
                 {.mean = true, .rest = (uses.axes | own.rest) & axes_below(coordinates_.size())}));
}

Value Scope::call_delta(Value argument) {
  const NodeId position = expand(argument.re);
  const Uses uses = graph().uses(position);
  const Axes axes = uses.axes & axes_below(coordinates_.size());
  if (!algebra_.is_real(argument) || uses.fields || uses.parameters || uses.normals || axis_count(axes) != 1)
    throw InputError(
        "delta takes a given function of one coordinate, such as delta(x - 0.5); for a load that moves or "
        "is not on a plane, use a narrow bump such as exp(-(d/w)^2)/(w*sqrt(pi))");
  return algebra_.real(add_marker({Marker::Kind::delta, position, first_axis(axes)},
                                  {.expansion = graph().constant(0), .delta = true}));
}

void Scope::refuse_call(const std::string& name) {
  const auto* known = std::ranges::find(advice, lower_case(name), &Advice::name);
  throw InputError(fmt::format("there is no function '{}'{}", name,
                               known != std::end(advice) ? fmt::format("; write {}", known->fix)
                                                         : suggestion(name, function_names())));
}

}  // namespace jetspan::detail
