// Giving a network its projections, and moving synapses in and out of them.

#include "engine/block.hpp"

namespace stdpnet {

int Network::listen_to(int area, std::vector<std::uint8_t> inhibitory) {
  require(step_ == 0, "areas must be joined from the start");
  origins_.push_back({area, std::move(inhibitory)});
  for (const auto& block : blocks_) block->heard.emplace_back();
  return static_cast<int>(origins_.size() - 1);
}

void Network::set_group(const std::string& name, const std::vector<Projection>& projections) {
  drop_group(name);
  try {
    for (const Projection& projection : projections) add_projection(name, projection);
  } catch (...) {
    drop_group(name);  // Half a group would be taken for a whole one.
    throw;
  }
}

void Network::drop_group(const std::string& name) {
  for (std::size_t index = projections_.size(); index-- > 0;) {
    if (projections_[index].group != name) continue;
    projections_.erase(projections_.begin() + index);
    for (const auto& block : blocks_) block->stores.erase(block->stores.begin() + index);
  }
}

void Network::add_projection(const std::string& group, const Projection& projection) {
  const auto [least, greatest] = projection.delays;
  require(model::kDelay <= least && least <= greatest && greatest <= model::kLongestDelay,
          "a projection's delays must be from 2 to 64 steps");
  const int origin = projection.origin;
  require(origin >= 0 && origin < std::ssize(origins_), "the network listens to no such origin");
  const bool needs_longer_log = greatest - model::kDelay > blocks_[0]->heard[origin].log.depth();
  require(step_ == 0 || !needs_longer_log, "the longest delay must be there from the start");
  require(projection.source != Population::all, "a projection's sources must be of one type");
  for (const GroupMember& other : projections_) {
    if (other.group != group) continue;
    require(other.projection.source != projection.source && other.projection.origin == origin,
            "the projections of a group must have different sources in one area");
  }

  std::vector<std::unique_ptr<Store>> stores;
  for (const auto& block : blocks_) stores.push_back(make_store(projection, *block));
  if (stores[0]->learns()) {
    // It needs the units' past spikes, and a saved state has one memory for each group.
    require(step_ == 0, "a plastic projection must be there from the start");
    for (std::size_t index = 0; index < projections_.size(); ++index) {
      require(projections_[index].group != group || !blocks_[0]->stores[index]->learns(),
              "a group can have only one plastic projection");
    }
  }

  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (needs_longer_log) blocks_[block]->heard[origin].log.set_depth(greatest - model::kDelay);
    stores[block]->set_conditions(conditions_);
    if (stores[block]->gives_weighted_input()) blocks_[block]->units.input().expect_weighted();
    blocks_[block]->stores.push_back(std::move(stores[block]));
  }
  projections_.push_back({group, projection});
}

std::unique_ptr<Store> Network::make_store(const Projection& projection, const Block& block) const {
  return projection.store.make({.source = projection.source,
                                .target = projection.target,
                                .places = block.places,
                                .source_count = unit_count(projection.origin),
                                .instruction_set = instruction_set_,
                                .delays = projection.delays});
}

std::vector<std::size_t> Network::projections_in(const std::string& group) const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < projections_.size(); ++index) {
    if (projections_[index].group == group) indices.push_back(index);
  }
  require(!indices.empty(), "no group of projections has that name");
  return indices;
}

void Network::require_wired() const {
  for (const auto& block : blocks_) {
    for (std::size_t index = 0; index < projections_.size(); ++index) {
      const Unit sources = unit_count(projections_[index].projection.origin);
      require(block->stores[index]->sources() == sources, "every unit needs its rows");
    }
  }
}

void Network::connect(const std::vector<std::string>& groups, const Synapses& synapses) {
  synapses.check(unit_count());
  require(!groups.empty(), "synapses need a group to go into");
  const std::size_t leader = projections_in(groups[0])[0];
  const int origin = projections_[leader].projection.origin;
  const std::size_t first = blocks_[0]->stores[leader]->sources();
  require(first + synapses.size() <= unit_count(origin), "more rows than units");

  std::vector<std::pair<std::size_t, Synapses>> shares;
  std::size_t shared_out = 0;
  for (const std::string& group : groups) {
    for (const std::size_t index : projections_in(group)) {
      const Projection& projection = projections_[index].projection;
      require(projection.origin == origin, "the groups' sources must be in one area");
      shares.emplace_back(
          index, select(projection, synapses, first, origins_[origin].inhibitory, inhibitory()));
      shared_out += shares.back().second.targets.size();
    }
  }
  require(shared_out == synapses.targets.size(), "each synapse must fit exactly one projection");

  in_each_block([&](Block& block) {
    for (const auto& [index, share] : shares) {
      require(block.stores[index]->sources() == first, "the groups have different rows so far");
      block.stores[index]->add(share);
      if (block.stores[index]->sources() == unit_count(origin)) {
        block.stores[index]->recall(block.in_flight(projections_[index].projection, step_));
      }
    }
  });
}

void Network::disconnect(const std::string& group, const Rows& rows) {
  require_wired();
  rows.check(unit_count());
  const std::vector<std::size_t> indices = projections_in(group);
  require(rows.size() == unit_count(projections_[indices[0]].projection.origin),
          "the synapses to remove need a row for every source");
  in_each_block([&](Block& block) {
    for (const std::size_t index : indices) {
      if (block.stores[index]->learns()) {
        block.stores[index]->remove(rows);
      } else {
        rebuild_without(block, index, rows);
      }
    }
  });
}

// The stores that do not learn are packed too tightly to lose single synapses.
void Network::rebuild_without(Block& block, std::size_t index, const Rows& rows) const {
  const Projection& projection = projections_[index].projection;
  std::unique_ptr<Store> rebuilt = make_store(projection, block);
  for (Unit source = 0; source < rows.size(); ++source) {
    Synapses row;
    block.stores[index]->read(source, 0, row);
    for (const Unit target : rows.within(source, block.range.first, block.range.end())) {
      const auto found = std::ranges::lower_bound(row.targets, target);
      if (found == row.targets.end() || *found != target) continue;
      Synapses::for_each_column([&, position = found - row.targets.begin()](auto column) {
        if (!(row.*column).empty()) (row.*column).erase((row.*column).begin() + position);
      });
      row.targets.erase(found);
    }
    row.end_row();
    rebuilt->add(row);
  }
  rebuilt->recall(block.in_flight(projection, step_));
  block.stores[index] = std::move(rebuilt);
}

Synapses Network::synapses(const std::string& group, Unit first, Unit last, bool as_stored) {
  require_wired();
  const std::vector<std::size_t> indices = projections_in(group);
  require(last <= unit_count(projections_[indices[0]].projection.origin), "no such sources");
  const auto has_other_delays = [&](std::size_t index) {
    const Delays delays = projections_[index].projection.delays;
    return delays.vary() || delays.least != projections_[indices[0]].projection.delays.least;
  };
  const bool delays_differ = std::ranges::any_of(indices, has_other_delays);

  Synapses found;
  for (Unit source = first; source < last; ++source) {
    // Only one of the group's projections has this source.
    for (const std::size_t index : indices) {
      for (const auto& block : blocks_) {
        block->stores[index]->read(source, as_stored ? 0 : tick(), found);
      }
      const int least = projections_[index].projection.delays.least;
      if (delays_differ) found.delays.resize(found.targets.size(), least);
    }
    if (delays_differ) sort_by_target(found, found.offsets.back());
    found.end_row();
  }
  return found;
}

}  // namespace stdpnet
