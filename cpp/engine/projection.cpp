#include "engine/projection.hpp"

#include <numeric>

namespace stdpnet {

Synapses select(const Projection& projection, const Synapses& synapses, Unit first_source,
                std::span<const std::uint8_t> inhibitory_sources,
                std::span<const std::uint8_t> inhibitory) {
  const auto from_source = [&](std::size_t row) {
    return is_member(projection.source, inhibitory_sources[first_source + row]);
  };
  const bool is_target[] = {is_member(projection.target, false),
                            is_member(projection.target, true)};

  Synapses selected;
  std::int64_t count = 0;
  for (std::size_t row = 0; row < synapses.size(); ++row) {
    if (from_source(row)) {
      for (const Unit target : synapses[row]) count += is_target[inhibitory[target] != 0];
    }
    selected.offsets.push_back(count);
  }

  const auto filter = [&]<class T>(const std::vector<T>& column) {
    if (column.empty()) return column;
    // Types come in random order, so every entry is written, and kept by moving past it.
    std::vector<T> kept(count + 1);
    T* end = kept.data();
    for (std::size_t row = 0; row < synapses.size(); ++row) {
      if (!from_source(row)) continue;
      const T* entry = column.data() + synapses.offsets[row];
      for (const Unit target : synapses[row]) {
        *end = *entry++;
        end += is_target[inhibitory[target] != 0];
      }
    }
    kept.pop_back();
    return kept;
  };
  selected.targets = filter(synapses.targets);
  Synapses::for_each_column([&](auto column) { selected.*column = filter(synapses.*column); });

  const auto [least, greatest] = projection.delays;
  for (const int delay : selected.delays) {
    require(delay >= least && delay <= greatest, "a synapse's delay is outside its projection's");
  }
  return selected;
}

void sort_by_target(Synapses& synapses, std::size_t first) {
  const std::span targets = std::span(synapses.targets).subspan(first);
  if (std::ranges::is_sorted(targets)) return;

  // A radix sort, as comparisons of targets in random order would mostly be mispredicted.
  std::vector<std::uint32_t> order(targets.size()), sorted(targets.size());
  std::iota(order.begin(), order.end(), 0);
  const auto [lowest, highest] = std::ranges::minmax(targets);
  for (int shift = 0; std::uint64_t{highest - lowest} >> shift; shift += 7) {
    const auto digit = [&, base = lowest](Unit target) { return (target - base) >> shift & 127; };
    std::array<std::uint32_t, 128> next{};
    for (const Unit target : targets) ++next[digit(target)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0u);
    for (const std::uint32_t index : order) sorted[next[digit(targets[index])]++] = index;
    order.swap(sorted);
  }

  const auto rearrange = [&]<class T>(std::vector<T>& column) {
    if (column.empty()) return;
    const std::vector<T> before(column.begin() + first, column.end());
    std::ranges::transform(order, column.begin() + first, [&](auto at) { return before[at]; });
  };
  rearrange(synapses.targets);
  Synapses::for_each_column([&](auto column) { rearrange(synapses.*column); });
}

}  // namespace stdpnet
