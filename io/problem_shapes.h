#pragma once

// The entries of a problem file's [shapes].

#include "core/problem/description.h"
#include "io/toml_reader.h"

namespace jetspan::detail {

void read_shape(const TomlReader& reader, const Text& name, const toml::node& node, Description& problem);

}  // namespace jetspan::detail
