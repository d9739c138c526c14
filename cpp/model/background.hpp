#pragma once

// The background, which stands for input from outside the network.
//
//   B_i(t) = psp with a fixed probability, independently for each unit and step, and otherwise 0

#include <algorithm>
#include <array>
#include <cmath>

#include "model/step.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"

namespace stdpnet::model {

struct BackgroundParameters {
  double probability;  // For each unit and step.
  double psp;
};

// Most units get nothing, so B is drawn as the gaps between those that do. Each page of units has
// a stream of its own at each step, so the events do not depend on which thread asks for them.
class Background {
 public:
  explicit Background(const BackgroundParameters& parameters)
      : psp_(static_cast<float>(parameters.psp)) {
    const double probability = parameters.probability;
    require(probability >= 0 && probability <= 1,
            "the background's probability must lie between 0 and 1");
    for (Unit gap = 0; gap < kPage; ++gap) {
      const double chance = -std::expm1((gap + 1) * std::log1p(-probability));
      at_most_[gap] = static_cast<std::uint64_t>(std::ldexp(chance, kDrawBits));
    }
    at_most_[kPage] = std::uint64_t{1} << kDrawBits;
    for (std::uint64_t share = 0; share < guide_.size(); ++share) {
      guide_[share] = static_cast<std::uint16_t>(search(share << (kDrawBits - kGuideBits), 0));
    }
  }

  void set_seed(std::uint64_t seed) { stream_ = Stream(seed, Purpose::background); }

  float psp() const { return psp_; }

  // Calls hit(unit) for the units first ... last - 1 that get an event at this step.
  template <class Hit>
  void draw(Step step, Unit first, Unit last, Hit hit) const {
    const Stream at_step = stream_.child(step);
    for (Unit page = first / kPage; page * kPage < last; ++page) {
      Stream stream = at_step.child(page);
      const Unit end = std::min(last, (page + 1) * kPage);
      for (Unit unit = page * kPage + gap(stream); unit < end; unit += 1 + gap(stream)) {
        if (unit >= first) hit(unit);
      }
    }
  }

 private:
  static constexpr Unit kPage = 1024;
  static constexpr int kDrawBits = 53;
  static constexpr int kGuideBits = 11;

  // Inverts the geometric distribution by table, which is several times faster than a logarithm.
  Unit gap(Stream& stream) const {
    const std::uint64_t drawn = stream.bits() >> (64 - kDrawBits);
    const Unit least = guide_[drawn >> (kDrawBits - kGuideBits)];
    return search(drawn, least + (drawn >= at_most_[least]));
  }

  Unit search(std::uint64_t drawn, Unit gap) const {
    while (drawn >= at_most_[gap]) ++gap;
    return gap;
  }

  float psp_;
  std::array<std::uint64_t, kPage + 1> at_most_;  // The chance of a gap no longer than each.
  std::array<std::uint16_t, 1 << kGuideBits> guide_;
  Stream stream_{0, Purpose::background};
};

}  // namespace stdpnet::model
