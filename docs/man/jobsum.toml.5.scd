jobsum.toml(5)

# NAME

jobsum.toml - the configuration of jobsum

# DESCRIPTION

*jobsum*(1) reads the first of: the file that *--config* names, the one that
*JOBSUM\_CONFIG* names, _jobsum.toml_ beside the slurm.conf in use, and
_/etc/jobsum/jobsum.toml_. Reading stored summaries needs none.

The format is TOML. An unknown key is an error. Lengths of time are written like
"500ms", "30s" or "10m", and relative paths start at the file's folder.

# SETTINGS

This is _share/jobsum/jobsum.toml_.

```
@example_configuration@
```

# SEE ALSO

*jobsum*(1). The manual, in _share/doc/jobsum/docs_, has more on each setting in
_configuration.md_, and describes *[[dialect]]* tables in _dialects.md_.
