#pragma once

// Values as little-endian bytes. `Writer` and `Reader` have the same call, so that one function can lay out a
// structure for both.

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "jetspan/errors.h"

namespace jetspan::detail {

static_assert(std::endian::native == std::endian::little);

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  template <class Enum>
  void choice(Enum value, Enum /*last*/) {
    put(static_cast<int>(value));
  }

  /// A count, then `each` for every element.
  template <class T, class Each>
  void list(const std::vector<T>& values, const Each& each) {
    put(std::uint64_t{values.size()});
    for (const T& value : values) each(value);
  }

  template <class T, class Each>
  void maybe(const std::optional<T>& value, const Each& each) {
    put(value.has_value());
    if (value) each(*value);
  }

  std::string bytes;

 private:
  void put(std::uint64_t value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  void put(int value) { put(static_cast<std::uint64_t>(value)); }
  void put(bool value) { put(value ? 1 : 0); }
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    bytes += text;
  }
  template <class T>
  void put(const std::vector<T>& values) {
    list(values, [this](const T& value) { put(value); });
  }
};

/// Throws InputError for what runs past the end or out of range. It allocates only for what is really there.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <class Enum>
  void choice(Enum& value, Enum last) {
    value = static_cast<Enum>(at_most(static_cast<std::uint64_t>(last)));
  }

  template <class T, class Each>
  void list(std::vector<T>& values, const Each& each) {
    for (std::uint64_t count = at_most(rest_.size() / sizeof count); count > 0; --count)
      each(values.emplace_back());
  }

  template <class T, class Each>
  void maybe(std::optional<T>& value, const Each& each) {
    if (at_most(1) == 1) each(value.emplace());
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw InputError("a record runs past the end");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t at_most(std::uint64_t limit) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    if (value > limit) throw InputError("a count or a choice is out of range");
    return value;
  }

  void get(std::uint64_t& value) { value = at_most(std::numeric_limits<std::uint64_t>::max()); }
  void get(double& value) { std::memcpy(&value, take(sizeof value).data(), sizeof value); }
  void get(int& value) { value = static_cast<int>(at_most(std::numeric_limits<int>::max())); }
  void get(bool& value) { value = at_most(1) == 1; }
  void get(std::string& text) { text = take(at_most(std::numeric_limits<std::uint64_t>::max())); }
  template <class T>
  void get(std::vector<T>& values) {
    list(values, [this](T& value) { get(value); });
  }

  std::string_view rest_;
};

}  // namespace jetspan::detail
