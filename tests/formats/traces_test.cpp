#include "assay/formats/traces.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "assay/base/files.hpp"
#include "assay/base/text.hpp"
#include "support/mutator.hpp"
#include "support/scratch.hpp"

namespace assay {
namespace {

/// The runs in a file, as the log would have them.
std::string read(std::string_view text, const TraceOptions& options = {}) {
  const ScratchFile file(text);
  Alphabet alphabet;
  std::string lines;
  read_traces(file.path, options, alphabet, [&](const Run& run) { append_trace_line(lines, run, alphabet); });
  return lines;
}

testing::AssertionResult refuses(std::string_view text, std::string_view cause,
                                 const TraceOptions& options = {}) {
  return is_refused([&] { read(text, options); }, cause);
}

const std::string clean = "idle,send,timeout,retry,ok\nidle,send,ok\nidle,retry,idle\nidle,send,ok\n";
const std::string table =
    "run,input,output\n1,,idle\n1,send,timeout\n1,retry,ok\n2,,idle\n2,send,ok\n3,,idle\n3,retry,idle\n4,,"
    "idle\n4,send,ok\n";

TEST(Traces, ReadTheSameHoweverTheyWereSaved) {
  for (const std::string& file : {clean, table}) {
    for (const std::string& variant :
         {file, "\xEF\xBB\xBF" + file, replaced(file, "\n", "\r\n"), replaced(file, "\n", "\r"),
          replaced(file, "\n", ",,,\n,,\n\n"), replaced(file, ",", " , "), replaced(file, ",", ",\t"),
          replaced(file, ",", ";"), replaced(file, ",", "\t"), replaced(file, ",", "|"),
          replaced(file, "idle", "\"idle\""), "# it's \"mine\n" + file, file.substr(0, file.size() - 1)}) {
      EXPECT_EQ(read(variant), clean) << variant;
    }
  }
}

TEST(Traces, TablesMayHaveTitlesOtherColumnsAndMixedRuns) {
  EXPECT_EQ(read("Link test, December\n\n" + table), clean);
  EXPECT_EQ(read(table + table), clean + clean);
  EXPECT_EQ(read(table + "output,run,input\nidle,9,\nok,9,send\n"), clean + "idle,send,ok\n");
  EXPECT_EQ(read("Output,time,RUN,Input\na,1,p,\nb,2,q,\nc,3,p,x\nd,4,q,y\n"), "a,x,c\nb,y,d\n");
  EXPECT_EQ(read("run,input,output\n1,,a\n,x,b\n2,,a\n,y,c\n"), "a,x,b\na,y,c\n");
}

TEST(Traces, ComeInTheOtherToolsKinds) {
  EXPECT_EQ(read("x,a,y,b\nx,b\n", {.kind = TraceKind::mealy}), "&,x,a,y,b\n&,x,b\n");
  EXPECT_EQ(read("a,b,a\na,a\n", {.kind = TraceKind::chain}), "a,tick,b,tick,a\na,tick,a\n");
  EXPECT_EQ(read("a,x/b,y/a\na,x/a\n"), "a,x,b,y,a\na,x,a\n");
  EXPECT_EQ(read("a,GET/x,200/OK\na,GET/y,200/OK\n"), "a,GET/x,200/OK\na,GET/y,200/OK\n");
  EXPECT_EQ(read("a,x,err,y,b\n", {.disabled_output = "err"}), "a,x,!disabled,y,b\n");
  EXPECT_EQ(read("run,input,output\n1,x,a\n1,y,b\n", {.kind = TraceKind::mealy}), "&,x,a,y,b\n");
  EXPECT_EQ(read("run,output\n1,a\n1,b\n2,b\n", {.kind = TraceKind::chain}), "a,tick,b\nb\n");
}

TEST(Traces, LoseOnlyWhatWasCutOff) {
  EXPECT_EQ(read(clean + "idle,send,ok,send,time"), clean + "idle,send,ok\n");
  EXPECT_EQ(read(clean + "idle,send,ok,sen"), clean + "idle,send,ok\n");
  EXPECT_EQ(read(clean + "idl"), clean);
  EXPECT_EQ(read(clean + "idle,send,\"o"), clean);
  EXPECT_EQ(read(table + "4,send,time"), clean);
  EXPECT_EQ(read(clean + "idle,send,lost"), clean + "idle,send,lost\n");
  EXPECT_EQ(read(clean + "idle,send,time\n"), clean + "idle,send,time\n");
  EXPECT_EQ(read(clean + "idle,send,ok", {.is_log = true}), clean);
  EXPECT_EQ(read("", {.is_log = true}), "");
}

TEST(Traces, ThatCouldBeReadTwoWaysAreRefusedWithTheOption) {
  EXPECT_TRUE(refuses("x,a,y,b\nx,b\n", "--mealy"));
  EXPECT_TRUE(refuses("a,a,b,b,a\na,b,a\n", "--chain"));
  EXPECT_EQ(read("a,a,b,b,a\na,b,a\n", {.literal = true}), "a,a,b,b,a\na,b,a\n");
  EXPECT_TRUE(refuses(clean, "leave out [[--mealy]]", {.kind = TraceKind::mealy}));
  EXPECT_TRUE(refuses("t=1,5;go;t=2,5\n", "--separator"));
  EXPECT_EQ(read("t=1,5;go;t=2,5\n", {.separator = ";"}), "\"t=1,5\",go,\"t=2,5\"\n");
  EXPECT_TRUE(refuses(replaced(clean, ",", " "), "--separator"));
  EXPECT_TRUE(refuses("Link test, December\n" + clean, ":1: this line shares no symbol"));
  EXPECT_TRUE(refuses(clean + clean + clean + "Total,12\n", ":13: this line shares no symbol"));
}

TEST(Traces, TitlesAreFoundAnywhere) {
  const std::string many = replaced("xxxxxxxx", "x", clean);
  for (const std::string title : {"Second day\n", "Day,2\n", "Night shift,rig B,December\n"}) {
    EXPECT_TRUE(refuses(fmt::format("{0}{1}{0}", many, title), ":33: this line shares no symbol"));
    EXPECT_TRUE(refuses(fmt::format("{0}{1}{0}{1}{0}", many, title), ":33: this line shares no symbol"));
  }
  const std::string pages = replaced("xxxxxxxxxxxx", "x", "home,cart\n");
  EXPECT_TRUE(refuses(pages + "Tuesday\n" + pages, ":13: this line", {.kind = TraceKind::chain}));
  EXPECT_NO_THROW(read(pages + "faq,home\nblog\n" + pages, {.kind = TraceKind::chain}));
  EXPECT_NO_THROW(read(many + "!died\n" + many + "!died\n"));
  EXPECT_EQ(read(many + "off\n" + many, {.literal = true}), many + "off\n" + many);
  const std::string cards = replaced("?a,go,?\n?b,go,?\n?c,go,?\n?d,go,?\n", "go,?", "go,won");
  const std::string deals =
      replaced(cards, "?", "red ") + replaced(cards, "?", "blue ") + replaced(cards, "?", "tan ");
  EXPECT_EQ(read(deals + deals), deals + deals);
  EXPECT_TRUE(refuses("output,input,run\na,,1\nTuesday\nb,x,1\n", ":3: this event has no 'run'"));
}

TEST(Traces, TablesAndCountedWordsAreNoRunsWhateverTheKind) {
  std::string steps;
  for (int row = 0; row < 30; ++row)
    steps += std::to_string(row / 2) + (row % 3 == 0 ? ",get,ok\n" : ",put,no\n");
  const std::string words = "3 2\n1 3 a b a\n0 1 b\n1 2 a a\n";
  for (const TraceKind kind : {TraceKind::mdp, TraceKind::mealy, TraceKind::chain}) {
    EXPECT_TRUE(refuses("trial,cmd,reply\n" + steps, "--columns run=trial,input=cmd,output=reply", {kind}));
    EXPECT_TRUE(refuses("Rig B\na,b,c\n" + steps, ":2: this is a table", {kind}));
    EXPECT_TRUE(refuses("# trial,cmd,reply\n" + steps, "ids or times", {kind}));
    EXPECT_TRUE(refuses(words, "Abbadingo", {kind}));
    EXPECT_TRUE(refuses("# " + words, "Abbadingo", {.kind = kind, .separator = " "}));
  }
}

TEST(Traces, FaultsHaveTheirLine) {
  EXPECT_TRUE(refuses("\n", "holds no runs"));
  EXPECT_TRUE(refuses(clean + "idle,,ok\n", ":5: a symbol is missing"));
  EXPECT_TRUE(refuses(clean + "idle,timeout,retry,ok\n", ":5: the output 'timeout'"));
  EXPECT_TRUE(refuses(clean + "idle,\"send,ok\n" + clean, ":5: a quote opens"));
  EXPECT_TRUE(refuses(clean + "idle,send,caf\xE9\n", ":5: 'caf\\xe9' is not UTF-8"));
  EXPECT_TRUE(refuses(clean + "!disabled,send,ok\n", ":5: a run cannot start"));
  EXPECT_TRUE(refuses(table + "5,send,ok\n", ":11: this run starts with an input"));
  EXPECT_TRUE(refuses(std::string_view("\xFF\xFEi\0d\0", 6), "UTF-16"));

  const ScratchFile file("\n" + clean);
  Alphabet alphabet;
  const auto consume = [](const assay::Run&) { throw InputError("impossible"); };
  EXPECT_TRUE(is_refused([&] { read_traces(file.path, {}, alphabet, consume); }, ":2: impossible"));
}

TEST(Traces, KeepEverySymbolAcrossTheReadersPieces) {
  Alphabet written;
  assay::Run run{.initial = written.outputs.intern("# start")};
  for (const std::string_view symbol : awkward_symbols)
    run.steps.push_back({written.inputs.intern(symbol), written.outputs.intern(symbol)});
  std::string text;
  std::size_t runs = 0;
  for (; text.size() < 300'000; ++runs) append_trace_line(text, run, written);

  const ScratchFile file(text);
  Alphabet alphabet;
  read_traces(file.path, {.is_log = true}, alphabet,
              [&](const assay::Run& again) { runs -= again == run ? 1 : 0; });
  EXPECT_EQ(runs, 0);
  EXPECT_EQ(alphabet.inputs.names(), written.inputs.names());
  EXPECT_EQ(alphabet.outputs.names(), written.outputs.names());
}

TEST(Traces, WarnOfSymbolsThatLookAlike) {
  for (const std::string twin : {"Café", "café.", "cafe\u0301", "\uFF43afé"}) {
    std::string warnings;
    const std::string runs = "café,x,café\n" + twin + ",x,café\n";
    EXPECT_EQ(read(runs, {.warn = [&](const std::string& warning) { warnings += warning; }}), runs);
    EXPECT_TRUE(warnings.contains("look alike")) << twin;
  }
}

TEST(Traces, WarnOfRunsThatSeemBackwards) {
  std::string warnings;
  const TraceOptions options{.warn = [&](const std::string& warning) { warnings += warning; }};
  read(clean, options);
  EXPECT_EQ(warnings, "");
  read("ok,retry,timeout,send,idle\nok,send,idle\nidle,retry,idle\nok,send,idle\n", options);
  EXPECT_TRUE(warnings.contains("all end on 'idle'"));
}

TEST(Traces, GuardFormulasButNotNumbers) {
  EXPECT_EQ(read("=1+1,@x,-1.5,+cmd,-\n"), "'=1+1,'@x,-1.5,'+cmd,-\n");
}

TEST(Traces, SurviveFuzzing) {
  const Corpus corpus{{clean, table, "a,x/b,y/a\na,x/a\n", "\"a,\"\"b\",x,'=c\r\n"},
                      {",", "\"", "\n", ";", "# ", "\xEF\xBB\xBF", "!disabled", "/", "run"}};
  for (const TraceKind kind : {TraceKind::mdp, TraceKind::mealy, TraceKind::chain}) {
    const auto rewrites_the_same = [&](std::string_view text) {
      const std::string once = read(text, {.kind = kind});
      EXPECT_EQ(read(once, {.is_log = true}), once);
    };
    EXPECT_GT(fuzz(rewrites_the_same, corpus, 400), 0);
  }
}

TEST(Files, AreReplacedWholeAndKeepTheirPermissions) {
  const ScratchFile file("old");
  check_writable(file.path);
  EXPECT_EQ(read_text(file.path)->text, "old");
  write_whole(file.path, "new");
  EXPECT_EQ(read_text(file.path)->text, "new");
  struct stat status{};
  stat(file.path.c_str(), &status);
  EXPECT_EQ(status.st_mode & 0777U, 0600U);
  EXPECT_TRUE(is_refused([&] { check_writable(file.path + "/inside"); }, "cannot write"));
  EXPECT_TRUE(is_refused([&] { check_writable(testing::TempDir()); }, "Is a directory"));
  EXPECT_TRUE(is_refused([&] { read_text(file.path + "-missing"); }, "No such file"));
}

}  // namespace
}  // namespace assay
