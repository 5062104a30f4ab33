#include "solve/time/weak/record.h"

#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "solve/basis/moving.h"
#include "solve/basis/stepped.h"

namespace jetspan::detail::weak {

double Record::add(const Matrix& answer, const Track& reference, double from, double to,
                   const Vector& scales) {
  const System& system = reference.system();
  const PhaseTimer timer(system.budget().monitor, "estimate");
  const int degree = reference.radau().stages(), dimension = system.form().channels().dimension;
  Matrix change = reference.polynomial();
  add_multiple(-1, answer, change.view().block(0, 0, answer.rows(), answer.cols()));
  Vector distances(scales.size());
  auto known = std::exchange(bases_, {});
  for (int id = 0; id < system.patch_count(); ++id) {
    const PatchSpace& space = system.space(id);
    bases_.insert(known.extract(system.shared_space(id)));
    std::shared_ptr<const PiecewisePolynomials>& basis = bases_[system.shared_space(id)];
    if (!basis) {
      basis = system.basis(id);
      for (const PartSpace& part : space.parts)
        bytes_ += sizeof(double) * static_cast<double>(part.basis.record().steps.size());
    }
    const Index size = space.parts[0].basis.size();
    Box box = space.partition->brick().box(dimension);
    box.lo.insert(box.lo.begin() + axis_, std::min(from, to));
    box.hi.insert(box.hi.begin() + axis_, std::max(from, to));
    Patch patch{box, InputMap::onto_unit_box(box), std::make_shared<SteppedPolynomials>(basis, axis_, degree),
                Matrix(std::ssize(scales), Index{degree + 1} * basis->size())};
    for (int k = 0; k < std::ssize(space.parts); ++k)
      for (int i = 0; i < std::ssize(scales); ++i) {
        const int unknown = system.form().unknowns()[i];
        const std::span<const double> own = system.coefficients(reference.state(), id, k, i);
        const Index first = own.data() - reference.state().data(), count = std::ssize(own);
        const double measure = space.parts[k].volume * std::abs(to - from) *
                               reference.motion().stretch(space.partition->brick().range(0), (from + to) / 2);
        Moments moments{.weight = measure, .mean = reference.polynomial()(0, first)};
        double squares = 0;
        for (int j = 0; j <= degree; ++j) {
          const double* fine = reference.polynomial().row(j) + first;
          // A step backwards has its odd polynomials the other way round.
          add_multiple(to < from && j % 2 == 1 ? -1 : 1, fine, count,
                       patch.weights.row(unknown) + j * basis->size() + k * size);
          moments.squares += measure * squared_norm(std::span(fine, count).subspan(j == 0 ? 1 : 0));
          squares += squared_norm(std::span(change.row(j) + first, count));
        }
        estimate_.add(unknown, moments, measure * squares, scales[i]);
        if (!(scales[i] > 0) || system.form().waives(i)) continue;
        patch.error = std::max(patch.error, std::sqrt(squares) / scales[i]);
        distances[i] += squares / scales[i] / scales[i] * space.parts[k].volume / system.volume();
      }
    bytes_ += 400 + static_cast<double>(patch.weights.bytes());
    patches_.push_back(std::move(patch));
  }
  if (system.form().moves()) join_moved(patches_.size() - system.patch_count(), reference.motion());
  return std::sqrt(std::ranges::max(distances));
}

void Record::join_moved(std::size_t first, const Motion& motion) {
  const std::span<Patch> cells = std::span(patches_).subspan(first);
  const int axis = 1 - axis_, time_degree = dynamic_cast<const SteppedPolynomials&>(*cells[0].basis).degree();
  std::ranges::sort(cells, {}, [&](const Patch& cell) { return cell.region.lo[axis]; });
  Patch line{cells[0].region};
  line.region.hi = cells.back().region.hi;
  line.map = InputMap::onto_unit_box(line.region);
  Motion own{motion.origin, {motion.from(line.region.lo[axis])}};
  std::vector<int> degrees;
  for (const Patch& cell : cells) {
    own.paths.push_back(motion.from(cell.region.hi[axis]));
    degrees.push_back(cell.basis->size() / (time_degree + 1) - 1);
    line.error =
        std::hypot(line.error, cell.error * std::sqrt(cell.region.width(axis) / line.region.width(axis)));
  }
  line.basis = std::make_shared<MovingPolynomials>(std::move(own), std::move(degrees), axis_, time_degree);
  line.weights = Matrix(cells[0].weights.rows(), line.basis->size());
  for (Index k = 0; k < line.weights.rows(); ++k) {
    double* to = line.weights.row(k);
    for (const Patch& cell : cells) to = std::copy_n(cell.weights.row(k), cell.weights.cols(), to);
  }
  patches_.resize(first);
  patches_.push_back(std::move(line));
}

}  // namespace jetspan::detail::weak
