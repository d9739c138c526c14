#pragma once

// Ways to take apart a piece of spikes, whose times are sorted.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "activity/bins.hpp"

namespace stdpnet {

// For each of the rising edges, how many times lie before it. A binary search would wait for
// memory at every step, so this walks in even strides, which can be fetched ahead.
inline std::vector<std::int64_t> count_before(std::span<const double> times,
                                              std::span<const double> edges) {
  if (edges.empty()) return {};
  constexpr std::ptrdiff_t kCacheLine = 8, kStridesABin = 16, kAhead = 32;
  const double* first = std::lower_bound(times.data(), times.data() + times.size(), edges.front());
  const double* const last = std::lower_bound(first, times.data() + times.size(), edges.back());
  const auto stride = std::max(kCacheLine, (last - first) / std::ssize(edges) / kStridesABin);
  std::vector<std::int64_t> counts;
  counts.reserve(edges.size());
  for (const double edge : edges) {
    for (; last - first > stride && first[stride] < edge; first += stride) {
      __builtin_prefetch(first + std::min(kAhead * stride, last - first));
    }
    const std::span within(first, std::min(stride + 1, last - first));
    counts.push_back(first - times.data() +
                     std::ranges::count_if(within, [&](double time) { return time < edge; }));
  }
  return counts;
}

// Where the spikes of the chosen units are.
inline std::vector<std::int64_t> find_chosen(std::span<const Unit> units,
                                             std::span<const bool> is_chosen) {
  require_known(units, is_chosen.size());
  constexpr std::size_t kBatch = 1024;
  std::vector<std::int64_t> found;
  for (std::size_t first = 0; first < units.size(); first += kBatch) {
    std::int64_t batch[kBatch];
    std::size_t kept = 0;
    for (std::size_t spike = first; spike < std::min(first + kBatch, units.size()); ++spike) {
      batch[kept] = static_cast<std::int64_t>(spike);
      kept += is_chosen[units[spike]];
    }
    found.insert(found.end(), batch, batch + kept);
  }
  return found;
}

}  // namespace stdpnet
