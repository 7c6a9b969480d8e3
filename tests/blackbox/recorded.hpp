#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/blackbox/model/product_mdp.hpp"
#include "assay/language/property.hpp"
#include "assay/learn/learner.hpp"
#include "support/runs.hpp"

namespace assay::blackbox {

inline Query query_of(const std::string& property) {
  return Query(parse_property(property));
}

/// Runs that start with "ok", written out as in a log.
class Recorded : public testing::Test {
 protected:
  void add(const std::string& run, int times = 1) {
    for (int time = 0; time < times; ++time) learner.add(run_of(run, alphabet));
  }

  /// A run in which each letter is an input, and all goes well.
  void add_quiet(std::string_view letters, int times = 1) {
    std::string run = "ok";
    for (const char letter : letters) run += std::string{',', letter} + ",ok";
    add(run, times);
  }

  /// The hypothesis that merges everything.
  Hypothesis one_state() {
    const std::size_t outputs = alphabet.outputs.size();
    std::vector<std::uint64_t> counts(alphabet.inputs.size() * outputs);
    for (const Step step : learner.runs().tape()) {
      if (step.input.exists()) ++counts[step.input * outputs + step.output];
    }
    Hypothesis one{.input_count = alphabet.inputs.size(), .state_count = 1};
    one.starts = {{alphabet.outputs.find("ok"), StateId(0), learner.runs().run_count()}};
    for (const InputId input : one.inputs()) {
      Hypothesis::Row& row = one.rows.emplace_back(static_cast<std::uint32_t>(one.edges.size()));
      for (const OutputId output : alphabet.outputs.ids()) {
        const std::uint64_t count = counts[input * outputs + output];
        if (count > 0) one.edges.push_back({output, StateId(0), count});
        row.total += count;
      }
      row.last_edge = static_cast<std::uint32_t>(one.edges.size());
    }
    return one;
  }

  ProductMdp merged(const std::string& property) { return {one_state(), alphabet, query_of(property)}; }

  Alphabet alphabet;
  Learner learner{alphabet};
  Random random{1};
};

}  // namespace assay::blackbox
