#pragma once

#include <optional>
#include <vector>

#include "assay/mdp/solver/problem.hpp"

namespace assay {

/// The rates among some states of a continuous-time chain. A run that leaves them is worth nothing more.
struct Generator {
  Mdp rates;                     ///< One choice for each state, with no loop.
  std::vector<double> outwards;  ///< By state: the sum of its rates to the states that are left out.

  std::size_t size() const { return outwards.size(); }
  long double leaving(std::size_t state) const {
    long double sum = outwards[state];
    for (const std::size_t transition : rates.transitions(ChoiceId(state)))
      sum += rates.probability[transition];
    return sum;
  }
};

/// The expectation of a number, which is not negative, that each state has.
struct Expectation {
  enum class Over { the_end, the_whole_time };

  std::vector<double> worth;
  Over over = Over::the_end;
  double duration = 0;
  std::vector<StateId> from;
  double precision = 0;
};

/// For each state in `from`.
std::vector<Bounds> expect(const Generator& generator, Expectation expectation);

// The two methods of `expect`. They take worths of at most 1, and a `rate` above each state's `leaving`.

/// Step by step (Jensen, 1953). Nothing if that takes more than `most_steps`.
std::optional<std::vector<Bounds>> expect_by_steps(const Generator& generator, const Expectation& expectation,
                                                   double rate, double most_steps);
/// By squaring a dense matrix, whose cost grows only with the logarithm of the time.
std::vector<Bounds> expect_by_squaring(const Generator& generator, const Expectation& expectation,
                                       double rate);

}  // namespace assay
