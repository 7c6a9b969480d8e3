#include <gtest/gtest.h>

#include <cmath>
#include <deque>

#include "assay/base/error.hpp"
#include "assay/system/protocol.hpp"
#include "assay/system/simulator.hpp"

namespace assay {
namespace {

/// Hands out prepared pieces of bytes, and then stays silent or hangs up.
class Script final : public Connection {
 public:
  Script(std::deque<std::string> pieces, std::string& sent, bool hangs_up)
      : pieces_(std::move(pieces)), sent_(sent), hangs_up_(hangs_up) {}

  bool send(std::string_view bytes) override {
    sent_ += bytes;
    return true;
  }

  bool receive(std::string& bytes, std::chrono::milliseconds /*wait*/) override {
    if (pieces_.empty()) return !hangs_up_;
    bytes += pieces_.front();
    pieces_.pop_front();
    return true;
  }

  std::string abandon() override { return "\nlast words"; }

 private:
  std::deque<std::string> pieces_;
  std::string& sent_;
  bool hangs_up_;
};

class Protocol : public testing::Test {
 protected:
  std::unique_ptr<System> replying(std::deque<std::string> pieces, bool hangs_up = false) {
    const auto connect = [this, hangs_up, pieces = std::move(pieces)](bool /*is_restart*/) {
      return std::make_unique<Script>(pieces, sent, hangs_up);
    };
    return protocol_system(connect, "the system", {std::chrono::milliseconds(20)});
  }

  std::string fault_of_reset(std::deque<std::string> pieces, bool hangs_up = false) {
    try {
      replying(std::move(pieces), hangs_up)->reset();
    } catch (const SystemError& error) {
      return error.what();
    }
    return "none";
  }

  std::string sent;
};

TEST_F(Protocol, JoinsPiecesAndDropsLineEnds) {
  const auto system =
      replying({"\xEF\xBB\xBFsend, GET /a,\r\n", "id", "", "le\r", "\n", "!disabled\n", "!important\n"});
  EXPECT_EQ(system->inputs(), (std::vector<std::string>{"send", "GET /a"}));
  EXPECT_EQ(system->reset(), "idle");
  EXPECT_EQ(system->step("GET /a"), disabled_reply);
  EXPECT_EQ(system->step("send"), "!important");
  EXPECT_EQ(sent, "inputs\nreset\nstep GET /a\nstep send\n");
}

TEST_F(Protocol, NamesTheFaultAndTheRequest) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {fault_of_reset({}, true), "ended without a reply"},
      {fault_of_reset({}), "flush"},
      {fault_of_reset({"idle"}), "no newline"},
      {fault_of_reset({"!error disk full\n"}), "disk full"},
      {fault_of_reset({" !Error: no route\n"}), "no route"},
      {fault_of_reset({"\n"}), "empty line"},
      {fault_of_reset({"debug\nidle\n"}), "`debug`, then `idle`"},
      {fault_of_reset({"caf\xE9\n"}), "not UTF-8"},
      {fault_of_reset({"!disabled\n"}), "only a step"},
      {fault_of_reset({std::string(2'000'000, 'x')}), "megabyte"}};
  for (const auto& [message, expected] : cases) {
    EXPECT_TRUE(message.contains(expected) && message.contains("`reset`") && message.contains("last words"))
        << message;
  }
}

/// It starts `up` three times in four. `flip` takes `up` to `down` with probability 0.3; `down` has no input.
std::shared_ptr<const Model> coin() {
  Model model;
  const InputId flip = model.alphabet.inputs.intern("flip");
  model.output = {model.alphabet.outputs.intern("up"), model.alphabet.outputs.intern("down")};
  model.input = {flip, InputId()};
  model.starts = {{StateId(0), 0.75}, {StateId(1), 0.25}};
  model.mdp.add_transition(StateId(0), 0.7);
  for (const double chance : {0.3, 1.0}) {
    model.mdp.add_transition(StateId(1), chance);
    model.mdp.end_choice();
    model.mdp.end_state();
  }
  return std::make_shared<const Model>(std::move(model));
}

TEST(Simulator, FollowsTheProbabilities) {
  const auto system = simulator(coin(), Random(1));
  constexpr double runs = 10'000;
  double ups = 0;
  double falls = 0;
  for (int run = 0; run < runs; ++run) {
    if (system->reset() == "down") {
      ASSERT_EQ(system->step("flip"), disabled_reply);
      continue;
    }
    ASSERT_EQ(system->step("other"), disabled_reply);
    ++ups;
    falls += system->step("flip") == "down" ? 1 : 0;
  }
  EXPECT_NEAR(ups / runs, 0.75, 2 / std::sqrt(runs));
  EXPECT_NEAR(falls / ups, 0.3, 2 / std::sqrt(ups));
}

TEST(Simulator, AnswersRequests) {
  const auto system = simulator(coin(), Random(1));
  EXPECT_EQ(answer(*system, "inputs\r"), "flip");
  EXPECT_EQ(answer(*system, "step other"), disabled_reply);
  EXPECT_TRUE(answer(*system, "flip").starts_with("!error "));
}

}  // namespace
}  // namespace assay
