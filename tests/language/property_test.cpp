#include <cmath>
#include <utility>
#include <vector>

#include "language/helpers.hpp"

namespace assay {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

Expr resolved(const std::string& text) {
  return resolve(parse_property(text).tree);
}

double value_of(const std::string& text, std::string_view output = "&") {
  return evaluate_on_output(resolved(text), output);
}

const char* const walk = R"(dtmc
  const int top = 3; const double third = 1/3;
  formula high = s >= top - 1;
  module walk s : [0..top]; [] s<top -> (s'=s+1); endmodule
  label "end" = s=top;)";

TEST(Expression, FollowsPrismsArithmetic) {
  const std::vector<std::pair<std::string, double>> cases{{"1+2*3-4", 3},
                                                          {"7/2", 3.5},
                                                          {"12/2/3*4", 8},
                                                          {"1-2-3", -4},
                                                          {"2^3^2", 512},
                                                          {"-2^2", 4},
                                                          {"2^-1.0", 0.5},
                                                          {"mod(-1,5)", 4},
                                                          {"round(-1.5)", -1},
                                                          {"round(2.5)", 3},
                                                          {"floor(-0.5)", -1},
                                                          {"ceil(.1e1)", 1},
                                                          {"log(8,2)", 3},
                                                          {"func(max,1,5,2)", 5},
                                                          {"min(4)", 4},
                                                          {"1/0", HUGE_VAL},
                                                          {"1/(0*-1)", HUGE_VAL},
                                                          {"!1=2", 1},
                                                          {"true|true&false", 1},
                                                          {"false=>false=>false", 1},
                                                          {"false<=>false|true", 0},
                                                          {"false?1:true?2:3", 2},
                                                          {"true?false?1:2:3", 2},
                                                          {"1<2=true", 1},
                                                          {"true=!false", 1}};
  for (const auto& [text, expected] : cases) EXPECT_DOUBLE_EQ(value_of(text), expected) << text;
}

TEST(Expression, ShortCircuits) {
  EXPECT_EQ(value_of("x=0 | pow(2,-1)>0", "x=0"), 1);
  EXPECT_EQ(value_of("x!=0 => mod(5,0)=1", "x=0"), 1);
  EXPECT_EQ(value_of("x=0 ? 7 : 65536*65536", "x=0"), 7);
  EXPECT_TRUE(refuses([] { value_of("x=0 ? 7 : 65536*65536", "x=1"); }, "integer overflow"));
}

TEST(Expression, ReadsOutputs) {
  EXPECT_EQ(value_of(R"("timeout" & queue>2 & !"ok")", "timeout&queue=3"), 1);
  EXPECT_EQ(value_of(R"("say \"hi\" \\")", R"(say "hi" \)"), 1);
  EXPECT_EQ(value_of("busy & up=true & timeout", "busy=true&up=true&timeout"), 1);
  for (const char* text : {"x=3", "x!=3", "x<3", "x>=3", "max(x,5)>1", "x&true", "x=false"}) {
    EXPECT_EQ(value_of(text, "y=3"), 0) << text;
  }
  EXPECT_EQ(value_of("!(x=3)", "y=3"), 1);
}

TEST(Expression, TakesLongChainsAndRefusesDeepNesting) {
  EXPECT_EQ(value_of("x" + repeated("+x-x", 1000), "x=2"), 2);
  EXPECT_EQ(value_of(repeated("x=1|", 2000) + "x=2", "x=2"), 1);
  EXPECT_EQ(value_of(repeated("x=1?0:", 2000) + "9", "x=2"), 9);
  EXPECT_EQ(value_of(repeated("-(", 240) + "1" + repeated(")", 240)), 1);
  for (const char* opening : {"(", "!", "-", "1/", "2^", "max(", "P>0[", "P>0[X ", "filter(min,"}) {
    EXPECT_TRUE(refuses([&] { resolved(repeated(opening, 1000) + "1"); }, "nested more than")) << opening;
  }
}

TEST(Property, GroupsAsPrismDoes) {
  const Pairs cases{
      {"Pmax=?[G F a|b]", "Pmax=? [ G (F a | b) ]"},
      {"P<.5[F a U b U c]", "P<.5 [ (F a) U (b U c) ]"},
      {"P min>=1/3[G a=>F b&c]", "Pmin>=1/3 [ G a => (F b & c) ]"},
      {"P=?[a R R>0[C]]", "P=? [ a R R>0 [ C ] ]"},
      {"P=?[F<5 a]+P=?[G>2 a]*P=?[a W=3 b]", "P=? [ F<=4 a ]+P=? [ G>=3 a ]*P=? [ a W[3,3] b ]"},
      {"P=?[F<=2 (-x>1)]", "P=? [ F<=2 (-x>1) ]"},
      {R"(R{"cost"}max=?[C<=2*3])", R"(R{"cost"}max=? [ C<=6 ])"},
      {"R{1+1}<=3[I=2]", "R{2}<=3 [ I=2 ]"},
      {"P=?[F a {b}]", "filter(state, P=? [ F a ], b)"},
      {"Rmin=?[C {b}{min}{max}]", "filter(range, Rmin=? [ C ], b)"},
      {"filter(+,x-(y-1))", "filter(sum, x-(y-1), true)"},
      {"LRAmax<=.5[a|b]", "Smax<=.5 [ a | b ]"},
      {R"(R{"ms"}min>=-2[LRA])", R"(R{"ms"}min>=-2 [ S ])"},
      {"Tmin=?[F T<5&S>Tmax]", "Tmin=? [ F T<5 & S>Tmax ]"},
      {R"(P=?[F{"ms"}<200 a])", R"(P=? [ F^{rew{"ms"}<200.0} a ])"},
      {"P=?[a U^{time[1,2.5]} b]", "P=? [ a U^{time[1.0,2.5]} b ]"},
      {"A[G E[X a]];", "A [ G E [ X a ] ]"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(to_text(resolved(text)), expected);
    EXPECT_EQ(to_text(resolved(expected)), expected);
  }
}

TEST(Property, RefusesWithAPlace) {
  const Pairs cases{{"P=? [ F a", "1:10: expected ']'"},
                    {"P=0.5 [ F a ]", "1:2: expected '=?' or a threshold"},
                    {"F \"lost\"", "needs an operator"},
                    {"pmax=? [ F a ]", "1:1: expected P, R, S or T"},
                    {"x==1", "not =="},
                    {"S=? [ F a ]", "needs an operator"},
                    {"P=? [ F a || F b ]", "conditional probabilities"},
                    {"P=? [ F a || b ]", "writes this operator once"},
                    {"R=? [ Cdiscount=0.9 ]", "discounts"},
                    {"Pmaxmin=? [ F a ]", "intervals of probabilities"},
                    {R"(P=? [ F{"a"}<=1,{"b"}<=2 c ])", "several bounds"},
                    {"multi(P>0 [ F a ])", "multi-objective"},
                    {"P=? [ F<0 a ]", "comes to -1"},
                    {"P=? [ F[2,1] a ]", "empty"},
                    {"P=? [ F<=k a ]", "1:10: 'k' is not a constant"},
                    {"P>5 [ F a ]", "between 0 and 1"},
                    {"P=? [ F 1 ]", "1:9: expected true or false"},
                    {"1 + P>0 [ F a ]", "1:5: expected a number"},
                    {"P=? [ (F a) = b ]", "path formula"},
                    {"mod(1.5, 2)", "expected an integer"},
                    {"pow(2)", "two numbers"},
                    {"P=? [ F “lost” ]", "typographic"}};
  for (const auto& [text, part] : cases) EXPECT_TRUE(refuses([&] { resolved(text); }, part));
}

TEST(Property, ResolvesAgainstAModel) {
  Model model = model_of(walk);
  const Expr tree = parse_property(R"(P>=third [ high U<=top "end" ])").tree;
  EXPECT_EQ(to_text(resolve(tree, model)), R"(P>=1/3 [ s>=3-1 U<=3 "end" ])");
  EXPECT_EQ(labels_of(resolve(tree, model)), std::vector<std::string>{"end"});
  EXPECT_EQ(variables_of(resolve(tree, model)), std::vector<std::string>{"s"});
  EXPECT_TRUE(
      refuses([&] { resolve(parse_property("\"ned\"").tree, model); }, "no label \"ned\"; nearest: end"));
  EXPECT_TRUE(refuses([&] { resolve(parse_property("end").tree, model); }, "needs double quotes"));
  model.has_parameters = true;
  EXPECT_EQ(to_text(resolve_for_outputs(tree, model)), "P>=1/3 [ s>=3-1 U<=3 s=3 ]");
}

TEST(Property, EvaluatesOverStates) {
  const Model model = model_of(walk);
  const auto tree = [&](const char* text) { return resolve(parse_property(text).tree, model); };
  EXPECT_EQ(satisfying(tree(R"("init" | "deadlock" & "end")"), model), (StateSet{true, false, false, true}));
  const NestedValues nested = [](const Expr&) { return std::vector<double>{4, 3, 2, 1}; };
  EXPECT_EQ(evaluate(tree("s * R=? [ C ]"), model, nested), (std::vector<double>{0, 3, 4, 3}));
  EXPECT_TRUE(refuses([&] { evaluate(tree("pow(2,s-1)"), model); }, "in state (s=0)"));
  const StateSet later{false, true, true, true};
  EXPECT_EQ(evaluate(tree("pow(2,s-1)"), model, {}, &later), (std::vector<double>{0, 1, 2, 4}));
}

TEST(Property, EvaluatesOverOutputs) {
  Model model;
  for (const char* output : {"idle", "lost&queue=2"}) {
    model.output.push_back(model.alphabet.outputs.intern(output));
    model.mdp.add_transition(StateId(1), 1);
    model.mdp.end_choice();
    model.mdp.end_state();
  }
  EXPECT_EQ(satisfying(resolved(R"("lost" & queue<3 | "unseen")"), model), (StateSet{false, true}));
  require_shown(resolved(R"("lost" & queue<3)"), model);
  EXPECT_TRUE(refuses([&] { require_shown(resolved("\"unseen\""), model); }, "no label"));
  EXPECT_TRUE(refuses([&] { require_shown(resolved("queeu>1"), model); }, "no variable"));
}

TEST(PropertyFile, WritesOutItsDeclarations) {
  Constants constants = parse_constants("k=2, other=1");
  const auto properties = read_properties({"p.props", R"(
    const int k; const double limit = 1/(2*k); label "far" = s>k; const unused;
    "likely": P>limit [ F<=k "far" ]  // no semicolon
    "end": P=? [ F "end" ];
    "likely" & !"end")"},
                                          constants);
  ASSERT_EQ(properties.size(), 3);
  EXPECT_EQ(properties[0].name, "likely");
  EXPECT_EQ(properties[0].text, R"(P>limit [ F<=k "far" ])");
  EXPECT_EQ(to_text(resolve(properties[2].tree, model_of(walk))), R"(P>1/(2*2) [ F<=2 s>2 ] & !"end")");
  EXPECT_FALSE(constants.contains("k"));
  EXPECT_TRUE(constants.contains("other"));
}

TEST(PropertyFile, RefusesWithAPlace) {
  const Pairs cases{{"const k;\nP=? [ F<=k a ]", "p.props:2:10: the constant 'k' has no value"},
                    {"const k = 0.5; k", "expected an integer"},
                    {R"("a": "b"; "b": "a")", "in terms of itself"},
                    {"const k=1; formula k=2; k", "declared twice"},
                    {"// nothing", "expected a property"}};
  Constants none;
  for (const auto& [text, part] : cases) {
    EXPECT_TRUE(refuses([&] { resolve(read_properties({"p.props", text}, none).front().tree); }, part));
  }
}

TEST(Constants, AreReadOrRefused) {
  const Constants constants = parse_constants(" a = -1, b=1/4,c=true,");
  EXPECT_EQ(evaluate_constant(constants.at("a")), -1);
  EXPECT_EQ(evaluate_constant(constants.at("b")), 0.25);
  EXPECT_EQ(constants.at("c")->type, Type::boolean);
  for (const char* text : {"a", "a=", "a=b", "a=1,a=2", "a=0,5", "a=1:5"}) {
    EXPECT_TRUE(refuses([&] { parse_constants(text); }, "--const:1:")) << text;
  }
}

}  // namespace
}  // namespace assay
