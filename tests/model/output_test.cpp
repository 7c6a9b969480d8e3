#include "assay/model/output.hpp"

#include <gtest/gtest.h>

#include "assay/base/error.hpp"

namespace assay {
namespace {

TEST(Output, LabelsAreWholePropositions) {
  EXPECT_TRUE(shows_label("timeout & queue=3", "timeout"));
  EXPECT_FALSE(shows_label("not_lost&queue=3", "lost"));
}

TEST(Output, VariablesAreNumbers) {
  EXPECT_EQ(shown_number("timeout&queue=3", "queue"), 3);
  EXPECT_EQ(shown_number("up=true", "up"), 1);
  EXPECT_EQ(shown_number("queue=3rd", "queue"), std::nullopt);
}

TEST(Output, ATrueVariableIsALabel) {
  EXPECT_TRUE(shows_label("queue=3&lost = True", "lost"));
  EXPECT_FALSE(shows_label("lost=false", "lost"));
  EXPECT_FALSE(shows_label("queue=1", "queue"));
}

TEST(Output, AValueThatAPropertyReadsIsANumberOrAnError) {
  EXPECT_EQ(read_number("ok&wait=+7.5", "wait"), 7.5);
  EXPECT_GT(read_number("wait=Infinity", "wait"), 1e308);
  EXPECT_LT(read_number("wait=-inf", "wait"), -1e308);
  EXPECT_EQ(read_number("ok&mode=idle", "wait"), std::nullopt);
  for (const char* output : {"wait=7s", "wait=None", "wait=NaN", "wait=", "wait=7,5", "wait=1&wait=70"})
    EXPECT_THROW(read_number(output, "wait"), InputError) << output;
}

TEST(InputError, CountsColumnsInCharacters) {
  const auto source = std::make_shared<Source>("m.prism", "mdp\r\né = ?;\r\n");
  EXPECT_STREQ(InputError({source, 10}, "no value").what(), "m.prism:2:5: no value\n  é = ?;\n      ^");
}

}  // namespace
}  // namespace assay
