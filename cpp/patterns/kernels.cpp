// Compiled once for each instruction set. Counts are held in bit planes.

#include "patterns/kernels.hpp"

#include "support/bit_planes.hpp"

namespace stdpnet {
namespace {

using namespace simd;

// Wider copies would mostly be overwritten, and straddle two cache lines.
constexpr unsigned kCopiedWords = kLanes < 8 ? kLanes : 8;
using Copied = std::uint32_t __attribute__((vector_size(4 * kCopiedWords)));

void fill(const TileView& given, const std::uint8_t* const* rasters, const std::uint32_t* onsets,
          std::size_t count) {
  const TileView tile = given;
  std::uint32_t* row = tile.words + tile.row_words;
  for (std::size_t index = 0; index < count; ++index, row += tile.row_words) {
    const std::uint32_t first = onsets[index] - tile.reach;
    const Copied down = Copied{} + first % 8, up = 8 - down;
    // A copy may run on into the next unit or row, which is written afterwards.
    const auto copy = [&](unsigned unit, unsigned word) {
      const std::uint8_t* const from = rasters[unit] + first / 8 + 4 * word;
      store(row + unit * tile.unit_words + word, load<Copied>(from) >> down | load<Copied>(from + 1)
                                                                                  << up);
    };
    for (unsigned unit = 0; unit < tile.units; ++unit) {
      copy(unit, 0);
      for (unsigned word = kCopiedWords; word < tile.unit_words; word += kCopiedWords)
        copy(unit, word);
    }
  }
}

// Counts of up to kPlanes bits.
template <unsigned kPlanes>
struct Counter {
  // Each plane is all ones where `least` has no bit.
  Words inverse[kPlanes];

  [[gnu::always_inline]] explicit Counter(std::uint32_t least) {
    for (unsigned plane = 0; plane < kPlanes; ++plane)
      inverse[plane] = Words{} + ((least >> plane & 1) - 1);
  }

  [[gnu::always_inline]] static void add_block(Words (&planes)[kPlanes],
                                               const std::uint32_t* column,
                                               const std::uint32_t* rows) {
    add_eight(planes, [=](int row) { return load<Words>(column + 2 * std::size_t{rows[row]}); });
  }

  // Leaves the counts in `scan.planes`, and marks in `scan.counts` those within the window that
  // reach `least`. Returns whether there are any.
  template <class Count>
  [[gnu::always_inline]] bool compare(const Scan& scan, unsigned row_words, Count count) const {
    Words reached{};
    for (unsigned word = 0; word < row_words; word += kLanes) {
      Words planes[kPlanes] = {};
      count(planes, word);
      // The carry out of count + ~least + 1.
      Words at_least = ~Words{};
#pragma GCC unroll 32
      for (unsigned plane = 0; plane < kPlanes; ++plane) {
        at_least = majority(at_least, planes[plane], inverse[plane]);
        store(scan.planes + plane * row_words + word, planes[plane]);
      }
      at_least &= load<Words>(scan.tile.inside + word);
      store(scan.counts + word, at_least);
      reached |= at_least;
    }
    return bits(any_of(reached, ~0u));
  }
};

template <unsigned kPlanes>
[[gnu::always_inline]] inline void load_planes(Words (&planes)[kPlanes],
                                               const std::uint32_t* from) {
#pragma GCC unroll 32
  for (unsigned plane = 0; plane < kPlanes; ++plane)
    planes[plane] = load<Words>(from + plane * kLanes);
}

template <unsigned kPlanes>
void count_ahead_in(const Scan& given, const Selection* selections, std::size_t count,
                    unsigned parts) {
  const Scan scan = given;
  for (unsigned part = 0; part < parts; ++part) {
    // As fractions of 2^16.
    const std::size_t from = (std::size_t{part} << 16) / parts,
                      to = (std::size_t{part + 1} << 16) / parts;
    std::uint32_t* kept = scan.ahead;
    for (const Selection* selection = selections; selection < selections + count; ++selection) {
      const std::size_t blocks = (selection->trials + kBlockRows - 1) / kBlockRows;
      const std::size_t first = blocks * from >> 16, last = blocks * to >> 16;
      if (selection + 4 < selections + count) {
        for (std::size_t block = first; block <= last; block += 2)
          __builtin_prefetch(scan.rows + selection[4].start + block * kBlockRows);
      }
      for (unsigned word = 0; word < scan.tile.row_words; word += kLanes) {
        Words planes[kPlanes] = {};
        if (part) load_planes(planes, kept);
        for (std::size_t block = first; block < last; ++block) {
          Counter<kPlanes>::add_block(planes, scan.tile.words + word,
                                      scan.rows + selection->start + block * kBlockRows);
        }
#pragma GCC unroll 32
        for (unsigned plane = 0; plane < kPlanes; ++plane, kept += kLanes)
          store(kept, planes[plane]);
      }
    }
  }
}

struct Stop {
  std::size_t next;
  bool reached;
};

// Counts selections for as long as they share one `least` and fit the planes, or until one reaches
// that count. Returns the first that it did not count, and whether the one before it reached.
template <unsigned kPlanes>
Stop count_alike_in(const Scan& given, const Selection* selections, std::size_t next,
                    std::size_t end) {
  const Scan scan = given;
  const std::uint32_t least = selections[next].least;
  const Counter<kPlanes> counter(least);
  const auto compare_each = [&](unsigned row_words, auto count) __attribute__((always_inline)) {
    bool reached = false;
    do {
      reached = counter.compare(scan, row_words, count);
    } while (++next < end && !reached && selections[next].least == least &&
             std::uint64_t{selections[next].trials} >> kPlanes == 0);
    return Stop{next, reached};
  };
  const auto fetch = [&](Words(&planes)[kPlanes], unsigned word) __attribute__((always_inline)) {
    load_planes(planes, scan.ahead + (next * scan.tile.row_words + word) * kPlanes);
  };
  const auto count = [&](Words(&planes)[kPlanes], unsigned word) __attribute__((always_inline)) {
    const std::uint32_t* rows = scan.rows + selections[next].start;
    for (const std::uint32_t* const last = rows + selections[next].trials; rows < last;
         rows += kBlockRows)
      Counter<kPlanes>::add_block(planes, scan.tile.words + word, rows);
  };
  if (scan.ahead) return compare_each(scan.tile.row_words, fetch);
  // The usual width is faster as a constant.
  if (scan.tile.row_words == kLineWords) return compare_each(kLineWords, count);
  return compare_each(scan.tile.row_words, count);
}

// Calls the job with the fewest planes that hold a count of this many bits.
template <unsigned kChoice = 0, class Job>
inline auto with_planes(unsigned count_bits, Job job) {
  constexpr unsigned kPlanes = kPlaneChoices[kChoice];
  if constexpr (kPlanes < kMostPlanes) {
    if (count_bits > kPlanes) return with_planes<kChoice + 1>(count_bits, job);
  }
  return job.template operator()<kPlanes>();
}

inline unsigned bits_of(std::uint32_t count) { return 32 - __builtin_clz(count | 1); }

void count_ahead(const Scan& scan, const Selection* selections, std::size_t count, unsigned parts) {
  with_planes(scan.ahead_planes,
              [&]<unsigned kPlanes> { count_ahead_in<kPlanes>(scan, selections, count, parts); });
}

inline Stop count_alike(const Scan& scan, const Selection* selections, std::size_t next,
                        std::size_t end) {
  return with_planes(
      scan.ahead ? scan.ahead_planes : bits_of(selections[next].trials),
      [&]<unsigned kPlanes> { return count_alike_in<kPlanes>(scan, selections, next, end); });
}

// Turns the planes of some words into a count for each of their bits.
inline void unpack(const Scan& scan, std::uint32_t trials, unsigned first_word, unsigned words,
                   std::uint32_t* counts) {
  constexpr unsigned kVectors = 32 / kLanes;
  const unsigned planes = bits_of(trials);
  for (unsigned word = first_word; word < first_word + words; ++word, counts += 32) {
    Words found[kVectors] = {};
    for (unsigned plane = 0; plane < planes; ++plane) {
      const std::uint32_t set = scan.planes[plane * scan.tile.row_words + word];
      for (unsigned part = 0; part < kVectors; ++part)
        found[part] = set_where(set >> part * kLanes, found[part], 1u << plane);
    }
    for (unsigned part = 0; part < kVectors; ++part) store(counts + part * kLanes, found[part]);
  }
}

void correlate(const Scan& scan, const Selection& selection) {
  count_alike(scan, &selection, 0, 1);
  unpack(scan, selection.trials, 0, scan.tile.row_words, scan.counts);
}

inline Words sum_near(const Scan& scan, const std::uint32_t* counts) {
  Words before{}, after{};
  for (int shift = scan.hollow + 1; shift <= scan.hollow + scan.near; ++shift) {
    before += load<Words>(counts - shift);
    after += load<Words>(counts + shift);
  }
  return before + after;
}

// Errs towards yes, since the exact test follows.
inline Mask stands_out(const Scan& scan, std::uint32_t trials, Words counts, Words near_sum) {
  const Floats sum = to_floats((Ints)near_sum);
  const Floats expected = (sum - sqrt(sum * scan.clump)) * (0.4999f / scan.near);
  const Floats excess = to_floats((Ints)counts) - expected;
  const Floats variance = expected * (1 - expected * (1.0f / trials));
  return less(Floats{}, excess) &
         less(variance * (0.999f * scan.least_z * scan.least_z), excess * excess);
}

// Appends the peaks in one unit's correlogram.
[[gnu::noinline]] Peak* look_closer(const Scan& scan, const Selection& selection,
                                    std::uint32_t number, unsigned unit, Peak* peak) {
  const TileView& tile = scan.tile;
  std::uint32_t* const counts = scan.counts + tile.row_words;
  unpack(scan, selection.trials, unit * tile.unit_words, tile.unit_words, counts);
  const Ints too_few = Ints{} + static_cast<int>(selection.least - 1);
  for (int delay = 0; delay < tile.window; delay += kLanes) {
    const std::uint32_t* const at = counts + tile.reach + delay;
    const auto found = load<Words>(at);
    Mask high = less(too_few, (Ints)found);
    if (!bits(high)) continue;
    high &= first_lanes(tile.window - delay);
    const Words near_sum = sum_near(scan, at);
    if (scan.near) high &= stands_out(scan, selection.trials, found, near_sum);
    for (unsigned lanes = bits(high); lanes; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      *peak++ = {number, unit, delay + lane, at[lane], near_sum[lane]};
    }
  }
  return peak;
}

ScanProgress find_peaks(const Scan& scan, const Selection* selections, std::size_t first,
                        std::size_t count, Peak* peaks, std::size_t enough) {
  ScanProgress done{first, 0, 0};
  while (done.selections < count && done.peaks < enough) {
    const Selection& next = selections[done.selections];
    const Stop stop = next.least > next.trials
                          ? Stop{done.selections + 1, false}
                          : count_alike(scan, selections, done.selections, count);
    done.selections = stop.next;
    for (unsigned unit = 0; stop.reached && unit < scan.tile.units; ++unit) {
      std::uint32_t reached = 0;
      for (unsigned word = 0; word < scan.tile.unit_words; ++word)
        reached |= scan.counts[unit * scan.tile.unit_words + word];
      if (!reached) continue;
      const auto number = static_cast<std::uint32_t>(done.selections - 1);
      done.peaks = look_closer(scan, selections[number], number, unit, peaks + done.peaks) - peaks;
      ++done.closer_looks;
    }
  }
  return done;
}

void list_rows(const TileView& given, std::size_t rows, const std::uint32_t* wanted,
               std::uint32_t** ends) {
  const TileView tile = given;
  for (std::size_t row = tile.row_words; row <= rows * tile.row_words; row += tile.row_words) {
    for (unsigned first = 0; first < tile.row_words; first += kLanes) {
      const Words set = load<Words>(tile.words + row + first) & load<Words>(wanted + first);
      for (unsigned lanes = bits(any_of(set, ~0u)); lanes; lanes &= lanes - 1) {
        const unsigned word = first + __builtin_ctz(lanes);
        for (std::uint32_t on = tile.words[row + word] & wanted[word]; on; on &= on - 1)
          *ends[32 * word + __builtin_ctz(on)]++ = static_cast<std::uint32_t>(row / 2);
      }
    }
  }
}

// Not a vector loop, but it needs the processor's own bit count.
template <std::size_t kSpikes>
Matches match_shifts_of(const Shifts shifts, const std::uint32_t* onsets, std::size_t count) {
  constexpr std::uint64_t kAll = (std::uint64_t{1} << kWide) - 1;
  const std::uint64_t near_after = kAll >> (kWide - shifts.near);
  const std::uint64_t near_before = kAll ^ kAll >> shifts.near;
  const auto run_from = [&](std::size_t bit) {
    return load<std::uint64_t>(shifts.bits + bit / 8) >> bit % 8;
  };
  Matches matches{};
  for (std::size_t index = 0; index < count; ++index) {
    std::uint64_t before = kAll, after = kAll;
    for (std::size_t spike = 0; spike < kSpikes; ++spike) {
      before &= run_from(shifts.starts[spike] + onsets[index] - shifts.hollow - kWide);
      after &= run_from(shifts.starts[spike] + onsets[index] + shifts.hollow + 1);
    }
    matches.near +=
        __builtin_popcountll(before & near_before) + __builtin_popcountll(after & near_after);
    matches.wide += __builtin_popcountll(before) + __builtin_popcountll(after);
  }
  return matches;
}

Matches match_shifts(const Shifts& shifts, const std::uint32_t* onsets, std::size_t count) {
  constexpr decltype(&match_shifts_of<1>) kBySpikes[] = {match_shifts_of<1>, match_shifts_of<2>,
                                                         match_shifts_of<3>, match_shifts_of<4>};
  return kBySpikes[shifts.spikes - 1](shifts, onsets, count);
}

}  // namespace

const PatternKernels STDPNET_ISA::pattern_kernels{fill,       count_ahead, correlate,
                                                  find_peaks, list_rows,   match_shifts};

}  // namespace stdpnet
