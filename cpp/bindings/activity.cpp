#include "activity/counts.hpp"
#include "activity/intervals.hpp"
#include "activity/lags.hpp"
#include "activity/pieces.hpp"
#include "activity/products.hpp"
#include "bindings/bindings.hpp"

namespace stdpnet {
namespace {

using Indices = Array<std::int64_t>;

Bins as_bins(const Indices& begins, const Indices& ends, const Array<Unit>& units) {
  return {to_span(begins), to_span(ends), to_span(units)};
}

// A getter for one of a tally's sums, by unit.
template <class Tally, class T>
auto by_unit(T Tally::Sums::* sum) {
  return [sum](const Tally& tally) {
    std::vector<T> values;
    for (const auto& own : tally.sums()) values.push_back(own.*sum);
    return to_array(std::move(values));
  };
}

void bind_pieces(py::module_& module) {
  module.def(
      "count_before",
      [](const Array<double>& times, const Array<double>& edges) {
        return to_array(without_gil([&] { return count_before(to_span(times), to_span(edges)); }));
      },
      "times"_a, "edges"_a);
  module.def(
      "find_chosen",
      [](const Array<Unit>& units, const Array<bool>& is_chosen) {
        return to_array(
            without_gil([&] { return find_chosen(to_span(units), to_span(is_chosen)); }));
      },
      "units"_a, "is_chosen"_a);
}

void bind_intervals(py::module_& module) {
  using Sums = IntervalTally::Sums;
  const auto getter = by_unit<IntervalTally, double>;
  py::class_<IntervalTally>(module, "IntervalTally")
      .def(py::init([](std::size_t units, const Array<double>& stretch_starts, double width,
                       double lead, std::size_t bins) {
             return IntervalTally(units, to_vector(stretch_starts), width, lead, bins);
           }),
           py::kw_only(), "units"_a, "stretch_starts"_a, "width"_a, "lead"_a, "bins"_a)
      .def(
          "add",
          [](IntervalTally& tally, const Array<double>& times, const Array<Unit>& units) {
            without_gil([&] { tally.add(to_span(times), to_span(units)); });
          },
          "times"_a, "units"_a)
      .def_property_readonly("spikes", getter(&Sums::spikes))
      .def_property_readonly("intervals", getter(&Sums::intervals))
      .def_property_readonly("first", getter(&Sums::first))
      .def_property_readonly("deviations", getter(&Sums::deviations))
      .def_property_readonly("squared_deviations", getter(&Sums::squared_deviations))
      .def_property_readonly("pairs", getter(&Sums::pairs))
      .def_property_readonly("contrasts", getter(&Sums::contrasts))
      .def_property_readonly("squared_contrasts", getter(&Sums::squared_contrasts))
      .def_property_readonly("histogram", [](const IntervalTally& tally) {
        return to_array(std::vector(tally.histogram()));
      });
}

void bind_counts(py::module_& module) {
  py::class_<CountTally>(module, "CountTally")
      .def(py::init<std::size_t>(), "units"_a)
      .def(
          "add",
          [](CountTally& tally, const Indices& begins, const Indices& ends,
             const Array<Unit>& units) {
            return to_array(without_gil([&] { return tally.add(as_bins(begins, ends, units)); }));
          },
          "begins"_a, "ends"_a, "units"_a)
      .def_property_readonly("spikes", by_unit<CountTally>(&CountTally::Sums::spikes))
      .def_property_readonly("squares", by_unit<CountTally>(&CountTally::Sums::squares));
  module.def(
      "weigh_bins",
      [](const Indices& begins, const Indices& ends, const Array<Unit>& units,
         const Array<double>& weights) {
        return to_array(without_gil(
            [&] { return weigh_bins(as_bins(begins, ends, units), to_span(weights)); }));
      },
      "begins"_a, "ends"_a, "units"_a, "weights"_a);
}

void bind_products(py::module_& module) {
  py::class_<ProductTally>(module, "ProductTally")
      .def(py::init<std::size_t>(), "units"_a)
      .def(
          "add",
          [](ProductTally& tally, const Indices& begins, const Indices& ends,
             const Array<Unit>& units) {
            without_gil([&] { tally.add(as_bins(begins, ends, units)); });
          },
          "begins"_a, "ends"_a, "units"_a)
      .def("take", [](ProductTally& tally) { return to_array(tally.take()); });
}

void bind_lags(py::module_& module) {
  module.def(
      "correlate_counts",
      [](const Array<double>& earlier, const Array<double>& later) {
        return to_array(
            without_gil([&] { return correlate_counts(to_span(earlier), to_span(later)); }));
      },
      "earlier"_a, "later"_a);
  py::class_<OwnLagTally>(module, "OwnLagTally")
      .def(py::init<std::size_t, std::size_t>(), py::kw_only(), "units"_a, "longest_lag"_a)
      .def(
          "add",
          [](OwnLagTally& tally, const Indices& begins, const Indices& ends,
             const Array<Unit>& units, const Indices& places) {
            without_gil([&] { tally.add(as_bins(begins, ends, units), to_span(places)); });
          },
          "begins"_a, "ends"_a, "units"_a, "places"_a)
      .def_property_readonly(
          "pairs", [](const OwnLagTally& tally) { return to_array(std::vector(tally.pairs())); });
}

}  // namespace

void bind_activity(py::module_& module) {
  bind_pieces(module);
  bind_intervals(module);
  bind_counts(module);
  bind_products(module);
  bind_lags(module);
}

}  // namespace stdpnet
