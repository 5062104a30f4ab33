// Vectors and matrices. In a solid of revolution they may have one more component, for the hoop direction.

#include <fmt/format.h>

#include <algorithm>

#include "core/language/scope.h"

namespace jetspan::detail {
namespace {

std::size_t size_of(const Value& value) { return value.array ? value.array->parts.size() : 0; }
bool is_matrix(const Value& value) { return value.array && value.array->is_matrix(); }

std::string shape_of(const Value& value) {
  if (!value.array) return "a number";
  if (!is_matrix(value)) return fmt::format("a vector of {}", size_of(value));
  return fmt::format("a {} x {} matrix", size_of(value), size_of(value.array->parts[0]));
}

[[noreturn]] void refuse_shapes(const Value& a, const Value& b, std::string_view help = "") {
  const bool is_group = size_of(a) == 1 || size_of(b) == 1;
  throw InputError(fmt::format("{} and {} do not fit{}", shape_of(a), shape_of(b),
                               is_group ? "; [ and ] make a vector, so group with ( and )" : help));
}

}  // namespace

std::vector<std::pair<Value, std::string>> components(const Value& value) {
  if (!value.array) return {{value, ""}};
  std::vector<std::pair<Value, std::string>> all;
  for (std::size_t k = 0; k < size_of(value); ++k)
    for (const auto& [part, index] : components(value.array->parts[k]))
      all.emplace_back(part, fmt::format("[{}{}", k + 1, index.empty() ? "]" : ", " + index.substr(1)));
  return all;
}

void Scope::set_space(std::vector<int> axes, bool axisymmetric) {
  space_ = std::move(axes);
  axisymmetric_ = axisymmetric;
}

Value Scope::array_of(std::vector<Value> parts) {
  for (const Value& part : parts) {
    if (is_matrix(part)) throw InputError("the parts of a list are numbers, or the rows of a matrix");
    if (size_of(part) != size_of(parts[0])) refuse_shapes(parts[0], part, " in one list");
  }
  return {.array = std::make_shared<const Array>(Array{std::move(parts)})};
}

void Scope::require_number(const Value& value) {
  if (value.array)
    throw InputError(
        fmt::format("a number is expected here, but this is {}; {}", shape_of(value),
                    size_of(value) == 1 ? "group with ( and )" : "take a part, as in U[1], or its norm"));
}

Value Scope::map(const Value& value, const std::function<Value(const Value&)>& function) {
  if (!value.array) return function(value);
  std::vector<Value> parts;
  for (const Value& part : value.array->parts) parts.push_back(map(part, function));
  return array_of(std::move(parts));
}

Value Scope::padded(const Value& value, std::size_t size) {
  if (!axisymmetric_ || size_of(value) != space_.size() || size != space_.size() + 1) return value;
  std::vector<Value> parts;
  for (const Value& part : value.array->parts) parts.push_back(padded(part, size));
  parts.push_back(map(parts[0], [this](const Value&) { return algebra_.number(0); }));
  return array_of(std::move(parts));
}

Value Scope::trimmed(const Value& vector) {
  if (!axisymmetric_ || is_matrix(vector) || size_of(vector) != space_.size() + 1) return vector;
  const Value& hoop = vector.array->parts.back();
  if (!graph().is_zero(hoop.re) || !graph().is_zero(hoop.im)) return vector;
  return array_of({vector.array->parts.begin(), vector.array->parts.end() - 1});
}

// Zero fits any shape.
Value Scope::zip(const Value& a, const Value& b,
                 const std::function<Value(const Value&, const Value&)>& function) {
  const auto is_zero = [this](const Value& value) {
    return !value.array && graph().is_zero(value.re) && graph().is_zero(value.im);
  };
  if (is_zero(a) || (!a.array && !b.array))
    return map(b, [&](const Value& part) { return function(a, part); });
  if (is_zero(b)) return map(a, [&](const Value& part) { return function(part, b); });
  const Value left = padded(a, size_of(b)), right = padded(b, size_of(a));
  if (shape_of(left) != shape_of(right)) refuse_shapes(a, b);
  std::vector<Value> parts;
  for (std::size_t k = 0; k < size_of(left); ++k)
    parts.push_back(zip(left.array->parts[k], right.array->parts[k], function));
  return array_of(std::move(parts));
}

Value Scope::binary(Op op, const Value& a, const Value& b) {
  const auto plain = [&](const Value& x, const Value& y) { return algebra_.binary(op, x, y); };
  if (!a.array && !b.array) return plain(a, b);
  if (op == Op::add || op == Op::subtract) return zip(a, b, plain);
  if (op == Op::multiply && a.array && b.array)
    refuse_shapes(a, b, " with *; write dot(a, b), cross(a, b) or outer(a, b)");
  if (op == Op::multiply && b.array) return map(b, [&](const Value& part) { return plain(a, part); });
  require_number(b);
  if (op != Op::multiply && op != Op::divide) require_number(a);
  return map(a, [&](const Value& part) { return plain(part, b); });
}

Value Scope::indexed(const std::vector<Value>& operands) {
  Value value = operands[0];
  for (const Value& index : std::span(operands).subspan(1)) {
    require_number(index);
    if (!value.array)
      throw InputError("a number has no parts; for a product write *, and group with ( and )");
    const double place = graph().is_constant(index.re) ? graph()[index.re].value : NAN;
    if (!(place >= 1 && place <= static_cast<double>(space_.size() + size_of(value)) &&
          place == std::floor(place)) ||
        size_of(value = padded(value, static_cast<std::size_t>(place))) < static_cast<std::size_t>(place))
      throw InputError(
          fmt::format("an index of {} is a whole number from 1 to {}", shape_of(value), size_of(value)));
    value = Value(value.array->parts[static_cast<std::size_t>(place) - 1]);
  }
  return value;
}

std::optional<Value> Scope::vector_name(const std::string& name) {
  if (space_.empty() || (name != "normal" && name != "identity")) return std::nullopt;
  std::vector<Value> parts;
  if (name == "normal")
    for (const int axis : space_) parts.push_back(algebra_.real(normal(axis)));
  for (std::size_t k = 0, size = space_.size() + (axisymmetric_ ? 1 : 0); name == "identity" && k < size;
       ++k) {
    std::vector<Value> row(size, algebra_.number(0));
    row[k] = algebra_.number(1);
    parts.push_back(array_of(std::move(row)));
  }
  return array_of(std::move(parts));
}

// For f = a r + b r^3, f/r is f' - r f''/3.
NodeId Scope::regular_on_axis(NodeId root, double reach) {
  std::unordered_map<NodeId, NodeId> images;
  for (const NodeId written : over_radius_) {
    const Traits own = traits(written);
    if (!graph().uses(own.expansion).fields || own.order > 2) continue;
    Graph& g = graph();
    const auto along_radius = [&](NodeId of) {
      return g.make(Op::multiply, frames_[space_[0]].slope, g.derivative(of, space_[0]));
    };
    const NodeId r = position(space_[0]), quotient = g.make(Op::divide, own.expansion, r),
                 slope = along_radius(own.expansion);
    const NodeId series = g.make(
        Op::subtract, slope, g.make(Op::multiply, g.make(Op::divide, r, g.constant(3)), along_radius(slope)));
    images[quotient] =
        g.make(Op::select, g.make(Op::less, g.coordinate(space_[0]), g.constant(reach)), series, quotient);
  }
  return images.empty() ? root : graph().substitute(root, images);
}

Value Scope::over_radius(const Value& value) {
  over_radius_.insert(over_radius_.end(), {value.re, value.im});
  return binary(Op::divide, value, algebra_.real(position(space_[0])));
}

// A flux keeps the radius under each derivative, so that it vanishes on the axis.
Value Scope::space_derivative(const Value& value, std::size_t k, bool of_flux) {
  if (!axisymmetric_ || !of_flux) return derivative(value, space_[k]);
  return over_radius(derivative(binary(Op::multiply, algebra_.real(position(space_[0])), value), space_[k]));
}

const std::vector<Value>& Scope::in_space(Value& vector, std::string_view function) {
  vector = padded(vector, space_.size() + 1);
  if (size_of(vector) != space_.size() + (axisymmetric_ ? 1 : 0))
    throw InputError(fmt::format("{} needs a component for each of the {} axes of space, but this is {}",
                                 function, space_.size(), shape_of(vector)));
  return vector.array->parts;
}

Value Scope::gradient(Value value) {
  const auto of_number = [this](const Value& number) {
    std::vector<Value> slopes;
    for (std::size_t k = 0; k < space_.size(); ++k) slopes.push_back(space_derivative(number, k));
    return array_of(std::move(slopes));
  };
  if (is_matrix(value)) throw InputError("grad takes a number or a vector");
  if (!value.array || !axisymmetric_) return map(value, of_number);
  const std::vector<Value>& parts = in_space(value, "grad");
  std::vector<Value> rows;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::vector<Value> row = of_number(parts[i]).array->parts;
    row.push_back(i == space_.size() ? over_radius(parts[0])
                  : i == 0           ? algebra_.unary(Op::negate, over_radius(parts.back()))
                                     : algebra_.number(0));
    rows.push_back(array_of(std::move(row)));
  }
  return array_of(std::move(rows));
}

Value Scope::divergence(Value value) {
  Value sum = algebra_.number(0);
  if (!is_matrix(value)) {
    const std::vector<Value>& parts = in_space(value, "div");
    // Of a vector without derivatives, the plain form is the one that an outer derivative can take.
    const bool is_flux =
        std::ranges::any_of(parts, [this](const Value& part) { return traits(part.re).order > 0; });
    for (std::size_t k = 0; k < space_.size(); ++k)
      sum = binary(Op::add, sum, space_derivative(parts[k], k, is_flux));
    return axisymmetric_ && !is_flux ? binary(Op::add, sum, over_radius(parts[0])) : sum;
  }
  const std::size_t odd_count = over_radius_.size();
  std::vector<Value> parts;
  for (const Value& row : (axisymmetric_ ? in_space(value, "div") : value.array->parts))
    parts.push_back(divergence(row));
  if (axisymmetric_) {
    const std::vector<Value>& rows = value.array->parts;
    parts.front() = binary(Op::subtract, parts.front(), over_radius(rows.back().array->parts.back()));
    parts.back() = binary(Op::add, parts.back(), over_radius(rows.front().array->parts.back()));
  }
  over_radius_.resize(odd_count);  // Only the sums of these quotients are regular.
  return trimmed(array_of(std::move(parts)));
}

Value Scope::laplacian(const Value& value) {
  const auto of_number = [this](const Value& number) { return divergence(gradient(number)); };
  return axisymmetric_ ? of_number(value) : map(value, of_number);
}

// The order radius, axis, hoop is left-handed.
Value Scope::curl(Value value) {
  if (space_.size() != 2 && space_.size() != 3) throw InputError("curl needs two or three axes of space");
  const bool is_number = !value.array, is_flat = size_of(value) == 2;
  const Value zero = algebra_.number(0);
  if (is_matrix(value) ||
      (space_.size() == 3 ? size_of(value) != 3 : size_of(value) == 1 || size_of(value) > 3))
    throw InputError(fmt::format("curl takes a vector of space, but this is {}", shape_of(value)));
  std::vector<Value> parts = is_number ? std::vector{zero, zero, value} : value.array->parts, result;
  parts.resize(3, zero);
  const auto slope = [&](std::size_t i, std::size_t k) {
    const Value plain = k < space_.size() ? space_derivative(parts[i], k) : zero;
    return axisymmetric_ && i == 2 && k == 0 ? binary(Op::add, plain, over_radius(parts[i])) : plain;
  };
  for (std::size_t k = 0; k < 3; ++k) {
    const Value ahead = slope((k + 2) % 3, (k + 1) % 3), behind = slope((k + 1) % 3, (k + 2) % 3);
    result.push_back(axisymmetric_ ? binary(Op::subtract, behind, ahead)
                                   : binary(Op::subtract, ahead, behind));
  }
  if (is_flat) return result[2];
  if (is_number) result.pop_back();
  return array_of(std::move(result));
}

Value Scope::transposed(const Value& matrix) {
  if (!is_matrix(matrix))
    throw InputError(fmt::format("a matrix is expected here, but this is {}", shape_of(matrix)));
  std::vector<Value> rows;
  for (std::size_t j = 0; j < size_of(matrix.array->parts[0]); ++j) {
    std::vector<Value> row;
    for (const Value& other : matrix.array->parts) row.push_back(other.array->parts[j]);
    rows.push_back(array_of(std::move(row)));
  }
  return array_of(std::move(rows));
}

// The last index of a meets the first of b.
Value Scope::dot(const Value& a, const Value& b) {
  const Value left = padded(a, size_of(b)), right = padded(b, size_of(a));
  if (!a.array || !b.array || size_of(is_matrix(left) ? left.array->parts[0] : left) != size_of(right))
    refuse_shapes(a, b, " in dot");
  if (is_matrix(left)) {
    std::vector<Value> parts;
    for (const Value& row : left.array->parts) parts.push_back(padded(dot(row, right), space_.size() + 1));
    return trimmed(array_of(std::move(parts)));
  }
  Value sum = algebra_.number(0);
  for (std::size_t k = 0; k < size_of(left); ++k)
    sum = binary(Op::add, sum, binary(Op::multiply, left.array->parts[k], right.array->parts[k]));
  return trimmed(sum);
}

Value Scope::cross(const Value& a, const Value& b) {
  const Value left = padded(a, size_of(b)), right = padded(b, size_of(a));
  const std::size_t size = size_of(left);
  if (is_matrix(a) || shape_of(left) != shape_of(right) || size < 2 || size > 3)
    refuse_shapes(a, b, " in cross, which takes two vectors of 2 or 3");
  const auto minor = [&](std::size_t i, std::size_t j) {
    if (axisymmetric_) std::swap(i, j);
    const std::vector<Value>&x = left.array->parts, &y = right.array->parts;
    const Value first = binary(Op::multiply, x[i], y[j]);
    return binary(Op::subtract, first, binary(Op::multiply, x[j], y[i]));
  };
  return size == 2 ? minor(0, 1) : array_of({minor(1, 2), minor(2, 0), minor(0, 1)});
}

Value Scope::call_vector(const std::string& name, const std::vector<Value>& arguments, const Origin& origin) {
  const Value& a = arguments[0];
  if (name == "dot") return dot(a, arguments[1]);
  if (name == "cross") return cross(a, arguments[1]);
  if (name == "outer")
    return map(a, [&](const Value& part) { return binary(Op::multiply, part, arguments[1]); });
  if (name == "transpose") return transposed(a);
  if (name == "sym") return binary(Op::multiply, algebra_.number(0.5), binary(Op::add, a, transposed(a)));
  Value sum = algebra_.number(0);
  if (name == "trace") {
    if (shape_of(a) != shape_of(transposed(a)))
      throw InputError(fmt::format("trace takes a square matrix, but this is {}", shape_of(a)));
    for (std::size_t k = 0; k < size_of(a); ++k)
      sum = binary(Op::add, sum, a.array->parts[k].array->parts[k]);
    return sum;
  }
  if (name == "norm") {
    for (const auto& [part, index] : components(a))
      sum = binary(Op::add, sum, binary(Op::multiply, part, algebra_.conjugate(part)));
    return algebra_.root_of_square(sum.re);
  }
  if (space_.empty())
    throw InputError(fmt::format(
        "{} works on x, y, z or x1, x2, ...; name other axes of space under [domain], as in axes = "
        "[\"r\", \"z\"] with axisymmetric = true, or write it out with diff, such as diff(r*u_r, r)/r",
        name));
  if (!first_laplace_) first_laplace_ = origin;
  return name == "grad"   ? gradient(a)
         : name == "div"  ? divergence(a)
         : name == "curl" ? curl(a)
                          : laplacian(a);
}

}  // namespace jetspan::detail
