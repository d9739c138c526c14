#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "patterns/miner.hpp"

namespace stdpnet {
namespace {

using namespace py::literals;

// Rows of five units and five delays, padded with -1, and rows of (count, expected, ln p).
py::tuple mine(Miner& miner, Unit unit, int first, int last, std::size_t most_patterns,
               double most_work) {
  const Harvest harvest =
      without_gil([&] { return miner.mine(unit, first, last, most_patterns, most_work); });
  std::vector<std::int32_t> units, delays;
  std::vector<double> figures;
  for (const Found& found : harvest.patterns) {
    for (int spike = 0; spike < kMostSpikes; ++spike) {
      units.push_back(spike < found.size ? static_cast<int>(found.spikes[spike].unit) : -1);
      delays.push_back(spike < found.size ? found.spikes[spike].delay : -1);
    }
    figures.insert(figures.end(), {1.0 * found.count, found.verdict.expected, found.verdict.log_p});
  }
  return py::make_tuple(to_array(std::move(units)).reshape({-1, kMostSpikes}),
                        to_array(std::move(delays)).reshape({-1, kMostSpikes}),
                        to_array(std::move(figures)).reshape({-1, 3}), harvest.work,
                        harvest.complete);
}

py::array onsets(const Miner& miner, const std::vector<Unit>& units,
                 const std::vector<int>& delays) {
  require(!units.empty() && units.size() == delays.size(), "every spike needs a unit and a delay");
  std::vector<Item> items;
  for (std::size_t spike = 1; spike < units.size(); ++spike)
    items.push_back({delays[spike], units[spike]});
  return to_array(miner.onsets(units[0], items));
}

}  // namespace

void bind_patterns(py::module_& module) {
  module.def("scan_work", scan_work);

  py::class_<MinerSettings>(module, "MinerSettings")
      .def(py::init<int, int, int, int, std::uint32_t, int, bool,
                    std::array<double, kMostSpikes + 1>, double>(),
           py::kw_only(), "window"_a, "jitter"_a, "min_spikes"_a, "max_spikes"_a, "min_repeats"_a,
           "episode_gap"_a, "test"_a, "log_level"_a, "log_gate"_a);

  py::class_<Miner>(module, "Miner")
      .def(py::init([](const Array<std::int64_t>& offsets, const Array<std::uint32_t>& spike_steps,
                       std::uint32_t steps, const MinerSettings& settings, int threads,
                       const std::string& instruction_set) {
        return std::make_unique<Miner>(Rows{to_vector(offsets), to_vector(spike_steps)}, steps,
                                       settings, threads, instruction_set);
      }))
      .def("mine", mine)
      .def("onsets", onsets);
}

}  // namespace stdpnet
