#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "assay/formats/traces.hpp"
#include "assay/formats/traces/rows.hpp"

namespace assay {

/// What the readers have read, end to end and in an alphabet of its own.
struct RunTape {
  struct Place {
    std::uint32_t origin = 0;
    std::uint32_t line = 0;
  };

  /// Starts a run, on a line of the latest origin.
  void start(OutputId initial, std::size_t line);
  /// Where `time` is among the measures. If it is new, earlier steps lack it.
  std::size_t add_time_measure();

  void add_inputs(Alphabet& to) const;
  void pass_on(Alphabet& to, const std::function<void(const Run&)>& consume) &&;

  Alphabet alphabet;
  std::vector<Origin> origins;
  std::vector<Step> tape;        ///< A step without an input starts a run.
  std::vector<double> measured;  ///< By position on the tape, then measure.
  std::vector<Place> places;     ///< By run.
  std::string period;
};

}  // namespace assay
