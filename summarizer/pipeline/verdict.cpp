#include "jobsum/pipeline/verdict.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "jobsum/core/js1.hpp"
#include "jobsum/pipeline/summarize.hpp"

namespace jobsum {
namespace {

using Kind = js1::Comment::Kind;

Outcome outcome_of_leaving(const js1::Comment& comment) {
  return comment.is_foreign() ? Outcome::foreign : Outcome::already_stored;
}

bool has_room(const Run& run, const js1::Comment& comment, const Policy& policy) {
  if (!run.start || !run.end) return false;
  if (comment.kind == Kind::empty) return true;
  if (is_short(run, policy.scrape_interval)) return false;  // A marker replaces nothing.
  if (comment.is_foreign())
    return policy.replace_foreign_comments || (policy.force && comment.kind == Kind::damaged);
  return comment.kind != Kind::summary ||
         (!comment.summary.from_later_release && (policy.force || comment.summary.partial()));
}

void fail(Verdict& verdict, const std::string& problem, bool outage = false) {
  verdict.outcome = Outcome::failed;
  verdict.problem = problem;
  verdict.outage = outage;
  verdict.new_comment.clear();
}

void judge_summary(Verdict& verdict, const js1::Comment& old, Summary summary, const Policy& policy) {
  if (old.kind == Kind::summary) {
    const double before = old.summary.coverage.value_or(1);
    if (policy.force ? summary.coverage < before : summary.coverage <= before) return;
  }
  summary.replaced_comment = old.is_foreign() ? verdict.run.comment : old.summary.replaced_comment;
  try {
    std::string token = js1::encode(summary);
    if (token == verdict.run.comment) return;
    verdict.outcome = Outcome::stored;
    verdict.new_comment = std::move(token);
  } catch (const Error& error) {
    fail(verdict, error.what());
  }
}

/// Another writer got to the record first. If what it stored is worth less, the run needs another try.
void give_way(Verdict& verdict, std::string comment) {
  const js1::Comment ours(std::exchange(verdict.new_comment, {}));
  const js1::Comment theirs(verdict.run.comment = std::move(comment));
  verdict.outcome = outcome_of_leaving(theirs);
  if (theirs.kind == Kind::empty) {
    fail(verdict, "its comment was erased while it was being summarized; try again");
  } else if (ours.kind == Kind::summary && (theirs.kind == Kind::no_data ||
                                            (theirs.kind == Kind::summary &&
                                             theirs.summary.coverage.value_or(1) < ours.summary.coverage))) {
    fail(verdict, "a value from fewer samples was stored while it was being summarized; try again");
  }
}

void judge_reduction(Verdict& verdict, Reduction reduction, const Policy& policy) {
  const js1::Comment old(verdict.run.comment);
  if (reduction.failure) {
    fail(verdict, reduction.failure->what());
  } else if (!reduction.ready) {
    verdict.outcome = Outcome::waiting;
  } else if (reduction.summary) {
    judge_summary(verdict, old, std::move(*reduction.summary), policy);
  } else if (old.kind == Kind::empty || old.kind == Kind::no_data) {
    verdict.outcome = Outcome::no_data;
    if (old.kind == Kind::empty) verdict.new_comment = js1::kNone;
  }
}

}  // namespace

bool may_improve(const Run& run, const Policy& policy) {
  return has_room(run, js1::Comment(run.comment), policy);
}

std::vector<Verdict> judge(std::vector<Run> runs, SampleSource& source, const Policy& policy, Instant now) {
  std::vector<Verdict> verdicts(runs.size());
  std::vector<Verdict*> open;
  std::vector<const Run*> open_runs;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    Verdict& verdict = verdicts[i];
    verdict.run = std::move(runs[i]);
    const js1::Comment old(verdict.run.comment);
    verdict.outcome = verdict.run.start ? outcome_of_leaving(old) : Outcome::never_ran;
    if (!has_room(verdict.run, old, policy)) continue;
    if (is_short(verdict.run, policy.scrape_interval)) {
      verdict.outcome = Outcome::short_run;
      verdict.new_comment = js1::kShort;
    } else {
      open.push_back(&verdict);
      open_runs.push_back(&verdict.run);
    }
  }
  try {
    std::vector<Reduction> reductions = summarize(source, open_runs, now - policy.wait_for_samples);
    for (std::size_t i = 0; i < open.size(); ++i) judge_reduction(*open[i], std::move(reductions[i]), policy);
  } catch (const Error& error) {
    for (Verdict* verdict : open) fail(*verdict, error.what(), true);
  }
  return verdicts;
}

bool carry_out(std::span<Verdict> verdicts, JobStore& store) {
  std::vector<Write> writes;
  std::vector<Verdict*> owners;
  for (Verdict& verdict : verdicts) {
    if (verdict.new_comment.empty()) continue;
    writes.push_back({&verdict.run, verdict.new_comment, Write::Result::failed, {}});
    owners.push_back(&verdict);
  }
  std::optional<std::string> outage;
  try {
    store.write(writes);
  } catch (const Outage& error) {
    outage = error.what();
  }
  for (std::size_t i = 0; i < writes.size(); ++i) {
    Verdict& verdict = *owners[i];
    if (writes[i].result == Write::Result::failed) {
      fail(verdict, outage.value_or(writes[i].detail), outage.has_value());
    } else if (writes[i].result == Write::Result::overtaken) {
      give_way(verdict, writes[i].detail);
    } else if (writes[i].result == Write::Result::too_early) {
      verdict.outcome = Outcome::waiting;
      verdict.new_comment.clear();
    }
  }
  return !outage;
}

std::string Verdict::complaint() const {
  if (outage) return problem;
  if (outcome == Outcome::failed) return fmt::format("job {}: {}", to_string(run.public_id), problem);
  if (outcome != Outcome::foreign) return {};
  const js1::Comment comment(run.comment);
  if (comment.kind == Kind::damaged)
    return fmt::format("job {}: {}", to_string(run.public_id), comment.problem);
  return fmt::format(
      "job {}: its AdminComment is someone else's and stays as it is; "
      "with store.replace_foreign_comments = true, a summary takes its place and keeps its text",
      to_string(run.public_id));
}

void Tally::add(std::span<const Verdict> verdicts) {
  for (const Verdict& verdict : verdicts) ++counts_.at(static_cast<std::size_t>(verdict.outcome));
}

long Tally::total() const { return std::accumulate(counts_.begin(), counts_.end(), 0L); }

std::string Tally::to_string() const {
  const Tally& count = *this;
  std::string text =
      fmt::format("{} stored, {} short, {} no data, {} already stored, {} someone else's comment, {} failed",
                  count[Outcome::stored], count[Outcome::short_run], count[Outcome::no_data],
                  count[Outcome::already_stored], count[Outcome::foreign], count[Outcome::failed]);
  if (count[Outcome::waiting] > 0)
    text += fmt::format(", {} waiting for samples or steps", count[Outcome::waiting]);
  if (count[Outcome::never_ran] > 0) text += fmt::format(", {} never ran", count[Outcome::never_ran]);
  return text;
}

}  // namespace jobsum
