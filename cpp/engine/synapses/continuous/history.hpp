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

  TargetHistory(const Trace& trace, const Clock& source_clock, const Clock& own_clock, Place places)
      : trace_(trace),
        source_clock_(source_clock),
        own_clock_(own_clock),
        units_(places),
        latest_(places),
        latest_slow_(kSlow ? places : 0),
        first_older_(places) {
    restart(0);
  }

  // Only while no unit has fired in the epoch.
  void retune(const Trace& trace, const Clock& source_clock, const Clock& own_clock) {
    trace_ = trace;
    source_clock_ = source_clock;
    own_clock_ = own_clock;
    restart(0);
  }

  Place size() const { return static_cast<Place>(units_.size()); }
  Value at_epoch_start(Place place) const { return units_[place].at_epoch_start; }

  // Valid until the next spike.
  TargetSpikes spikes() const {
    return {latest_.data(), latest_slow_.data(), first_older_.data(), older_clocks_.data(),
            older_slow_.data()};
  }

  // A spike is begun before its step is taken, and ended afterward.
  void begin_spike(Place place, int tick) {
    if (latest_[place].clocks[kLatest - 1] != kNoSpike) push_out_oldest(place);
    Dated<Value>& dated = units_[place].trace;
    dated = {trace_at(trace_, dated, tick), tick};
    shift_in(latest_[place].clocks, source_clock_.at[tick]);
    if constexpr (kSlow) shift_in(latest_slow_[place].at_spike, dated.trace.slow);
  }

  void end_spike(Place place) {
    const auto [found, tick] = units_[place].trace;
    set_trace(place, {trace_.after_spike(found), tick + 1});
  }

  // Calls visit(tick) for each of the unit's spikes.
  template <class Visit>
  void for_each_spike(Place place, Visit visit) const {
    const auto visit_clock = [&](float clock) {
      const float* const at = std::ranges::lower_bound(source_clock_.at, clock, std::greater());
      if (clock != kNoSpike) visit(static_cast<int>(at - source_clock_.at));
    };
    std::ranges::for_each(latest_[place].clocks, visit_clock);
    std::for_each_n(&older_clocks_[first_older_[place]], units_[place].older_count, visit_clock);
  }

  // Makes `tick` the new tick 0, and forgets all spikes.
  void restart(int tick) {
    for (Place place = 0; place < size(); ++place) {
      restart(place, trace_at(trace_, units_[place].trace, tick));
    }
    // Units without older spikes point at what stays.
    older_clocks_.assign(kEnding, kNoSpike);
    older_slow_.assign(kEnding, 0);
  }

  void restart(Place place, Value trace) {
    units_[place].at_epoch_start = trace;
    units_[place].older_count = first_older_[place] = 0;
    std::ranges::fill(latest_[place].clocks, kNoSpike);
    set_trace(place, {trace, 0});
  }

 private:
  static constexpr bool kSlow = kHasSlowTrace<Trace>;
  static constexpr std::size_t kEnding = 4;
  static constexpr std::uint32_t kFirstRoom = 4;

  struct OfUnit {
    Dated<Value> trace;
    Value at_epoch_start;
    std::uint32_t older_count;
  };

  static void shift_in(float (&latest)[kLatest], float newest) {
    for (int spike = kLatest - 1; spike > 0; --spike) latest[spike] = latest[spike - 1];
    latest[0] = newest;
  }

  void set_trace(Place place, Dated<Value> dated) {
    units_[place].trace = dated;
    latest_[place].scaled_trace = fast_of(dated.trace) * own_clock_.inverse[dated.tick];
  }

  static float fast_of(Value trace) {
    if constexpr (kSlow) {
      return trace.fast;
    } else {
      return trace;
    }
  }

  // A unit's older spikes grow downward. Whenever their room is full they move to the end of the
  // pool, into twice as much, so memory follows the number of spikes.
  void push_out_oldest(Place place) {
    const std::uint32_t count = units_[place].older_count++;
    std::uint32_t& first = first_older_[place];
    if (count == 0 || (count >= kFirstRoom && std::has_single_bit(count))) {
      const auto moved =
          static_cast<std::uint32_t>(older_clocks_.size()) + std::max(count, kFirstRoom);
      const auto move = [&](std::vector<float>& pool, float ending) {
        pool.resize(moved + count + kEnding, ending);
        std::copy_n(&pool[first], count, &pool[moved]);
      };
      move(older_clocks_, kNoSpike);
      if constexpr (kSlow) move(older_slow_, 0);
      first = moved;
    }
    older_clocks_[--first] = latest_[place].clocks[kLatest - 1];
    if constexpr (kSlow) older_slow_[first] = latest_slow_[place].at_spike[kLatest - 1];
  }

  Trace trace_;
  Clock source_clock_;
  Clock own_clock_;
  std::vector<OfUnit> units_;

  Buffer<LatestSpikes> latest_;
  Buffer<SlowTraces> latest_slow_;
  std::vector<std::uint32_t> first_older_;
  std::vector<float> older_clocks_;
  std::vector<float> older_slow_;
};

}  // namespace stdpnet
