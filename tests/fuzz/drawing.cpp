// A DXF or an SVG file, through to its outline.

#include <cstdlib>

#include "core/domain.h"
#include "io/shapes/readers.h"
#include "jetspan/errors.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jetspan::detail;
  const std::string_view contents(reinterpret_cast<const char*>(data), size);
  try {
    const DrawingFile file = (contents.starts_with('<') ? read_svg : read_dxf)("drawing", contents);
    const Domain domain(drawing_shape("part", file.drawing), {});
    if (!(domain.bounds().width(0) > 0) || domain.part_names().empty()) std::abort();
  } catch (const jetspan::InputError&) {
  }
  return 0;
}
