#pragma once

#include <bit>

#include "engine/epoch.hpp"
#include "engine/synapses/levels/kernels.hpp"
#include "engine/synapses/replay.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// The spikes that some of a block's units have fired in this epoch. kernels.hpp has the layout.
class SpikeHistory {
 public:
  // The kernel may read on into the stamps of the next unit.
  SpikeHistory(Place places, float after_spike)
      : after_spike_(after_spike), recent_(places), older_(places + 1) {}

  // Only while no unit has fired in the epoch.
  void set_peak(float after_spike) { after_spike_ = after_spike; }

  Place size() const { return static_cast<Place>(recent_.size()); }
  const RecentSpikes* recent() const { return recent_.data(); }
  const OlderSpikes* older() const { return older_.data(); }

  Dated<float> latest(Place place) const {
    const auto [stamps, rest] = recent_[place];
    const auto at_start = std::bit_cast<float>(rest & ~kFiresNow);
    return {stamps ? after_spike_ : at_start, static_cast<int>(stamps & 255)};
  }

  bool firing(Place place) const { return recent_[place].rest & kFiresNow; }

  // A spike is marked while its step is taken, and pushed afterward.
  void mark_firing(Place place) { recent_[place].rest |= kFiresNow; }

  void push(Place place, int tick) {
    RecentSpikes& recent = recent_[place];
    const std::uint32_t fifth = recent.stamps >> 24;
    const std::uint32_t rest = fifth ? ((recent.rest & 0xff00) + 0x100) | fifth : 0;
    // Most units have no fifth stamp. Theirs goes onto a zero that is surely cached.
    older_[fifth ? place : 0].stamps[first_older(rest)] = static_cast<std::uint8_t>(fifth);
    recent = {.stamps = recent.stamps << 8 | (tick + 1), .rest = rest};
  }

  // Calls visit(tick, trace) for the spikes at `tick` or later, oldest first. Past traces are not
  // kept and come as zero: the level rule reads a target's trace only when the source fires.
  template <class Visit>
  void for_each_spike(Place place, int tick, Visit visit) const {
    int count = 0;
    while (stamp(place, count) > tick) ++count;
    while (count-- > 0) visit(stamp(place, count) - 1, 0.f);
  }

  // Forgets the unit's spikes.
  void restart(Place place, float trace) {
    recent_[place] = {.stamps = 0, .rest = std::bit_cast<std::uint32_t>(trace)};
  }

 private:
  static_assert(kEpoch < kOlderEnd);

  // Counted from the newest. The first that is missing is 0.
  int stamp(Place place, int index) const {
    const RecentSpikes recent = recent_[place];
    if (index < 4) return recent.stamps >> 8 * index & 255;
    return older_[place].stamps[first_older(recent.rest) + index - 4];
  }

  float after_spike_;
  Buffer<RecentSpikes> recent_;
  Buffer<OlderSpikes> older_;
};

}  // namespace stdpnet
