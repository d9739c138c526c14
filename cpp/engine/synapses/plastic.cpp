#include "engine/synapses/plastic.hpp"

#include <limits>

namespace stdpnet {

PlasticSynapses::PlasticSynapses(const Site& site, model::Synapse new_synapse, bool log_prunings)
    : places_(site.places),
      new_synapse_(new_synapse),
      log_prunings_(log_prunings),
      copied_keys_(places_->size()),
      copied_values_(places_->size()) {
  static_assert(kMostPlaces <= Place{1} << (32 - kActivationBits));
}

void PlasticSynapses::add(const Synapses& synapses) {
  require(keys_.size() + synapses.targets.size() < std::numeric_limits<std::uint32_t>::max(),
          "too many plastic synapses");
  const bool fresh = synapses.values.empty();
  const auto is_living = [](std::uint8_t A) { return (A == 1) | (A == 2) | (A == 4); };
  require((fresh || !synapses.activations.empty()) &&
              std::ranges::all_of(synapses.activations, is_living),
          "a plastic synapse needs an activation of 1, 2 or 4");

  const UnitRange units = places_->units();
  for (std::size_t row = 0; row < synapses.size(); ++row) {
    const auto start = static_cast<std::uint32_t>(keys_.size());
    for (const Unit& target : synapses.within(row, units.first, units.end())) {
      const std::size_t index = &target - synapses.targets.data();
      const int level = fresh ? new_synapse_.level : model::level_of(synapses.activations[index]);
      keys_.push_back(key_of(places_->of(target), level));
      values_.push_back(fresh ? static_cast<float>(new_synapse_.value) : synapses.values[index]);
      ++tally_.levels[level];
    }
    const std::uint32_t count = static_cast<std::uint32_t>(keys_.size()) - start;
    if (count) occupied_.push_back(static_cast<Unit>(rows_.size()));
    rows_.push_back({.start = count ? start : 0, .count = count, .tick = 0, .trace = 0});
  }
}

void PlasticSynapses::remove(const Rows& rows) {
  for (const Unit source : occupied_) {
    const auto listed = rows[source];
    for (std::uint32_t& key : std::span(&keys_[rows_[source].start], rows_[source].count)) {
      if (!std::ranges::binary_search(listed, unit_of(key))) continue;
      --tally_.levels[level_in(key)];
      ++tally_.levels[0];
      key = key_of(target_of(key), 0);
    }
  }
}

void PlasticSynapses::set_conditions(const Conditions& conditions) {
  plasticity_ = conditions.plasticity;
  set_pruning(conditions.pruning);
}

void PlasticSynapses::settle(int tick) {
  if (plasticity_) catch_up_all(tick);
  restart_history(tick);
  epoch_start_ += tick;
  if (64 * tally_.levels[0] > std::ssize(keys_)) drop_pruned();  // Until then they are inert.
}

void PlasticSynapses::drop_pruned() {
  std::uint32_t* const keys = keys_.data();
  float* const values = values_.data();
  std::uint32_t kept = 0;
  for (const Unit source : occupied_) {
    PlasticRow& row = rows_[source];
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

// The row's synapses as they stand at `tick`. They are valid until the next call.
PlasticArrays PlasticSynapses::current(Unit source, PlasticRow row, int tick, Tally& changes) {
  if (!plasticity_ || tick <= row.tick) return {&keys_[row.start], &values_[row.start]};
  const PlasticArrays copy{copied_keys_.data(), copied_values_.data()};
  std::copy_n(&keys_[row.start], row.count, copy.keys);
  std::copy_n(&values_[row.start], row.count, copy.values);
  row.start = 0;
  catch_up(source, row, copy, tick, changes);
  return copy;
}

void PlasticSynapses::read(Unit source, int tick, Synapses& out) {
  const PlasticRow row = rows_[source];
  Tally ignored;
  const auto [keys, values] = current(source, row, tick, ignored);
  for (std::uint32_t index = 0; index < row.count; ++index) {
    if (level_in(keys[index]) == 0) continue;
    out.targets.push_back(unit_of(keys[index]));
    out.activations.push_back(keys[index] & kActivationMask);
    out.values.push_back(values[index]);
  }
}

std::optional<model::Synapse> PlasticSynapses::probe(Unit source, Unit target, int tick) {
  PlasticRow row = rows_[source];
  const std::span row_keys(&keys_[row.start], row.count);
  const auto found = std::ranges::lower_bound(row_keys, target, {},
                                              [this](std::uint32_t key) { return unit_of(key); });
  if (found == row_keys.end() || unit_of(*found) != target) return std::nullopt;

  row.start += static_cast<std::uint32_t>(found - row_keys.begin());
  row.count = 1;
  Tally ignored;
  const auto [key, value] = current(source, row, tick, ignored);
  if (level_in(*key) == 0) return std::nullopt;
  return model::Synapse{*value, level_in(*key)};
}

void PlasticSynapses::add_tally(int tick, Tally& total) {
  for (int level = 0; level <= model::kTopLevel; ++level) {
    total.levels[level] += tally_.levels[level];
  }
  if (tick == 0) return;
  for (const Unit source : occupied_) current(source, rows_[source], tick, total);
}

void PlasticSynapses::take_prunings(std::vector<Pruning>& out) {
  out.insert(out.end(), tally_.prunings.begin(), tally_.prunings.end());
  tally_.prunings = std::vector<Pruning>();
}

void PlasticSynapses::restore(const NetworkState& state) {
  epoch_start_ = state.epoch_start;
  restore_history(state);
}

}  // namespace stdpnet
