#include "solve/discrete/weak/spaces.h"

#include <numeric>

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// A shift of an interface matters by its ratio to the thickness of a film, and not to the brick. This is the
/// factor by which the rules must then be more accurate.
double film_thinness(const Brick& brick, const Partition::Rules& rules) {
  const auto measure = [](const Points& rule) {
    return std::reduce(rule.weights.begin(), rule.weights.end());
  };
  std::vector<double> areas(rules.volumes.size());
  for (const Partition::Skin& skin : rules.skins)
    if (skin.kind == Partition::Skin::Kind::interface)
      for (const int part : {skin.part, skin.beyond}) areas[part] += measure(skin.points);
  const double width = brick.width(brick.widest_axis());
  double thinness = 1;
  for (std::size_t k = 0; k < areas.size(); ++k)
    if (areas[k] * width > policy.weak.film_area * brick.measure())
      thinness = std::min(thinness, measure(rules.volumes[k]) / areas[k] / width);
  return thinness < policy.weak.film_thickness ? thinness : 1;
}

using Skin = Partition::Skin;

/// The first entry of a shared matrix's key.
constexpr double values_key = 0, derivative_key = 1, projection_key = 2;

Brick unit_brick(int dimension) {
  return Brick::of({std::vector(dimension, -1.0), std::vector(dimension, 1.0)});
}

double measure_of(const Points& rule) { return std::reduce(rule.weights.begin(), rule.weights.end()); }

void find_extent(PartSpace& part) {
  const Points& rule = part.samples.points;
  part.volume = measure_of(rule);
  const Vector3 first = Brick::vector_of(rule[0]);
  part.hull = {first, first};
  Vector3 mean{};
  part.spread = {};
  for (Index i = 0; i < rule.size(); ++i)
    for (int a = 0; a < rule.dimension; ++a) {
      const double share = rule.weights[i] / part.volume * (rule[i][a] - first[a]);
      part.hull.lo[a] = std::min(part.hull.lo[a], rule[i][a]);
      part.hull.hi[a] = std::max(part.hull.hi[a], rule[i][a]);
      mean[a] += share;
      for (int b = 0; b < rule.dimension; ++b) part.spread[a][b] += share * (rule[i][b] - first[b]);
    }
  for (const int a : all_axes)
    for (const int b : all_axes) part.spread[a][b] -= mean[a] * mean[b];
}

// A function is orthogonal to the derivative of any of no higher degree. So by the divergence theorem, the
// mean of f_i d(f_j)/dx is the integral of f_i f_j n_x over the surface, over the volume, if f_i has the
// lower degree, and otherwise zero. Taken this way, a constant flux balances exactly whatever the rule's
// error.
void add_derivatives(const PartSpace& part, const Points& skin, const Matrix& values, double sign,
                     std::array<Matrix, 3>& derivatives) {
  const Index rows = part.basis.size(part.basis.degree() - 1);
  std::vector<double> weights(skin.size());
  for (int axis = 0; axis < skin.dimension; ++axis) {
    for (Index i = 0; i < skin.size(); ++i)
      weights[i] = skin.weights[i] * skin.normals[i * skin.dimension + axis];
    if (std::ranges::all_of(weights, [](double weight) { return weight == 0; })) continue;
    const Matrix moments = weighted_product(values.view().block(0, 0, rows, values.cols()), weights, values);
    for (int degree = 0; degree < part.basis.degree(); ++degree) {
      const Index first = part.basis.size(degree - 1), end = part.basis.size(degree);
      add_multiple(sign / part.volume, moments.view().block(first, end, end - first, moments.cols() - end),
                   derivatives[axis].view().block(first, end, end - first, moments.cols() - end));
    }
  }
}

double rounding_of(const Partition& partition) {
  const Brick& brick = partition.brick();
  double worst = 0;
  for (const int axis : all_axes) {
    double rounding = brick.rounding(axis);
    for (const Surface* surface : partition.surfaces()) rounding = std::max(rounding, surface->rounding);
    if (!brick.flat(axis)) worst = std::max(worst, rounding / brick.width(axis));
  }
  return worst;
}

double bytes_of(const PatchSpace& space) {
  double total = 0;
  for (const PartSpace& part : space.parts)
    total += static_cast<double>(space.partition->is_whole() ? 32 * part.samples.points.size()
                                                             : part.samples.values->bytes()) +
             3.0 * static_cast<double>(part.derivatives[0].bytes());
  for (const PartSpace& part : space.parts)
    total += part.check ? static_cast<double>(part.check->values->bytes()) : 0;
  for (const SkinSpace& skin : space.skins)
    total += static_cast<double>(skin.samples.values->bytes() + skin.beyond.bytes());
  return total;
}

}  // namespace

Matrix weighted_product(ConstMatrixView left, std::span<const double> weights, ConstMatrixView right) {
  constexpr Index chunk = 256;
  const bool symmetric = left.data == right.data && left.rows <= right.rows;
  Matrix result(left.rows, right.rows);
  const WorkMatrix buffer(left.rows, std::min(chunk, left.cols));
  for (Index first = 0; first < left.cols; first += chunk) {
    const MatrixView scaled = buffer.view().block(0, 0, left.rows, std::min(chunk, left.cols - first));
    for (Index k = 0; k < left.rows; ++k)
      std::transform(left.row(k) + first, left.row(k) + first + scaled.cols, &weights[first], scaled.row(k),
                     std::multiplies<>());
    (symmetric ? multiply_nt_upper : multiply_nt)(scaled, right.block(0, first, right.rows, scaled.cols),
                                                  result, Update::add);
  }
  if (symmetric) mirror_upper(result);
  return result;
}

Matrix PartSpace::projection(const Matrix& values, const Samples& rule) const {
  Matrix coefficients = weighted_product(values, rule.points.weights, *rule.values);
  for (double& entry : coefficients.values()) entry /= volume;
  return coefficients;
}

double PartSpace::thickness(const Vector3& normal) const {
  const double variance =
      dot(normal, {dot(spread[0], normal), dot(spread[1], normal), dot(spread[2], normal)});
  return std::sqrt(12 *
                   std::max(variance, 1e-15 * dot(normal, {spread[0][0] * normal[0], spread[1][1] * normal[1],
                                                           spread[2][2] * normal[2]})));
}

SpaceMaker::SpaceMaker(const Arrangement& arrangement, const Fineness& fineness, bool has_drift,
                       RoughTest is_rough)
    : arrangement_(arrangement), fineness_(fineness), has_drift_(has_drift), is_rough_(std::move(is_rough)) {}

std::shared_ptr<const Matrix> SpaceMaker::shared(const std::vector<double>& key,
                                                 const std::function<Matrix()>& make) const {
  std::unique_lock lock(mutex_);
  if (auto known = on_bricks_[key].lock()) return known;
  lock.unlock();
  auto made = std::make_shared<const Matrix>(make());
  lock.lock();
  on_bricks_[key] = made;
  if (on_bricks_.size() > next_purge_) {
    std::erase_if(on_bricks_, [](const auto& entry) { return entry.second.expired(); });
    next_purge_ = 2 * on_bricks_.size();
  }
  return made;
}

PartSpace SpaceMaker::part(const Partition& partition, int index, Points rule, int degree, bool rough) const {
  const int dimension = arrangement_.dimension();
  const bool whole = partition.is_whole();
  Matrix values;
  PartSpace part{whole ? Polynomials::on_brick(partition.brick(), dimension, degree)
                       : Polynomials::on_rule(rule, partition.brick(), degree, values),
                 {std::move(rule)},
                 partition.parts()[index].zone};
  if (whole && !rough) {
    part.samples.values = shared({values_key, static_cast<double>(degree)}, [&] {
      const Brick unit = unit_brick(dimension);
      return Polynomials::on_brick(unit, dimension, degree)
          .at(brick_rule(unit, dimension, fineness_.order(degree)));
    });
  } else {
    part.samples.values =
        std::make_shared<const Matrix>(whole ? part.basis.at(part.samples.points) : std::move(values));
  }
  find_extent(part);
  for (int axis = 0; axis < 3 && whole; ++axis)
    part.derivatives.held[axis] =
        shared({derivative_key, static_cast<double>(degree), static_cast<double>(axis),
                partition.brick().width(axis)},
               [&] {
                 return axis < dimension ? part.basis.derivative_on_brick(axis, part.basis.size(degree - 1))
                                         : Matrix();
               });
  return part;
}

PatchSpace SpaceMaker::patch(const MeshPatch& patch) const {
  const Brick& brick = patch.brick();
  const bool rough = std::ranges::any_of(
      patch.partition->parts(), [&](const Partition::Part& part) { return is_rough_(part.zone, brick); });
  RuleOrder order = fineness_.order(patch.degree, rough);
  PatchSpace space{patch.partition, patch.degree};
  Partition::Rules rules = space.partition->rules(order);
  const double thinness = film_thinness(brick, rules);
  order.accuracy *= thinness;
  if (thinness < 1) rules = space.partition->rules(order);
  // Smaller cells find what the search for events has missed.
  const double rounding = policy.weak.defect_allowance * rounding_of(*space.partition);
  for (int halvings = 2; halvings <= 6 && !rules.is_rough &&
                         !(rules.defect <= rounding + policy.weak.defect_allowance * order.accuracy);
       halvings += 2) {
    auto finer = std::make_shared<const Partition>(arrangement_, brick, halvings);
    if (Partition::Rules better = finer->rules(order);
        better.defect < rules.defect && !finer->parts().empty()) {
      rules = std::move(better);
      space.partition = std::move(finer);
      space.halvings = halvings;
    }
  }
  space.defect = std::max(0.0, rules.defect - rounding) / thinness;

  for (int k = 0; k < std::ssize(rules.volumes); ++k)
    space.parts.push_back(part(*space.partition, k, std::move(rules.volumes[k]), patch.degree, rough));
  if (rough) {
    std::vector<Points> others = space.partition->rules({2 * order.count / 3, order.accuracy, true}).volumes;
    for (std::size_t k = 0; k < others.size(); ++k) {
      auto values = std::make_shared<const Matrix>(space.parts[k].basis.at(others[k]));
      space.parts[k].check = Samples{std::move(others[k]), std::move(values)};
    }
  }
  std::vector<std::array<Matrix, 3>> derivatives(space.partition->is_whole() ? 0 : space.parts.size());
  for (std::size_t k = 0; k < derivatives.size(); ++k)
    std::fill_n(derivatives[k].begin(), arrangement_.dimension(),
                Matrix(space.parts[k].basis.size(patch.degree - 1), space.parts[k].basis.size()));
  for (Skin& skin : rules.skins) {
    SkinSpace made{.samples = {std::move(skin.points)}};
    const Points& points = made.samples.points;
    made.samples.values = std::make_shared<const Matrix>(space.parts[skin.part].basis.at(points));
    if (!space.partition->is_whole())
      add_derivatives(space.parts[skin.part], points, *made.samples.values, 1, derivatives[skin.part]);
    if (skin.kind == Skin::Kind::interface) {
      made.beyond = space.parts[skin.beyond].basis.at(points);
      add_derivatives(space.parts[skin.beyond], points, made.beyond, -1, derivatives[skin.beyond]);
    }
    made.skin = std::move(skin);
    if (made.skin.kind != Skin::Kind::open) space.skins.push_back(std::move(made));
  }
  for (std::size_t k = 0; k < derivatives.size(); ++k)
    for (const int axis : all_axes)
      space.parts[k].derivatives.held[axis] = std::make_shared<const Matrix>(std::move(derivatives[k][axis]));
  space.bytes = bytes_of(space);
  return space;
}

// It depends only on where the face lies on the brick, so it is made on a brick from -1 to 1.
std::shared_ptr<const Matrix> SpaceMaker::plain_projection(const PatchSpace& patch, const MeshFace& face,
                                                           bool is_upper, int degree) const {
  const int dimension = arrangement_.dimension();
  const Brick &brick = patch.partition->brick(), unit = unit_brick(dimension);
  Brick place = unit.section({face.axis, is_upper ? 1.0 : -1.0});
  std::vector<double> key{projection_key, static_cast<double>(patch.degree), static_cast<double>(degree)};
  for (int axis = 0; axis < dimension; ++axis) {
    if (axis != face.axis) {
      place.lo[axis] += 2 * (face.brick.lo[axis] - brick.lo[axis]) / brick.width(axis);
      place.hi[axis] -= 2 * (brick.hi[axis] - face.brick.hi[axis]) / brick.width(axis);
    }
    key.insert(key.end(), {place.lo[axis], place.hi[axis]});
  }
  return shared(key, [&] {
    // The rule is made on the whole side and then moved, since the face may be within rounding of a line.
    const Brick side = unit.section({face.axis, place.lo[face.axis]});
    Points rule = brick_rule(side, dimension, {(degree + patch.degree) / 2 + 1});
    const Matrix values = Polynomials::on_brick(side, dimension, degree).at(rule);
    for (double& weight : rule.weights) weight /= 1 << (dimension - 1);
    for (Index i = 0; i < rule.size(); ++i)
      for (int axis = 0; axis < dimension; ++axis)
        rule[i][axis] = place.center()[axis] + rule[i][axis] * place.width(axis) / 2;
    return weighted_product(values, rule.weights,
                            Polynomials::on_brick(unit, dimension, patch.degree).at(rule));
  });
}

FaceSpace SpaceMaker::face(const MeshFace& face,
                           std::array<std::shared_ptr<const PatchSpace>, 2> patches) const {
  const auto [lowest, highest] = std::minmax(patches[0]->degree, patches[1]->degree);
  const int dimension = arrangement_.dimension();
  int degree = has_drift_ ? highest : lowest - 1;
  for (const auto& patch : patches) {
    const Brick& brick = patch->partition->brick();
    if (brick.width(brick.widest_axis()) > policy.weak.thin_aspect * brick.width(face.axis))
      degree = std::max(degree, patch->degree);
  }
  const Plane plane{face.axis, face.brick.lo[face.axis]};
  const bool may_join = arrangement_.may_join(plane);
  if (may_join) degree = highest;
  const double above = patches[1]->partition->brick().lo[face.axis];
  const bool may_bound = arrangement_.may_bound(plane);
  const Points rule =
      face_rule(arrangement_, face.brick,
                {may_join ? fineness_.order(highest).count : (degree + highest) / 2 + 2, fineness_.accuracy},
                may_bound);
  const auto part_at = [&](int side, const Vector3& point) {
    return patches[side]->partition->is_whole() ? 0 : patches[side]->partition->part_at(point);
  };
  std::map<std::array<int, 2>, Points> groups;
  for (Index i = 0; i < rule.size(); ++i) {
    const Vector3 point = Brick::vector_of(rule[i]);
    const std::array parts{part_at(0, point), part_at(1, moved(point, face.axis, above))};
    if (std::ranges::count(parts, Partition::none) > 0 ||
        (may_bound && arrangement_.is_boundary(plane, 1, point)))
      continue;
    Points& group = groups.try_emplace(parts, Points{dimension}).first->second;
    group.push_back(rule[i]);
    group.weights.push_back(rule.weights[i]);
  }

  FaceSpace space{face.axis};
  const bool is_plain = arrangement_.surfaces_in(face.brick, may_bound).empty();
  for (auto& [parts, points] : groups) {
    Trace& trace = space.traces.emplace_back(Trace{parts, measure_of(points)});
    const auto is_shared = [&, count = points.size()](int side) {
      return is_plain && !may_join && count == rule.size() && patches[side]->partition->is_whole();
    };
    Matrix values;
    if (!is_plain)
      Polynomials::on_rule(points, face.brick, degree, values);
    else if (!is_shared(0) || !is_shared(1))
      values = Polynomials::on_brick(face.brick, dimension, degree).at(points);
    std::vector<double> shares = points.weights;
    for (double& share : shares) share /= trace.area;
    for (const int side : {0, 1}) {
      if (is_shared(side)) {
        trace.projections.held[side] = plain_projection(*patches[side], face, side == 0, degree);
        continue;
      }
      for (Index i = 0; i < points.size() && side == 1; ++i) points[i][face.axis] = above;
      const PartSpace& own = patches[side]->parts[parts[side]];
      Matrix basis = own.basis.at(points);
      trace.projections.held[side] = std::make_shared<const Matrix>(weighted_product(values, shares, basis));
      if (!may_join) continue;
      SkinSpace& skin = trace.skins.emplace_back(
          SkinSpace{{.kind = Skin::Kind::interface, .part = parts[side], .zone = own.zone},
                    {points, std::make_shared<const Matrix>(std::move(basis))},
                    values});
      skin.samples.points.normals.resize(points.coordinates.size());
      for (Index i = 0; i < points.size(); ++i)
        skin.samples.points.normals[i * dimension + face.axis] = side == 0 ? 1 : -1;
    }
  }
  space.patches = std::move(patches);
  return space;
}

}  // namespace jetspan::detail::weak
