#pragma once

#include <functional>
#include <memory>

#include "assay/campaign/inquiry.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Under a workload, a system is a Markov chain. This shows it so to an inquiry that works on a model: with
/// one input, which stands for a draw from the workload.
class SingleInputView {
 public:
  using MakeInquiry = std::function<std::unique_ptr<Inquiry>(const Alphabet&)>;

  /// `alphabet` must outlive it.
  SingleInputView(const Alphabet& alphabet, const MakeInquiry& make_inquiry);
  SingleInputView(const SingleInputView&) = delete;
  SingleInputView& operator=(const SingleInputView&) = delete;

  /// A run that the workload made.
  void observe(RunView run, bool halts, std::span<const Stake> stakes);
  /// Its experiments are to be given the workload.
  Inquiry& inquiry() const { return *inquiry_; }

 private:
  const Alphabet& alphabet_;
  Alphabet own_;
  std::unique_ptr<Inquiry> inquiry_;
};

}  // namespace assay
