#pragma once

// What a store's plastic synapses have seen of their sources.
//
// With one delay, each source has one row. Where delays differ, its synapses are sorted by lag, and
// those of one lag form a *branch*, which acts as a row of its own. A branch takes only two bytes,
// since it needs no tick or trace: it sees just what the first lag saw, that many ticks later. So a
// source keeps the state that its latest spike left, and a spike in flight the state that it found.

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "engine/synapses/plastic_layout.hpp"
#include "engine/synapses/saved_traces.hpp"
#include "engine/synapses/store.hpp"

namespace stdpnet {

// Rows for a kernel, which may use them up.
template <class Row>
struct RowList {
  Row* rows;
  const Unit* sources;
  std::size_t size;
};

template <model::Trace Trace>
class Axons {
 public:
  using Row = PlasticRow<typename Trace::Value>;

  Axons(const Trace& trace, int spread) : trace_(trace), spread_(spread), waves_(spread + 1) {}

  void set_trace(const Trace& trace) { trace_ = trace; }

  std::size_t size() const { return rows_.size(); }
  const Row& whole_row(Unit source) const { return rows_[source]; }
  const std::vector<Unit>& occupied() const { return occupied_; }  // The rows that are not empty.

  // The next source has this many synapses of each lag.
  void add_source(std::span<const std::uint32_t> by_lag) {
    const std::uint32_t count = std::accumulate(by_lag.begin(), by_lag.begin() + spread_ + 1, 0u);
    if (spread_) {
      first_branch_.push_back(static_cast<std::uint32_t>(branches_.size()));
      append_branches(by_lag, branches_);
    }
    if (count) occupied_.push_back(static_cast<Unit>(rows_.size()));
    rows_.push_back({.start = count ? synapses_ : 0, .count = count, .tick = -spread_, .trace{}});
    synapses_ += count;
  }

  // Takes one step, and lists the rows that see a spike in it as they stood before. Their order
  // does not depend on the block: the oldest spikes come first, and then the lowest sources.
  RowList<Row> take_step(const SpikeList& arrived, int tick, PlasticArrays arrays) {
    const std::size_t listed =
        spread_ ? list_branches(arrived, tick) : list_whole_rows(arrived, tick, arrays);
    return {listed_rows_.data(), listed_sources_.data(), listed};
  }

  // Calls visit(row, lag) for each branch of a source, between two steps. They lie end to end.
  template <class Visit>
  [[gnu::always_inline]] void for_each_branch(Unit source, int tick, Visit visit) const {
    if (!spread_) return visit(rows_[source], 0);
    Row seen = rows_[source];
    std::uint32_t start = seen.start;
    for (const Branch* branch = &branches_[first_branch_[source]]; branch->count; ++branch) {
      while (seen.tick + branch->lag > tick) seen = found_by(source, tick - seen.tick);
      visit(seen_by(branch->lag, {start, branch->count, seen.tick, seen.trace}), branch->lag);
      start += branch->count;
    }
  }

  // Calls keep(start, count) for all synapses in order. It moves those that stay to the end of the
  // ones kept so far, and returns their number.
  template <class Keep>
  void compact(Keep keep) {
    synapses_ = 0;
    for (const Unit source : occupied_) {
      Row& row = rows_[source];
      row.count = spread_ ? compact_branches(source, keep) : keep(row.start, row.count);
      row.start = row.count ? synapses_ : 0;
      synapses_ += row.count;
    }
    std::erase_if(occupied_, [this](Unit source) { return rows_[source].count == 0; });
    aim_all();
  }

  // Makes room for synapses that are sorted by source and lag. Calls locate(birth, start, count)
  // for each in turn, with where the synapses of its source and lag have been so far.
  template <class Locate>
  void extend(std::span<const Birth> births, int least_delay, Locate locate) {
    std::vector<Branch> branches;
    branches.reserve(spread_ ? branches_.size() + births.size() : 0);
    std::array<std::uint32_t, model::kLongestDelay> by_lag, starts;
    const auto lags = std::span(by_lag).first(spread_ + 1);
    std::uint32_t earlier = 0;
    auto birth = births.begin();
    occupied_.clear();
    synapses_ = 0;
    for (Unit source = 0; source < rows_.size(); ++source) {
      Row& row = rows_[source];
      count_by_lag(source, lags);
      std::exclusive_scan(lags.begin(), lags.end(), starts.begin(), earlier);
      starts[lags.size()] = earlier += row.count;
      for (; birth < births.end() && birth->source == source; ++birth) {
        const int lag = birth->delay - least_delay;
        require(lag >= 0 && lag <= spread_, "a new synapse's delay is outside its projection's");
        locate(*birth, starts[lag], starts[lag + 1] - starts[lag]);
        ++by_lag[lag];
        ++row.count;
      }
      if (spread_) {
        first_branch_[source] = static_cast<std::uint32_t>(branches.size());
        append_branches(lags, branches);
      }
      if (row.count) occupied_.push_back(source);
      row.start = row.count ? synapses_ : 0;
      synapses_ += row.count;
    }
    branches_ = std::move(branches);
    aim_all();
  }

  // Makes `tick` the new tick 0.
  void restart(int tick) {
    const auto shift = [&](Row& row) {
      // A spike further back than the spread has been seen by every lag.
      const int shifted = std::max(row.tick - tick, -spread_);
      row.trace = trace_.after_rest(row.trace, shifted + tick - row.tick);
      row.tick = shifted;
    };
    std::ranges::for_each(rows_, shift);
    for (int age = 0; age < spread_; ++age) {
      for (Flight& flight : waves_[age].flights) shift(flight.found);
    }
  }

  void save(RuleMemory& memory) const {
    const auto append = [&](const Row& row) {
      memory.source_ticks.push_back(row.tick);
      put_trace(memory.source_traces, memory.source_ticks.size() - 1, row.trace);
    };
    std::ranges::for_each(rows_, append);
    for (int age = 0; age < spread_; ++age) {
      for (const Flight& flight : waves_[age].flights) append(flight.found);
    }
  }

  void restore(const RuleMemory& memory, const InFlight& in_flight, int tick) {
    std::size_t index = 0;
    const auto take = [&](Row& row, int latest) {
      require(index < memory.source_ticks.size(), "every source needs its tick");
      row.tick = memory.source_ticks[index];
      require(row.tick >= -spread_ && row.tick <= latest, "a source's tick is out of its epoch");
      get_trace(memory.source_traces, index++, row.trace);
    };
    for (Row& row : rows_) take(row, tick);
    for (int age = 0; age < spread_; ++age) {
      std::vector<Flight>& flights = waves_[age].flights;
      flights.clear();
      for (const Unit source : *in_flight[age]) {
        flights.push_back({.found{}, .source = source});
        take(flights.back().found, tick - 1 - age);
      }
    }
    aim_all();
  }

 private:
  struct Branch {
    std::uint8_t lag;
    std::uint8_t count;
  };

  // A spike on its way past the branches of its source.
  struct Flight {
    Row found;  // Its `start` is that of the next branch.
    Unit source;
  };

  // The spikes that arrived in one step.
  struct Wave {
    std::vector<Flight> flights;        // By source.
    std::vector<std::uint32_t> counts;  // Of their synapses, by lag and then by flight.
  };

  static constexpr std::uint32_t kLongestBranch = 255;  // More synapses of one lag take several.
  static constexpr Branch kEnd{.lag = 255, .count = 0};

  void append_branches(std::span<const std::uint32_t> by_lag, std::vector<Branch>& branches) const {
    for (std::uint8_t lag = 0; lag <= spread_; ++lag) {
      for (std::uint32_t left = by_lag[lag]; left; left -= branches.back().count) {
        branches.push_back({lag, static_cast<std::uint8_t>(std::min(left, kLongestBranch))});
      }
    }
    branches.push_back(kEnd);
  }

  void count_by_lag(Unit source, std::span<std::uint32_t> by_lag) const {
    if (!spread_) {
      by_lag[0] = rows_[source].count;
      return;
    }
    std::ranges::fill(by_lag, 0);
    for (const Branch* branch = &branches_[first_branch_[source]]; branch->count; ++branch) {
      by_lag[branch->lag] += branch->count;
    }
  }

  void make_room(std::size_t rows) {
    if (listed_sources_.size() > rows) return;
    listed_sources_.resize(2 * rows + 1);
    listed_rows_.resize(2 * rows + 1 + kRowsAhead);
  }

  // Returns the row as the spike found it.
  Row note_spike(Row& row, int tick) const {
    const Row found = row;
    row.trace = trace_.after_spike(trace_.after_rest(found.trace, tick - found.tick));
    row.tick = tick + 1;
    return found;
  }

  std::size_t list_whole_rows(const SpikeList& arrived, int tick, PlasticArrays arrays) {
    constexpr std::size_t kRowsThatStayCached = 400;
    make_room(arrived.size());
    Row *const rows = rows_.data(), *const listed_rows = listed_rows_.data();
    Unit* const listed_sources = listed_sources_.data();
    const bool stay_cached = arrived.size() < kRowsThatStayCached;
    std::size_t listed = 0;
    for (const Unit& source : arrived) {
      __builtin_prefetch(rows + SpikeList::well_after(source));
      const Row row = note_spike(rows[source], tick);
      if (stay_cached) {
        __builtin_prefetch(arrays.keys + row.start);
        __builtin_prefetch(arrays.values + row.start);
      }
      listed_sources[listed] = source;
      listed_rows[listed] = row;
      listed += row.count > 0;
    }
    return listed;
  }

  std::size_t list_branches(const SpikeList& arrived, int tick) {
    std::rotate(waves_.begin(), waves_.end() - 1, waves_.end());
    waves_[0].flights.clear();
    for (const Unit& source : arrived) {
      __builtin_prefetch(&rows_[SpikeList::well_after(source)]);
      __builtin_prefetch(&branches_[first_branch_[source]]);
      waves_[0].flights.push_back({note_spike(rows_[source], tick), source});
    }
    aim(waves_[0], 0);

    std::size_t in_flight = 0;
    for (const Wave& wave : waves_) in_flight += wave.flights.size();
    make_room(in_flight);
    Row* const listed_rows = listed_rows_.data();
    Unit* const listed_sources = listed_sources_.data();
    std::size_t listed = 0;
    for (int lag = spread_; lag >= 0; --lag) {
      Wave& wave = waves_[lag];
      const std::uint32_t* counts = wave.counts.data() + lag * wave.flights.size();
      for (auto& [found, source] : wave.flights) {
        // Whether a spike has a branch of this lag cannot be predicted, so it is listed either way.
        const std::uint32_t count = *counts++;
        listed_rows[listed] = seen_by(lag, {found.start, count, found.tick, found.trace});
        listed_sources[listed] = source;
        listed += count > 0;
        found.start += count;
      }
    }
    return listed;
  }

  // The row that the first lag has, as a later one has it.
  Row seen_by(int lag, Row row) const {
    const int tick = row.tick + lag;
    row.tick = std::max(tick, 0);
    row.trace = trace_.after_rest(row.trace, row.tick - tick);
    return row;
  }

  Row found_by(Unit source, int age) const {
    const std::vector<Flight>& flights = waves_[age].flights;
    const auto flight = std::ranges::lower_bound(flights, source, {}, &Flight::source);
    require(flight != flights.end() && flight->source == source,
            "a source's latest spike is not among those in flight");
    return flight->found;
  }

  template <class Keep>
  std::uint32_t compact_branches(Unit source, Keep keep) {
    Branch* kept = &branches_[first_branch_[source]];
    std::uint32_t start = rows_[source].start, total = 0;
    for (const Branch* next = kept; next->count; ++next) {
      const Branch branch = *next;
      const std::uint32_t count = keep(start, branch.count);
      start += branch.count;
      total += count;
      *kept = {branch.lag, static_cast<std::uint8_t>(count)};
      kept += count > 0;
    }
    *kept = kEnd;
    return total;
  }

  void aim_all() {
    for (int age = 0; age < spread_; ++age) aim(waves_[age], age + 1);
  }

  // Lays out the branches that a wave has yet to reach, so that later steps read them in order.
  void aim(Wave& wave, int next_lag) const {
    const std::size_t size = wave.flights.size();
    wave.counts.assign((spread_ + 1) * size, 0);
    std::uint32_t* counts = wave.counts.data();
    for (auto& [found, source] : wave.flights) {
      const Branch* branch = &branches_[first_branch_[source]];
      for (found.start = rows_[source].start; branch->lag < next_lag; ++branch) {
        found.start += branch->count;
      }
      for (; branch->count; ++branch) counts[branch->lag * size] += branch->count;
      ++counts;
    }
  }

  Trace trace_;
  int spread_;  // The greatest lag.
  std::uint32_t synapses_ = 0;
  std::vector<Row> rows_;
  std::vector<Unit> occupied_;

  std::vector<Branch> branches_;  // Each source's end with kEnd.
  std::vector<std::uint32_t> first_branch_;
  std::vector<Wave> waves_;  // By the steps since they arrived.

  std::vector<Row> listed_rows_;
  std::vector<Unit> listed_sources_;
};

}  // namespace stdpnet
