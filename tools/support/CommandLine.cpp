// The one definition of the commands and their options.
#include "tools/support/CommandLine.h"

#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace mpilint {
namespace {

class Definition {
public:
  Definition();
  Invocation parse(Words arguments);
  std::vector<CommandInfo> describe() const;

  CLI::App app{"Finds faults in MPI programs, at compile time and at run time.", "mpi-lint"};

private:
  /// Prints our own usage line, which CLI11 cannot derive for commands that take a command.
  struct Formatter : CLI::Formatter {
    std::string make_usage(const CLI::App *app, std::string) const override {
      return fmt::format("\nUsage: {}\n", usages.at(app));
    }
    std::string make_option_opts(const CLI::Option *option) const override {
      bool hasValue = option->nonpositional() && option->get_type_size() != 0;
      return hasValue ? " " + option->get_type_name() : "";
    }
    std::map<const CLI::App *, std::string> usages;
  };

  CLI::App &addCommand(const char *name, const char *usage, const char *summary,
                       const char *details);
  void addChoice(CLI::App &command, const char *name, const Words &choices, const char *help,
                 const std::function<void(std::size_t)> &choose);
  void addOutput(CLI::App &command);
  void addBaseline(CLI::App &command);
  void addMpi(CLI::App &command, const char *help);
  void addCheck();
  void addInfer();
  void addSources(CLI::App &command);
  void addParsing(CLI::App &command);
  void addConfig();
  void addRecordCommands();
  void splitTail(Words &arguments);

  std::shared_ptr<Formatter> formatter_ = std::make_shared<Formatter>();
  Invocation result_;
};

CLI::Option *addText(CLI::App &command, const char *name, const char *value, std::string &target,
                     const char *help) {
  return command.add_option(name, target, help)->type_name(value);
}

Definition::Definition() {
  formatter_->column_width(28);
  formatter_->usages[&app] = "mpi-lint COMMAND [ARGUMENTS...]";
  formatter_->label("Positionals", "Operands");
  app.formatter(formatter_);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("mpi-lint {}", install::version()),
                       "Print the version and exit");
  app.footer("'mpi-lint COMMAND --help' describes a command.");

  addCheck();
  addInfer();
  CLI::App &compile = addCommand(
      "compile", "[OPTIONS] COMPILER [ARGUMENTS...]",
      "Compile with the plugin and link the runtime",
      "COMPILER is an MPI wrapper, such as mpicc or mpicxx, or Clang itself. The Clang that the\n"
      "plugin is built for takes the place of the wrapper's own compiler. With GCC or a Fortran\n"
      "wrapper, only the runtime is linked.\n\nExit status: the compiler's.");
  addMpi(compile, "The MPI to link the runtime for (default: the command's)");
  compile.add_flag("--predict", result_.predict,
                   "Have the program warn of branches where its ranks agree only by luck");
  compile.add_flag("-v,--verbose", result_.verbose, "Print the command before running it");

  CLI::App &run = addCommand(
      "run", "[OPTIONS] PROGRAM [ARGUMENTS...]", "Run an unmodified program under the runtime",
      "Put it behind the launcher, so that it starts once per rank:\n"
      "  mpiexec -n 64 mpi-lint run ./app\n"
      "Set run-time options as MPILINT_OPTIONS=name=value:name=value; 'mpi-lint explain options'\n"
      "lists them.\n\nExit status: the program's, or 66 after a mismatch or a deadlock.");
  addMpi(run, "The program's MPI (default: found from its libraries or its launcher)");

  addRecordCommands();
  addCommand("explain", "[CHECK]", "Print a check's section of the manual",
             "Without CHECK, lists the checks. 'options' lists the run-time options.\n\n"
             "Exit status: 0, or 2 for an unknown name.")
      .add_option("CHECK", result_.operands, "A name as it stands in brackets after a warning")
      ->expected(1);
  addConfig();
}

CLI::App &Definition::addCommand(const char *name, const char *usage, const char *summary,
                                 const char *details) {
  CLI::App *command = app.add_subcommand(name, summary)->footer(details)->group("Commands");
  formatter_->usages[command] = fmt::format("mpi-lint {} {}", name, usage);
  return *command;
}

void Definition::addChoice(CLI::App &command, const char *name, const Words &choices,
                           const char *help, const std::function<void(std::size_t)> &choose) {
  auto take = [=](const std::string &value) {
    auto found = std::find(choices.begin(), choices.end(), CLI::detail::to_lower(value));
    if (found == choices.end())
      throw Failure("{} takes one of {}, not '{}'", name, fmt::join(choices, ", "), value);
    choose(found - choices.begin());
  };
  command.add_option_function<std::string>(name, take, help)
      ->type_name(fmt::format("{}", fmt::join(choices, "|")));
}

void Definition::addOutput(CLI::App &command) {
  addChoice(command, "--format", {"text", "json", "sarif", "html", "github", "gitlab"},
            "Output format (default: text)",
            [this](std::size_t index) { result_.format = static_cast<Format>(index); });
  addText(command, "-o,--output", "FILE", result_.output, "Write to FILE instead of stdout");
  const Words colors = {"auto", "always", "never"};
  addChoice(command, "--color", colors, "Colour text (default: on a terminal, unless NO_COLOR)",
            [this, colors](std::size_t index) { result_.color = colors[index]; });
  addText(command, "--root", "DIR", result_.root,
          "Folder that stored paths are relative to (default: the checkout)");
}

void Definition::addBaseline(CLI::App &command) {
  addText(command, "--baseline", "FILE", result_.baseline, "Hide the findings that FILE lists");
  addText(command, "--write-baseline", "FILE", result_.newBaseline,
          "Accept the present findings, by listing them in FILE")
      ->excludes("--baseline");
}

void Definition::addMpi(CLI::App &command, const char *help) {
  addText(command, "--mpi", "MPI", result_.mpi, help);
  command.footer("MPI is openmpi, mpich, another name from 'mpi-lint config --mpis', or an MPI\n"
                 "compiler wrapper. MPILINT_MPI sets it too.\n\n" +
                 command.get_footer());
}

void Definition::addCheck() {
  CLI::App &check = addCommand(
      "check", "[OPTIONS] [-p BUILD] [FILE...] [-- FLAGS]",
      "Analyse source files together, as one program",
      "With a compilation database, all of it is analysed, and each FILE only picks findings to\n"
      "show. FLAGS are compiler flags, and are added to those of the database. Without -p and\n"
      "FLAGS, the nearest compile_commands.json is used, if there is one.\n\n"
      "Exit status: 0 no findings, 1 findings, 2 some file could not be analysed.");
  addSources(check);
  addText(check, "--checks", "LIST", result_.checks,
          "Checks to run, separated by commas: NAME, -NAME, default, all");
  addOutput(check);
  addBaseline(check);
  addText(check, "--changes", "RANGE", result_.changes,
          "Show only findings that touch what 'git diff RANGE' changes");
  addText(check, "--evidence", "DIR", result_.evidence,
          "Weigh the findings by what runs built with --predict have left in DIR");
  check.add_flag("--list-collective", result_.listCollective,
                 "List the functions that are collective, instead of findings");
  check.add_flag("--summaries", result_.listSummaries,
                 "Print what callers know of each function, instead of findings");
  addParsing(check);
}

void Definition::addInfer() {
  CLI::App &infer = addCommand(
      "infer", "[OPTIONS] [-p BUILD] [FILE...] [-- FLAGS]", "Propose lines for the project file",
      "Reads the program as 'check' does, and prints lines for .mpi-lint: its error routines, its\n"
      "local sizes, and the collectives that it builds from messages. Keep those that are "
      "right.\n\n"
      "Exit status: 0, or 2 if some file could not be analysed.");
  addSources(infer);
  addText(infer, "-o,--output", "FILE", result_.output, "Write to FILE instead of stdout");
  addParsing(infer);
}

void Definition::addSources(CLI::App &command) {
  command.add_option("FILE", result_.operands, "A C or C++ source file, or a folder of them");
  addText(command, "-p,--build", "BUILD", result_.buildPath,
          "compile_commands.json, or the folder that holds it");
}

void Definition::addParsing(CLI::App &command) {
  addText(command, "--project", "FILE", result_.project,
          "The project file (default: the nearest .mpi-lint)");
  addMpi(command, "Whose mpi.h to use where the flags lead to none (default: mpicc's)");
  command.add_option("-j,--jobs", result_.jobs, "Files to parse at once (default: one per core)")
      ->type_name("N");
  addText(command, "--cache-dir", "DIR", result_.cacheDir,
          "The cache (default: MPILINT_CACHE_DIR, or ~/.cache/mpi-lint)");
  command.add_flag("--no-cache", result_.noCache, "Neither read nor write the cache");
  command.add_flag("-v,--verbose", result_.verbose, "Print each parsed file's command, and times");
}

void Definition::addRecordCommands() {
  CLI::App &status =
      addCommand("status", "[OPTIONS] [JOB]", "Show where every rank of a live job is",
                 "Reads the job's record on this node, without stopping it. With --attach it reads "
                 "the stacks of any MPI job of yours instead, as a debugger does.\n\n"
                 "Exit status: 0, or 2 if there is no such job.");
  status
      .add_option("JOB", result_.operands,
                  "The job's ID, or the start of it, if there are several; with --attach, also the "
                  "ID of its launcher's process or of a rank's")
      ->expected(1);
  status.add_flag(
      "--attach", result_.attach,
      "Stop the ranks for a moment and take their stacks; the job need not run under mpi-lint");
  addText(status, "--save", "DIR", result_.saveDir,
          "Copy this node's part of the record to DIR, for 'mpi-lint report'");

  CLI::App &report = addCommand(
      "report", "[OPTIONS] [DIR]", "Diagnose a finished, crashed or killed job from its record",
      "For a folder of evidence, which programs built with --predict leave, it merges all runs "
      "into\n"
      "one list. Baselines apply to that list.\n\n"
      "Exit status: 0 nothing wrong, 1 findings, 2 the record cannot be read.");
  report
      .add_option("DIR", result_.operands,
                  "The record (default: the latest in this folder or left on this node)")
      ->expected(1);
  addBaseline(report);

  CLI::App &diff = addCommand(
      "diff", "[OPTIONS] DIR1 DIR2", "Name the first call at which two runs differ",
      "Make each run with MPILINT_OPTIONS=digests=DIR. A restart is compared with the original\n"
      "from the restart's first MPILINT_LABEL.\n\n"
      "Exit status: 0 equal, 1 different, 2 the runs cannot be compared.");
  diff.add_option("DIR", result_.operands, "A folder of digests")->expected(2)->required();
  addText(diff, "--from", "LABEL", result_.label, "Begin where each rank first sets that label");
  diff.add_option("--ignore", result_.ignored,
                  "Let data differ in the calls under this function, file or FILE:LINE; repeatable")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  for (CLI::App *command : {&status, &report, &diff}) {
    addOutput(*command);
    command->add_flag("--full", result_.full, "Show every stack and request; cut no list short");
  }
}

void Definition::addConfig() {
  CLI::App &config =
      addCommand("config", "[OPTIONS]", "Print paths and flags for build systems",
                 "Without options, prints everything, with names.\n\nExit status: 0, or 2.");
  const std::pair<std::string, const char *> queries[] = {
      {"plugin", "The Clang plugin"},
      {"clang", "The Clang that can load it"},
      {"cflags", "Compiler flags for that Clang: the plugin and the include folder"},
      {"libs", "Linker flags for the runtime; they go before MPI's"},
      {"sum-libs", "Linker flags for the reproducible sum library"},
      {"runtime", "The runtime library, for LD_PRELOAD"},
      {"mpis", "The MPIs that have a runtime"},
      {"prefix", "The folder of this installation"},
      {"includedir", "The folder of <mpilint/...>"},
      {"cmakedir", "The value for MpiLint_DIR"},
      {"pkgconfigdir", "The folder for PKG_CONFIG_PATH"}};
  for (const auto &[name, help] : queries)
    config.add_flag("--" + name)->description(help)->group("Queries");
  addMpi(config, "The MPI that the answers are for (default: mpicc's)");
  const Words shells = {"bash", "zsh", "fish"};
  addChoice(config, "--completion", shells, "Print a shell's completion script",
            [this, shells](std::size_t index) { result_.shell = shells[index]; });
  addText(config, "--man", "DIR", result_.manDir, "Write the manual pages to DIR");
}

/// Takes off the words that belong to another program, so that CLI11 never reads them.
void Definition::splitTail(Words &arguments) {
  if (arguments.empty())
    return;
  bool takesCommand = arguments[0] == "run" || arguments[0] == "compile";
  if (!takesCommand && arguments[0] != "check" && arguments[0] != "infer")
    return;
  for (auto word = arguments.begin() + 1; word != arguments.end(); ++word) {
    if (*word == "--" || (takesCommand && !word->starts_with('-'))) {
      result_.tail.emplace(word + (*word == "--"), arguments.end());
      arguments.erase(word, arguments.end());
      return;
    }
    if (*word == "--mpi" && word + 1 != arguments.end())
      ++word;
  }
}

Invocation Definition::parse(Words arguments) {
  splitTail(arguments);
  // CLI11 would read the environment for every command, over what was typed for this one.
  result_.mpi = environment("MPILINT_MPI");
  result_.cacheDir = environment("MPILINT_CACHE_DIR");
  std::reverse(arguments.begin(), arguments.end());
  app.parse(arguments);
  if (app.get_subcommands().empty())
    throw Failure("no command given\n\n{}", app.help());
  const CLI::App &command = *app.get_subcommands().front();
  result_.command = command.get_name();
  for (const CLI::Option *option : command.parse_order())
    if (option->get_group() == "Queries")
      result_.queries.push_back(option->get_lnames().front());
  return result_;
}

std::vector<CommandInfo> Definition::describe() const {
  std::vector<const CLI::App *> commands = app.get_subcommands({});
  commands.insert(commands.begin(), &app);
  std::vector<CommandInfo> infos;
  for (const CLI::App *command : commands) {
    CommandInfo &info = infos.emplace_back();
    info.name = command == &app ? "" : command->get_name();
    info.usage = formatter_->usages.at(command);
    info.summary = command->get_description();
    info.details = command->get_footer();
    for (const CLI::Option *option : command->get_options()) {
      OptionInfo &entry = info.options.emplace_back();
      entry.help = option->get_description();
      if (option->nonpositional())
        entry.names = CLI::detail::split(option->get_name(false, true), ',');
      if (option->get_type_size() != 0)
        entry.value = option->nonpositional() ? option->get_type_name() : option->get_name();
      if (entry.value.find('|') != std::string::npos)
        entry.choices = CLI::detail::split(entry.value, '|');
    }
  }
  return infos;
}

} // namespace

std::vector<CommandInfo> describeCommands() { return Definition().describe(); }

int runCommandLine(int argc, char **argv, const std::function<int(const Invocation &)> &perform) {
  Definition definition;
  try {
    return perform(definition.parse(Words(argv + 1, argv + argc)));
  } catch (const CLI::Success &request) {
    return definition.app.exit(request);
  } catch (const CLI::ParseError &error) {
    auto commands = definition.app.get_subcommands();
    fmt::print(stderr, "mpi-lint: error: {}; see 'mpi-lint {}--help'\n", error.what(),
               commands.empty() ? "" : commands.front()->get_name() + " ");
  } catch (const std::exception &error) {
    fmt::print(stderr, "mpi-lint: error: {}\n", error.what());
  }
  return Failed;
}

} // namespace mpilint
