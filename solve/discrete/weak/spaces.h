#pragma once

// The polynomials on patches and on faces, with the rules that integrate them. None of this depends on the
// equations' coefficients, so it is kept for as long as a patch and its degree stand.

#include "solve/basis/polynomials.h"
#include "solve/mesh/weak/patch_mesh.h"

namespace jetspan::detail::weak {

/// A rule, and a basis at its points.
struct Samples {
  Points points;
  std::shared_ptr<const Matrix> values;  ///< Functions x points.
};

/// Whole bricks share theirs, which keeps them in the processor's cache.
template <std::size_t Count>
struct SharedMatrices {
  const Matrix& operator[](int k) const { return *held[k]; }

  std::array<std::shared_ptr<const Matrix>, Count> held;
};

struct PartSpace {
  Polynomials basis;
  Samples samples;
  int zone = 0;
  double volume = 0;
  Brick hull;                     ///< Of the rule's points.
  std::array<Vector3, 3> spread;  ///< The covariance of the points.
  /// For each axis, the matrix that takes coefficients to those of the derivative, which has a degree less.
  SharedMatrices<3> derivatives;
  std::optional<Samples> check;  ///< A coarser rule, if the data are rough.

  /// The width of a slab that spreads as far along a direction.
  double thickness(const Vector3& normal) const;
  /// The coefficients of functions x points, on the part's own rule or on another.
  Matrix projection(const Matrix& values) const { return projection(values, samples); }
  Matrix projection(const Matrix& values, const Samples& rule) const;
};

struct SkinSpace {
  Partition::Skin skin;  ///< Without its points.
  Samples samples;
  Matrix beyond;  ///< The other part's basis at the points, on an interface.
};

/// How finely patches are integrated.
struct Fineness {
  double accuracy = 1e-8;
  bool nonlinear = false;  ///< Products of three polynomials occur.

  RuleOrder order(int degree, bool rough = false) const {
    return {nonlinear ? 3 * degree / 2 + 1 : degree + 2, accuracy, rough};
  }
};

/// A rank that does not own the patch has only its *outline*: no skins, and of each part only the basis, the
/// zone and the volume.
struct PatchSpace {
  std::shared_ptr<const Partition> partition;
  int degree = 0;
  std::vector<PartSpace> parts;
  std::vector<SkinSpace> skins;  ///< Boundaries and interfaces.
  double defect = 0;             ///< Of the rules, beyond rounding; see `Partition::Rules`.
  int halvings = 0;              ///< Of the partition.
  int owner = 0;                 ///< As for `Share`.
  double bytes = 0;              ///< That it takes there.
};

/// The polynomials that join one part below a face to one above it.
struct Trace {
  std::array<int, 2> parts{};
  double area = 0;
  /// For each side, the trace's coefficients of the projection of each function of the part.
  SharedMatrices<2> projections;
  /// Where the face may have conditions: each side as an interface, with the trace beyond it.
  std::vector<SkinSpace> skins;

  Index size() const { return projections[0].rows(); }
};

struct FaceSpace {
  int axis = 0;
  std::vector<Trace> traces;
  std::array<std::shared_ptr<const PatchSpace>, 2> patches;
};

/// Whether the data of a zone may be singular somewhere in a brick.
using RoughTest = std::function<bool(int zone, const Brick& brick)>;

/// Makes spaces. Every method may be called from several threads at once.
class SpaceMaker {
 public:
  /// Without drift a trace has one degree less than the lower of its two patches. Upwinding needs all of the
  /// higher one's. The arrangement must outlive this.
  SpaceMaker(const Arrangement& arrangement, const Fineness& fineness, bool has_drift, RoughTest is_rough);

  PatchSpace patch(const MeshPatch& patch) const;
  FaceSpace face(const MeshFace& face, std::array<std::shared_ptr<const PatchSpace>, 2> patches) const;

 private:
  PartSpace part(const Partition& partition, int index, Points rule, int degree, bool rough) const;
  /// From a whole brick onto a face that nothing cuts, and that lies at its upper end or else its lower.
  std::shared_ptr<const Matrix> plain_projection(const PatchSpace& patch, const MeshFace& face, bool is_upper,
                                                 int degree) const;
  /// What `make` gives, unless the matrix of that key is still held somewhere.
  std::shared_ptr<const Matrix> shared(const std::vector<double>& key,
                                       const std::function<Matrix()>& make) const;

  const Arrangement& arrangement_;
  Fineness fineness_;
  bool has_drift_;
  RoughTest is_rough_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<double>, std::weak_ptr<const Matrix>> on_bricks_;
  mutable std::size_t next_purge_ = 0;  ///< The size at which the expired ones are dropped.
};

/// left diag(weights) right', for the first rows of each.
Matrix weighted_product(ConstMatrixView left, std::span<const double> weights, ConstMatrixView right);

/// Values at points, once or several times through them, times one component of the normals there.
inline std::vector<double> times_normal(std::span<const double> values, const Points& points, int axis) {
  std::vector<double> result(values.size());
  for (Index first = 0, count = points.size(); first < std::ssize(values); first += count)
    for (Index q = 0; q < count; ++q)
      result[first + q] = values[first + q] * points.normals[q * points.dimension + axis];
  return result;
}

inline Vector3 normal_at(const Points& points, Index i) {
  return Brick::vector_of(std::span(points.normals).subspan(i * points.dimension, points.dimension));
}

}  // namespace jetspan::detail::weak
