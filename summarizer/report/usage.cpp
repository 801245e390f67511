#include "jobsum/report/usage.hpp"

#include <algorithm>

#include "jobsum/core/js1.hpp"
#include "jobsum/report/job.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

Hours hours_of(double amount, double hours, bool seen, Figure percent) {
  const double allocated = amount * hours;
  if (!seen || !percent) return {allocated};
  return {allocated, allocated, allocated * std::min(*percent, 100.0) / 100};
}

void add_hours(Hours& sum, const Hours& term) {
  sum.allocated += term.allocated;
  sum.measured += term.measured;
  sum.used += term.used;
}

void count_gap(js1::Comment::Kind kind, UsageGaps& gaps) {
  using Kind = js1::Comment::Kind;
  if (kind == Kind::short_run) ++gaps.too_short;
  if (kind == Kind::no_data) ++gaps.no_samples;
  if (kind == Kind::empty) ++gaps.not_stored;
  if (kind == Kind::foreign) ++gaps.foreign;
  if (kind == Kind::damaged) ++gaps.damaged;
}

}  // namespace

void Usage::add(const Run& run) {
  if (!run.start) return;
  const js1::Comment comment(run.comment);
  const bool summarized = comment.kind == js1::Comment::Kind::summary;
  const Efficiency seen(run, comment.summary);
  count_gap(comment.kind, gaps_);
  if (summarized && !seen.complete()) ++gaps_.partial;

  const double hours = to_seconds(run.elapsed()) / 3600;
  // Where Slurm does not account for a resource, the exporters may still have seen it.
  const double cpus = run.allocation.cpus.value_or(seen.totals.cpus.value_or(0));
  const double bytes = run.allocation.memory_bytes.value_or(seen.totals.total_memory_bytes.value_or(0));
  const Hours cpu = hours_of(cpus, hours, seen.saw_all_nodes,
                             cpu_percent(seen.totals.cpu_seconds, cpus, to_seconds(run.elapsed())));
  const Hours memory =
      hours_of(bytes / kGigabyte, hours, seen.saw_all_nodes, percent(seen.totals.used_memory_bytes, bytes));
  const Hours gpu = hours_of(seen.shares_gpus ? 0 : seen.gpus, hours, seen.saw_all_gpus, seen.gpu_percent);
  for (UsageRow* row : {&row_of(run), &total_}) {
    ++row->jobs;
    if (!summarized) ++row->without_summary;
    add_hours(row->cpu, cpu);
    add_hours(row->memory, memory);
    add_hours(row->gpu, gpu);
  }
}

UsageRow& Usage::row_of(const Run& run) {
  if (grouping_ == Grouping::job) {
    UsageRow& row = rows_.emplace_back();
    row.key = to_string(run.public_id);
    row.user = run.user;
    row.job_name = run.name;
    return row;
  }
  const std::string* key = &run.user;
  if (grouping_ == Grouping::account) key = &run.account;
  if (grouping_ == Grouping::partition) key = &run.partition;
  const auto [entry, is_new] = row_numbers_.try_emplace(*key, rows_.size());
  if (is_new) rows_.emplace_back().key = *key;
  return rows_[entry->second];
}

std::vector<const UsageRow*> Usage::ranked() const {
  std::vector<const UsageRow*> rows;
  rows.reserve(rows_.size());
  for (const UsageRow& row : rows_) rows.push_back(&row);
  std::ranges::stable_sort(rows, std::ranges::greater(), [&](const UsageRow* row) {
    return row->cpu.wasted() + weights_.memory_gb * row->memory.wasted() + weights_.gpu * row->gpu.wasted();
  });
  return rows;
}

}  // namespace jobsum::report
