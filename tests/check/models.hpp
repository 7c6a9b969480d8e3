#pragma once

#include <limits>
#include <string>

#include "assay/formats/models/syntaxes.hpp"
#include "assay/language/build.hpp"

namespace assay {

inline constexpr double infinite = std::numeric_limits<double>::infinity();

inline Model prism_model(const std::string& text) {
  return build_model({"test.prism", text}, {});
}

inline Model dot_model(const std::string& body) {
  return parse_dot(std::make_shared<const Source>("test.dot", "digraph test {" + body + "}"));
}

/// `safe` wins a step later than `rush`, and is less likely to lose.
inline constexpr auto race = R"(
  mdp
  module race
    s : [0..3];
    [rush] s=0 -> 0.6:(s'=2) + 0.4:(s'=3);
    [safe] s=0 -> 0.9:(s'=1) + 0.1:(s'=3);
    [wait] s<2 -> true;
    [safe] s=1 -> (s'=2);
  endmodule
  label "won" = s=2;
  label "lost" = s=3;
  rewards "time" s<2 : 1; endrewards
  rewards "fuel" [rush] true : 5; [safe] true : 2; endrewards
)";

}  // namespace assay
