#include <fmt/format.h>

#include <set>

#include "assay/base/text.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/model/output.hpp"
#include "support/mutator.hpp"
#include "support/scratch.hpp"

namespace assay {
namespace {

using Facts = std::set<std::string>;

/// All that a model means, whatever the order of its states. Their outputs must tell them apart.
Facts facts_of(const Model& model) {
  Facts facts;
  const auto name = [&](StateId state) {
    return output_text(model, state) + (state == model.unknown ? "?" : "");
  };
  for (const auto& [state, chance] : model.starts) {
    facts.insert(fmt::format("start {} {}", name(state), model.starts_are_alternatives ? -1 : chance));
  }
  for (const StateId state : model.mdp.states()) {
    for (const ChoiceId choice : model.mdp.choices(state)) {
      const std::string row =
          name(state) + ' ' +
          (model.input[choice].exists() ? model.alphabet.inputs[model.input[choice]] : "stuck");
      for (const std::size_t at : model.mdp.transitions(choice)) {
        facts.insert(fmt::format("{} {} {}{}", row, name(model.mdp.target[at]), model.mdp.probability[at],
                                 model.counts.empty() ? "" : fmt::format(" x{}", model.counts[at])));
      }
      for (const auto& [structure, of_state, of_choice] : model.rewards) {
        facts.insert(fmt::format("{} earns {} {} {}", row, structure, of_state.empty() ? 0 : of_state[state],
                                 of_choice.empty() ? 0 : of_choice[choice]));
      }
    }
  }
  return facts;
}

Model dot(std::string_view text) {
  return parse_dot(source_of(text));
}
Model drn(std::string_view text) {
  return parse_drn(source_of(text));
}
Model prism(std::string_view text) {
  return parse_prism(source_of(text), {});
}

std::vector<Model> round_trips(const Model& model) {
  return {dot(dot_text(model)), drn(drn_text(model)), prism(prism_text(model))};
}

const std::string mdp_dot = R"(digraph g {
q0 [shape="circle",label="idle"];
q1 [shape="circle",label="ok__n=1"];
q0->q1 [label="a:b:2.5E-1"];
q0->q0 [label="a:b:0.5"];
q0->q0 [label="a:b:0.25"];
__start0 [label="" shape="none"];
__start0 -> q0  [label=""];
})";

const std::string mdp_drn = R"(// Exported by storm
@type: MDP
@parameters

@reward_models
time
@nr_states
2
@nr_choices
3
@model
state 0 [1] init "a b"
//[x=0]
	action go [0]
		0 : 1/4
		1 : 0.75
	action go [2.5]
		1 : 1
state 1 [0] done
	action __NOLABEL__ [0]
		1 : 1
)";

/// A learned model with a random start, an untried input, and every awkward symbol.
Model awkward_model() {
  Model model;
  const std::size_t count = std::size(awkward_symbols);
  model.unknown = StateId(count);
  const auto add = [&](std::size_t to, double chance, std::uint64_t seen) {
    model.mdp.add_transition(StateId(to), chance);
    model.counts.push_back(seen);
  };
  const auto end_choice = [&](InputId input) {
    model.mdp.end_choice();
    model.input.push_back(input);
  };
  for (const std::string_view symbol : awkward_symbols) model.alphabet.inputs.intern(symbol);
  for (std::size_t state = 0; state < count; ++state) {
    model.output.push_back(model.alphabet.outputs.intern(awkward_symbols[state]));
    add((state + 1) % count, 1.0 / 3, state + 1);
    add(state, 2.0 / 3, 2 * state + 2);
    end_choice(InputId(state));
    add(count, 1, 0);
    end_choice(InputId((state + 1) % count));
    model.mdp.end_state();
  }
  model.output.push_back(model.alphabet.outputs.intern("unknown"));
  add(count, 1, 0);
  end_choice(InputId());
  model.mdp.end_state();
  model.alphabet.inputs.intern("never enabled");
  model.labels["never seen"] = StateSet(count + 1);
  model.starts = {{StateId(2), 0.25}, {StateId(5), 0.75}};
  return model;
}

TEST(Dot, ReadsEachOfTheFormsOfAalpyAndJalergia) {
  EXPECT_EQ(facts_of(dot(mdp_dot)),
            (Facts{"start idle 1", "idle a:b idle 0.75", "idle a:b ok&n=1 0.25", "ok&n=1 stuck ok&n=1 1"}));
  const Model chain = dot(replaced(mdp_dot, "a:b:", ""));
  EXPECT_TRUE(chain.is_chain);
  EXPECT_TRUE(
      facts_of(dot(R"(digraph { __start0 -> up; up -> down [label="x:1"] })")).contains("up x down 1"));
  EXPECT_TRUE(facts_of(chain).contains("idle tick idle 0.75"));
  EXPECT_TRUE(facts_of(dot(replaced(mdp_dot, "a:b:", "GET /a:"))).contains("idle GET /a idle 0.75"));
  EXPECT_EQ(
      facts_of(dot(
          R"(digraph { s [label=s]; s -> s [label="x/a:0.5"]; s -> s [label="x/b:0.5"]; __start0 -> s })")),
      (Facts{"start & 1", "& x a 0.5", "& x b 0.5", "a x a 0.5", "a x b 0.5", "b x a 0.5", "b x b 0.5"}));
  EXPECT_EQ(facts_of(dot(R"(digraph { s -> s [label="x / a"]; __start0 -> s })")),
            (Facts{"start & 1", "& x a 1", "a x a 1"}));
}

TEST(Dot, TakesNoFractionForTheSlashOfAMealyMachine) {
  EXPECT_EQ(
      facts_of(dot(R"(digraph { up -> down [label="x:1/4"]; up -> up [label="x:3/4"]; __start0 -> up })")),
      (Facts{"start up 1", "up x down 0.25", "up x up 0.75", "down stuck down 1"}));
}

TEST(Dot, AllowsForRoundingButNotForSlips) {
  const auto thirds = [](std::string_view last) {
    return dot(fmt::format(
        R"(digraph {{ s [label=a]; s -> s [label=0.33]; s -> s [label=0.33]; s -> s [label={}]; __start0 -> s }})",
        last));
  };
  EXPECT_DOUBLE_EQ(thirds("0.33").mdp.probability[0], 1);
  EXPECT_TRUE(is_refused([&] { thirds("0.3"); }, "sum to 0.96"));
}

TEST(Dot, FaultsHaveTheirLine) {
  const auto refuses = [](std::string_view from, std::string_view to, std::string_view cause) {
    return is_refused([&] { dot(replaced(mdp_dot, from, to)); }, cause);
  };
  EXPECT_TRUE(
      refuses(":0.5", ":0.4", "file:4:1: in state q0, for the input 'a:b', the probabilities sum to 0.9"));
  EXPECT_TRUE(refuses(":0.5", ":0,5", "file:5:1: in state q0, an edge has the label"));
  EXPECT_TRUE(refuses("q0->q1", "q0=>q1", "file:4:4: not a directed graph"));
  EXPECT_TRUE(refuses("q0->q1", "q0->q2", "misspelt"));
  EXPECT_TRUE(refuses("__start0 -> ", "", "must mark the initial state"));
  EXPECT_TRUE(refuses("g {", std::string(100'000, '{'), "not a directed graph"));
}

Facts machine(std::string_view body) {
  return facts_of(dot(fmt::format("digraph {{ __start0 -> a; {} }}", body)));
}

TEST(Dot, ReadsMooreMachinesAndDfasWhateverTheirInputs) {
  for (const auto& [stay, go] :
       {std::pair("0", "1"), {"wait", "push"}, {"GET /a", "GET /b"}, {"k:1", "k:2"}}) {
    const std::string edges =
        fmt::format(R"(a->a [label="{0}"]; a->b [label="{1}"]; b->b [label="{0}"])", stay, go);
    const auto facts = [&](std::string_view first, std::string_view second) {
      return Facts{fmt::format("start {} 1", first), fmt::format("{0} {1} {0} 1", first, stay),
                   fmt::format("{} {} {} 1", first, go, second), fmt::format("{0} {1} {0} 1", second, stay)};
    };
    EXPECT_EQ(machine(R"(node [shape=record]; a [label="a|off"]; b [label="{ b | on }"];)" + edges),
              facts("off", "on"));
    if (std::string_view(stay).find_first_of("/:") != std::string_view::npos) continue;
    EXPECT_EQ(machine("b [shape=doublecircle];" + edges), facts("rejecting", "accepting"));
  }
  EXPECT_TRUE(dot("digraph { __start0 -> a; a -> b [label=1]; b -> a [label=1] }").is_chain);
  EXPECT_TRUE(is_refused([] { machine(R"(a -> a [label="go 0.5"])"); }, "expected one like"));
  EXPECT_TRUE(is_refused([] { machine("a -> a [label=go]; a -> b [label=go]"); }, "no probabilities"));
}

TEST(Dot, FindsTheSlashAndTheColonOfAMealyMachine) {
  const auto has = [](std::string_view first, std::string_view second, const std::string& fact) {
    return machine(fmt::format(R"(a -> a [label="{}"]; a -> a [label="{}"])", first, second)).contains(fact);
  };
  EXPECT_TRUE(has("get/HTTP:404", "put/HTTP:204", "& get HTTP:404 1"));
  EXPECT_TRUE(has("get/exit:0", "put/exit:1", "& put exit:1 1"));
  EXPECT_TRUE(has("GET /a / text/html", "GET /b / 404", "& GET /a text/html 1"));
  EXPECT_TRUE(has("GET /a/ok", "GET /b/gone", "& GET /b gone 1"));
  EXPECT_TRUE(has("GET /a/ok:0.5", "GET /a/gone:0.5", "& GET /a gone 0.5"));
  EXPECT_TRUE(
      machine(R"(a -> b [label="get/text/html"]; b -> a [label="get/none"])").contains("& get text/html 1"));
  EXPECT_TRUE(is_refused([] { machine(R"(a -> a [label="x/y/z"])"); }, "Put spaces round"));
  EXPECT_TRUE(is_refused([] { machine(R"(a -> a [label="x / y\nz / w"])"); }, "file:1:"));
}

TEST(Dot, KnowsTheWholeLanguage) {
  const Facts expected{"start café 1", "café go 日本&n<2 0.5", "café go café 0.5",
                       "日本&n<2 stuck 日本&n<2 1"};
  for (
      const std::string_view body :
      {R"(a [label=café]; 日本 [label="日本__n<2"]; a -> 日本 [label="go:0.5"]; a -> a [label="go:0.5"])",
       R"(a [label=<<b>caf&#233;</b>>]; b [label=<日本&amp;n&lt;2<br/>>]; a -> {a b} [label=<go:<i>0.5</i>>])",
       R"(rankdir=LR; /* a -> c */ Edge [label="go:" + "0.5"] a [label="ca\
fé"] subgraph s { node [label="日本&n<2"]; b } a:n -> a:s:w -> b // end
)"}) {
    EXPECT_EQ(machine(body), expected) << body;
  }
  EXPECT_TRUE(is_refused([] { machine("a [label=<one<br/>two>]"); }, "several lines"));
}

TEST(Drn, KeepsNamesWithTheirRewardsBesideAnUnnamedOne) {
  const auto earned = [](std::string_view names) {
    const Model model = drn(fmt::format(
        "@type: DTMC\n@reward_models\n{}\n@nr_states\n1\n@model\nstate 0 [1, 2, 3] init\naction 0\n0 : 1\n",
        names));
    std::string text;
    for (const Rewards& rewards : model.rewards)
      text += fmt::format("{}={} ", rewards.name, rewards.of_state[0]);
    return text;
  };
  EXPECT_EQ(earned(" a b "), "=1 a=2 b=3 ");
  EXPECT_EQ(earned("a  b \r"), "=2 a=1 b=3 ");
  EXPECT_EQ(earned("a b  "), "=3 a=1 b=2 ");
  EXPECT_EQ(earned("  a  b\tc"), "a=1 b=2 c=3 ");
}

TEST(Models, InFormatsThatAreNotSupportedAreRefusedByName) {
  EXPECT_TRUE(is_refused([] { read_model("m.jani"); }, "JANI is not supported"));
  EXPECT_TRUE(is_refused([] { read_model("m.TRA.gz"); }, "(.tra, .sta, .lab) are not supported"));
}

TEST(Drn, ReadsStormsFiles) {
  EXPECT_EQ(facts_of(drn(mdp_drn)), (Facts{"start a b 1", "a b go a b 0.25", "a b go done 0.75",
                                           "a b go#2 done 1", "done stuck done 1", "a b go earns time 1 0",
                                           "a b go#2 earns time 1 2.5", "done stuck earns time 0 0"}));
  const auto refuses = [](std::string_view from, std::string_view to, std::string_view cause) {
    return is_refused([&] { drn(replaced(mdp_drn, from, to)); }, cause);
  };
  EXPECT_TRUE(refuses("MDP", "POMDP", "file:2:1: assay reads MDP, DTMC"));
  EXPECT_TRUE(refuses("0.75", "0.7", "file:14:2: the probabilities sum to 0.95"));
  EXPECT_TRUE(refuses("states\n2", "states\n3", "ends after 2 of its 3 states"));
  EXPECT_TRUE(refuses("0 : 1/4", "7 : 1/4", "only 2 states"));
}

TEST(Exports, GiveBackSymbolsCountsTheSinkAndRandomStarts) {
  const Model model = awkward_model();
  for (const Model& again : round_trips(model)) {
    EXPECT_EQ(facts_of(again), facts_of(model));
    EXPECT_EQ(again.alphabet.inputs.names(), model.alphabet.inputs.names());
    EXPECT_EQ(again.mdp.state_count(), model.mdp.state_count());
    EXPECT_TRUE(again.labels.contains("never seen"));
  }
}

TEST(Exports, KeepVariablesRewardsAndAlternativeStarts) {
  for (const std::string_view type : {"mdp", "dtmc"}) {
    const Model model = prism(std::string(type) + R"(
      module m  state : [-1..2]; up : bool;
        [go] state<2 -> 0.1:(state'=state+1)&(up'=!up) + 0.9:true;
        [] state=0 -> (state'=2);
      endmodule
      init state<1 & up endinit
      label "top" = state=2;
      rewards  [go] up : 3e10;  state=1 : 0.5; endrewards
      rewards "none" false : 1; endrewards)");
    for (const Model& again : round_trips(model)) {
      EXPECT_EQ(facts_of(again), facts_of(model));
      EXPECT_EQ(again.is_chain, model.is_chain);
    }
  }
}

TEST(Exports, KeepRatesAndNegativeRewards) {
  for (const std::string_view heading :
       {"ctmc module m s : [0..2]; [go] s=1 -> 0.5:(s'=0) + 1.5:(s'=2); []",
        "ma module m s : [0..2]; [go] s=1 -> 0.25:(s'=0) + 0.75:(s'=2); <>"}) {
    const Model model = prism(std::string(heading) + R"( s=0 -> 3e10:(s'=1) + 1e10:true; endmodule
      rewards [go] true : -2; [] true : 5; s=2 : 1; endrewards)");
    for (const Model& again : {drn(drn_text(model)), prism(prism_text(model))}) {
      EXPECT_EQ(facts_of(again), facts_of(model));
      EXPECT_EQ(again.exit_rate, model.exit_rate);
      EXPECT_EQ(again.is_chain, model.is_chain);
    }
  }
}

TEST(Drn, PutsAnAutomatonsChoicesBeforeItsRates) {
  const std::string states = "\n@nr_states\n2\n@model\nstate 0 !4 init\naction 0\n0 : 1\n";
  const std::string rest = "action go\n1 : 1\nstate 1 !2\naction 0\n0 : 1\n";
  const Model model = drn("@type: Markov Automaton" + states + rest);
  EXPECT_EQ(model.exit_rate, (std::vector<double>{0, 2}));
  EXPECT_EQ(model.alphabet.inputs.names(), (std::vector<std::string>{"go", "tick"}));
  EXPECT_TRUE(is_refused([&] { drn("@type: CTMC" + states + rest); }, "file:6:1: the rates sum to 1"));
  EXPECT_TRUE(is_refused([&] { drn("@type: CTMC" + replaced(states, "!4", "!-4")); }, "not negative"));
}

TEST(Exports, OfALaterVersionOrEditedAgainstTheirNotesAreRefused) {
  const std::string text = prism_text(dot(mdp_dot));
  EXPECT_TRUE(is_refused([&] { prism(replaced(text, "version 1", "version 2")); }, "reads version 1"));
  EXPECT_TRUE(is_refused([&] { prism(replaced(text, "shows 1", "shows 7")); }, "gained states"));
  EXPECT_TRUE(is_refused([&] { prism(replaced(text, "\"idle\" = state=0", "\"idle\" = true")); },
                         "'idle' no longer agrees"));
  EXPECT_EQ(prism(text + "label \"mine\" = state=1;").labels.at("mine"), (StateSet{false, true}));
}

const std::string strategy_file = R"({
  "format": "assay strategy",
  "version": 1,
  "property": "Pmax=? [ F<=3 \"lost\" ]",
  "inputs": ["send","retry"],
  "outputs": ["idle","lost"],
  "start": {"idle":0},
  "recovery": {"lost":1},
  "memories": [
    {"id":0,"rules":[{"from_step":0,"send":["retry","send"]},{"from_step":3,"send":[]}],"next":{"retry":{"idle":0},"send":{"lost":1}}},
    {"id":1,"rules":[],"next":{}}
  ]
}
)";

TEST(Strategies, MeanWhatTheirFilesSay) {
  const Strategy strategy = parse_strategy(source_of(strategy_file));
  const MemoryId start = strategy.after_reset(strategy.alphabet.outputs.find("idle"));
  EXPECT_EQ(strategy.inputs_at(start, 2).size(), 2);
  EXPECT_TRUE(strategy.inputs_at(start, 3).empty());
  EXPECT_EQ(
      strategy.after(start, {strategy.alphabet.inputs.find("retry"), strategy.alphabet.outputs.find("idle")}),
      start);
  EXPECT_EQ(strategy_json(strategy), strategy_file);
}

TEST(Strategies, AreValidated) {
  const auto refuses = [](std::string_view from, std::string_view to, std::string_view cause) {
    return is_refused([&] { parse_strategy(source_of(replaced(strategy_file, from, to))); }, cause);
  };
  EXPECT_TRUE(refuses(": 1,", ": 3,", "has version 3"));
  EXPECT_TRUE(refuses(": 1,", ": 1", "file:4:"));
  EXPECT_TRUE(refuses(R"(["retry","send"])", R"(["Retry"])",
                      "memories/0/rules/0/send/0: 'Retry' is not among the inputs"));
  EXPECT_TRUE(refuses(R"({"lost":1}})", R"({"lost":2}})", "next/send/lost: there is no number 2"));
  EXPECT_TRUE(refuses(":3,", ":0,", "in order of from_step"));
  EXPECT_TRUE(refuses("assay strategy", "other", "not an assay strategy file"));
}

TEST(Experiments, TravelWithTheirSharedStrategy) {
  const Experiment sent{std::make_shared<Strategy>(parse_strategy(source_of(strategy_file))),
                        UINT64_MAX,
                        9,
                        0.1,
                        4,
                        {InputId(1)},
                        {{"test", 0.3}}};
  const std::string text = experiments_json(std::vector{sent, sent});
  const std::vector<Experiment> received = parse_experiments(source_of(text));
  ASSERT_EQ(received.size(), 2);
  EXPECT_EQ(received[0].strategy, received[1].strategy);
  EXPECT_EQ(received[1].seed, UINT64_MAX);
  EXPECT_EQ(experiments_json(received), text);
}

TEST(Readers, SurviveFuzzing) {
  const Model noted =
      dot(replaced(dot_text(dot(mdp_dot)), "s0 [",
                   "// assay: seen 0 a_b 0 3 1 1\n// assay: unknown 1\n// assay: earns r 2 0\ns0 ["));
  Model random_start = noted;
  random_start.starts = {{StateId(0), 0.5}, {StateId(1), 0.5}};
  const std::vector<std::string> words{"0",
                                       "1",
                                       "-1",
                                       "1e999",
                                       "4294967295",
                                       "\"",
                                       "[",
                                       "\n",
                                       "%",
                                       "// assay: start 1\n",
                                       "// assay: shows ",
                                       "->",
                                       "/",
                                       "<",
                                       "{",
                                       "&#",
                                       "// assay: spare 1\n",
                                       "shape=record",
                                       "|"};
  const auto survives = [&](Model (*read)(std::string_view), const std::vector<std::string>& samples,
                            std::size_t rounds) {
    const auto exports_what_it_reads = [&](std::string_view text) {
      const Model model = read(text);
      EXPECT_NO_THROW(drn(drn_text(model))) << text;
    };
    return fuzz(exports_what_it_reads, {samples, words}, rounds);
  };
  EXPECT_GT(survives(dot, {mdp_dot, dot_text(random_start)}, 400), 0);
  EXPECT_GT(survives(drn, {mdp_drn, drn_text(random_start)}, 1000), 0);
  EXPECT_GT(survives(prism, {prism_text(random_start)}, 300), 0);
  EXPECT_GT(
      fuzz([](std::string_view text) { parse_strategy(source_of(text)); }, {{strategy_file}, words}, 500), 0);
}

}  // namespace
}  // namespace assay
