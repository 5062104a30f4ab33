#pragma once

#include "io/shapes/readers.h"

namespace jetspan::testing {

using detail::FacetList;
using detail::Vector3;

/// A cube's surface in squares of two facets, so many along each edge, with its vertices where `place` puts
/// them. They come to it in [-1, 1]^3. No vertex is shared, and half of the facets are turned inwards.
template <class Place>
FacetList cube_mesh(int cells, const Place& place) {
  FacetList list;
  for (int axis = 0; axis < 3; ++axis)
    for (const double side : {-1, 1})
      for (int k = 0; k < cells * cells; ++k) {
        const int first = static_cast<int>(list.vertices.size());
        for (int corner = 0; corner < 4; ++corner) {
          Vector3 point{};
          point[axis] = side;
          point[(axis + 1) % 3] = (2.0 * (k % cells + corner % 2) - cells) / cells;
          point[(axis + 2) % 3] = (2 * (std::floor(1.0 * k / cells) + (corner > 1 ? 1 : 0)) - cells) / cells;
          list.vertices.push_back(place(point));
        }
        list.triangles.insert(list.triangles.end(),
                              {{{first, first + 1, first + 3}}, {{first, first + 3, first + 2}}});
      }
  return list;
}

inline FacetList ball_mesh(int cells) { return cube_mesh(cells, detail::normalized); }

/// The entry of a problem file.
inline std::string surface_entry(const FacetList& list, const std::string& more = "") {
  return "{ type = 'surface', facets = '''\n" + obj_text(list) + "'''" + more + " }\n";
}

}  // namespace jetspan::testing
