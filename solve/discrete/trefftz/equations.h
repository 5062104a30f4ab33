#pragma once

#include "autodiff/tape.h"
#include "solve/basis/trefftz/catalog.h"
#include "solve/basis/trefftz/multipole_sum.h"
#include "solve/mesh/trefftz/skeleton.h"

namespace jetspan::detail::trefftz {

/// What a model asks of each part, and of each contact. Its methods throw Declined.
class Equations {
 public:
  /// The contact of points far away, where the expansions of an open domain must vanish.
  static constexpr int far = -1;

  /// Both must outlive this.
  Equations(const Model& model, const Skeleton& skeleton);

  int unknown_count() const { return model_.unknown_count(); }
  const Operator& operator_of(int part) const { return *materials_[material_of_part_[part]].system; }
  /// The largest of an unknown's scales in the materials.
  double scale(int unknown) const;
  bool oscillates() const;
  /// Whether a part reaches infinity, or some of its boundary has every value given.
  bool is_anchored(int part);
  /// One for each of the operator's roots.
  std::span<Catalog> catalogs(int part, bool is_regular);
  /// A solution on the part, with its point sources. In an open part the polynomials are the limits at
  /// infinity.
  const MultipoleSum::Piece& particular(int part) const { return particulars_[part]; }
  /// The most that one of those may be off.
  double particular_error() const { return particular_error_; }
  /// Its outputs should vanish. Unknown k + `unknown_count()` is unknown k beyond an interface.
  const Tape& residuals(int contact);

 private:
  struct Material {
    std::unique_ptr<const Operator> system;
    std::array<std::vector<Catalog>, 2> catalogs;  ///< Singular, then regular.
    Graph graph;                                   ///< That its other sources are of.
  };

  std::vector<Polynomial> limits_at_infinity(const Operator& system) const;
  void refuse_short_scales(int part) const;
  void add_load(const PointLoad& load);
  Tape boundary_residuals(const Contact& contact) const;
  Tape interface_residuals(const Contact& contact) const;

  const Model& model_;
  const Skeleton& skeleton_;
  std::vector<Material> materials_;
  std::vector<int> material_of_part_;
  std::vector<MultipoleSum::Piece> particulars_;
  double particular_error_ = 0;
  std::map<int, Tape> tapes_;
};

/// Throws Declined, at once, if the model is of a kind that the layer never takes.
void require_suitable(const Model& model);

}  // namespace jetspan::detail::trefftz
