#include "io/multipole_numbers.h"

#include <utility>

#include "core/number_reader.h"
#include "nn/harmonics.h"

namespace jetspan::detail {
namespace {

using namespace trefftz;

// Far above what a solve makes. They bound the time and memory that a damaged file can ask for.
constexpr int most_power = 64, most_level = 8;
constexpr std::array most_degree{1000, 100};
constexpr double most_lambda = 1e6;

Vector3 read_point(NumberReader& in) { return {in.real(), in.real(), in.real()}; }

Expansion read_expansion(NumberReader& in, const Model& model, const Frame& frame) {
  const int dimension = model.dimension();
  Expansion expansion{
      {dimension, {in.real(), in.real()}, in.whole(0, 1) == 1}, read_point(in), in.positive()};
  const std::complex<double> lambda = expansion.family.lambda;
  const double reach =
      (frame.unit +
       std::sqrt(dot(frame.local(expansion.center), frame.local(expansion.center))) * frame.unit) /
      expansion.radius;
  in.require(!expansion.family.is_regular || lambda == 0.0 || std::abs(lambda) * reach * reach < most_lambda);
  for (int k = 0; k < model.unknown_count(); ++k) {
    Multipoles& sum = expansion.unknowns.emplace_back();
    for (int left = in.count(); left > 0; --left)
      sum.terms.push_back(
          {{in.whole(0, first_harmonic(dimension, most_degree[dimension - 2])),
            in.whole(0, lambda == 0.0 ? most_level : 0), in.whole(0, lambda == 0.0 ? 0 : 1) == 1},
           in.real(),
           0});
  }
  return expansion;
}

}  // namespace

std::vector<double> numbers_of(const MultipoleSum& sum) {
  std::vector<double> out;
  const auto put = [&](const auto&... values) { (out.push_back(static_cast<double>(values)), ...); };
  const auto put_point = [&](const Vector3& point) { put(point[0], point[1], point[2]); };
  put_point(sum.frame().origin);
  put(sum.frame().unit, sum.pieces().size());
  for (const MultipoleSum::Piece& piece : sum.pieces()) {
    for (const Polynomial& polynomial : piece.polynomials) {
      put(polynomial.terms.size());
      for (const auto& term : polynomial.terms) put(term.key[0], term.key[1], term.key[2], term.value);
    }
    put(piece.expansions.size());
    for (const Expansion& expansion : piece.expansions) {
      put(expansion.family.lambda.real(), expansion.family.lambda.imag(), expansion.family.is_regular);
      put_point(expansion.center);
      put(expansion.radius);
      for (const Multipoles& unknown : expansion.unknowns) {
        put(unknown.terms.size());
        for (const auto& term : unknown.terms)
          put(term.key.harmonic, term.key.level, term.key.is_imaginary, term.value);
      }
    }
  }
  put(sum.parts()->witnesses().size());
  for (const Parts::Witness& witness : sum.parts()->witnesses()) {
    put_point(witness.point);
    put(witness.part);
  }
  return out;
}

std::shared_ptr<const Basis> multipoles_from(const Model& model, const std::vector<double>& numbers) {
  NumberReader in(numbers, "the multipoles do not fit the problem");
  in.require((model.dimension() == 2 || model.dimension() == 3) && !model.time_axis);
  const Frame frame{model.dimension(), read_point(in), in.positive()};
  in.require(frame.unit >= model.domain.bounds().width(0) / 4 &&
             model.domain.bounds().contains(frame.origin));
  std::vector<MultipoleSum::Piece> pieces(in.count());
  for (MultipoleSum::Piece& piece : pieces) {
    piece.polynomials.resize(model.unknown_count());
    for (Polynomial& polynomial : piece.polynomials)
      for (int left = in.count(); left > 0; --left)
        polynomial.terms.push_back(
            {{in.whole(0, most_power), in.whole(0, most_power), in.whole(0, most_power)}, in.real()});
    for (int left = in.count(); left > 0; --left)
      piece.expansions.push_back(read_expansion(in, model, frame));
  }
  std::vector<Parts::Witness> witnesses(in.count());
  for (Parts::Witness& witness : witnesses) witness = {read_point(in), in.whole(0, std::ssize(pieces) - 1)};
  in.require(in.left() == 0 && !witnesses.empty());
  auto parts =
      std::make_shared<const Parts>(model, std::make_shared<const Arrangement>(model), std::move(witnesses));
  return std::make_shared<const MultipoleSum>(frame, std::move(parts), std::move(pieces));
}

}  // namespace jetspan::detail
