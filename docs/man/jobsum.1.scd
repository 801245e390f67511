jobsum(1)

# NAME

jobsum - how well Slurm jobs used their CPUs, memory and GPUs

# SYNOPSIS

*jobsum* [*report*] [_OPTION_...] _JOBID_...++
*jobsum usage* [_OPTION_...]++
*jobsum backfill* [_OPTION_...]++
*jobsum doctor* [_OPTION_...] [_JOBID_]++
*jobsum decode* [_TOKEN_]++
*jobsum worker* [*--state-dir* _DIR_]++
*jobsum mail -s* _SUBJECT_ _RECIPIENTS_

# DESCRIPTION

When a job ends, jobsum reduces its samples in Prometheus to a summary, and
stores that in the job's AdminComment. Reports read the summary, and work a
running job out from Prometheus.

A _JOBID_ is written like 123, 123\_4 or 123+1. A time _T_ is written like
2026-03-01, 2026-03-01T08:00, now-7days or 7d.

*--config* _FILE_
	Use this configuration.

*-c*, *--cluster* _NAME_
	Ask about another cluster in the same slurmdbd.

*-d*, *--debug*
	Say what is being asked and done.

*-S*, *--syslog*
	Send messages to syslog too.

*-h*, *--help*; *--version*
	Show the options; or the version, and the Slurm release it was built for.

# REPORT

Shows what each job or array used, and what to ask for next time.

*-j*, *--json*
	Print the figures as JSON.

*-b*, *--base64*
	Print the summary as it is stored.

*--html*
	Print one self-contained web page.

*-f*, *--force*
	Work the figures out afresh from Prometheus, and store nothing.

*-n*, *--no-color*
	Use no colour.

*-B*, *--batch-script*
	Show the batch script too, if Slurm kept it.

*--all-nodes*
	List every node and GPU of a wide job.

*--run* _N_
	Show an earlier run of a requeued job; 1 is the first.

# USAGE

Ranks users, accounts, partitions or jobs by what they held and did not use.

*--since* _T_, *--until* _T_
	Jobs that ended in this time; by default the last 7 days.

*--by* user|account|partition|job
	What a row stands for.

*-u*, *--user* _NAMES_; *-A*, *--account* _NAMES_; *-p*, *--partition* _NAMES_
	Only these, separated by commas.

*--format* table|csv|json
	By default a table.

# BACKFILL

Stores summaries for runs that have ended. It needs root, SlurmUser or an
operator, and can be interrupted and repeated.

*--since* _T_, *--until* _T_
	Runs that ended in this time; by default the last 30 days.

*--jobs* _IDS_
	Only these jobs, however old.

*--force*
	Also replace a summary that covers as much as the new one.

*--dry-run*
	Print what would be stored, and store nothing.

*--rate* _N_
	Take at most this many runs a second.

*--writers* _N_
	Write through this many connections; by default 2.

# DOCTOR

Checks the set-up, or follows one job, and says what to change. With *--json*
it prints the checks as JSON.

# DECODE

Prints what a JS1 token holds. Without one, or with *-*, it reads one from each
line of standard input.

# WORKER

Stores a summary for each run as it ends. A plugin or the service
*jobsum-worker* starts it. *--state-dir* names the folder for its lock and
watermark.

# MAIL

As Slurm's MailProg, under the name *jobsum-mail*, it adds the report to the
mail for an ended job.

# EXIT STATUS

0 if all went well, 1 if anything failed, and 2 for wrong usage.

# ENVIRONMENT

*JOBSUM\_CONFIG*
	The configuration, unless *--config* names one.

*SLURM\_CONF*
	The slurm.conf to use.

*NO\_COLOR*
	If set, reports have no colour.

# EXAMPLES

```
jobsum 123
jobsum usage --since 30d --by account
jobsum backfill --since 1d --dry-run
```

# SEE ALSO

*jobsum.toml*(5), *jobsum-node-exporter*(8), *jobsum-cluster-exporter*(8),
*sacct*(1). The manual begins at _share/doc/jobsum/README.md_, in _/usr_ or the
prefix that jobsum was installed to.
