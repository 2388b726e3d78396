// Man pages and shell completion, made from the definition of the command line.
#include "tools/mpi-lint/Commands.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <sstream>

namespace mpilint {
namespace {

std::string roff(const std::string &text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    result += line.empty() ? ".PP" : line.starts_with(' ') ? "" : "\\&";
    for (char c : line)
      result += c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
    result += line.starts_with(' ') ? "\n.br\n" : "\n";
  }
  return result;
}

std::string pageName(const CommandInfo &command) {
  return command.name.empty() ? "mpi-lint" : "mpi-lint-" + command.name;
}

std::string manPage(const CommandInfo &command, const std::vector<CommandInfo> &all) {
  std::string page = fmt::format(".TH {0} 1 \"\" \"mpi-lint {1}\"\n.SH NAME\n{0} \\- {2}\n",
                                 pageName(command), install::version(), command.summary);
  page += ".SH SYNOPSIS\n" + roff(command.usage) + ".SH DESCRIPTION\n" + roff(command.details);
  if (command.name.empty()) {
    page += ".SH COMMANDS\n";
    for (const CommandInfo &other : all)
      if (!other.name.empty())
        page += fmt::format(".TP\n.BR {} (1)\n{}", pageName(other), roff(other.summary));
  }
  page += ".SH OPTIONS\n";
  for (const OptionInfo &option : command.options)
    page += fmt::format(".TP\n.B {}{}",
                        roff(fmt::format("{} {}", fmt::join(option.names, ", "), option.value)),
                        roff(option.help));
  return page + ".SH SEE ALSO\nThe manual, under share/mpi\\-lint/docs in the installation.\n";
}

std::string bashCompletion(const std::vector<CommandInfo> &commands) {
  std::string values, options;
  Words names;
  for (const CommandInfo &command : commands) {
    Words flags;
    for (const OptionInfo &option : command.options) {
      append(flags, option.names);
      if (!option.choices.empty())
        values += fmt::format("    {}:{}) words='{}' ;;\n", command.name, option.names.back(),
                              fmt::join(option.choices, " "));
    }
    if (!command.name.empty()) {
      names.push_back(command.name);
      options += fmt::format("    {}:*) [[ $word == -* ]] && words='{}' ;;\n", command.name,
                             fmt::join(flags, " "));
    }
  }
  return fmt::format(R"(_mpi_lint() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD-1]}} in
{}{}  esac
  ((COMP_CWORD == 1)) && words='{} --help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _mpi_lint mpi-lint
)",
                     values, options, fmt::join(names, " "));
}

std::string zshCompletion(const std::vector<CommandInfo> &commands) {
  std::string names, cases;
  for (const CommandInfo &command : commands) {
    if (command.name.empty())
      continue;
    names += " " + joinCommand({command.name + ":" + command.summary});
    Words specs;
    for (const OptionInfo &option : command.options) {
      std::string action =
          option.choices.empty() ? "_files" : fmt::format("({})", fmt::join(option.choices, " "));
      for (const std::string &name : option.names)
        specs.push_back(fmt::format("{}[{}]{}", name, option.help,
                                    option.value.empty() ? "" : ":value:" + action));
    }
    cases +=
        fmt::format("  {}) _arguments {} '*:file:_files' ;;\n", command.name, joinCommand(specs));
  }
  return fmt::format("#compdef mpi-lint\nlocal -a names=({})\n"
                     "((CURRENT == 2)) && {{ _describe command names; return }}\n"
                     "shift words; ((CURRENT--))\ncase $words[1] in\n{}esac\n",
                     names, cases);
}

std::string fishCompletion(const std::vector<CommandInfo> &commands) {
  std::string script;
  auto complete = [&](const Words &words) {
    script += "complete -c mpi-lint " + joinCommand(words) + "\n";
  };
  for (const CommandInfo &command : commands) {
    if (command.name.empty())
      continue;
    complete({"-n", "__fish_use_subcommand", "-f", "-a", command.name, "-d", command.summary});
    for (const OptionInfo &option : command.options) {
      Words words = {"-n", "__fish_seen_subcommand_from " + command.name, "-d", option.help};
      for (const std::string &name : option.names)
        append(words, name[1] == '-' ? Words{"-l", name.substr(2)} : Words{"-s", name.substr(1)});
      if (!option.choices.empty())
        append(words, {"-x", "-a", joinCommand(option.choices)});
      else if (!option.value.empty())
        words.push_back("-r");
      if (!option.names.empty())
        complete(words);
    }
  }
  return script;
}

} // namespace

void writeManPages(const fs::path &folder) {
  fs::create_directories(folder);
  std::vector<CommandInfo> commands = describeCommands();
  for (const CommandInfo &command : commands)
    replaceFile(folder / (pageName(command) + ".1"), manPage(command, commands));
}

std::string completionScript(const std::string &shell) {
  std::vector<CommandInfo> commands = describeCommands();
  return shell == "bash"  ? bashCompletion(commands)
         : shell == "zsh" ? zshCompletion(commands)
                          : fishCompletion(commands);
}

} // namespace mpilint
