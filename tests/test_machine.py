import os
from pathlib import Path

import pytest

from stdpnet import InputError, cgroups, machine
from stdpnet.errors import import_extra

JOB = "system.slice/slurmstepd.scope/job_1"
LIMIT = 123_456_789
# Each allows LIMIT bytes and two and a half cores.
LIMITED = {
    "v2 container": ("0::/", {"memory.max": LIMIT, "cpu.max": "250000 100000"}),
    "no memberships shown": ("", {"memory.max": LIMIT, "cpu.max": "250000 100000"}),
    "v1 container": (
        "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
        {
            "memory/memory.limit_in_bytes": LIMIT,
            "cpu/cpu.cfs_quota_us": 125000,
            "cpu/cpu.cfs_period_us": 50000,
        },
    ),
    "v2 job": (
        f"0::/{JOB}/step_0/task_0",
        {
            f"{JOB}/memory.max": LIMIT,
            f"{JOB}/cpu.max": "250000 100000",
            f"{JOB}/step_0/memory.max": 2 * LIMIT,
            f"{JOB}/step_0/cpu.max": "800000 100000",
            f"{JOB}/step_0/task_0/memory.max": "max",
            f"{JOB}/step_0/task_0/cpu.max": "max 100000",
            f"{JOB}/step_1/memory.max": 1000,
        },
    ),
    "v1 job": (
        "5:cpuset:/other\n4:memory:/slurm/job_1/step_0\n2:cpu,cpuacct:/slurm/job:1\n0::/",
        {
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/job_1/memory.limit_in_bytes": LIMIT,
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            "cpu/slurm/job:1/cpu.cfs_quota_us": 250000,
            "cpu/slurm/job:1/cpu.cfs_period_us": 100000,
            "cpu/other/cpu.cfs_quota_us": 100000,
            "cpu/other/cpu.cfs_period_us": 100000,
        },
    ),
}


@pytest.fixture(autouse=True)
def sixteen_cores_and_no_groups(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 16)
    monkeypatch.setattr(cgroups, "_MEMBERSHIPS", Path("memberships"))
    monkeypatch.setattr(cgroups, "_MOUNTS", Path("mounts"))


@pytest.mark.parametrize(("memberships", "files"), LIMITED.values(), ids=LIMITED)
def test_control_groups_limit_memory_and_cores(memberships, files):
    Path("memberships").write_text(memberships)
    for name, content in files.items():
        Path("mounts", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mounts", name).write_text(f"{content}\n")
    assert (machine.memory_limit(), machine.thread_count(None)) == (LIMIT, 3)


def test_a_system_without_control_groups():
    assert machine.memory_limit() > LIMIT and machine.thread_count(None) == 16


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import its_dependency", "No module named 'its_dependency'"), ("int.gone", "'gone'")],
)
def test_a_failed_import_shows_its_cause(source, cause, monkeypatch, tmp_path):
    Path("broken.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=rf"broken.*{cause}.*stdpnet\[nwb\]"):
        import_extra("broken", "nwb")
