#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <span>
#include <vector>

namespace stdpnet {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
std::span<const T> to_span(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// Hands the vector's memory to NumPy without a copy.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* held) { delete static_cast<std::vector<T>*>(held); });
  const std::vector<T>& held = *owned.release();
  return py::array_t<T>(static_cast<py::ssize_t>(held.size()), held.data(), owner);
}

struct SynapseEvent;

// One row of (step, source, target) each.
py::array_t<std::int64_t> to_table(const std::vector<SynapseEvent>& events);

template <class Job>
auto without_gil(Job job) {
  const py::gil_scoped_release released;
  return job();
}

void bind_random(py::module_& module);
void bind_records(py::module_& module);
void bind_projections(py::module_& module);
void bind_model(py::module_& module);
void bind_rules(py::module_& module);
void bind_wiring(py::module_& module);
void bind_engine(py::module_& module);
void bind_circuits(py::module_& module);
void bind_patterns(py::module_& module);
void bind_activity(py::module_& module);

}  // namespace stdpnet
