#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.h"
#include "core/lookup.h"

namespace jetspan::detail {

// clang-format off
/// What a node of an expression graph does. Tests give 1 or 0.
enum class Op : std::uint8_t {
  // Leaves.
  constant, coordinate, normal, parameter, field, callback,
  // One operand.
  negate, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, sech, asinh, acosh, atanh,
  exp, log, sqrt, abs, sign, erf, erfc, j0, j1, logical_not,
  // Two operands.
  add, subtract, multiply, divide, power, atan2, min, max, less, less_equal, logical_and, logical_or,
  // Three: `a` ? `b` : `c`, and the `Lookup` of the handle `a` at `b` and `c`, which only the host can read.
  select, lookup,
};
// clang-format on

JETSPAN_HOST_DEVICE constexpr int operand_count(Op op) {
  return op <= Op::callback ? 0 : op <= Op::logical_not ? 1 : op <= Op::logical_or ? 2 : 3;
}

constexpr bool is_jump(Op op) { return op == Op::less || op == Op::less_equal || op == Op::sign; }
constexpr bool is_kink(Op op) { return op == Op::abs || op == Op::min || op == Op::max; }
constexpr bool is_switch(Op op) { return is_jump(op) || is_kink(op); }

/// The value of an operation that is no leaf.
JETSPAN_HOST_DEVICE inline double apply(Op op, double a, double b = 0, double c = 0) {
  switch (op) {
    case Op::negate: return -a;
    case Op::sin: return ::sin(a);
    case Op::cos: return ::cos(a);
    case Op::tan: return ::tan(a);
    case Op::asin: return ::asin(a);
    case Op::acos: return ::acos(a);
    case Op::atan: return ::atan(a);
    case Op::sinh: return ::sinh(a);
    case Op::cosh: return ::cosh(a);
    case Op::tanh: return ::tanh(a);
    case Op::sech: return 1 / ::cosh(a);
    case Op::asinh: return ::asinh(a);
    case Op::acosh: return ::acosh(a);
    case Op::atanh: return ::atanh(a);
    case Op::exp: return ::exp(a);
    case Op::log: return ::log(a);
    case Op::sqrt: return ::sqrt(a);
    case Op::abs: return ::fabs(a);
    case Op::sign: return a > 0 ? 1.0 : a < 0 ? -1.0 : a;
    case Op::erf: return ::erf(a);
    case Op::erfc: return ::erfc(a);
    case Op::j0: return ::j0(a);
    case Op::j1: return ::j1(a);
    case Op::logical_not: return a == 0 ? 1.0 : 0.0;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::power: return ::pow(a, b);
    case Op::atan2: return ::atan2(a, b);
    // Unlike fmin and fmax, these pass a NaN on, so that bad data are noticed.
    case Op::min: return a < b ? a : b <= a ? b : a + b;
    case Op::max: return a > b ? a : b >= a ? b : a + b;
    case Op::less: return a < b ? 1.0 : 0.0;
    case Op::less_equal: return a <= b ? 1.0 : 0.0;
    case Op::logical_and: return a != 0 && b != 0 ? 1.0 : 0.0;
    case Op::logical_or: return a != 0 || b != 0 ? 1.0 : 0.0;
    case Op::select: return a != 0 ? b : c;
#ifndef __CUDA_ARCH__
    case Op::lookup: return Lookup::of(a).at(b, c);
#endif
    default: return NAN;
  }
}

}  // namespace jetspan::detail
