#include "patterns/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace stdpnet {
namespace {

// These bound a thread's memory. patterns/budget.py allows for them.
constexpr std::size_t kLeastBatchRows = 1 << 19;
constexpr std::size_t kBatchRowsPerOnset = 64;
constexpr std::size_t kMostPatternsInBatch = 1 << 14;
constexpr std::size_t kPeaksAtOnce = 1 << 10;
constexpr std::size_t kHitsAtOnce = 1 << 13;

// Roughly, in processor cycles. Adding one line of one row is 1.
constexpr double kSelectionWork = 16;
constexpr double kFillWork = 5;
constexpr double kCloserLookWork = 40;  // For each 32 delays.
constexpr double kPeakWork = 100;
constexpr double kHitWork = 1000;
constexpr double kTestWork = 4;  // For each onset and split.

}  // namespace

Search::Batch::Batch(const Miner& miner, double log_p_needed)
    : log_p(log_p_needed),
      z(static_cast<float>(z_of(log_p))),
      least_counts(log_p, miner.settings().min_repeats),
      tile(miner.make_tile()),
      peaks(kPeaksAtOnce + tile.columns()) {}

// Returns where the pattern's rows go.
std::uint32_t* Search::Batch::add(const Pattern& pattern, std::uint32_t trials) {
  const auto start = static_cast<std::uint32_t>(rows.size());
  patterns.push_back(pattern);
  selections.push_back({start, trials, 0});
  rows.resize(start + whole_blocks(trials));
  return &rows[start];
}

Search::Search(const Miner& miner, const Part& part)
    : settings_(miner.settings()),
      raster_(miner.raster()),
      significance_(miner.significance()),
      part_(part),
      ranks_(raster_.units()),
      pairs_(miner.make_tile()),
      screen_(settings_),
      links_(settings_.jitter) {
  for (Unit rank = 0; rank < raster_.units(); ++rank) ranks_[raster_.by_rate()[rank]] = rank;
  for (int size = 3; size <= settings_.max_spikes; ++size) {
    double log_p = size < settings_.min_spikes ? -INFINITY : settings_.log_listed[size];
    if (size < settings_.max_spikes) log_p = std::max(log_p, settings_.log_gate);
    batches_.emplace_back(miner, settings_.test ? log_p : 0);
  }
}

bool Search::has_room() {
  return harvest_.complete &=
         harvest_.patterns.size() <= part_.most_patterns && harvest_.work <= part_.most_work;
}

Harvest Search::finish() {
  has_room();
  return std::move(harvest_);
}

bool Search::is_full(const Batch& batch) const {
  return batch.rows.size() >= most_rows_ || batch.patterns.size() >= kMostPatternsInBatch;
}

bool Search::passes(Item item) const {
  return !part_.screened || passes_[std::size_t{item.unit} * settings_.window + item.delay];
}

void Search::screen_tile(std::span<const std::uint32_t> counts, std::size_t onsets) {
  const int window = settings_.window, reach = significance_.hollow() + significance_.near();
  passes_.resize(std::size_t{raster_.units()} * window);
  for (unsigned place = 0; place < pairs_.units(); ++place) {
    const Unit unit = pairs_.unit(place);
    const auto own = counts.subspan(pairs_.column(place, -reach), window + 2 * reach);
    screen_.apply(own, reach, onsets, raster_.on_share(unit),
                  passes_.begin() + std::ptrdiff_t{unit} * window);
  }
}

double Search::screen(Unit first, Unit end) {
  pairs_.set_onsets(raster_.spikes(first));
  std::size_t passed = 0, all = 1;
  for (Unit rank = 0; rank < end; rank += pairs_.width()) {
    pairs_.fill(rank, end);
    const auto counts = pairs_.count_all();
    screen_tile(counts, raster_.spikes(first).size());
    for (unsigned place = 0; place < pairs_.units(); ++place) {
      for (Item item{0, pairs_.unit(place)}; item.delay < settings_.window; ++item.delay) {
        const std::uint32_t count = counts[pairs_.column(place, item.delay)];
        all += count;
        passed += passes(item) ? count : 0;
      }
    }
  }
  return static_cast<double>(passed) / static_cast<double>(all);
}

void Search::mine(Unit first, Unit rank, Unit end) {
  const Onsets onsets = raster_.spikes(first);
  if (onsets.size() < settings_.min_repeats) return;
  // Another part follows up the lower ranks, and finds what it shares with this one.
  if (part_.screened) screen(first, rank);
  links_.clear();
  most_rows_ = std::max(kLeastBatchRows, kBatchRowsPerOnset * onsets.size());
  // Never moved, as rows are listed through pointers.
  batch_of(2).rows.reserve(most_rows_ + whole_blocks(onsets.size()));
  pairs_.set_onsets(onsets);
  for (Batch& batch : batches_) batch.tile.set_onsets(onsets);

  for (; rank < end && has_room(); rank += pairs_.width()) {
    pairs_.fill(rank, end);
    add_pairs(first);
  }
  for (int size = 2; size < settings_.max_spikes; ++size) extend(size);
}

// The pairs that `first` forms with the units now in `pairs_`.
void Search::add_pairs(Unit first) {
  const Pattern alone{1, {Item{0, first}}};
  const auto counts = pairs_.count_all();
  if (part_.screened) screen_tile(counts, raster_.spikes(first).size());
  Batch& batch = batch_of(2);
  std::vector<std::uint32_t> wanted(pairs_.columns() / 32);
  std::vector<std::uint32_t*> ends(pairs_.columns());
  const auto list_wanted_rows = [&] {
    pairs_.list_rows(wanted.data(), ends.data());
    std::ranges::fill(wanted, 0);
  };
  for (unsigned place = 0; place < pairs_.units(); ++place) {
    for (Item item{0, pairs_.unit(place)}; item.delay < settings_.window; ++item.delay) {
      const unsigned column = pairs_.column(place, item.delay);
      if (!passes(item) || counts[column] < settings_.min_repeats) continue;
      if (!alone.admits(item, settings_.jitter)) continue;
      ends[column] = batch.add(alone.with(item), counts[column]);
      wanted[column / 32] |= 1u << column % 32;
      harvest_.work += kFillWork * counts[column];
      if (is_full(batch)) {
        list_wanted_rows();
        extend(2);
      }
    }
  }
  list_wanted_rows();
  harvest_.work += 2 * kFillWork * pairs_.lines() * raster_.spikes(first).size();
}

// Selections of one length run without mispredicted branches. Unscreened pairs stay in order of
// rank, since each needs only the tiles from its own on.
void Search::sort_batch(int size) {
  Batch& batch = batch_of(size);
  const bool by_rank = size == 2 && !part_.screened;
  std::vector<std::uint64_t> keys;
  for (std::size_t index = 0; index < batch.patterns.size(); ++index) {
    const std::uint64_t tile =
        by_rank ? ranks_[batch.patterns[index].last().unit] / pairs_.width() : 0;
    const std::uint64_t length = std::min(batch.selections[index].trials, 0xffffu);
    keys.push_back(tile << 32 | length << 16 | index);
  }
  static_assert(kMostPatternsInBatch <= 1 << 16);
  std::ranges::sort(keys);
  const std::vector<Pattern> patterns = batch.patterns;
  const std::vector<Selection> selections = batch.selections;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    batch.patterns[place] = patterns[keys[place] & 0xffff];
    batch.selections[place] = selections[keys[place] & 0xffff];
  }
}

// Tries every further spike for each waiting pattern of this size, and empties the batch.
void Search::extend(int size) {
  Batch& batch = batch_of(size);
  Tile& tile = batch.tile;
  sort_batch(size);
  const bool by_rank = size == 2 && !part_.screened;
  std::size_t active = 0, active_rows = 0, with_least = 0;
  unsigned rate_class = 0;
  for (Unit rank = 0; rank < raster_.units() && has_room(); rank += tile.width()) {
    for (; active < batch.patterns.size(); ++active) {
      if (by_rank && ranks_[batch.patterns[active].last().unit] >= rank + tile.width()) break;
      active_rows += batch.selections[active].trials;
    }
    if (!active) continue;
    tile.fill(rank, raster_.units());

    // The tile's quietest unit needs the lowest count.
    const unsigned own_class = LeastCounts::class_of(raster_.on_share(tile.unit(0)));
    if (std::exchange(rate_class, own_class) != own_class) with_least = 0;
    for (; with_least < active; ++with_least) {
      Selection& selection = batch.selections[with_least];
      selection.least = batch.least_counts(rate_class, selection.trials);
    }

    for (std::size_t first = 0; first < active && has_room();) {
      const std::size_t count = std::min(active - first, tile.selections_at_once());
      scan(batch, first, count);
      first += count;
    }
    const double filled = static_cast<double>(raster_.spikes(batch.patterns[0].first()).size());
    harvest_.work += tile.lines() * (active_rows + kSelectionWork * active + kFillWork * filled);
  }
  assess_hits(batch);
  batch.patterns.clear();
  batch.selections.clear();
  batch.rows.clear();
}

// Finds the peaks that some of the batch's selections have in its tile.
void Search::scan(Batch& batch, std::size_t first, std::size_t count) {
  batch.tile.begin_scan(batch.rows.data(), std::span(batch.selections).subspan(first, count),
                        batch.z);
  for (std::size_t done = 0; done < count && has_room();) {
    const ScanProgress progress = batch.tile.find_peaks(done, batch.peaks.data(), kPeaksAtOnce);
    keep_hits(batch, {batch.peaks.data(), progress.peaks}, first);
    if (batch.hits.size() >= kHitsAtOnce) assess_hits(batch);
    done = progress.selections;
    harvest_.work += kPeakWork * progress.peaks +
                     kCloserLookWork * (settings_.window / 32 + 1) * progress.closer_looks;
  }
}

// Whether the same spikes are sure to be reached in another order.
bool Search::is_found_elsewhere(const Pattern& pattern, Item added) const {
  if (pattern.size == 2) return order_of(added) < order_of(pattern.last()) && passes(added);
  return !settings_.test && added < pattern.last();
}

void Search::keep_hits(Batch& batch, std::span<const Peak> peaks, std::size_t first_selection) {
  for (const Peak& peak : peaks) {
    const auto selection = static_cast<std::uint32_t>(first_selection + peak.selection);
    const Pattern& pattern = batch.patterns[selection];
    const Item added{peak.delay, batch.tile.unit(peak.unit)};
    if (!pattern.admits(added, settings_.jitter) || is_found_elsewhere(pattern, added)) continue;
    const Pattern longer = pattern.with(added);
    if (links_.cover(longer)) continue;

    // A cheap bound on one of the splits, from what the correlogram already holds.
    Hit hit{0, 0, longer, selection, added};
    if (settings_.test) {
      const std::uint32_t trials = batch.selections[selection].trials;
      hit.expected = std::max(trials * raster_.on_share(added.unit),
                              significance_.expected_from(peak.near_sum, 2 * significance_.near()));
      hit.log_p_bound = log_tail(peak.count, trials, hit.expected);
    }
    if (hit.log_p_bound <= batch.log_p) batch.hits.push_back(hit);
  }
}

// The strongest go first, so that they stand for their weaker variants.
void Search::assess_hits(Batch& batch) {
  std::vector<Hit>& hits = batch.hits;
  std::ranges::sort(hits, {}, [](const Hit& hit) {
    return std::tuple(hit.pattern, -hit.log_p_bound, hit.added);
  });
  // Clang 14 cannot compile std::ranges::unique.
  const auto same_pattern = [](const Hit& a, const Hit& b) { return a.pattern == b.pattern; };
  hits.erase(std::unique(hits.begin(), hits.end(), same_pattern), hits.end());
  std::ranges::stable_sort(hits, {}, &Hit::log_p_bound);
  for (const Hit& hit : hits) {
    if (has_room() && !links_.cover(hit.pattern)) assess(batch, hit);
  }
  hits.clear();
}

void Search::assess(const Batch& batch, const Hit& hit) {
  const Selection& selection = batch.selections[hit.selection];
  const auto rows = std::span(batch.rows).subspan(selection.start, selection.trials);
  before_.resize(rows.size());
  std::ranges::transform(rows, before_.begin(), [&](auto row) { return pairs_.onset_of(row); });
  raster_.filter(before_, hit.added, onsets_);
  harvest_.work += kTestWork * before_.size() + kHitWork;

  const Pattern& pattern = hit.pattern;
  const Onsets first_spikes = raster_.spikes(pattern.first());
  Found found{pattern, static_cast<std::uint32_t>(onsets_.size()), {-INFINITY, 0}};
  if (settings_.test) {
    // This needs no pass over the first unit's spikes, and rules out most hits in dense data.
    const std::size_t episodes = significance_.episodes(onsets_, hit.expected);
    if (log_tail(episodes, before_.size(), hit.expected) > batch.log_p) return;
    found.verdict = significance_.assess(pattern, onsets_, batch.log_p, scratch_);
    harvest_.work += kTestWork * pattern.size * first_spikes.size();
  }

  const double log_p = found.verdict.log_p;
  if (pattern.size >= settings_.min_spikes && log_p <= settings_.log_listed[pattern.size]) {
    if (!settings_.test || !pattern.is_solitary()) harvest_.patterns.push_back(found);
    if (log_p < settings_.log_assembled[pattern.size]) return links_.add(pattern);
  }
  if (pattern.size < settings_.max_spikes && log_p <= settings_.log_gate) {
    Batch& longer = batch_of(pattern.size);
    std::uint32_t* row = longer.add(pattern, found.count);
    for (std::size_t index = 0, met = 0; met < onsets_.size(); ++index) {
      if (before_[index] == onsets_[met]) row[met++] = rows[index];
    }
    if (is_full(longer)) extend(pattern.size);
  }
}

}  // namespace stdpnet
