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
      copied_keys_(count),
      copied_values_(count) {
  // The extra quarter of a page keeps the four arrays out of each other's cache sets.
  const std::size_t room = (count + kBatch + kMostLanes) / 1024 * 1024 + 1024 + 256;
  unsettled_.resize(room);
  staging_.resize(4 * room);
  staged_ = {&staging_[0], reinterpret_cast<float*>(&staging_[room]), &staging_[2 * room],
             reinterpret_cast<float*>(&staging_[3 * room])};
}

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
      ++tally_.levels[level_of(keys_[keys_.size() - 1] & kActivationMask)];
      values_.push_back(fresh ? first_value : rows.values[index]);
    }
    const std::uint32_t count = static_cast<std::uint32_t>(keys_.size()) - start;
    if (count) occupied_.push_back(static_cast<Unit>(rows_.size()));
    rows_.push_back({count ? start : 0, count, {0, 0}});
  }
  busy_sources_.resize(rows_.size());
}

void PlasticSynapses::remove(const Rows& rows) {
  for (const Unit source : occupied_) {
    const auto listed = rows.within(source, first_, first_ + count_);
    for (std::uint32_t& key : std::span(&keys_[rows_[source].start], rows_[source].count)) {
      if (!std::ranges::binary_search(listed, first_ + (key >> kActivationBits))) continue;
      --tally_.levels[level_of(key & kActivationMask)];
      ++tally_.levels[0];
      key &= ~kActivationMask;
    }
  }
}

void PlasticSynapses::run_update(const RowUpdate& update, std::span<const Unit> sources,
                                 Tally& tally) {
  while (!sources.empty()) {
    const BatchDone done = kernels_.update_batch(rule_.context(), update, sources.data(),
                                                 sources.size(), staged_, unsettled_.data());
    for (const auto [source, position] : std::span(unsettled_.data(), done.unsettled)) {
      const Unit target = update.keys[position] >> kActivationBits;
      const std::uint32_t activation = update.keys[position] & kActivationMask;
      const auto [synapse, level_at_spike, last_tick] =
          rule_.replay({update.values[position], level_of(activation)}, update.rows[source].trace,
                       target, update.until, update.input != nullptr);
      update.keys[position] = target << kActivationBits | activation_of(synapse.level);
      update.values[position] = static_cast<float>(synapse.value);
      // The kernel delivered the stored activation, which may have been out of date.
      if (update.input) update.input[target] += activation_of(level_at_spike) - activation;
      --tally.levels[level_of(activation)];
      ++tally.levels[synapse.level];
      if (synapse.level == 0 && logging_) {
        tally.prunings.push_back({epoch_start_ + last_tick, source, first_ + target});
      }
    }
    sources = sources.subspan(done.rows);
  }
}

void PlasticSynapses::update(std::span<const Unit> sources, int tick, std::uint32_t* input) {
  run_update({rows_.data(), keys_.data(), values_.data(), tick, input}, sources, tally_);
}

void PlasticSynapses::prepare(std::span<const Unit> spikes) {
  constexpr std::size_t kRowsThatStayCached = 500;
  std::size_t busy = 0;
  for (const Unit source : spikes) {
    const Row row = rows_[source];
    if (spikes.size() < kRowsThatStayCached) {
      for (const std::uint32_t position : {row.start, row.start + 15}) {
        __builtin_prefetch(&keys_[position]);
        __builtin_prefetch(&values_[position]);
      }
    }
    busy_sources_[busy] = source;
    busy += row.count > 0;
  }
  busy_ = busy;
}

void PlasticSynapses::transmit(std::span<const Unit> own, int tick, std::uint32_t* input) {
  for (const Unit unit : own) history_.mark_firing(unit - first_);
  const std::span sources(busy_sources_.data(), busy_);
  update(sources, tick, input);

  for (const Unit source : sources) rows_[source].trace = {rule_.trace_max(), tick + 1};
  for (const Unit unit : own) history_.push(unit - first_, tick, rule_.trace_max());
}

void PlasticSynapses::settle(int tick) {
  if (rule_.context().plasticity) update(occupied_, tick, nullptr);
  for (const Unit source : occupied_) {
    rows_[source].trace = {rule_.trace_at(rows_[source].trace, tick), 0};
  }
  for (Unit unit = 0; unit < count_; ++unit) {
    history_.restart(unit, rule_.trace_at(history_.trace(unit), tick));
  }
  epoch_start_ += tick;
  if (64 * tally_.levels[0] > std::ssize(keys_)) drop_pruned();  // Until then they are inert.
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
  tally_.levels[0] = 0;
}

PlasticSynapses::Synapses PlasticSynapses::current(Row row, int tick, Tally& changes) {
  if (tick <= row.trace.tick) return {{&keys_[row.start], row.count}, &values_[row.start]};
  std::copy_n(&keys_[row.start], row.count, copied_keys_.data());
  std::copy_n(&values_[row.start], row.count, copied_values_.data());
  row.start = 0;
  const Unit only_row[] = {0};
  run_update({&row, copied_keys_.data(), copied_values_.data(), tick, nullptr}, only_row, changes);
  return {{copied_keys_.data(), row.count}, copied_values_.data()};
}

void PlasticSynapses::read(Unit source, int tick, PlasticRows& out) {
  Tally ignored;
  const auto [keys, values] = current(rows_[source], tick, ignored);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (!(keys[index] & kActivationMask)) continue;
    out.targets.push_back(first_ + (keys[index] >> kActivationBits));
    out.activations.push_back(keys[index] & kActivationMask);
    out.values.push_back(values[index]);
  }
}

Synapse PlasticSynapses::read_one(Unit source, Unit target, int tick) {
  const Row& row = rows_[source];
  const std::uint32_t least_key = (target - first_) << kActivationBits;
  const std::uint32_t* const end = &keys_[row.start + row.count];
  const std::uint32_t* const found = std::lower_bound(end - row.count, end, least_key);
  if (found < end && *found - least_key <= kActivationMask) {
    const auto position = static_cast<std::uint32_t>(found - keys_.data());
    Tally ignored;
    const auto [keys, values] = current({position, 1, row.trace}, tick, ignored);
    if (const int level = level_of(keys[0] & kActivationMask)) return {values[0], level};
  }
  return {std::numeric_limits<double>::quiet_NaN(), 0};
}

void PlasticSynapses::add_current_tally(int tick, Tally& total) {
  for (int level = 0; level <= kTopLevel; ++level) total.levels[level] += tally_.levels[level];
  if (tick == 0) return;
  for (const Unit source : occupied_) {
    const std::size_t known = total.prunings.size();
    current(rows_[source], tick, total);
    for (Pruning& pruning : std::span(total.prunings).subspan(known)) pruning.source = source;
  }
}

void PlasticSynapses::take_prunings(std::vector<Pruning>& out) {
  out.insert(out.end(), tally_.prunings.begin(), tally_.prunings.end());
  tally_.prunings = std::vector<Pruning>();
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
