#include "solve/discrete/weak/system.h"

#include <numeric>
#include <utility>

#include "linalg/product.h"
#include "solve/forms/policy.h"
#include "solve/solution/factorise.h"

namespace jetspan::detail::weak {
namespace {

/// Calls `work(start, count)` for each run of consecutive places, among `width` vectors entry by entry.
template <class Work>
void for_runs(const std::vector<Index>& places, Index width, const Work& work) {
  for (Index first = 0, end = 0; first < std::ssize(places); first = end) {
    while (end < std::ssize(places) && places[end] - places[first] == end - first) ++end;
    work(places[first] * width, (end - first) * width);
  }
}

ConstMatrixView as_row(const Vector& x) { return {x.data(), 1, std::ssize(x), std::ssize(x)}; }

/// A pass over less of a system than this takes no longer than it does to wake a thread that sleeps.
constexpr double bytes_a_thread = 5e5;

}  // namespace

System::System(Discretiser& discretiser, const PatchMesh& mesh, Vector parameters)
    : System(discretiser, mesh, discretiser.spaces_on(mesh), std::move(parameters)) {}

System::System(Discretiser& discretiser, const PatchMesh& mesh, const Spaces& spaces, Vector parameters)
    : discretiser_(discretiser), parameters_(std::move(parameters)), share_(share_of(budget(), spaces)) {
  parameters_.resize(form().parameter_count());
  make_layouts(mesh, spaces);
  discretiser.patches.forget_unused();
  discretiser.faces.forget_unused();
  discretiser.leaves.forget_unused();
}

void System::make_layouts(const PatchMesh& mesh, const Spaces& spaces) {
  Discretiser& shared = discretiser_;
  const PhaseTimer timer(budget().monitor, "faces");
  const std::vector<MeshFace> faces = find_faces(*shared.arrangement, mesh);
  std::vector<std::shared_ptr<const FaceSpace>> face_spaces(faces.size());
  // The ranks on both sides make a face, and the lower one tells the others its size.
  std::vector<Index> face_sizes(faces.size());
  for (const int side : {1, 0}) {
    std::vector<int> owners;
    for (const MeshFace& face : faces) owners.push_back(share_.owner(face.patches[side]));
    const Share makers(budget(), std::move(owners));
    makers.run(budget().threads, [&](int id) {
      if (face_spaces[id]) return;
      budget().check_time();
      const std::array both{spaces[faces[id].patches[0]], spaces[faces[id].patches[1]]};
      face_spaces[id] = shared.faces.get({both[0].get(), both[1].get(), faces[id].brick}, [&] {
        return std::make_shared<const FaceSpace>(shared.maker.face(faces[id], both));
      });
      for (const Trace& trace : face_spaces[id]->traces)
        face_sizes[id] += form().channels().primal * trace.size();
    });
    if (side == 0) makers.exchange(face_sizes);
  }

  std::vector<std::vector<int>> groups(mesh.size()), points(mesh.size());
  std::vector<std::vector<std::shared_ptr<const FaceSpace>>> own_faces(mesh.size());
  std::vector<Index> sizes;
  for (std::size_t id = 0; id < faces.size(); ++id) {
    if (face_sizes[id] == 0) continue;
    for (const int patch : faces[id].patches) {
      groups[patch].push_back(static_cast<int>(sizes.size()));
      if (share_.owns(patch)) own_faces[patch].push_back(face_spaces[id]);
    }
    sizes.push_back(face_sizes[id]);
  }
  if (form().border_size() > 0) {
    for (std::vector<int>& own : groups) own.push_back(static_cast<int>(sizes.size()));
    sizes.push_back(form().border_size());
  }
  for (int k = 0; k < std::ssize(form().point_conditions()); ++k) {
    const Vector3& point = form().point_conditions()[k].point;
    const auto found = std::ranges::find_if(spaces, [&](const auto& space) {
      return space->partition->brick().contains(point, shared.arrangement->step(0)) &&
             space->partition->part_near(point) != Partition::none;
    });
    if (found == spaces.end()) throw Unsuitable{"no patch holds the point of a condition"};
    points[found - spaces.begin()].push_back(k);
  }

  for (std::size_t id = 0; id < mesh.size(); ++id) {
    layouts_.emplace_back(form(), spaces[id], std::move(own_faces[id]), std::move(points[id]));
    starts_.push_back(traces_);
    places_.emplace_back(layouts_[id].size());
    for (const Index place : layouts_[id].own_places()) places_[id][place] = traces_++;
    for (const PartSpace& part : spaces[id]->parts) volume_ += part.volume;
    Index count = traces_ - starts_[id] + form().channels().scalars - form().border_size();
    for (const int group : groups[id]) count += sizes[group];
    bytes_ += spaces[id]->bytes + 1.5 * sizeof(double) * static_cast<double>(count * count);
  }
  std::vector<Index> firsts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), firsts.begin(), traces_);
  scalars_ = std::reduce(sizes.begin(), sizes.end(), traces_) - form().border_size();
  size_ = scalars_ + form().channels().scalars;
  for (Index id = 0; id < std::ssize(mesh); ++id) {
    if (!share_.owns(id)) continue;
    const std::vector<Index> local = layouts_[id].shared_places();
    auto next = local.begin();
    for (const int group : groups[id])
      for (Index j = 0; j < sizes[group]; ++j) places_[id][*next++] = firsts[group] + j;
    for (int k = 0; k < form().channels().scalars; ++k) places_[id][layouts_[id].scalar(k)] = scalars_ + k;
  }
  faces_ = Multifrontal(std::move(groups), std::move(sizes));
  if ((bytes_ + faces_.bytes(true)) / share_.ranks() > budget().memory_budget)
    throw Interrupted{.out_of_memory = true};
  on_card_ = CardFactors(budget(), layouts_, faces_.plan());
}

double System::length() const { return std::hypot(bounds().width(0), bounds().width(1), bounds().width(2)); }

std::span<const double> System::coefficients(const Vector& x, int patch, int part, int unknown) const {
  return std::span(x).subspan(places_[patch][layouts_[patch].own(unknown, part)],
                              layouts_[patch].rows(unknown));
}

std::span<double> System::coefficients(Vector& x, int patch, int part, int unknown) const {
  return std::span(x).subspan(places_[patch][layouts_[patch].own(unknown, part)],
                              layouts_[patch].rows(unknown));
}

Vector System::gather(const Vector& x, int patch, Index width) const {
  Vector local(places_[patch].size() * (x.size() / size_));
  double* to = local.data();
  for (Index first = 0; first < std::ssize(x); first += size_ * width)
    for_runs(places_[patch], width,
             [&](Index start, Index count) { to = std::copy_n(&x[first + start], count, to); });
  return local;
}

Vector System::parameters(const Vector& x) const {
  Vector values = parameters_;
  for (int k = 0; k < form().border_size(); ++k) values[form().scalar_parameters()[k]] = x[scalars_ + k];
  return values;
}

Vector System::zero() const {
  Vector x(size_);
  for (int k = 0; k < form().border_size(); ++k) x[scalars_ + k] = parameters_[form().scalar_parameters()[k]];
  return x;
}

int System::threads() const {
  return static_cast<int>(std::clamp<double>(bytes() / bytes_a_thread, 1, budget().threads));
}

Vector System::assemble(const std::function<Vector(int patch)>& of_patch, Index width) const {
  budget().check_time();
  std::vector<Vector> locals(layouts_.size());
  for_patches([&](int id) { locals[id] = of_patch(id); });
  Vector total(size_ * width);
  for (std::size_t id = 0; id < locals.size(); ++id) {
    if (locals[id].empty()) continue;
    const double* from = locals[id].data();
    for_runs(places_[id], width, [&](Index start, Index count) {
      add_multiple(1, std::exchange(from, from + count), count, &total[start]);
    });
  }
  share_.sum(total);
  return total;
}

// A trace is the mean of the projections from its two sides.
Matrix System::from_coefficients(Index count,
                                 const std::function<Matrix(int patch, int part)>& of_part) const {
  const auto of_patch = [&](int id) {
    const ElementLayout& layout = layouts_[id];
    Vector local(layout.size() * count);
    const auto block = [&](Index first, Index rows) {
      return MatrixView{&local[first * count], rows, count, count};
    };
    for (int k = 0; k < layout.part_count(); ++k) {
      const Matrix given = of_part(id, k);
      for (int i = 0; i < form().channels().unknowns; ++i) {
        const MatrixView own = block(layout.own(i, k), std::min(layout.rows(i), given.cols()));
        for (Index c = 0; c < count; ++c)
          for (Index j = 0; j < own.rows; ++j) own(j, c) = given(form().unknowns()[i] * count + c, j);
      }
    }
    for (const ElementLayout::Side& side : layout.traces)
      for (int i = 0; i < form().channels().primal; ++i) {
        const MatrixView trace = block(layout.trace(i, side), side.trace->size());
        multiply_by_dots(side.projection(), block(layout.own(i, side.part), layout.rows(i)), trace);
        for (double& entry : std::span(trace.data, trace.rows * count)) entry /= 2;
      }
    return local;
  };
  return transposed({assemble(of_patch, count).data(), size_, count, count});
}

Vector System::project_parts(const std::function<Matrix(int patch, int part)>& of_part) const {
  Vector x = zero();
  add_multiple(1, from_coefficients(1, of_part).row(0), size_, x.data());
  return x;
}

Vector System::project(const std::function<Matrix(const Points&)>& values) const {
  return project_parts([&](int id, int k) {
    return space(id).parts[k].projection(values(space(id).parts[k].samples.points));
  });
}

Vector System::project(const Field& field) const {
  return project_parts([&](int id, int k) { return coefficients_of(field, id, k); });
}

// Most parts lie within one of the field's patches, and their points then need no search.
Matrix System::coefficients_of(const Field& field, int patch, int part) const {
  const std::vector<Slot> slots = value_slots(static_cast<int>(field.patches()[0].weights.rows()));
  const PartSpace& own = space(patch).parts[part];
  const Points& points = own.samples.points;
  const Box box = space(patch).partition->brick().box(points.dimension);
  const int found = field.locate(points[0]);
  const Patch* holder = found < 0 ? nullptr : &field.patches()[found];
  return own.projection(holder != nullptr && holder->region.contains(box.lo) &&
                                holder->region.contains(box.hi)
                            ? holder->basis->evaluate(holder->map, holder->weights, points, slots)
                            : field.evaluate(points, slots));
}

Matrix System::coefficients_of(ConstMatrixView rows, int patch, int part) const {
  const ElementLayout& layout = layouts_[patch];
  Matrix result(form().channels().unknowns * rows.rows, layout.rows(0));
  for (int i = 0; i < form().channels().unknowns; ++i)
    for (Index c = 0; c < rows.rows; ++c)
      std::copy_n(rows.row(c) + places_[patch][layout.own(i, part)], layout.rows(i),
                  result.row(form().unknowns()[i] * rows.rows + c));
  return result;
}

Vector System::with_true_fluxes(const Vector& x) const {
  const Vector values = parameters(x);
  Vector result = x;
  for_patches([&](int id) {
    Vector state = gather(x, id);
    element(id).match_stiff_slope(state, values);
    for (int k = 0; k < layouts_[id].part_count(); ++k)
      for (int i = 0; i < form().channels().primal; ++i)
        std::copy_n(&state[layouts_[id].own(i, k)], layouts_[id].rows(i),
                    coefficients(result, id, k, i).begin());
  });
  exchange_own(result, 1);
  return result;
}

std::shared_ptr<const PiecewisePolynomials> System::basis(int patch) const {
  const PatchSpace& own = space(patch);
  std::vector<PiecewisePolynomials::Piece> pieces;
  for (std::size_t k = 0; k < own.parts.size(); ++k)
    pieces.push_back({own.parts[k].basis, own.partition->parts()[k].witness});
  return std::make_shared<PiecewisePolynomials>(std::move(pieces), own.partition, discretiser_.arrangement);
}

Field System::field(const Vector& x) const { return field(as_row(x)); }

Field System::field(ConstMatrixView rows) const {
  const Channels& channels = form().channels();
  std::vector<Patch> patches;
  for (int id = 0; id < patch_count(); ++id) {
    const PatchSpace& own = space(id);
    const Index size = own.parts[0].basis.size();
    Matrix weights(channels.unknowns * rows.rows, std::ssize(own.parts) * size);
    for (int k = 0; k < std::ssize(own.parts); ++k)
      add_multiple(1, coefficients_of(rows, id, k), weights.view().block(0, k * size, weights.rows(), size));
    const Box box = own.partition->brick().box(channels.dimension);
    patches.push_back({box, InputMap::onto_unit_box(box), basis(id), std::move(weights)});
  }
  return Field(std::move(patches));
}

Matrix System::values(const Vector& x, int patch, int part) const {
  return detail::product(coefficients_of(as_row(x), patch, part), *space(patch).parts[part].samples.values);
}

Vector System::load(const Vector& x, std::span<const double> factors) const {
  Vector result(size_);
  for (int id = 0; id < patch_count(); ++id)
    for (int k = 0; k < std::ssize(space(id).parts); ++k)
      for (int i = 0; i < std::ssize(factors); ++i)
        add_multiple(factors[i] * space(id).parts[k].volume, coefficients(x, id, k, i).data(),
                     layouts_[id].rows(i), coefficients(result, id, k, i).data());
  return result;
}

Vector System::times_i(const Vector& x) const {
  return assemble([&](int id) {
    const Vector local = gather(x, id);
    Vector result(local.size());
    for (int i = 0; i < form().channels().unknowns; i += 2) {
      const auto [real, count] = layouts_[id].span_of(i);
      for (Index j = real; j < real + count; ++j) {
        const double share = places_[id][j] < traces_ ? 1 : 0.5;  // A trace is on two patches.
        result[j] = -share * local[j + count];
        result[j + count] = share * local[j];
      }
    }
    return result;
  });
}

Sizes System::sizes(const Vector& x) const {
  const int count = form().channels().unknowns;
  Sizes result{Vector(count), Vector(count), Vector(count)};
  for (int i = 0; i < count; ++i) {
    for (const bool about_mean : {false, true})
      for (int id = 0; id < patch_count(); ++id)
        for (int k = 0; k < std::ssize(space(id).parts); ++k) {
          const std::span<const double> c = coefficients(x, id, k, i);
          const double share = space(id).parts[k].volume / volume_, offset = c[0] - result.means[i];
          if (about_mean)
            result.variations[i] += share * (offset * offset + dot(&c[1], &c[1], std::ssize(c) - 1));
          else
            result.means[i] += share * c[0];
        }
  }
  for (int i = 0; i < count && form().is_complex(); i += 2)
    result.variations[i] = result.variations[i + 1] += result.variations[i];
  for (double& variation : result.variations) variation = std::sqrt(variation);
  Vector magnitudes(count);
  const auto balance = [&](int i, int first_equation) {
    double least = INFINITY;
    for (int e = first_equation; e < count; ++e) {
      double others = 0;
      for (int j = 0; j < count; ++j) others += j == i ? 0 : gains_(e, j) * magnitudes[j];
      if (others > 0 && gains_(e, i) > 0) least = std::min(least, others / gains_(e, i));
    }
    return std::isfinite(least) ? least : 0;
  };
  for (int i = 0; i < count; ++i) magnitudes[i] = std::hypot(result.variations[i], result.means[i]);
  // What a constraint ties together is of one size. A flow across a channel and its pressure may both be
  // rounding.
  for (int i = 0; i < count && !form().is_steady(); ++i)
    result.typical[i] = balance(i, form().channels().primal);
  for (int i = 0; i < count; ++i) magnitudes[i] = std::max(magnitudes[i], result.typical[i]);
  for (int i = 0; i < count; ++i)
    result.typical[i] = std::max({result.typical[i], std::abs(result.means[i]), balance(i, 0)});
  // In a fluid at rest, only the pressure has a size.
  for (int i = 0; i < form().channels().primal; ++i)
    for (int j = form().channels().primal; j < count && gains_(i, i) > 0; ++j)
      result.typical[i] = std::max(result.typical[i],
                                   policy.weak.resting_share * gains_(i, j) * magnitudes[j] / gains_(i, i));
  return result;
}

double System::product(const Vector& a, const Vector& b, std::span<const double> scales) const {
  double total = 0;
  for (int id = 0; id < patch_count(); ++id)
    for (int i = 0; i < std::ssize(scales); ++i)
      for (int k = 0; k < std::ssize(space(id).parts) && scales[i] > 0; ++k) {
        const std::span<const double> left = coefficients(a, id, k, i), right = coefficients(b, id, k, i);
        total += space(id).parts[k].volume / volume_ *
                 (dot(left.data(), right.data(), std::ssize(left)) / scales[i] / scales[i]);
      }
  return total;
}

// With a high contrast the terms overstate what a source must balance, so the data count where they are
// known.
double System::imbalance(const Vector& x) const {
  const Sizes found = sizes(x);
  const int count = form().channels().unknowns, border = form().border_size();
  double worst = 0;
  for (int e = 0; e < count; ++e) {
    double slack = 0, terms = 0, data = 0;
    for (int k = border - form().slack_count(); k < border; ++k)
      slack += gains_(e, count + k) * std::abs(x[scalars_ + k]);
    for (int j = 0; j < count; ++j)
      terms += gains_(e, j) * std::max(found.variations[j], 1e-3 * found.typical[j]);
    for (int id = 0; id < patch_count() && form().is_linear() && form().is_steady(); ++id)
      for (int k = 0; k < layouts_[id].part_count() && share_.owns(id); ++k) {
        const double* start = &leaves_[id]->start[layouts_[id].own(e, k)];
        data += std::max(std::abs(start[0]),
                         policy.weak.lobe_share * std::sqrt(dot(start, start, layouts_[id].rows(e))));
      }
    if (slack == 0) continue;
    share_.sum({&data, 1});
    worst = std::max(worst, slack / (data > 0 ? std::max(data, 1e-6 * terms) : terms));
  }
  return worst;
}

void System::make_leaves(const Vector& state, const Vector& parameters) {
  PhaseTimer timer(budget().monitor, "leaves");
  leaves_.assign(layouts_.size(), nullptr);
  std::vector<std::shared_ptr<Leaf>> fresh(layouts_.size());
  std::vector<std::pair<Vector, std::vector<const void*>>> keys(layouts_.size());
  for_patches([&](int id) {
    budget().check_time();
    keys[id] = {discretiser_.in_frame_of(space(id), parameters), {layouts_[id].space.get()}};
    for (const auto& face : layouts_[id].faces) keys[id].second.push_back(face.get());
    for (const int point : layouts_[id].points) keys[id].second.push_back(&form().point_conditions()[point]);
    if (form().is_linear()) leaves_[id] = discretiser_.leaves.find(keys[id]);
    if (!leaves_[id] || !(leaves_[id]->factors || on_card_.is_wanted()))
      leaves_[id] = fresh[id] = std::make_shared<Leaf>(layouts_[id], gather(state, id), keys[id].first);
  });
  const std::vector<int> originals = find_originals(leaves_);
  for_patches([&](int id) {
    budget().check_time();
    if (fresh[id] && originals[id] == id && !on_card_.is_wanted()) fresh[id]->condense();
  });
  for (int id = 0; id < patch_count(); ++id) {
    if (!fresh[id]) continue;
    if (originals[id] != id) fresh[id]->factors = leaves_[originals[id]]->factors;
    // Shared factors count too, so that no decision rests on whether patches happen to be alike.
    if (fresh[id]->factors) timer.flops += fresh[id]->factors->flops;
    if (form().is_linear()) discretiser_.leaves.keep(keys[id], leaves_[id]);
  }
  inherited_.clear();
  share_.sum({&timer.flops, 1});
  budget().work += timer.flops;
}

bool System::review_leaves() {
  struct Report {
    bool is_elliptic = false, is_symmetric = false;
    std::array<bool, 2> has_rate_terms{};
    std::optional<Vector3> unconditioned;
  };
  is_symmetric_ = true;
  has_rate_terms_ = {};
  const std::vector<Report> reports = share_.collect(1, [&](int id) {
    const Element& own = element(id);
    if (!own.is_elliptic()) return Report{};
    const std::span<const double> point = own.unconditioned_point();
    return Report{true,
                  on_card_.is_wanted() || leaves_[id]->factors->symmetric,
                  {!own.rate_terms(1).empty(), !own.rate_terms(2).empty()},
                  point.empty() ? std::nullopt : std::optional(Brick::vector_of(point))};
  });
  if (!std::ranges::all_of(reports, &Report::is_elliptic)) return false;
  for (const Report& report : reports) {
    if (const std::optional<Vector3>& point = report.unconditioned)
      throw Underdetermined{{"some of the boundary has fewer conditions than the fluxes need"},
                            {point->begin(), point->begin() + form().channels().dimension}};
    is_symmetric_ = is_symmetric_ && report.is_symmetric;
    for (const int k : {0, 1}) has_rate_terms_[k] = has_rate_terms_[k] || report.has_rate_terms[k];
  }
  return true;
}

bool System::linearise(const Vector& x, const Vector& others) {
  const Vector state = form().is_linear() ? zero() : x, values = others.empty() ? parameters(state) : others;
  release();
  make_leaves(state, values);
  if (!review_leaves()) return false;

  const Channels& channels = form().channels();
  gains_ = Matrix(channels.unknowns, channels.unknowns + channels.scalars);
  for (const auto& leaf : leaves_)
    if (leaf) add_multiple(1, leaf->element.gains(length()), gains_);
  share_.sum(gains_.values());
  // Once the card has declined, the leaves are made again with their factors.
  if (on_card_.is_wanted()) return on_card_.factorise(budget(), leaves_) || linearise(x, others);
  std::vector<const Matrix*> members;
  for (const auto& leaf : leaves_) members.push_back(leaf ? &leaf->factors->complement : nullptr);
  factorise_fronts(budget(), share_.team(), faces_, members, is_symmetric_, budget().memory_budget - bytes());
  return true;
}

Vector System::residual(const Vector& x, const Vector& others, Index width) const {
  const PhaseTimer timer(budget().monitor, "residuals");
  const Vector values = others.empty() ? parameters(x) : others;
  if (!form().is_steady()) budget().work += policy.steps.work_a_byte * bytes_ * static_cast<double>(width);
  return assemble(
      [&](int id) {
        return element(id).residual(gather(x, id, width), discretiser_.in_frame_of(space(id), values), width);
      },
      width);
}

Vector System::readings(const Vector& x) const {
  Vector total(form().meter_count(), NAN);
  const Vector values = parameters(x);
  if (total.empty()) return total;
  for (const Vector& own : collect([&](int id) {
         Vector shares = total;
         element(id).add_readings(gather(x, id), values, shares);
         return shares;
       }))
    for (std::size_t k = 0; k < own.size(); ++k)
      if (!std::isnan(own[k])) total[k] = (std::isnan(total[k]) ? 0 : total[k]) + own[k];
  return total;
}

Vector System::start_residual() const {
  return assemble([&](int id) { return leaves_[id]->start; });
}

Vector System::apply(const Vector& change) const {
  const PhaseTimer timer(budget().monitor, "residuals");
  const Index width = std::ssize(change) / size_;
  return assemble([&](int id) { return element(id).apply(gather(change, id, width)); }, width);
}

Vector System::rate_terms(const Vector& x, int order, Side side) const {
  if (!has_rate_terms_[order - 1]) return {};
  const Index width = std::ssize(x) / size_;
  Vector result(x.size());
  for_patches(
      [&](int id) { element(id).add_rate_terms(order, side, width, places_[id], x.data(), result.data()); });
  share_.sum(result);
  return result;
}

std::vector<Vector> System::tangent_residuals(const Vector& x, int count) const {
  const Vector values = parameters(x);
  std::vector<std::vector<Vector>> parts(patch_count());
  for_patches([&](int id) {
    const Element element(layouts_[id], gather(x, id), values);
    for (int j = 0; j < count; ++j) {
      Vector unit(layouts_[id].size());
      unit[layouts_[id].scalar(form().border_size() + j)] = 1;
      parts[id].push_back(element.apply(unit));
    }
  });
  std::vector<Vector> all;
  for (int j = 0; j < count; ++j) all.push_back(assemble([&](int id) { return std::move(parts[id][j]); }));
  return all;
}

Vector System::precondition(Vector x, Side side) const {
  const PhaseTimer timer(budget().monitor, "substitution");
  budget().check_time();
  const auto width = static_cast<int>(std::ssize(x) / size_);
  if (on_card_.is_wanted()) return on_card_.solve(std::move(x), side, width);
  std::vector<Index> firsts{0};
  for (const auto& leaf : leaves_)
    firsts.push_back(firsts.back() + (leaf ? std::ssize(leaf->shared) * width : 0));
  Vector open(firsts.back());
  for_patches([&](int id) {
    leaves_[id]->factors->front.forward(&x[starts_[id] * width], open.data() + firsts[id], side, width);
  });
  const double* from = open.data();
  const std::span<double> faces = std::span(x).subspan(traces_ * width);
  if (share_.rank() > 0) std::ranges::fill(faces, 0.0);
  for (int id = 0; id < patch_count(); ++id) {
    if (!share_.owns(id)) continue;
    for (const Index place : leaves_[id]->shared)
      for (int k = 0; k < width; ++k) x[places_[id][place] * width + k] += *from++;
  }
  share_.sum(faces);
  faces_.solve(faces, side, threads(), width);
  std::fill(x.begin() + (scalars_ + form().border_size()) * width, x.end(), 0.0);
  for_patches([&](int id) {
    double* to = open.data() + firsts[id];
    for (const Index place : leaves_[id]->shared)
      for (int k = 0; k < width; ++k) *to++ = x[places_[id][place] * width + k];
    leaves_[id]->factors->front.backward(&x[starts_[id] * width], open.data() + firsts[id], side, width);
  });
  exchange_own(x, width);
  return x;
}

void System::exchange_own(Vector& x, Index width) const {
  share_.exchange_numbers([&](int id) {
    const Index end = id + 1 < patch_count() ? starts_[id + 1] : traces_;
    return std::span(x).subspan(starts_[id] * width, (end - starts_[id]) * width);
  });
}

}  // namespace jetspan::detail::weak
