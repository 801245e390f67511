jobsum-cluster-exporter(8)

# NAME

jobsum-cluster-exporter - serve Slurm's queue, nodes and scheduler statistics

# SYNOPSIS

*jobsum-cluster-exporter* [_OPTION_...]

# DESCRIPTION

It asks slurmctld, and serves the answers to Prometheus at _/metrics_. Run one
for each cluster, on a host where *squeue*(1) works. The service of the same
name takes its options from *ARGS* in _/etc/default/jobsum-cluster-exporter_.

# OPTIONS

*--web.listen-address* [_HOST_]:_PORT_
	By default port 10080 of every address. The port has no login.

*--web.tls-cert-file* _FILE_, *--web.tls-key-file* _FILE_
	Serve HTTPS with these PEM files.

*--slurm.cache-period* _TIME_
	How long one load from slurmctld serves all scrapes; by default 10s.

*--slurm.timeout* _TIME_
	How long to wait for a load; by default 8s.

*--label.job-name*, *--label.user*, *--label.job-id*
	Tell jobs apart by these too, for all who can reach the port.

*--label.node-name*, *--label.node-arch*
	Tell nodes apart by these too.

*--include-zeros*
	Keep the nodes' CPU and memory series where they are 0.

*--log.level* debug|info|warn|error
	The least grave messages to print.

*--help*, *--version*

# SEE ALSO

*jobsum*(1), *sdiag*(1). In jobsum's manual, _cluster-exporter.md_ lists every
metric, and yaspex's *METRIC\_* variables.
