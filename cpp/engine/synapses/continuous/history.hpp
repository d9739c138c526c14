#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "engine/synapses/continuous/kernels.hpp"
#include "engine/synapses/replay.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// The spikes that some of a block's units have fired in this epoch, with their traces. kernels.hpp
// has the layout.
template <model::Trace Trace>
class TargetHistory {
 public:
  using Value = typename Trace::Value;

  TargetHistory(const Trace& trace, Place places)
      : trace_(trace),
        at_epoch_start_(places),
        latest_(places),
        slow_(kSlow ? places : 0),
        latest_slow_(kSlow ? places : 0),
        first_older_(places),
        older_count_(places) {
    forget_older();
  }

  Place size() const { return static_cast<Place>(latest_.size()); }
  Value at_epoch_start(Place place) const { return at_epoch_start_[place]; }

  // Valid until the next spike.
  TargetSpikes spikes() const {
    return {latest_.data(), latest_slow_.data(), first_older_.data(), older_stamps_.data(),
            older_slow_.data()};
  }

  // A spike is begun before its step is taken, and ended afterward.
  void begin_spike(Place place, int tick) {
    const Value found = trace_at(trace_, dated(place), tick);
    if (latest_[place].stamps >> 24) push_out_oldest(place);
    latest_[place].stamps = latest_[place].stamps << 8 | (tick + 1);
    set_trace(place, found);
    if constexpr (kSlow) {
      const auto [second, third, fourth, gone] = latest_slow_[place].at_spike;
      latest_slow_[place] = {{found.slow, second, third, fourth}};
    }
  }

  void end_spike(Place place) { set_trace(place, trace_.after_spike(dated(place).trace)); }

  // Calls visit(tick) for each of the unit's spikes.
  template <class Visit>
  void for_each_spike(Place place, Visit visit) const {
    for (auto stamps = latest_[place].stamps; stamps; stamps >>= 8) visit((stamps & 255) - 1);
    for (auto* stamp = &older_stamps_[first_older_[place]]; *stamp; ++stamp) visit(*stamp - 1);
  }

  // Makes `tick` the new tick 0, and forgets all spikes.
  void restart(int tick) {
    for (Place place = 0; place < size(); ++place) {
      restart(place, trace_at(trace_, dated(place), tick));
    }
    forget_older();
  }

  void restart(Place place, Value trace) {
    at_epoch_start_[place] = trace;
    set_trace(place, trace);
    latest_[place].stamps = first_older_[place] = older_count_[place] = 0;
  }

 private:
  static constexpr bool kSlow = kHasSlowTrace<Trace>;
  static constexpr std::size_t kZeros = 4;
  static constexpr std::uint32_t kFirstRoom = 4;

  Dated<Value> dated(Place place) const {
    const auto [stamps, fast] = latest_[place];
    const int tick = static_cast<int>(stamps & 255);
    if constexpr (kSlow) {
      return {{fast, slow_[place]}, tick};
    } else {
      return {fast, tick};
    }
  }

  void set_trace(Place place, Value trace) {
    if constexpr (kSlow) {
      latest_[place].trace = trace.fast;
      slow_[place] = trace.slow;
    } else {
      latest_[place].trace = trace;
    }
  }

  // A unit's older spikes grow downward. Whenever their room is full they move to the end of the
  // pool, into twice as much, so memory follows the number of spikes.
  void push_out_oldest(Place place) {
    const std::uint32_t count = older_count_[place]++;
    std::uint32_t& first = first_older_[place];
    if (count == 0 || (count >= kFirstRoom && std::has_single_bit(count))) {
      const auto moved =
          static_cast<std::uint32_t>(older_stamps_.size()) + std::max(count, kFirstRoom);
      const auto move = [&](auto& pool) {
        pool.resize(moved + count + kZeros);
        std::copy_n(&pool[first], count, &pool[moved]);
      };
      move(older_stamps_);
      if constexpr (kSlow) move(older_slow_);
      first = moved;
    }
    older_stamps_[--first] = static_cast<std::uint8_t>(latest_[place].stamps >> 24);
    if constexpr (kSlow) older_slow_[first] = latest_slow_[place].at_spike[3];
  }

  // Units without older spikes point at the zeros that stay.
  void forget_older() {
    older_stamps_.resize(kZeros);
    older_slow_.resize(kZeros);
  }

  Trace trace_;
  std::vector<Value> at_epoch_start_;
  Buffer<LatestSpikes> latest_;
  std::vector<float> slow_;  // Dated as the fast trace is.
  Buffer<SlowTraces> latest_slow_;

  std::vector<std::uint32_t> first_older_;
  std::vector<std::uint8_t> older_count_;
  std::vector<std::uint8_t> older_stamps_;
  std::vector<float> older_slow_;
};

}  // namespace stdpnet
