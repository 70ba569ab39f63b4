#include "core/compile/self_test.hpp"

#include "core/judge/judge.hpp"
#include "core/knowledge/templates.hpp"
#include "core/read/log_reader.hpp"
#include "core/read/recognise.hpp"
#include "core/support/format.hpp"
#include "core/support/ranges.hpp"
#include "core/support/text.hpp"

namespace gpuwhy {
namespace {

using Outcome = Weighing::Outcome;

Outcome expected_by(const Row& test) {
  test.allow_only({"log", "expect", "says"});
  if (!test.has("expect")) test.reject("", "a test needs `expect`");
  return test.one_of<Outcome>("expect", {"confirmed", "likely", "possible", "lost", "excluded"});
}

std::string words_of(const Finding& finding) {
  std::string words = finding.summary + "\n" + finding.next_step;
  for (const Fix& fix : finding.fixes) words += formatted("\n{}\n{}", fix.text, fix.command);
  return words;
}

/// What is wrong; empty if it passes.
std::string run_test(const Kind& kind, const Row& test, const Knowledge& knowledge) {
  const Outcome expected = expected_by(test);
  const Diagnosis diagnosis = judge(read_text(test.view("log"), knowledge), knowledge);
  const Finding* finding = first_where(
      diagnosis.findings, [&](const Finding& one) { return one.cause == kind.cause && one.kind == kind.id; });
  const auto is_its = [&](const Weighing& one) { return one.kind == kind.path(); };
  if (!any_where(diagnosis.candidates, is_its)) return "this kind was never a candidate";

  const bool is_excluded = all_where(
      diagnosis.candidates, [&](const Weighing& one) { return !is_its(one) || one.outcome == Outcome::excluded; });
  const Outcome outcome = finding != nullptr ? static_cast<Outcome>(finding->confidence)
                                             : (is_excluded ? Outcome::excluded : Outcome::lost);
  if (outcome != expected) {
    std::vector<std::string> scores;
    for (const Weighing& one : diagnosis.candidates)
      scores.push_back(formatted("{} {} {}", one.kind, one.score, name_of(one.outcome)));
    return formatted("it is {}, and not {} ({})", name_of(outcome), name_of(expected), join(scores, ", "));
  }
  if (finding != nullptr && finding->fixes.empty()) return "it gives no fix";
  for (const std::string& text : test.texts("says")) {
    if (finding == nullptr || !contains(words_of(*finding), text)) return formatted("it does not say `{}`", text);
  }
  return "";
}

/// A program's test says what comes first: a cause or kind with its first fix, an unexplained line, or nothing.
std::string run_program_test(const Row& test, const Knowledge& knowledge) {
  test.allow_only({"log", "finds", "says", "never_says"});
  const Diagnosis diagnosis = judge(read_text(test.view("log"), knowledge), knowledge);
  std::string found = "nothing";
  std::string words;
  std::string all_words;
  for (const Dismissal& dismissal : diagnosis.dismissed) words += dismissal.why + "\n";
  if (!diagnosis.findings.empty()) {
    const Finding& first = diagnosis.findings.front();
    found = contains(test.view("finds"), "/") ? first.cause + "/" + first.kind : first.cause;
    words = first.fixes.empty() ? "" : first.fixes.front().text + "\n" + first.fixes.front().command;
    all_words = words_of(first);
  } else if (const auto& unexplained = diagnosis.unexplained) {
    found = "unexplained";
    all_words = words =
        join({unexplained->evidence.quote.text, unexplained->evidence.note, unexplained->next_step}, "\n");
  }
  if (found != test.view("finds")) return formatted("it finds {}, and not {}", found, test.view("finds"));
  for (const std::string& text : test.texts("says")) {
    if (!contains(words, text)) return formatted("`{}` is not in: {}", text, words);
  }
  for (const std::string& text : test.texts("never_says")) {
    if (contains(all_words, text)) return formatted("it says `{}`", text);
  }
  return "";
}

bool gives(const std::string& text, const Message& message, const Knowledge& knowledge) {
  const auto is_it = [&](const Match& match) { return match.message == &message; };
  if (message.is_prose)
    return any_where(assertions_in(text),
                     [&](const Clause& clause) { return any_where(statements_in(clause, knowledge), is_it); });
  const std::vector<Line> lines = {{text}};
  return any_where(records_of(lines), [&](const Record& record) {
    const Recognised found = recognise(record, {.has_shown = [](const std::string&) { return true; }}, knowledge);
    return any_where(found.others, is_it) || (found.event && includes(found.event->messages, message.id));
  });
}

/// A sample's holes hold no status, so such a message can only be seen to match.
bool is_found(const Wording& wording, const Message& message, const Knowledge& knowledge) {
  if (message.api.empty()) return gives(wording.sample, message, knowledge);
  std::vector<TemplateName> templates;
  knowledge.find_templates(lowercase(wording.sample), false, templates);
  return any_where(matches_in(wording.sample, templates, knowledge),
                   [&](const Match& match) { return match.message == &message; });
}

void test_message(const Row& file, const Row& row, const Knowledge& knowledge, SelfTest& run) {
  const Message& message = *knowledge.message(read_message(file, row).id);
  if (!message.templates.empty() && (!row.has("example") || !row.has("source")))
    row.reject("", "a message needs an `example` and a `source`");
  for (const std::string& example : row.texts("example")) {
    ++run.logs;
    if (!gives(example, message, knowledge))
      run.failures.push_back(formatted("{}: `{}` is not read as this message", row.origin("example"), example));
  }
  for (const std::string& text : message.templates) {
    for (const Wording& wording : wordings_of_template(text)) {
      ++run.wordings;
      if (!is_found(wording, message, knowledge))
        run.failures.push_back(formatted("{}: `{}` is not read as this message", row.origin("text"), wording.sample));
    }
  }
}

}  // namespace

SelfTest test_files(const std::vector<KnowledgeFile>& files, const Knowledge& knowledge) {
  SelfTest run;
  for (const auto& [path, text] : files) {
    const Row file = knowledge.files(path).front();
    for (const Row& row : path.starts_with("programs/") ? file.rows("message") : std::vector<Row>())
      test_message(file, row, knowledge, run);
    for (const Row& test : file.rows("test")) {
      ++run.logs;
      const std::string fault =
          path.starts_with("causes/") ? run_test(read_kind(file), test, knowledge) : run_program_test(test, knowledge);
      if (!fault.empty()) run.failures.push_back(formatted("{}: {}", test.origin(), fault));
    }
  }
  return run;
}

bool has_firing_test(const Row& kind_file) {
  return any_where(kind_file.rows("test"), [](const Row& test) { return expected_by(test) <= Outcome::possible; });
}

}  // namespace gpuwhy
