#include "solve/time/weak/record.h"

#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "solve/basis/stepped.h"

namespace jetspan::detail::weak {
namespace {

/// Degrees in time x functions of a part.
ConstMatrixView coefficients_of(const Track& track, int patch, int part, int unknown) {
  const std::span<const double> own = track.system().coefficients(track.state(), patch, part, unknown);
  return track.polynomial().view().block(0, own.data() - track.state().data(), track.polynomial().rows(),
                                         std::ssize(own));
}

}  // namespace

const Record::Pairing& Record::pairing(const System& answer, const System& reference, int patch) {
  const PatchSpace &coarse = answer.space(patch), &fine = reference.space(patch);
  const std::array key{&coarse, &fine};
  if (auto known = last_pairings_.extract(key)) return pairings_.insert(std::move(known)).position->second;
  Pairing made{{answer.shared_space(patch), reference.shared_space(patch)}, reference.basis(patch)};
  for (std::size_t k = 0; k < fine.parts.size() && !fine.partition->is_whole(); ++k) {
    bytes_ += sizeof(double) * static_cast<double>(fine.parts[k].basis.record().steps.size());
    if (!reference.share().owns(patch)) continue;
    const Samples& samples = fine.parts[k].samples;
    const int part = coarse.partition == fine.partition
                         ? static_cast<int>(k)
                         : std::max(0, coarse.partition->part_near(fine.partition->parts()[k].witness));
    Matrix& transfer = made.transfers.emplace_back(weighted_product(
        coarse.parts[part].basis.at(samples.points), samples.points.weights, *samples.values));
    for (double& entry : transfer.values()) entry /= fine.parts[k].volume;
    made.parts.push_back(part);
  }
  return pairings_.emplace(key, std::move(made)).first->second;
}

std::vector<Distance> Record::distances_on(const Track& answer, const Track& reference, int patch,
                                           const Pairing& pair) {
  const System& system = reference.system();
  const PatchSpace& space = system.space(patch);
  const Index size = space.parts[0].basis.size();
  std::vector<Distance> distances;
  for (int k = 0; k < std::ssize(space.parts); ++k)
    for (int i = 0; i < system.form().channels().unknowns; ++i) {
      const ConstMatrixView fine = coefficients_of(reference, patch, k, i),
                            coarse =
                                coefficients_of(answer, patch, pair.parts.empty() ? k : pair.parts[k], i);
      Matrix change(fine.rows, size);
      add_multiple(1, fine, change.view().block(0, 0, fine.rows, fine.cols));
      const double mean = std::exchange(change(0, 0), 0.0);
      const Moments moments{.weight = 1, .mean = mean, .squares = squared_norm(change.values())};
      change(0, 0) = mean;
      if (pair.transfers.empty())
        add_multiple(-1, coarse, change.view().block(0, 0, coarse.rows, coarse.cols));
      else
        multiply(coarse, pair.transfers[k].view().block(0, 0, coarse.cols, size),
                 change.view().block(0, 0, coarse.rows, size), Update::subtract);
      distances.push_back({moments, squared_norm(change.values())});
    }
  return distances;
}

double Record::add(const Track& answer, const Track& reference, double from, double to,
                   const Vector& scales) {
  const System& system = reference.system();
  const PhaseTimer timer(system.budget().monitor, "estimate");
  const int degree = reference.radau().stages(), dimension = system.form().channels().dimension;
  Vector distances(scales.size());
  last_pairings_ = std::exchange(pairings_, {});
  std::vector<const Pairing*> pairs(system.patch_count());
  for (int id = 0; id < system.patch_count(); ++id) pairs[id] = &pairing(answer.system(), system, id);
  const auto found = system.collect([&](int id) { return distances_on(answer, reference, id, *pairs[id]); });
  for (int id = 0; id < system.patch_count(); ++id) {
    const Pairing& pair = *pairs[id];
    const PatchSpace& space = system.space(id);
    const Index size = space.parts[0].basis.size();
    Box box = space.partition->brick().box(dimension);
    box.lo.insert(box.lo.begin() + axis_, std::min(from, to));
    box.hi.insert(box.hi.begin() + axis_, std::max(from, to));
    Patch patch{box, InputMap::onto_unit_box(box),
                std::make_shared<SteppedPolynomials>(pair.basis, axis_, degree),
                Matrix(std::ssize(scales), Index{degree + 1} * pair.basis->size())};
    for (int k = 0; k < std::ssize(space.parts); ++k)
      for (int i = 0; i < std::ssize(scales); ++i) {
        const int unknown = system.form().unknowns()[i];
        const ConstMatrixView fine = coefficients_of(reference, id, k, i);
        for (int j = 0; j <= degree; ++j)  // A step backwards has its odd polynomials the other way round.
          add_multiple(to < from && j % 2 == 1 ? -1 : 1, fine.row(j), fine.cols,
                       patch.weights.row(unknown) + j * pair.basis->size() + k * size);
        const auto [moments, squares] = found[id][k * std::ssize(scales) + i];
        const double measure = space.parts[k].volume * std::abs(to - from);
        estimate_.add(unknown,
                      {.weight = measure, .mean = moments.mean, .squares = measure * moments.squares},
                      measure * squares, scales[i]);
        if (!(scales[i] > 0) || system.form().waives(i)) continue;
        patch.error = std::max(patch.error, std::sqrt(squares) / scales[i]);
        distances[i] += squares / scales[i] / scales[i] * space.parts[k].volume / system.volume();
      }
    bytes_ += 400 + static_cast<double>(patch.weights.bytes());
    patches_.push_back(std::move(patch));
  }
  return std::sqrt(std::ranges::max(distances));
}

}  // namespace jetspan::detail::weak
