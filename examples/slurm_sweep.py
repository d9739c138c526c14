"""Runs a sweep as SLURM jobs. The folder must be on a file system that the nodes share.

python examples/slurm_sweep.py examples/sizes.toml sizes
"""

import sys

from dask_jobqueue import SLURMCluster
from distributed import Client

import stdpnet

if __name__ == "__main__":
    # One process for each core: every run of a sweep takes one.
    with SLURMCluster(cores=8, processes=8, memory="8GB", walltime="01:00:00") as cluster:
        cluster.adapt(maximum_jobs=10)
        with Client(cluster) as client:
            print(stdpnet.sweep(sys.argv[1], sys.argv[2], scheduler=client, progress=True))
