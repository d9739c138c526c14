#include "engine/plastic.hpp"

#include <cmath>
#include <limits>

namespace stdpnet {

PlasticSynapses::PlasticSynapses(const Parameters& parameters, const Kernels& kernels, Unit first,
                                 Unit count)
    : kernels_(kernels),
      first_(first),
      count_(count),
      history_(count),
      rule_(parameters, history_, count),
      unsettled_(count),
      copied_keys_(count),
      copied_values_(count) {}

void PlasticSynapses::add(const PlasticRows& rows) {
  require(keys_.size() + rows.targets.size() < std::numeric_limits<std::uint32_t>::max(),
          "too many plastic synapses");
  const bool fresh = rows.values.empty();
  const auto first_value = static_cast<float>(rule_.middle(kFirstLevel));
  for (std::size_t source = 0; source < rows.size(); ++source) {
    const auto start = static_cast<std::uint32_t>(keys_.size());
    for (const Unit& target : rows.within(source, first_, first_ + count_)) {
      const std::size_t index = &target - rows.targets.data();
      keys_.push_back((target - first_) << kActivationBits |
                      (fresh ? activation_of(kFirstLevel) : rows.activations[index]));
      values_.push_back(fresh ? first_value : rows.values[index]);
    }
    const std::uint32_t count = static_cast<std::uint32_t>(keys_.size()) - start;
    if (count) occupied_.push_back(static_cast<Unit>(rows_.size()));
    rows_.push_back({count ? start : 0, count, {0, 0}});
  }
  busy_sources_.resize(rows_.size());
}

void PlasticSynapses::set_conditions(const Conditions& conditions) {
  plasticity_ = conditions.plasticity;
  rule_.set_pruning(conditions.pruning);
}

// Catches up to `tick`. With `input`, the source fires there, and has already been delivered at
// the stored activations: those that turn out to have changed are corrected.
void PlasticSynapses::update(Unit source, Slice synapses, int tick, std::uint32_t* input,
                             std::vector<Pruning>* log) {
  if (!plasticity_ || synapses.count == 0) return;
  const Trace trace = rows_[source].trace;
  const RowUpdate row{synapses.keys,
                      synapses.values,
                      synapses.count,
                      trace.tick,
                      tick,
                      trace.value,
                      rule_.trace_at(trace, tick),
                      input != nullptr};
  const std::uint32_t unsettled = kernels_.update_row(rule_.context(), row, unsettled_.data());

  for (const std::uint32_t index : std::span(unsettled_.data(), unsettled)) {
    const Unit target = synapses.keys[index] >> kActivationBits;
    const std::uint32_t activation = synapses.keys[index] & kActivationMask;
    const auto [synapse, level_at_spike, last_tick] =
        rule_.replay({synapses.values[index], level_of(activation)}, target, row);
    synapses.keys[index] = target << kActivationBits | activation_of(synapse.level);
    synapses.values[index] = static_cast<float>(synapse.value);
    if (input) input[target] += activation_of(level_at_spike) - activation;
    if (synapse.level == 0) {
      any_pruned_ = true;
      if (log) log->push_back({epoch_start_ + last_tick, source, first_ + target});
    }
  }
}

void PlasticSynapses::transmit(std::span<const Unit> spikes, std::span<const Unit> own, int tick,
                               std::uint32_t* input) {
  for (const Unit unit : own) history_.mark_firing(unit - first_);

  // Listing the rows first lets their cache misses overlap, and skips empty ones without a branch.
  std::size_t busy = 0;
  for (const Unit source : spikes) {
    const Row& row = rows_[source];
    __builtin_prefetch(&keys_[row.start]);
    __builtin_prefetch(&values_[row.start]);
    busy_sources_[busy] = source;
    busy += row.count > 0;
  }
  for (const Unit source : std::span(busy_sources_.data(), busy)) {
    const Slice synapses = slice(rows_[source]);
    for (const std::uint32_t key : std::span(synapses.keys, synapses.count)) {
      input[key >> kActivationBits] += key & kActivationMask;
    }
    update(source, synapses, tick, input, log());
    rows_[source].trace = {rule_.trace_max(), tick + 1};
  }

  for (const Unit unit : own) history_.push(unit - first_, tick, rule_.trace_max());
}

void PlasticSynapses::settle(int tick) {
  for (const Unit source : occupied_) {
    Row& row = rows_[source];
    update(source, slice(row), tick, nullptr, log());
    row.trace = {rule_.trace_at(row.trace, tick), 0};
  }
  for (Unit unit = 0; unit < count_; ++unit) {
    history_.restart(unit, rule_.trace_at(history_.trace(unit), tick));
  }
  epoch_start_ += tick;
  if (any_pruned_) drop_pruned();
}

void PlasticSynapses::drop_pruned() {
  std::uint32_t* const keys = keys_.data();
  float* const values = values_.data();
  std::uint32_t kept = 0;
  for (const Unit source : occupied_) {
    Row& row = rows_[source];
    const std::uint32_t start = kept, end = row.start + row.count;
    for (std::uint32_t index = row.start; index < end; ++index) {
      const std::uint32_t key = keys[index];
      keys[kept] = key;
      values[kept] = values[index];
      kept += (key & kActivationMask) != 0;
    }
    row.count = kept - start;
    row.start = row.count ? start : 0;
  }
  std::erase_if(occupied_, [this](Unit source) { return rows_[source].count == 0; });
  keys_.resize(kept);
  values_.resize(kept);
  any_pruned_ = false;
}

PlasticSynapses::Slice PlasticSynapses::updated_copy(Unit source, Slice synapses, int tick,
                                                     std::vector<Pruning>* log) {
  if (tick <= rows_[source].trace.tick) return synapses;
  std::copy_n(synapses.keys, synapses.count, copied_keys_.data());
  std::copy_n(synapses.values, synapses.count, copied_values_.data());
  const Slice copy{copied_keys_.data(), copied_values_.data(), synapses.count};
  update(source, copy, tick, nullptr, log);
  return copy;
}

void PlasticSynapses::read(Unit source, int tick, PlasticRows& out) {
  const Slice synapses = updated_copy(source, slice(rows_[source]), tick);
  for (std::uint32_t index = 0; index < synapses.count; ++index) {
    const std::uint32_t key = synapses.keys[index];
    if (!(key & kActivationMask)) continue;
    out.targets.push_back(first_ + (key >> kActivationBits));
    out.activations.push_back(key & kActivationMask);
    out.values.push_back(synapses.values[index]);
  }
}

Synapse PlasticSynapses::read_one(Unit source, Unit target, int tick) {
  const Slice row = slice(rows_[source]);
  const std::uint32_t least_key = (target - first_) << kActivationBits;
  const std::size_t index = std::lower_bound(row.keys, row.keys + row.count, least_key) - row.keys;
  if (index < row.count && row.keys[index] - least_key <= kActivationMask) {
    const Slice one = updated_copy(source, {row.keys + index, row.values + index, 1}, tick);
    if (const int level = level_of(*one.keys & kActivationMask)) return {*one.values, level};
  }
  return {std::numeric_limits<double>::quiet_NaN(), 0};
}

void PlasticSynapses::count_levels(int tick, std::array<std::int64_t, 3>& counts) {
  const auto add_up = [&counts](std::span<const std::uint32_t> keys) {
    for (int level = 1; level <= kTopLevel; ++level) {
      std::uint32_t count = 0;
      for (const std::uint32_t key : keys) count += key >> (level - 1) & 1;
      counts[level - 1] += count;
    }
  };
  if (tick == 0) return add_up({keys_.data(), keys_.size()});
  for (const Unit source : occupied_) {
    const Slice synapses = updated_copy(source, slice(rows_[source]), tick);
    add_up({synapses.keys, synapses.count});
  }
}

void PlasticSynapses::take_prunings(std::vector<Pruning>& out) {
  out.insert(out.end(), prunings_.begin(), prunings_.end());
  prunings_ = {};
}

void PlasticSynapses::pending_prunings(int tick, std::vector<Pruning>& out) {
  for (const Unit source : occupied_) updated_copy(source, slice(rows_[source]), tick, &out);
}

void PlasticSynapses::save(NetworkState& state) const {
  SpikeHistory::Stamps stamps;
  for (Unit unit = 0; unit < count_; ++unit) {
    state.trace[first_ + unit] = history_.trace(unit).value;
    std::uint8_t* recent = &state.recent[(first_ + unit) * kRecentBytes];
    for (int spike = history_.since(unit, 0, stamps); spike-- > 0;) {
      const int tick = stamps[spike] - 1;
      recent[tick / 8] |= 1 << tick % 8;
    }
  }
}

void PlasticSynapses::restore(const NetworkState& state) {
  epoch_start_ = state.epoch_start;
  for (Unit unit = 0; unit < rows_.size(); ++unit) {
    const bool own = unit - first_ < count_;
    const float trace = std::fabs(state.trace[unit]);
    rows_[unit].trace = {trace, 0};
    if (own) history_.restart(unit - first_, trace);
    for (int tick = 0; tick < state.step - state.epoch_start; ++tick) {
      if (!(state.recent[unit * kRecentBytes + tick / 8] >> tick % 8 & 1)) continue;
      rows_[unit].trace.tick = tick + 1;
      if (own) history_.push(unit - first_, tick, trace);
    }
  }
}

}  // namespace stdpnet
