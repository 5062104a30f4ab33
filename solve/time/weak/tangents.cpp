#include "solve/time/weak/tangents.h"

namespace jetspan::detail::weak {

Tangents::Tangents(const Model& model, const Track& track, std::span<const int> parameters) {
  for (const int parameter : parameters) {
    tracks_.push_back(track.tangent(parameter));
    records_.emplace_back(model, 1);
  }
}

bool Tangents::follow(double from, double to, const Track::Starts* starts, const Vector& scales,
                      double accuracy) {
  return std::ranges::all_of(tracks_,
                             [&](Track& track) { return track.follow(from, to, starts, scales, accuracy); });
}

void Tangents::accept(double from, double to) {
  for (std::size_t j = 0; j < tracks_.size(); ++j) {
    records_[j].add(tracks_[j].polynomial(), tracks_[j], from, to,
                    Vector(tracks_[j].system().form().channels().unknowns));
    tracks_[j].accept();
  }
}

void Tangents::add_to(Result& result, const ErrorEstimate& own) {
  result.sensitivities = Matrix(std::ssize(records_), std::ssize(own.moments()));
  for (Index j = 0; j < std::ssize(records_); ++j) {
    result.tangents.push_back(records_[j].take_field());
    for (Index k = 0; const Moments& moments : records_[j].estimate().moments()) {
      if (own.norm(k) > 0)
        result.sensitivities(j, k) =
            std::sqrt(moments.squares + moments.weight * moments.mean * moments.mean) / own.norm(k);
      ++k;
    }
  }
}

}  // namespace jetspan::detail::weak
