#include "assay/model/measure.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "assay/base/error.hpp"

namespace assay {
namespace {

const std::vector<Measure> ms_and_gain = parse_measures(std::vector<std::string>{"ms", "gain = -1..1"});

TEST(Measurements, AreSplitOffAndPutBack) {
  std::vector<double> measured;
  std::string rest;
  EXPECT_EQ(split_measurements("gain=-0.5 & ok&queue=3&ms=12.25", ms_and_gain, measured, rest), "ok&queue=3");
  EXPECT_EQ(measured, std::vector({12.25, -0.5}));
  EXPECT_EQ(with_measurements("ok", ms_and_gain, measured), "ok&ms=12.25&gain=-0.5");
  EXPECT_EQ(split_measurements("ms=3&gain=None", ms_and_gain, measured, rest), "&");
  EXPECT_EQ(measured[2], 3);
  EXPECT_TRUE(std::isnan(measured[3]));
}

TEST(Measurements, MustBeNumbersInTheirRange) {
  std::vector<double> measured;
  std::string rest;
  for (const char* output : {"ok&ms=12ms", "ms=1&ms=2", "ms=inf"})
    EXPECT_THROW(require_split(split_measurements(output, ms_and_gain, measured, rest), ms_and_gain),
                 InputError);
  EXPECT_NO_THROW(require_in_range(std::vector<double>{-5, 1, 3, NAN}, ms_and_gain));
  EXPECT_THROW(require_in_range(std::vector<double>{0, 0, 3, 1.5}, ms_and_gain), InputError);
  for (const std::string text : {"ms=5", "ms=3..1", "=0..1"})
    EXPECT_THROW(parse_measures({&text, 1}), InputError);
}

}  // namespace
}  // namespace assay
