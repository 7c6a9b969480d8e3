#include "assay/system/runner.hpp"

#include <thread>
#include <utility>

#include "assay/system/job_queue.hpp"

namespace assay {
namespace {

void carry_out(const Job& job, System& system, std::size_t instance, JobQueue& queue) {
  try {
    Transcript transcript = seed_and_play(job.experiment, system, queue.stop_token());
    transcript.instance = instance;
    queue.deliver(job, std::move(transcript));
  } catch (...) {
    queue.fail(std::current_exception());
  }
}

class DirectRunner final : public Runner {
 public:
  explicit DirectRunner(std::unique_ptr<System> system) : system_(std::move(system)) {}

  std::vector<std::string> inputs() override { return system_->inputs(); }
  std::size_t instances() const override { return 1; }
  void start(JobQueue& queue) override { queue_ = &queue; }
  void finish() override { queue_ = nullptr; }

  bool lend_thread() override {
    const std::optional<Job> job = queue_->try_take();
    if (job) carry_out(*job, *system_, 0, *queue_);
    return job.has_value();
  }

 private:
  std::unique_ptr<System> system_;
  JobQueue* queue_ = nullptr;
};

class ThreadedRunner final : public Runner {
 public:
  explicit ThreadedRunner(std::vector<std::unique_ptr<System>> systems) : systems_(std::move(systems)) {}

  std::vector<std::string> inputs() override { return systems_.front()->inputs(); }
  std::size_t instances() const override { return systems_.size(); }
  void finish() override { threads_.clear(); }

  void start(JobQueue& queue) override {
    for (std::size_t index = 0; index < systems_.size(); ++index) {
      threads_.emplace_back([&queue, &system = systems_[index], index] {
        while (const std::optional<Job> job = queue.take()) carry_out(*job, *system, index, queue);
        // Here, so that systems that are slow to shut down do so side by side.
        system.reset();
      });
    }
  }

 private:
  std::vector<std::unique_ptr<System>> systems_;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Runner> direct_runner(std::unique_ptr<System> system) {
  return std::make_unique<DirectRunner>(std::move(system));
}

std::unique_ptr<Runner> threaded_runner(std::vector<std::unique_ptr<System>> systems) {
  return std::make_unique<ThreadedRunner>(std::move(systems));
}

}  // namespace assay
