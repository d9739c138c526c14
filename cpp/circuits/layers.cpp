#include "circuits/layers.hpp"

#include <limits>

namespace stdpnet {
namespace {

// Tarjan's search for the strongly connected components, without recursion.
class ComponentSearch {
 public:
  explicit ComponentSearch(const Graph& graph) : graph_(graph), rank_(graph.size(), kUnseen) {
    for (Unit root = 0; root < graph.size(); ++root) {
      if (rank_[root] == kUnseen) enter(root);
      while (!path_.empty()) go_on(path_.back());
    }
  }

  // A row of units for each component. Every edge between two of them leads to an earlier row.
  const Rows& components() const { return components_; }
  std::int64_t edges_between() const { return edges_between_; }

 private:
  static constexpr Unit kUnseen = 0;
  static constexpr Unit kClosed = std::numeric_limits<Unit>::max();
  static constexpr std::size_t kLookBack = 4;

  struct Visit {
    Unit unit;
    Unit lowest_reached;
    std::span<const Unit> targets_left;
  };

  void enter(Unit unit) {
    prefetch_row(graph_[unit]);
    open_.push_back(unit);
    rank_[unit] = static_cast<Unit>(open_.size());
    path_.push_back({unit, rank_[unit], graph_[unit]});
  }

  // An edge to an unseen unit is left in place, and counted once that unit has been visited.
  void go_on(Visit& visit) {
    Unit lowest = visit.lowest_reached;
    std::size_t followed = 0, to_closed = 0;
    for (const Unit target : visit.targets_left) {
      const Unit rank = rank_[target];
      if (rank == kUnseen) break;
      lowest = std::min(lowest, rank);
      to_closed += rank == kClosed;
      ++followed;
    }
    edges_between_ += to_closed;
    visit.lowest_reached = lowest;
    visit.targets_left = visit.targets_left.subspan(followed);
    visit.targets_left.empty() ? leave() : enter(visit.targets_left.front());
  }

  void leave() {
    const Visit visit = path_.back();
    path_.pop_back();
    if (path_.size() >= kLookBack) prefetch_row(path_[path_.size() - kLookBack].targets_left);
    if (visit.lowest_reached < rank_[visit.unit]) {
      path_.back().lowest_reached = std::min(path_.back().lowest_reached, visit.lowest_reached);
      return;
    }
    const auto first = open_.begin() + rank_[visit.unit] - 1;
    std::sort(first, open_.end());  // so that a large component's rows are read in order
    for (const Unit unit : std::span(first, open_.end())) {
      components_.targets.push_back(unit);
      rank_[unit] = kClosed;
    }
    open_.erase(first, open_.end());
    components_.end_row();
  }

  const Graph& graph_;
  // The units that were seen but have no component yet, and each one's place there, from 1.
  std::vector<Unit> open_;
  std::vector<Unit> rank_;
  std::vector<Visit> path_;
  Rows components_;
  std::int64_t edges_between_ = 0;
};

}  // namespace

Layering find_layers(const Graph& graph) {
  const ComponentSearch search(graph);
  const Rows& components = search.components();
  std::vector<std::int64_t> layers(graph.size());
  std::vector<Unit> least_layer(graph.size());
  for (std::size_t component = components.size(); component-- > 0;) {
    Unit layer = 0;
    for (const Unit unit : components[component]) layer = std::max(layer, least_layer[unit]);
    for (const Unit unit : components[component]) {
      layers[unit] = layer;
      for (const Unit target : graph[unit]) {
        least_layer[target] = std::max(least_layer[target], layer + 1);
      }
    }
  }
  return {std::move(layers), search.edges_between()};
}

}  // namespace stdpnet
