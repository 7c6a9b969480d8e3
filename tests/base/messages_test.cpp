#include "assay/base/messages.hpp"

#include <gtest/gtest.h>

namespace assay {
namespace {

TEST(OptionNames, AreSpelledForTheCommandLine) {
  EXPECT_EQ(with_options_spelled("raise [[--budget]], or give [[--merge hoeffding]]."),
            "raise --budget, or give --merge hoeffding.");
}

TEST(OptionNames, OnlyMarkedOnesAreRespelled) {
  const auto keyword = [](std::string_view name, std::string_view value) {
    return std::string(name) + "=<" + std::string(value) + '>';
  };
  EXPECT_EQ(with_options_spelled("the output --budget [[x]] needs [[--reward [send]]] [[--open", keyword),
            "the output --budget [[x]] needs reward=<[send]> [[--open");
}

}  // namespace
}  // namespace assay
