jobsum-node-exporter(8)

# NAME

jobsum-node-exporter - serve the CPU, memory and GPU use of a node's Slurm jobs

# SYNOPSIS

*jobsum-node-exporter* [_OPTION_...]

# DESCRIPTION

It reads Slurm's cgroups and NVIDIA's NVML, and serves them to Prometheus at
_/metrics_, under the names that Princeton's exporters use. The service of the
same name takes its options from *ARGS* in _/etc/default/jobsum-node-exporter_.

# OPTIONS

*--web.listen-address* [_HOST_]:_PORT_
	By default port 9306 of every address. The port has no login.

*--web.tls-cert-file* _FILE_, *--web.tls-key-file* _FILE_
	Serve HTTPS with these PEM files.

*--web.disable-exporter-metrics*
	Leave out the exporter's own CPU time and memory.

*--collect.fullslurm*, *--collect.username*
	Add each step and task; each job's user name.

*--disable.gpu*, *--disable.gpm*
	Leave out the GPUs; only their profiling metrics.

*--path.cgroup.root* _DIR_, *--path.proc.root* _DIR_
	By default _/sys/fs/cgroup_ and _/proc_.

*--path.slurmstepd.scope* _DIR_
	On cgroup v2, read only this scope below the root.

*--path.gpustat* _DIR_
	The files that say which job holds each GPU; by default _/run/gpustat_.

*--path.nvml* _FILE_
	NVIDIA's library, if the loader does not find it.

*--slurm.node* _NAME_
	On a host with several slurmd, read only this node's jobs.

*--log.level* debug|info|warn|error
	The least grave messages to print.

*--config.paths*, *--log.format*
	Accepted from Princeton's unit files, with no effect.

*--help*, *--version*

# SEE ALSO

*jobsum*(1). In jobsum's manual, _node-exporter.md_ lists every metric.
