// The records of arrays that go into the engine and come out of it.

#include <pybind11/stl.h>

#include <optional>

#include "bindings/bindings.hpp"
#include "engine/state.hpp"

namespace stdpnet {
namespace {

template <class T>
using OptionalArray = std::optional<Array<T>>;

template <class T>
std::vector<T> to_vector_or_empty(const OptionalArray<T>& array) {
  return array ? to_vector(*array) : std::vector<T>();
}

// Offers a record's vector as an array that shares its memory, and keeps the record alive.
template <class Record, class Field>
void def_array(py::class_<Record>& record, const char* name, Field field) {
  record.def_property_readonly(name, [field](const py::object& self) {
    const auto& values = std::invoke(field, self.cast<const Record&>());
    using Element = typename std::remove_cvref_t<decltype(values)>::value_type;
    return py::array_t<Element>(std::ssize(values), values.data(), self);
  });
}

void bind_synapses(py::module_& module) {
  const auto make = [](const Array<std::int64_t>& offsets, const Array<Unit>& targets,
                       const OptionalArray<std::uint8_t>& activations,
                       const OptionalArray<float>& values, const OptionalArray<float>& weights,
                       const OptionalArray<std::uint8_t>& delays) {
    return Synapses{{to_vector(offsets), to_vector(targets)},
                    to_vector_or_empty(activations),
                    to_vector_or_empty(values),
                    to_vector_or_empty(weights),
                    to_vector_or_empty(delays)};
  };
  py::class_<Synapses> synapses(module, "Synapses");
  synapses.def(py::init(make), py::kw_only(), "offsets"_a, "targets"_a,
               "activations"_a = py::none(), "values"_a = py::none(), "weights"_a = py::none(),
               "delays"_a = py::none());
  def_array(synapses, "offsets", &Synapses::offsets);
  def_array(synapses, "targets", &Synapses::targets);
  def_array(synapses, "activations", &Synapses::activations);
  def_array(synapses, "values", &Synapses::values);
  def_array(synapses, "weights", &Synapses::weights);
  def_array(synapses, "delays", &Synapses::delays);
}

void bind_stimulus(py::module_& module) {
  const auto make = [](const Array<Step>& steps, const Array<Unit>& units,
                       const Array<float>& amplitudes) {
    return Stimulus{to_vector(steps), to_vector(units), to_vector(amplitudes)};
  };
  py::class_<Stimulus>(module, "Stimulus")
      .def(py::init(make), py::kw_only(), "steps"_a, "units"_a, "amplitudes"_a);
}

void bind_stretch(py::module_& module) {
  py::class_<Stretch> stretch(module, "Stretch");
  def_array(stretch, "spike_offsets", [](const Stretch& s) -> auto& { return s.spikes.offsets; });
  def_array(stretch, "spike_units", [](const Stretch& s) -> auto& { return s.spikes.targets; });
  def_array(stretch, "potentials", &Stretch::potentials);
  def_array(stretch, "values", &Stretch::values);
  def_array(stretch, "activations", &Stretch::activations);
  stretch.def_property_readonly("prunings", [](const Stretch& s) { return to_table(s.prunings); });
  stretch.def_property_readonly("births", [](const Stretch& s) { return to_table(s.births); });
  stretch.def_readonly("deaths", &Stretch::deaths);
  def_array(stretch, "field", &Stretch::field);
}

void bind_tally(py::module_& module) {
  module.attr("WEIGHT_BINS") = kWeightBins;
  const auto living = [](const Tally& tally) {
    return std::vector(tally.levels.begin() + 1, tally.levels.end());
  };
  py::class_<Tally>(module, "Tally")
      .def_property_readonly("living_by_level", living)
      .def_property_readonly(
          "living_by_weight",
          [](const Tally& t) { return std::vector(t.weights.begin(), t.weights.end()); })
      .def_property_readonly("prunings", [](const Tally& t) { return to_table(t.prunings); });
}

void bind_rule_memory(py::module_& module) {
  const auto make = [](const Array<float>& target_traces, const Array<int>& source_ticks,
                       const Array<float>& source_traces) {
    return RuleMemory{to_vector(target_traces), to_vector(source_ticks), to_vector(source_traces)};
  };
  py::class_<RuleMemory> memory(module, "RuleMemory");
  memory.def(py::init(make), py::kw_only(), "target_traces"_a, "source_ticks"_a, "source_traces"_a);
  def_array(memory, "target_traces", &RuleMemory::target_traces);
  def_array(memory, "source_ticks", &RuleMemory::source_ticks);
  def_array(memory, "source_traces", &RuleMemory::source_traces);
}

void bind_state(py::module_& module) {
  const auto make =
      [](Step step, Step epoch_start, bool plasticity, bool pruning, const Array<float>& potential,
         const Array<std::uint32_t>& input, const OptionalArray<float>& weighted_input,
         const Array<Step>& ready_at, const Array<std::int64_t>& spike_counts,
         const Array<std::uint8_t>& recent, const std::map<std::string, RuleMemory>& memories,
         const OptionalArray<float>& threshold, const OptionalArray<std::int64_t>& regulated_counts,
         const OptionalArray<std::int64_t>& window_counts, const OptionalArray<Step>& died_at,
         const OptionalArray<std::int64_t>& flight_offsets,
         const OptionalArray<Unit>& flight_units) {
        NetworkState state;
        state.step = step;
        state.epoch_start = epoch_start;
        state.conditions = {.plasticity = plasticity, .pruning = pruning};
        state.potential = to_vector(potential);
        state.input = to_vector(input);
        state.weighted_input = to_vector_or_empty(weighted_input);
        state.ready_at = to_vector(ready_at);
        state.spike_counts = to_vector(spike_counts);
        state.recent = to_vector(recent);
        state.memories = memories;
        state.threshold = to_vector_or_empty(threshold);
        state.regulated_counts = to_vector_or_empty(regulated_counts);
        state.window_counts = to_vector_or_empty(window_counts);
        state.died_at = to_vector_or_empty(died_at);
        if (flight_offsets) state.in_flight.offsets = to_vector(*flight_offsets);
        state.in_flight.targets = to_vector_or_empty(flight_units);
        return state;
      };
  py::class_<NetworkState> state(module, "NetworkState");
  state
      .def(py::init(make), py::kw_only(), "step"_a, "epoch_start"_a, "plasticity"_a, "pruning"_a,
           "potential"_a, "input"_a, "weighted_input"_a = py::none(), "ready_at"_a,
           "spike_counts"_a, "recent"_a, "memories"_a, "threshold"_a = py::none(),
           "regulated_counts"_a = py::none(), "window_counts"_a = py::none(),
           "died_at"_a = py::none(), "flight_offsets"_a = py::none(), "flight_units"_a = py::none())
      .def_readonly("memories", &NetworkState::memories)
      .def_readonly("step", &NetworkState::step)
      .def_readonly("epoch_start", &NetworkState::epoch_start)
      .def_property_readonly("plasticity",
                             [](const NetworkState& s) { return s.conditions.plasticity; })
      .def_property_readonly("pruning", [](const NetworkState& s) { return s.conditions.pruning; });
  def_array(state, "potential", &NetworkState::potential);
  def_array(state, "input", &NetworkState::input);
  def_array(state, "weighted_input", &NetworkState::weighted_input);
  def_array(state, "ready_at", &NetworkState::ready_at);
  def_array(state, "spike_counts", &NetworkState::spike_counts);
  def_array(state, "recent", &NetworkState::recent);
  def_array(state, "threshold", &NetworkState::threshold);
  def_array(state, "regulated_counts", &NetworkState::regulated_counts);
  def_array(state, "window_counts", &NetworkState::window_counts);
  def_array(state, "died_at", &NetworkState::died_at);
  def_array(state, "flight_offsets",
            [](const NetworkState& s) -> auto& { return s.in_flight.offsets; });
  def_array(state, "flight_units",
            [](const NetworkState& s) -> auto& { return s.in_flight.targets; });
}

}  // namespace

py::array_t<std::int64_t> to_table(const std::vector<SynapseEvent>& events) {
  std::vector<std::int64_t> cells(3 * events.size());
  auto cell = cells.begin();
  for (const auto& [step, source, target] : events) {
    *cell++ = step;
    *cell++ = source;
    *cell++ = target;
  }
  return to_array(std::move(cells)).reshape({-1, 3});
}

void bind_records(py::module_& module) {
  bind_synapses(module);
  bind_stimulus(module);
  bind_stretch(module);
  bind_tally(module);
  bind_rule_memory(module);
  bind_state(module);
}

}  // namespace stdpnet
