// An STL or an OBJ file, through to its solid, and to the text that a solution file keeps of it.

#include <cstdlib>

#include "core/geometry/primitive.h"
#include "io/shapes/readers.h"
#include "jetspan/errors.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jetspan::detail;
  const std::string_view contents(reinterpret_cast<const char*>(data), size);
  std::shared_ptr<const TriangleMesh> mesh;
  try {
    mesh = std::make_shared<const TriangleMesh>(
        (contents.starts_with('#') ? read_obj : read_stl)("surface", contents));
    if (!(mesh_shape("part", mesh, {})->shell->volume > 0)) std::abort();
  } catch (const jetspan::InputError&) {
    return 0;
  }
  if (std::ssize(read_obj("kept", obj_text(mesh->list())).triangles) != mesh->size()) std::abort();
  return 0;
}
