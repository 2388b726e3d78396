// The project file, annotations' texts and the suppression comment.
#include "clang-plugin/project/Project.h"
#include "clang-plugin/project/Suppression.h"

#include <gtest/gtest.h>

namespace mpilint {
namespace {

using enum ModelRole;

Project parse(std::string_view text) {
  return llvm::cantFail(Project::parse(text, "/my project/.mpi-lint"));
}

std::string errorOf(std::string_view text) {
  return llvm::toString(Project::parse(text, "F").takeError());
}

TEST(Project, ReadsFilesAsUsersSaveThem) {
  for (const char *text : {"checks default,-maybe-divergent\nfunction f(comm) collective\n",
                           "\xEF\xBB\xBF"
                           "checks default, -maybe-divergent\r\n\r\nfunction f(comm) collective",
                           "# é\r  Checks: Default # why\rchecks = -maybe-divergent\r"
                           "FUNCTION\t::f ( Comm )\tCollective\t# why"}) {
    const Project project = parse(text);
    EXPECT_EQ(project.checks(), "default,-maybe-divergent");
    ASSERT_TRUE(project.findFunction("f", 1));
    EXPECT_EQ(project.findFunction("f", 1)->collective, ModelCollective::Always);
    EXPECT_EQ(project.findFunction("f", 1)->parameter(0), Communicator);
  }
}

TEST(Project, NamesTheLineAndTheCause) {
  EXPECT_EQ(errorOf("\r\n# c\r\nexclud x"),
            "F:3: unknown setting 'exclud'; did you mean 'exclude'?");
  EXPECT_EQ(errorOf("checks maybe-divergant"),
            "F:1: unknown check 'maybe-divergant'; did you mean 'maybe-divergent'?");
  EXPECT_EQ(errorOf("function f(unifrm)"), "F:1: unknown role 'unifrm'; did you mean 'uniform'?");
  EXPECT_EQ(errorOf("function f(comm"), "F:1: expected ')' after the parameters");
  EXPECT_EQ(errorOf("function f(comm, comm)"), "F:1: only one parameter can be 'comm'");
  EXPECT_EQ(errorOf("function f returns"), "F:1: expected a word after 'returns'");
  EXPECT_EQ(errorOf("function f{a,b collective"),
            "F:1: expected '}' after the alternatives in a name");
  EXPECT_EQ(errorOf("function A<int>::f collective"),
            "F:1: 'A<int>::f' is not a name; write it in full, without template arguments");
  EXPECT_EQ(errorOf("variable me"),
            "F:1: expected uniform, may-vary or rank-dependent after the variable's name");
  EXPECT_EQ(errorOf("exclude:"), "F:1: expected a value after 'exclude'");
  EXPECT_EQ(errorOf({"\xFF\xFEx\0", 4}), "F:1: this is not UTF-8 text");
}

TEST(Project, RefusesAnExplosionOfNames) {
  std::string name;
  for (int i = 0; i < 60; ++i)
    name += "{a,b}";
  EXPECT_EQ(errorOf("function " + name + " collective"),
            "F:1: the braces give more than 4096 names");
}

TEST(Project, MatchesPathsFromItsFolder) {
  const Project project = parse(
      "exclude ./third party/\nexclude \"*_test.cpp\"\nexclude /opt/é\nwrapper-file src/comm.*");
  EXPECT_TRUE(project.excludes("/my project/third party/a/b.c"));
  EXPECT_TRUE(project.excludes("/my project/build/../src/deep/a_test.cpp"));
  EXPECT_TRUE(project.excludes("/opt/é/x.h"));
  EXPECT_FALSE(project.excludes("/my project/third party2/b.c"));
  EXPECT_FALSE(project.excludes("/other/third party/b.c"));
  EXPECT_TRUE(project.isWrapper("/my project/src/comm.cpp", "f"));
  EXPECT_FALSE(project.isWrapper("/my project/src/common.cpp", "f"));
}

TEST(Project, WrapperClassEnclosesItsMembersOnly) {
  const Project project = parse("wrapper-class par::Comm");
  EXPECT_TRUE(project.isWrapper("/a.cpp", "par::Comm::sum"));
  EXPECT_FALSE(project.isWrapper("/a.cpp", "par::Commander::sum"));
}

TEST(Project, PicksOverloadsByParameterCount) {
  const Project project =
      parse("function A::{f, operator()} returns uniform\n"
            "function A::f(_, rank-dependent)\nfunction g(comm, ...) collective");
  EXPECT_EQ(project.findFunction("A::operator()", 3)->result, Uniform);
  EXPECT_EQ(project.findFunction("A::f", 1)->result, Uniform);
  EXPECT_EQ(project.findFunction("A::f", 2)->parameter(1), RankDependent);
  EXPECT_TRUE(project.findFunction("g", 4));
  EXPECT_FALSE(project.findFunction("g", 0));
}

TEST(Project, OwnModelsOverrideShippedOnes) {
  ASSERT_TRUE(Project().findFunction("ncmpi_put_vara_float_all", 5));
  EXPECT_TRUE(Project().findFunction("getpid", 0)->shipped);
  EXPECT_FALSE(Project().findFunction("VecNorm", 1));
  const Project project =
      parse("function getpid returns uniform\nvariable Comm::me rank-dependent");
  EXPECT_EQ(project.findFunction("getpid", 0)->result, Uniform);
  EXPECT_EQ(project.findVariable("Comm::me"), RankDependent);
  EXPECT_NE(project.modelFingerprint(), Project().modelFingerprint());
  EXPECT_EQ(parse("exclude x").modelFingerprint(), Project().modelFingerprint());
}

TEST(Annotations, IgnoreOtherToolsTexts) {
  FunctionModel model;
  EXPECT_FALSE(applyAnnotation("uniform", model));
  EXPECT_TRUE(applyAnnotation("mpilint:ends-job", model));
  EXPECT_TRUE(applyAnnotation("mpilint:uniform", model));
  EXPECT_TRUE(model.endsJob);
  EXPECT_EQ(model.result, Uniform);
}

TEST(Suppressions, CoverTheirLineOrTheNextLineOfCode) {
  const Suppressions comments("\xEF\xBB\xBF// mpi-lint: ignore[a, B] why\r\n"
                              "// and more of why\r\n"
                              "\r\n"
                              "f();\r\n"
                              "g();\n"
                              "h(); /* MPI-Lint: ignore why */\n"
                              "puts(\"mpi-lint: ignore\");\n"
                              "i(); // mpi-lint: ignores this\n");
  EXPECT_TRUE(comments.covers(4, "a"));
  EXPECT_TRUE(comments.covers(4, "b"));
  EXPECT_FALSE(comments.covers(4, "c"));
  EXPECT_FALSE(comments.covers(5, "a"));
  EXPECT_TRUE(comments.covers(6, "c"));
  EXPECT_FALSE(comments.covers(7, "c"));
  EXPECT_FALSE(comments.covers(8, "c"));
}

} // namespace
} // namespace mpilint
