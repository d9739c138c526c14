#include "engine/fixed.hpp"

namespace stdpnet {
namespace {

std::vector<Unit> list_marked(std::span<const std::uint8_t> marks) {
  std::vector<Unit> marked;
  for (Unit unit = 0; unit < marks.size(); ++unit) {
    if (marks[unit]) marked.push_back(unit);
  }
  return marked;
}

}  // namespace

FixedSynapses::FixedSynapses(const Kernels& kernels, Unit first, Unit count,
                             const std::vector<std::uint8_t>& inhibitory)
    : first_(first),
      count_(count),
      inhibitory_(inhibitory),
      inhibitory_units_(list_marked(std::span(inhibitory).subspan(first, count))),
      place_among_them_(count),
      excitatory_rows_{{kernels, inhibitory_units_.size()}, {}},
      inhibitory_rows_{{kernels, count}, {}},
      excitation_(tiled(inhibitory_units_.size())) {
  for (Unit place = 0; place < inhibitory_units_.size(); ++place) {
    place_among_them_[inhibitory_units_[place]] = place;
  }
}

void FixedSynapses::add(const Rows& rows) {
  require(rows_.size() + rows.size() <= inhibitory_.size(), "more rows than units");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows_.push_back(add_row(rows.within(row, first_, first_ + count_), inhibitory_[rows_.size()]));
  }
}

FixedSynapses::FixedRow FixedSynapses::add_row(std::span<const Unit> targets, bool inhibits) {
  if (targets.empty()) return {kEmpty, 0};
  places_.clear();
  for (const Unit target : targets) {
    require(inhibits || inhibitory_[target], "a synapse between excitatory units cannot be fixed");
    places_.push_back(inhibits ? target - first_ : place_among_them_[target - first_]);
  }
  Store& store = inhibits ? inhibitory_rows_ : excitatory_rows_;
  if (store.dense.suits(places_.size())) {
    return {inhibits ? kDenseInhibitory : kDenseExcitatory, store.dense.add(places_)};
  }
  return {inhibits ? kSparseInhibitory : kSparseExcitatory, store.sparse.add(places_)};
}

void FixedSynapses::transmit(std::span<const Unit> spikes, std::uint32_t* input) {
  if (firing_.size() < kEmpty * spikes.size()) firing_.resize(kEmpty * spikes.size());
  const auto begin = [&](int kind) { return firing_.data() + kind * spikes.size(); };
  std::uint64_t* end[kEmpty] = {begin(0), begin(1), begin(2), begin(3)};
  for (const Unit source : spikes) {
    // The kinds come in random order, so they are sorted out without a branch.
    const FixedRow row = rows_[source];
#pragma GCC unroll 4
    for (unsigned kind = 0; kind < kEmpty; ++kind) {
      *end[kind] = row.number;
      end[kind] += row.kind == kind;
    }
  }
  const auto firing = [&](Kind kind) { return std::span(begin(kind), end[kind]); };

  inhibitory_rows_.dense.prefetch(firing(kDenseInhibitory));
  excitatory_rows_.dense.prefetch(firing(kDenseExcitatory));
  inhibitory_rows_.sparse.deliver(firing(kSparseInhibitory), kInhibitoryInput, input);
  inhibitory_rows_.dense.count(firing(kDenseInhibitory), input);

  std::uint32_t* const excitation = excitation_.data();
  excitatory_rows_.sparse.deliver(firing(kSparseExcitatory), kInhibitoryInput, excitation);
  excitatory_rows_.dense.count(firing(kDenseExcitatory), excitation);
  const std::span<const Unit> units = inhibitory_units_;
#pragma GCC unroll 8
  for (std::size_t place = 0; place < units.size(); ++place) {
    input[units[place]] += excitation[place] / kInhibitoryInput;
  }
  std::fill_n(excitation, units.size(), 0);
}

void FixedSynapses::read(Unit source, std::vector<Unit>& targets) const {
  const FixedRow row = rows_[source];
  const bool inhibits = inhibitory_[source];
  const Store& store = inhibits ? inhibitory_rows_ : excitatory_rows_;
  const auto append = [&](Unit place) {
    targets.push_back(first_ + (inhibits ? place : inhibitory_units_[place]));
  };
  if (row.kind == kDenseExcitatory || row.kind == kDenseInhibitory) {
    store.dense.read(row.number, append);
  } else if (row.kind != kEmpty) {
    store.sparse.read(row.number, append);
  }
}

}  // namespace stdpnet
