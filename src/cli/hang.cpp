#include "live/hang/hang.hpp"

#include <memory>

#include "cli/answer.hpp"
#include "cli/command.hpp"

namespace gpuwhy {
namespace {

int print_stacks(int pid) {
  const auto jobs = jobs_asked_for(pid);
  std::vector<std::string> notes;
  for (const auto& ranks : jobs) Output().write(describe_processes(ranks, notes));
  for (const std::string& note : notes) notice(note);
  if (jobs.empty()) notice("no GPU job of this user runs here");
  return jobs.empty() ? exit_status::unknown : exit_status::healthy;
}

}  // namespace

Command add_hang_command(CLI::App& app) {
  struct Options {
    int pid = 0;
    double seconds = 1;
    bool prints_stacks = false;
    Answer answer;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* parser = app.add_subcommand("hang", "Which rank holds up the job that is running now, and where is it?");
  parser->add_option("--pid", options->pid, "The job of this rank or launcher")
      ->check(CLI::Range(1, 1 << 30).description(""))
      ->type_name("PID");
  parser->add_option("--watch", options->seconds, "Wait this long for progress (default: 1); from 60 an answer is firm")
      ->check(CLI::Range(0.1, 1e5).description(""))
      ->type_name("SECONDS");
  parser->add_flag("--stacks", options->prints_stacks, "Only print where this machine's ranks are, for `explain`");
  options->answer.add_knowledge_option(*parser);
  options->answer.add_save_option(*parser);
  options->answer.add_options(*parser);
  parser->footer(
      "Run it on any one node of the job, as the job's user. It never stops or signals a process.\n\n"
      "Examples:\n"
      "  gpuwhy hang\n"
      "  gpuwhy hang --watch 60\n"
      "  srun --jobid 4711 --overlap --gres none -N $(squeue -hj 4711 -o %D) --ntasks-per-node 1 \\\n"
      "    gpuwhy hang --stacks > stacks.txt");
  return {parser, [options] {
            if (options->prints_stacks) return print_stacks(options->pid);
            return options->answer.save_and_give(
                examine_jobs(options->pid, options->seconds, options->answer.knowledge()),
                {.command = Snapshot::Command::hang});
          }};
}

}  // namespace gpuwhy
