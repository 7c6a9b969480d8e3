#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "assay/formats/frame.hpp"
#include "assay/system/runner.hpp"

namespace assay::python {

namespace nb = nanobind;

/// Turns a `KeyboardInterrupt` into a wish to stop, so that a campaign still concludes. For one thread.
class Interruption {
 public:
  /// Calls `body` with the GIL.
  template <class Body>
  void guard(const Body& body) {
    const nb::gil_scoped_acquire gil;
    try {
      body();
    } catch (const nb::python_error& error) {
      if (happened_ || !error.matches(PyExc_KeyboardInterrupt)) throw;
      happened_ = true;
    }
  }

  bool happened() const { return happened_; }

 private:
  bool happened_ = false;
};

/// Forwards to a Python object with the methods of `Runner`. Both arguments must outlive it.
std::shared_ptr<Runner> python_runner(nb::handle runner, Interruption& interruption);

/// Reads from a Python `FrameSource`, which must outlive it.
std::shared_ptr<const Frame> python_frame(nb::handle source);

void bind_jobs(nb::module_& module);
void bind_findings(nb::module_& module);

}  // namespace assay::python
