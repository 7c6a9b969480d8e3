#include <shared_mutex>

#include "assay/formats/strategies.hpp"
#include "assay/system/job_queue.hpp"
#include "bindings.hpp"

namespace assay::python {
namespace {

/// Calls a Python `Driver`. The GIL is held throughout a run, and Python passes it round as usual.
class DrivenSystem final : public System {
 public:
  explicit DrivenSystem(nb::handle driver) : driver_(driver), step_(driver.attr("step")) {}

  std::vector<std::string> inputs() override {
    return nb::cast<std::vector<std::string>>(driver_.attr("inputs")());
  }
  std::string_view reset() override { return keep(driver_.attr("reset")(seed_)); }
  std::string_view step(std::string_view input) override {
    return keep(step_(nb::str(input.data(), input.size())));
  }
  void seed(std::uint64_t seed) override { seed_ = seed; }

 private:
  std::string_view keep(nb::object output) {
    output_ = std::move(output);
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(output_.ptr(), &size);
    if (text == nullptr) throw nb::python_error();
    return {text, static_cast<std::size_t>(size)};
  }

  nb::handle driver_;
  nb::object step_;
  nb::object output_;
  std::uint64_t seed_ = 0;
};

/// The Python exception that killed a run, or None. Ctrl-C is no death, so that goes on its way.
nb::object cause_of_death(const Transcript& transcript, nb::handle driver) {
  if (!transcript.failure) return nb::none();
  try {
    std::rethrow_exception(transcript.failure);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) throw;
    driver.attr("note_death")();
    return error.value().attr("with_traceback")(error.traceback());
  } catch (const SystemError& error) {
    driver.attr("note_death")();
    return nb::module_::import_("assay._errors").attr("SystemFailure")(error.what());
  }
}

std::exception_ptr as_thrown(nb::handle error) {
  PyErr_SetObject(error.type().ptr(), error.ptr());
  return std::make_exception_ptr(nb::python_error());
}

/// A campaign's queue, for Python's threads. They may outlive it, and then find it closed.
class Jobs {
 public:
  explicit Jobs(JobQueue& queue) : queue_(&queue), stop_(queue.stop_token()) {}

  std::optional<Job> take(bool wait) {
    std::optional<Job> job;
    with_queue([&](JobQueue& queue) { job = wait ? queue.take() : queue.try_take(); });
    return job;
  }

  void carry_out(const Job& job, nb::handle driver) {
    DrivenSystem system(driver);
    Transcript transcript = seed_and_play(job.experiment, system, stop_);
    cause_of_death(transcript, driver);
    transcript.instance = nb::cast<std::optional<std::size_t>>(driver.attr("instance"));
    hand_in(job, std::move(transcript));
  }

  void deliver(const Job& job, const std::vector<std::size_t>& inputs, std::vector<std::string> outputs,
               nb::handle failure, std::optional<std::size_t> instance) {
    hand_in(job, {{inputs.begin(), inputs.end()},
                  std::move(outputs),
                  failure.is_none() ? nullptr : as_thrown(failure),
                  instance});
  }

  void fail(nb::handle error) {
    const std::exception_ptr thrown = as_thrown(error);
    with_queue([&](JobQueue& queue) { queue.fail(thrown); });
  }

  bool has_failed() {
    bool result = false;
    with_queue([&](JobQueue& queue) { result = queue.failure() != nullptr; });
    return result;
  }

  /// Call it without the GIL, once the queue is closed.
  void detach() {
    const std::scoped_lock lock(mutex_);
    queue_ = nullptr;
  }

 private:
  void hand_in(const Job& job, Transcript transcript) {
    with_queue([&](JobQueue& queue) { queue.deliver(job, std::move(transcript)); });
  }

  template <class Use>
  void with_queue(const Use& use) {
    const nb::gil_scoped_release released;
    const std::shared_lock lock(mutex_);
    if (queue_ != nullptr) use(*queue_);
  }

  std::shared_mutex mutex_;
  JobQueue* queue_;
  std::stop_token stop_;
};

class PythonRunner final : public Runner {
 public:
  PythonRunner(nb::handle runner, Interruption& interruption)
      : runner_(runner), interruption_(interruption) {}

  std::vector<std::string> inputs() override {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::vector<std::string>>(runner_.attr("inputs")());
  }

  std::size_t instances() const override { return instances_; }

  void start(JobQueue& queue) override {
    const nb::gil_scoped_acquire gil;
    auto jobs = std::make_unique<Jobs>(queue);
    shared_jobs_ = nb::cast(jobs.get(), nb::rv_policy::take_ownership);
    jobs_ = jobs.release();
    instances_ = nb::cast<std::size_t>(runner_.attr("start")(shared_jobs_));
  }

  bool lend_thread() override {
    bool has_worked = false;
    if (!interruption_.happened())
      interruption_.guard([&] { has_worked = nb::cast<bool>(runner_.attr("lend_thread")()); });
    return has_worked;
  }

  void finish() override {
    try {
      interruption_.guard([&] { runner_.attr("finish")(); });
    } catch (...) {
      jobs_->detach();
      throw;
    }
    jobs_->detach();
  }

 private:
  nb::handle runner_;
  Interruption& interruption_;
  std::size_t instances_ = 1;
  nb::object shared_jobs_;  ///< Owns `jobs_`.
  Jobs* jobs_ = nullptr;
};

std::string pack_batch(const std::vector<Job>& jobs) {
  std::vector<Experiment> experiments;
  experiments.reserve(jobs.size());
  for (const Job& job : jobs) experiments.push_back(job.experiment);
  return experiments_json(experiments);
}

std::vector<Experiment> unpack_batch(const std::string& text) {
  return parse_experiments(std::make_shared<const Source>("batch", text));
}

nb::object play_experiment(const Experiment& experiment, nb::handle driver) {
  DrivenSystem system(driver);
  const Transcript transcript = seed_and_play(experiment, system);
  return nb::make_tuple(std::vector<std::size_t>(transcript.inputs.begin(), transcript.inputs.end()),
                        transcript.outputs, cause_of_death(transcript, driver));
}

}  // namespace

std::shared_ptr<Runner> python_runner(nb::handle runner, Interruption& interruption) {
  return std::make_shared<PythonRunner>(runner, interruption);
}

void bind_jobs(nb::module_& module) {
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  const nb::class_<Job> job(module, "Job");
  const nb::class_<Experiment> experiment(module, "Experiment");
  nb::class_<Jobs>(module, "Jobs")
      .def("take", &Jobs::take, nb::arg("wait"))
      .def("carry_out", &Jobs::carry_out)
      .def("deliver", &Jobs::deliver, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def("has_failed", &Jobs::has_failed)
      .def("fail", &Jobs::fail);
  module.def("pack_batch", pack_batch, WithoutGil());
  module.def("unpack_batch", unpack_batch, WithoutGil());
  module.def("play", play_experiment);
}

}  // namespace assay::python
