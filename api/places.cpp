// The parts of `Expr` that spell places and lists.

#include "jetspan/shape.h"

namespace jetspan {

Expr Expr::list(const std::vector<Expr>& parts) {
  Expr result("[");
  for (const Expr& part : parts) {
    if (&part != parts.data()) result.text_ += ", ";
    result.append(part, Rank::loose);
  }
  result.text_ += "]";
  result.rank_ = Rank::atom;
  return result;
}

Expr Expr::operator[](int index) const {
  Expr result("");
  result.append(*this, Rank::atom);
  result.text_.append("[").append(std::to_string(index)).append("]");
  result.rank_ = Rank::atom;
  return result;
}

Expr Expr::placed(const Place& place) const {
  Expr result = *this;
  if (place.is_elsewhere) result.text_ += " elsewhere";
  if (place.is_infinity) result.text_ += " at infinity";
  for (const std::string& part : place.parts)
    result.text_.append(&part == place.parts.data() ? " on " : ", ").append(part);
  for (const Relation& fixed : place.fixed) {
    result.text_ += &fixed == place.fixed.data() ? " at " : ", ";
    result.append(fixed.left, Rank::loose);
    result.text_ += " = ";
    result.append(fixed.right, Rank::loose);
  }
  if (place.test) {
    result.text_ += " where ";
    result.append(place.test->expression(), Rank::loose);
  }
  return result;
}

Expr Expr::reduced(std::string_view name, const Place& place, const std::vector<Expr>& over) const {
  Expr result = placed(place);
  for (const Expr& coordinate : over) result.text_.append(", ").append(coordinate.text_);
  result.text_ = std::string(name).append("(").append(result.text_).append(")");
  result.rank_ = Rank::atom;
  return result;
}

}  // namespace jetspan
