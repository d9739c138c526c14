// What kernels.hpp describes. Compiled once for each instruction set. Lanes never mix, so every
// width gives the same bits.

#include "engine/synapses/continuous/kernels.hpp"

#include "engine/synapses/staging.hpp"

namespace stdpnet {
namespace {

struct Batch : Staged {
  // Of the sources: the fast trace at the row's tick, and the slow one at the spike.
  alignas(64) float traces[kBatchRoom];
  float slow_traces[kBatchRoom];

  // The two words of LatestSpikes.
  std::uint32_t stamps[kBatchRoom];
  float target_traces[kBatchRoom];
  std::uint64_t needs_older[kBatch / 64];  // As bits: whether it missed all four of them.

  float sent[kBatchRoom];
};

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
      return [this, seen = seen_at(row.tick, fast), fast, slow](std::size_t at) {
        store(batch.seen + at, seen);
        store(batch.traces + at, splat(fast));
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
      const Pairs target = gather_pairs([&](int lane) { return latest + target_at(at + lane); });
      store(batch.stamps + at, target.low);
      if constexpr (kFires) store(batch.target_traces + at, target.high);
      const Mask missed_all =
          less((Ints)(load<Words>(batch.seen + at) >> 24), (Ints)(target.low >> 24));
      needs_older = (at % 64 ? needs_older : 0) | std::uint64_t{bits(missed_all)} << at % 64;
      batch.needs_older[at / 64] = needs_older;
    }
  }

  struct Caught {
    Floats before_newest;
    Floats w;
  };

  // Takes four spikes, oldest first. Each byte is a lag, or 0 for no spike.
  template <class SlowAddress>
  [[gnu::always_inline]] Caught take_four(Floats w, Floats trace, Words lags,
                                          SlowAddress slow_address) const {
    const ByByte decays =
        product_by_byte<true>(context.source_decay.high, context.source_decay.low, lags);
    ByByte slow{};
    if constexpr (kSlow) slow = gather_quads(slow_address);
    Floats before = w;
#pragma GCC unroll 4
    for (int spike = 3; spike >= 0; --spike) {
      before = w;
      if constexpr (kSlow) {
        w = context.rule.on_target_spike(w, trace * decays.of[spike], slow.of[spike]);
      } else {
        w = context.rule.on_target_spike(w, trace * decays.of[spike]);
      }
    }
    return {before, w};
  }

  // Goes through the older spikes, for one vector of the batch's synapses.
  [[gnu::always_inline]] void take_older_at(const std::uint32_t* at, std::uint32_t* next) const {
    const TargetSpikes& targets = context.targets;
    const auto seen = gather<Words>([&](int lane) { return batch.seen[at[lane]]; });
    const auto trace = gather<Floats>([&](int lane) { return batch.traces[at[lane]]; });
    auto w = gather<Floats>([&](int lane) { return batch.values[at[lane]]; });
    for (Mask has_more = first_lanes(kLanes); bits(has_more);) {
      const auto stamps = gather<Words>(
          [&](int lane) { return load<std::uint32_t>(targets.older_stamps + next[lane]); });
      const Words lags = subtract_bytes(stamps, seen);
      w = take_four(w, trace, lags, [&](int lane) { return targets.older_slow + next[lane]; }).w;
      // A lane that has finished goes on to the zeros at the start.
      has_more = any_of(lags, 255u << 24);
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

  // The rest of the step in which the sources fire.
  [[gnu::always_inline]] Floats take_source_spike(std::size_t at, Caught caught) const {
    const Ints since = update.until - (Ints)(load<Words>(batch.stamps + at) & 255);
    const Mask target_fires = less(since, Ints{});
    const Floats sent = select(target_fires, caught.before_newest, caught.w);
    const Mask lives = any_of(load<Words>(batch.keys + at), kActivationMask);
    store(batch.sent + at, select(lives, sent, Floats{}));

    const Floats y = load<Floats>(batch.target_traces + at) *
                     power(context.target_decay, since & ~(since >> 31));
    if constexpr (kSlow) {
      return context.rule.on_source_spike(caught.w, y, load<Floats>(batch.slow_traces + at));
    } else {
      return context.rule.on_source_spike(caught.w, y);
    }
  }

  [[gnu::always_inline]] void deliver_vector(std::size_t at) const {
    float* const input = update.input;
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < kLanes; ++lane)
      input[target_at(at + lane)] += batch.sent[at + lane];
  }

  [[gnu::always_inline]] void take_latest() const {
    constexpr std::size_t kBehind = 2 * kLanes;  // Delivering overlaps with the later arithmetic.
    const SlowTraces* const latest_slow = context.targets.latest_slow;
    std::size_t at = 0;
    for (const std::size_t count = batch.count; at < count; at += kLanes) {
      const Words lags =
          subtract_bytes(load<Words>(batch.stamps + at), load<Words>(batch.seen + at));
      const Caught caught =
          take_four(load<Floats>(batch.values + at), load<Floats>(batch.traces + at), lags,
                    [&](int lane) { return latest_slow + target_at(at + lane); });
      if constexpr (kFires) {
        store(batch.values + at, take_source_spike(at, caught));
        if (at >= kBehind) deliver_vector(at - kBehind);
      } else {
        store(batch.values + at, caught.w);
      }
    }
    if constexpr (kFires) {
      for (std::size_t late = at < kBehind ? 0 : at - kBehind; late < at; late += kLanes)
        deliver_vector(late);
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
