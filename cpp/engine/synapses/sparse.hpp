#pragma once

#include <span>

#include "engine/kernels.hpp"
#include "engine/places.hpp"
#include "support/buffer.hpp"

namespace stdpnet {

// Rows as series of segments {page, count, places counted from the page...}, which takes 2 bytes a
// synapse on any grid. A row is known by where it starts.
class SparseRows {
 public:
  // `places` must rise, and not be empty.
  std::size_t add(std::span<const Place> places) {
    const std::size_t start = segments_.size();
    std::size_t header = start;
    for (const Place place : places) {
      if (header == segments_.size() || place - segments_[header] * kPage >= kReach) {
        header = segments_.size();
        segments_.push_back(static_cast<std::uint16_t>(place / kPage));
        segments_.push_back(0);
      }
      segments_.push_back(static_cast<std::uint16_t>(place - segments_[header] * kPage));
      ++segments_[header + 1];
    }
    segments_[header] += kLast;
    return start;
  }

  // Calls visit(place) in rising order.
  template <class Visit>
  void read(std::size_t row, Visit visit) const {
    for_each_segment(row, [&](Place page, std::span<const std::uint16_t> places) {
      for (const std::uint16_t place : places) visit(page + place);
    });
  }

  // Adds 1 to each place's count for each of the rows that reach it.
  void deliver(std::span<const std::uint64_t> rows, Count* counts) const {
    const auto start = [&](std::size_t index) {
      return &segments_[rows[std::min(index, rows.size() - 1)]];
    };
    for (std::size_t index = 0; index < rows.size(); ++index) {
      __builtin_prefetch(start(index + 16));
      __builtin_prefetch(start(index + 16) + kLine);
      const std::uint16_t* upcoming = start(index + 3) + kLine;
      for_each_segment(rows[index], [&](Place page, std::span<const std::uint16_t> places) {
        Count* page_counts = counts + page;
        asm("" : "+r"(page_counts));  // Stops the compiler from adding `page` to every place.
        const std::uint16_t *run = places.data(), *const end = run + places.size();
        for (std::size_t runs = places.size() / kRun; runs; --runs, run += kRun) {
          __builtin_prefetch(upcoming += kRun);
#pragma GCC unroll 32
          for (std::size_t lane = 0; lane < kRun; ++lane) ++page_counts[run[lane]];
        }
        while (run < end) ++page_counts[*run++];
      });
    }
  }

 private:
  static constexpr Place kPage = 1 << 13;
  static constexpr Place kReach = 0xffff;          // Which is also the most that a count can be.
  static constexpr std::uint16_t kLast = 1 << 15;  // Added to the page of a row's last segment.
  static constexpr std::size_t kLine = 32;
  static constexpr std::size_t kRun = 32;
  static_assert(kMostPlaces <= kLast * kPage);

  template <class Visit>
  void for_each_segment(std::size_t row, Visit visit) const {
    for (const std::uint16_t* segment = &segments_[row];; segment += 2 + segment[1]) {
      visit(segment[0] % kLast * kPage, std::span(segment + 2, segment[1]));
      if (segment[0] >= kLast) return;
    }
  }

  Buffer<std::uint16_t> segments_;
};

}  // namespace stdpnet
