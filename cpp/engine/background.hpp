#pragma once

#include <algorithm>
#include <cmath>

#include "engine/parameters.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Background events, drawn as the gaps between the units that get one. Each page of units has a
// stream of its own at each step, so the events do not depend on which thread asks for them.
class Background {
 public:
  explicit Background(double probability)
      : active_(probability > 0), units_per_hazard_(-1 / std::log1p(-probability)) {}

  void set_seed(std::uint64_t seed) { stream_ = Stream(seed, Purpose::background); }

  // Calls hit(unit) for the units first ... last - 1 that get an event at this step.
  template <class Hit>
  void draw(Step step, Unit first, Unit last, Hit hit) const {
    if (!active_) return;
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

  Unit gap(Stream& stream) const {
    return static_cast<Unit>(std::min<double>(kPage, stream.exponential() * units_per_hazard_));
  }

  bool active_;
  double units_per_hazard_;
  Stream stream_{0, Purpose::background};
};

}  // namespace stdpnet
