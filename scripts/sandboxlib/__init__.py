"""A throw-away Slurm cluster with Prometheus, and job histories to fill it with."""
