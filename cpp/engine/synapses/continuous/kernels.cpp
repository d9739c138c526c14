// What kernels.hpp describes. Compiled once for each instruction set. Lanes never mix, so every
// width gives the same bits.

#include "engine/synapses/continuous/kernels.hpp"

#include "engine/synapses/staging.hpp"

namespace stdpnet {
namespace {

struct Batch : Staged {
  // What the synapses of a row share.
  alignas(64) float row_clocks[kBatchRoom];
  float traces[kBatchRoom];       // The source's fast one, scaled.
  float slow_traces[kBatchRoom];  // At `until`.

  float latest[kLatest + 1][kBatchRoom];   // The words of LatestSpikes.
  std::uint64_t needs_older[kBatch / 64];  // As bits: whether it missed all of those spikes.

  float sent[kBatchRoom];
};

inline Mask has_missed(Floats spike_clock, Floats row_clock) {
  return not_less(row_clock, spike_clock);
}

// The stages of one batch, which `run` lists.
template <class Rule, bool kFires>
struct Update {
  using Row = PlasticRow<typename model::SourceTrace<Rule>::Value>;
  static constexpr bool kSlow = kHasSlowTrace<model::SourceTrace<Rule>>;

  const ContinuousContext<Rule>& context;
  const WeightUpdate update;
  Batch& batch;

  std::uint32_t target_at(std::size_t at) const { return batch.keys[at] >> kActivationBits; }

  [[gnu::always_inline]] void stage_rows(const Row* rows, std::size_t row_count) const {
    stage(update.arrays, rows, row_count, batch, [this](const Row& row) {
      float fast = 0, slow = 0;
      if constexpr (kSlow) {
        fast = row.trace.fast;
        slow = row.trace.slow * context.slow_decay[update.until - row.tick];
      } else {
        fast = row.trace;
      }
      // A source without a trace gains from no spike, so it counts as having seen them all.
      const float clock = fast > 0 ? context.source_clock.at[row.tick] : 0;
      const float scaled = fast * context.source_clock.inverse[row.tick];
      return [this, clock, scaled, slow](std::size_t at) {
        store(batch.row_clocks + at, splat(clock));
        store(batch.traces + at, splat(scaled));
        if (kSlow && kFires) store(batch.slow_traces + at, splat(slow));
      };
    });
  }

  [[gnu::always_inline]] void prefetch_vector(std::size_t at) const {
    prefetch_targets(batch.keys + at, context.targets.latest);
    if constexpr (kSlow) prefetch_targets(batch.keys + at, context.targets.latest_slow);
    if constexpr (kFires) prefetch_targets(batch.keys + at, update.input);
  }

  [[gnu::always_inline]] void visit_targets() const {
    constexpr std::size_t kAhead = 32;
    const LatestSpikes* const latest = context.targets.latest;
    const std::size_t count = batch.count, prefetched = context.targets_stay_cached ? 0 : count;
    for (std::size_t at = 0; at < kAhead && at < prefetched; at += kLanes) prefetch_vector(at);

    std::uint64_t needs_older = 0;
    for (std::size_t at = 0; at < count; at += kLanes) {
      if (at + kAhead < prefetched) prefetch_vector(at + kAhead);
      const Quads target = gather_quads([&](int lane) { return latest + target_at(at + lane); });
#pragma GCC unroll 4
      for (int word = 0; word < kLatest + kFires; ++word) {
        store(batch.latest[word] + at, target.of[word]);
      }
      const Mask missed_all =
          has_missed(target.of[kLatest - 1], load<Floats>(batch.row_clocks + at));
      needs_older = (at % 64 ? needs_older : 0) | std::uint64_t{bits(missed_all)} << at % 64;
      batch.needs_older[at / 64] = needs_older;
    }
  }

  [[gnu::always_inline]] Floats take_spike(Floats w, Floats row_clock, Floats scaled_trace,
                                           Floats spike_clock, Floats slow) const {
    const Floats trace =
        select(has_missed(spike_clock, row_clock), scaled_trace * spike_clock, Floats{});
    if constexpr (kSlow) {
      return context.rule.on_target_spike(w, trace, slow);
    } else {
      return context.rule.on_target_spike(w, trace);
    }
  }

  // Goes through the older spikes, for one vector of the batch's synapses.
  [[gnu::always_inline]] void take_older_at(const std::uint32_t* at, std::uint32_t* next) const {
    const TargetSpikes& targets = context.targets;
    const auto row_clock = gather<Floats>([&](int lane) { return batch.row_clocks[at[lane]]; });
    const auto trace = gather<Floats>([&](int lane) { return batch.traces[at[lane]]; });
    auto w = gather<Floats>([&](int lane) { return batch.values[at[lane]]; });
    for (Mask has_more = first_lanes(kLanes); bits(has_more);) {
      const Quads clocks =
          gather_quads([&](int lane) { return targets.older_clocks + next[lane]; });
      Quads slow{};
      if (kSlow) slow = gather_quads([&](int lane) { return targets.older_slow + next[lane]; });
#pragma GCC unroll 4
      for (int spike = 0; spike < 4; ++spike) {
        w = take_spike(w, row_clock, trace, clocks.of[spike], slow.of[spike]);
      }
      // A lane that has finished goes on to the start of the pool, where there is no spike.
      has_more = has_missed(clocks.of[3], row_clock);
      store(next, select(has_more, (Floats)(load<Words>(next) + 4), Floats{}));
    }
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < kLanes; ++lane) batch.values[at[lane]] = w[lane];
  }

  // A few fast-firing targets would make whole vectors dig through long histories. So their
  // synapses are picked out, and taken together.
  [[gnu::always_inline]] void take_older() const {
    std::uint32_t at[kBatchRoom], next[kBatchRoom];
    std::size_t count = 0;
    for (std::uint32_t first = 0; first < batch.count; first += 64) {
      for (std::uint64_t lanes = batch.needs_older[first / 64]; lanes; lanes &= lanes - 1) {
        at[count] = first + __builtin_ctzll(lanes);
        next[count] = context.targets.first_older[target_at(at[count])];
        count += next[count] != 0;
      }
    }
    store(at + count, Words{} + static_cast<std::uint32_t>(batch.count));  // It does nothing.
    store(next + count, Words{});
    for (std::size_t done = 0; done < count; done += kLanes) take_older_at(at + done, next + done);
  }

  // The rest of the step in which the sources fire. `before` lacks the target's newest spike.
  [[gnu::always_inline]] Floats take_source_spike(std::size_t at, Floats w, Floats before) const {
    const Mask target_fires = has_missed(load<Floats>(batch.latest[0] + at),
                                         splat(context.source_clock.at[update.until]));
    const Mask lives = any_of(load<Words>(batch.keys + at), kActivationMask);
    store(batch.sent + at, select(lives, select(target_fires, before, w), Floats{}));

    const Floats y =
        load<Floats>(batch.latest[kLatest] + at) * context.target_clock.at[update.until];
    if constexpr (kSlow) {
      return context.rule.on_source_spike(w, y, load<Floats>(batch.slow_traces + at));
    } else {
      return context.rule.on_source_spike(w, y);
    }
  }

  [[gnu::always_inline]] void deliver_vector(std::size_t at) const {
    float* const input = update.input;
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      input[target_at(at + lane)] += batch.sent[at + lane];
    }
  }

  [[gnu::always_inline]] void take_latest() const {
    constexpr std::size_t kBehind = 2 * kLanes;  // Delivering overlaps with the later arithmetic.
    const SlowTraces* const latest_slow = context.targets.latest_slow;
    std::size_t at = 0;
    for (const std::size_t count = batch.count; at < count; at += kLanes) {
      Quads slow{};
      if (kSlow) slow = gather_quads([&](int lane) { return latest_slow + target_at(at + lane); });
      Floats w = load<Floats>(batch.values + at), before = w;
#pragma GCC unroll 4
      for (int spike = kLatest - 1; spike >= 0; --spike) {
        before = w;
        w = take_spike(w, load<Floats>(batch.row_clocks + at), load<Floats>(batch.traces + at),
                       load<Floats>(batch.latest[spike] + at), slow.of[spike]);
      }
      if constexpr (kFires) w = take_source_spike(at, w, before);
      store(batch.values + at, w);
      if (kFires && at >= kBehind) deliver_vector(at - kBehind);
    }
    if constexpr (kFires) {
      for (std::size_t late = at < kBehind ? 0 : at - kBehind; late < at; late += kLanes) {
        deliver_vector(late);
      }
    }
  }

  // Knowing that nothing writes to the context, the compiler works out the rule's constants once.
  static std::size_t run(const ContinuousContext<Rule>& __restrict context,
                         const WeightUpdate& update, const Row* rows, std::size_t row_count) {
    Batch batch;
    const Update steps{context, update, batch};
    steps.stage_rows(rows, row_count);
    steps.visit_targets();
    steps.take_older();
    steps.take_latest();
    unstage<kFires>(batch, rows, update.arrays.values);
    return batch.rows;
  }
};

template <class Rule>
std::size_t update_batch(const ContinuousContext<Rule>& context, const WeightUpdate& update,
                         const typename Update<Rule, true>::Row* rows, std::size_t row_count) {
  const auto run = update.input ? Update<Rule, true>::run : Update<Rule, false>::run;
  return run(context, update, rows, row_count);
}

template <class... Rules>
constexpr KernelsFor<Rules...> kernels_for(KernelsFor<Rules...>) {
  return {{update_batch<Rules>}...};
}

}  // namespace

constinit const ContinuousKernels STDPNET_ISA::continuous_kernels =
    kernels_for(ContinuousKernels{});

}  // namespace stdpnet
