#pragma once

#include "core/cut/arrangement.h"

namespace jetspan::detail {

/// The *parts* of a brick: the connected pieces of one material that the domain has in it. No plane that
/// `matters` may pass through the brick. The arrangement must outlive this.
class Partition {
 public:
  static constexpr int none = -1;

  struct Part {
    int zone = 0;
    Vector3 witness{};  ///< A point well inside it.
  };

  /// Some of the surface of a part, with normals that point out of it.
  struct Skin {
    enum class Kind {
      open,       ///< On a face of the brick, with more of the domain beyond.
      boundary,   ///< Of the domain. The same conditions hold all over it.
      interface,  ///< With the part `beyond`, which has no skin of its own for it.
    };
    Kind kind = Kind::open;
    int part = 0, beyond = none;
    int zone = 0;
    Arrangement::Site site;  ///< Of a boundary.
    std::vector<int> conditions;
    bool is_cut = false;  ///< The boundary is one only because conditions hold on it.
    Points points;
  };

  struct Rules {
    std::vector<Points> volumes;  ///< By part.
    std::vector<Skin> skins;      ///< A whole brick has only those of the boundary.
    /// By how much the rules miss the divergence theorem on the worst part, or another rule's volumes,
    /// relative to the brick.
    double defect = 0;
    bool is_rough = false;  ///< They take facets for a curve, so only a smaller brick lowers the defect.
  };

  /// `halvings` is as for `cut_cells`. With any, the rules are made cell by cell, whatever the surfaces.
  Partition(const Arrangement& arrangement, const Brick& brick, int halvings = 0);

  const Arrangement& arrangement() const { return arrangement_; }
  const Brick& brick() const { return brick_; }
  const std::vector<Part>& parts() const { return parts_; }
  /// Whether one part fills the brick.
  bool is_whole() const { return whole_; }
  /// The surfaces that separate a part from anything else.
  const std::vector<const Surface*>& surfaces() const { return surfaces_; }
  /// In the plane: the points at which two of them meet.
  std::vector<Vector3> junctions() const;

  /// The part that holds a point of the closed brick, or `none`.
  int part_at(const Vector3& point) const { return region_at(point).part; }
  /// The same for a point that may miss its part by rounding.
  int part_near(const Vector3& point) const;

  Rules rules(const RuleOrder& order) const;
  /// Whether a point of the site of a boundary belongs to that skin.
  bool has_on(const Skin& skin, const Vector3& point) const;

 private:
  /// Where a cell's surfaces are each on one side.
  struct Region {
    int part = none;
    int zone = Arrangement::outside;
    Vector3 witness{};
    double depth = 0;  ///< How far the witness is from the region's edge, roughly.
  };
  struct Cell {
    /// The surfaces that a point is above, and on which side of each of their sheets it is.
    using Key = std::pair<CutCell::Mask, std::uint64_t>;

    explicit Cell(CutCell cell);
    Key key_at(const Vector3& point) const;

    CutCell cut;
    std::vector<Surface::Sides> sides;  ///< By surface.
    std::map<Key, int> regions;
  };
  class SkinList;

  void find_regions(Cell& cell, std::vector<std::array<int, 2>>& joints);
  void join_cells(const Cell& a, const Cell& b, std::vector<std::array<int, 2>>& joints) const;
  void find_parts(const std::vector<std::array<int, 2>>& joints);
  Region region_at(const Vector3& point) const;
  Region region_at(const Cell& cell, const Vector3& point) const;
  /// The boundary and the open skins on one face of the brick.
  std::vector<Skin> face_skins(const Brick& face, int axis, int outward, const RuleOrder& order) const;
  struct Passes;
  /// `regions` is the cell itself, or null if it is the whole brick.
  void add_line(const Line& line, const CutCell& cut, const Cell* regions, const Passes& passes,
                const RuleOrder& order, Rules& rules, SkinList& skins) const;
  /// If a surface is rough, returns by how much another rule differs on the parts' volumes.
  std::optional<double> add_cell_rules(const Cell& cell, const RuleOrder& order, Rules& rules,
                                       SkinList& skins) const;
  void add_quadric_rules(const CutCell& whole, const RuleOrder& order, Rules& rules, SkinList& skins) const;

  const Arrangement& arrangement_;
  Brick brick_;
  std::vector<Cell> cells_;
  std::vector<Region> regions_;
  std::vector<Part> parts_;
  std::vector<const Surface*> surfaces_;
  bool whole_ = false;
  int halvings_ = 0;
};

}  // namespace jetspan::detail
