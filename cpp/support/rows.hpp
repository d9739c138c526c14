#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "support/require.hpp"

namespace stdpnet {

using Unit = std::uint32_t;

// As std::merge, but with no branch on which list is next, since that cannot be predicted.
inline void append_merged(std::span<const Unit> first, std::span<const Unit> second,
                          std::vector<Unit>& merged) {
  const std::size_t earlier = merged.size();
  merged.resize(earlier + first.size() + second.size());
  auto out = merged.begin() + earlier;
  auto a = first.begin(), b = second.begin();
  while (a < first.end() && b < second.end()) {
    const bool takes_a = *a < *b;
    *out++ = std::min(*a, *b);
    a += takes_a;
    b += !takes_a;
  }
  std::copy(b, second.end(), std::copy(a, first.end(), out));
}

// The targets of consecutive sources, as compressed sparse rows.
struct Rows {
  std::vector<std::int64_t> offsets{0};
  std::vector<Unit> targets;

  std::size_t size() const { return offsets.size() - 1; }

  std::span<const Unit> operator[](std::size_t row) const {
    return {targets.data() + offsets[row], targets.data() + offsets[row + 1]};
  }

  // The part of a row whose targets are first ... last - 1.
  std::span<const Unit> within(std::size_t row, Unit first, Unit last) const {
    const auto all = (*this)[row];
    return {std::lower_bound(all.begin(), all.end(), first),
            std::lower_bound(all.begin(), all.end(), last)};
  }

  void end_row() { offsets.push_back(static_cast<std::int64_t>(targets.size())); }

  void check(Unit unit_count) const {
    require(!offsets.empty() && offsets.front() == 0 &&
                offsets.back() == static_cast<std::int64_t>(targets.size()) &&
                std::is_sorted(offsets.begin(), offsets.end()),
            "row offsets must rise from 0 to the number of targets");
    for (std::size_t source = 0; source < size(); ++source) {
      const auto row = (*this)[source];
      require(std::adjacent_find(row.begin(), row.end(), std::greater_equal<>()) == row.end() &&
                  (row.empty() || row.back() < unit_count),
              "a row's targets must be distinct units in rising order");
    }
  }
};

}  // namespace stdpnet
