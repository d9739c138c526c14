#include "engine/synapses/fixed.hpp"

#include "support/dispatch.hpp"

namespace stdpnet {

FixedSynapses::FixedSynapses(const Site& site)
    : places_(site.places),
      targets_(places_->range_of(site.target)),
      dense_(STDPNET_DISPATCH(engine_kernels, site.instruction_set), targets_.count()),
      excitatory_(places_->size() + 1),
      inhibitory_(places_->size() + 1),
      firing_dense_(site.source_count + kRowsAtOnce),
      firing_sparse_(site.source_count) {}

void FixedSynapses::add(const Synapses& synapses) {
  const UnitRange units = places_->units();
  for (std::size_t row = 0; row < synapses.size(); ++row) {
    // The types come in random order, so they are sorted out without a branch.
    Place *excitatory_end = excitatory_.data(), *inhibitory_end = inhibitory_.data();
    for (const Unit target : synapses.within(row, units.first, units.end())) {
      const Place place = places_->of(target);
      const bool inhibits = places_->is_inhibitory(place);
      *excitatory_end = *inhibitory_end = place - targets_.first;
      excitatory_end += !inhibits;
      inhibitory_end += inhibits;
    }
    Place* const end = std::copy(inhibitory_.data(), inhibitory_end, excitatory_end);
    rows_.push_back(add_row({excitatory_.data(), end}));
  }
}

FixedSynapses::Row FixedSynapses::add_row(std::span<const Place> places) {
  if (places.empty()) return {kEmpty, 0};
  if (dense_.suits(places.size())) return {kDense, dense_.add(places)};
  return {kSparse, sparse_.add(places)};
}

void FixedSynapses::read(Unit source, int, Synapses& out) {
  const Row row = rows_[source];
  Unit *excitatory_end = excitatory_.data(), *inhibitory_end = inhibitory_.data();
  const auto append = [&](Place place) {
    Unit*& end = places_->is_inhibitory(targets_.first + place) ? inhibitory_end : excitatory_end;
    *end++ = places_->unit_at(targets_.first + place);
  };
  if (row.kind == kDense) dense_.read(row.start, append);
  if (row.kind == kSparse) sparse_.read(row.start, append);
  append_merged({excitatory_.data(), excitatory_end}, {inhibitory_.data(), inhibitory_end},
                out.targets);
}

void FixedSynapses::lose_sources(std::span<const Unit> sources, int) {
  for (const Unit source : sources) rows_[source] = {kEmpty, 0};
}

void FixedSynapses::prepare(const SpikeList& arrived, int) {
  std::uint64_t* dense = firing_dense_.data();
  std::uint64_t* sparse = firing_sparse_.data();
  const Row* const rows = rows_.data();
  for (const Unit& source : arrived) {
    __builtin_prefetch(rows + SpikeList::well_after(source));
    // The kinds come in random order, so they are sorted out without a branch.
    const Row row = rows[source];
    *dense = *sparse = row.start;
    dense += row.kind == kDense;
    sparse += row.kind == kSparse;
  }
  dense_count_ = dense - firing_dense_.data();
  sparse_count_ = sparse - firing_sparse_.data();
  dense_.prefetch({firing_dense_.data(), dense_count_});
}

void FixedSynapses::transmit(const Traffic& traffic) {
  Count* const counts = traffic.counts + targets_.first;
  sparse_.deliver({firing_sparse_.data(), sparse_count_}, counts);
  dense_.deliver(firing_dense_.data(), dense_count_, counts);
}

}  // namespace stdpnet
