"""packaging/slurm-build on a real Slurm of one machine."""

import os
import subprocess
import time

import pytest
from support.harness import PROGRAM, ROOT, needs, run, snapshot, write

SCRIPT = ROOT / "packaging/slurm-build"
# Slurm's daemons listen on every address. Here loopback is the only one, and they all end together.
ISOLATED = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]

CONFIGURATION = """\
    ClusterName=test
    SlurmctldHost=localhost(127.0.0.1)
    SlurmUser=root
    AuthInfo=socket={folder}/munge.socket
    StateSaveLocation={folder}/state
    SlurmdSpoolDir={folder}/spool
    SlurmctldPidFile={folder}/slurmctld.pid
    SlurmdPidFile={folder}/slurmd.pid
    MailProg=/bin/true
    MpiDefault=none
    ProctrackType=proctrack/linuxproc
    TaskPlugin=task/none
    SelectType=select/cons_tres
    SlurmdParameters=config_overrides
    SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
    NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
    PartitionName=build Nodes=ALL Default=YES
    """

START = """\
    #!/bin/bash
    set -e
    cd "$(dirname "$0")"
    hostname localhost
    ip link set lo up
    # With 127.0.0.1 alone, getaddrinfo takes the machine to have no IPv4 at all.
    ip address add 127.0.0.2/8 dev lo
    mungekey --create --keyfile="$PWD/munge.key"
    munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \\
      --pid-file="$PWD/munge.pid" --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
    slurmctld -D &
    slurmd -D &
    until [[ $(sinfo --noheader --format=%t) == idle ]]; do sleep 0.2; done
    touch ready
    wait
    """


@pytest.fixture
def on_cluster(tmp_path, tmp_path_factory):
    """Runs a command on the cluster's one machine."""
    if os.geteuid() != 0 or run(*ISOLATED, "true", code=None).returncode != 0:
        pytest.skip("needs root, and network and process namespaces")
    folder = tmp_path_factory.mktemp("slurm")
    files = {
        "slurm.conf": CONFIGURATION.format(folder=folder),
        "cgroup.conf": "CgroupPlugin=cgroup/v1\n",
        "start": START,
    }
    write(folder, files)
    env = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf"), "CUPACK": str(PROGRAM)}
    with open(folder / "log", "w") as log:
        cluster = subprocess.Popen([*ISOLATED, folder / "start"], env=env, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while not (folder / "ready").exists():
            alive = cluster.poll() is None and time.monotonic() < deadline
            assert alive, (folder / "log").read_text()
            time.sleep(0.1)
        enter = ["nsenter", f"--target={cluster.pid}", "--net", "--uts"]
        yield lambda *command, **options: run(*enter, *command, env=env, cwd=tmp_path, **options)
    finally:
        cluster.kill()
        cluster.wait()


@needs("nvcc", "slurmctld", "slurmd", "sbatch", "munged", "unshare", "nsenter", "ip")
def test_a_cluster_builds_the_same_bytes_and_reports_a_failure(on_cluster, cupack, tmp_path):
    kernel = 'extern "C" __global__ void k{0}(int* p) {{ *p = {0} * FACTOR; }}\n'
    write(tmp_path / "my kernels", {f"k{n}.cu": kernel.format(n) for n in range(3)})
    recipe = '[package]\nname = "k"\nversion = "1"\n[[module]]\nsources = ["*.cu"]\n'
    write(tmp_path / "my kernels", {"cupack.toml": recipe})
    what = ["my kernels", "--targets", "80,90", "-D", "FACTOR=(1 + 2)"]
    submit = [SCRIPT, "--shards", "3", "--cache-dir=shared cache", "--sbatch", "--time=9", "--wait"]

    on_cluster(*submit, "--", *what, "-o", "by cluster", timeout=600)
    assert len(list(tmp_path.glob("cupack-shard-*.log"))) == 3
    cupack("build", *what, "-o", "local")
    assert (tmp_path / "local/share/cupack/k/sm_90/k2.fatbin").is_file()
    assert snapshot(tmp_path / "by cluster") == snapshot(tmp_path / "local")

    write(tmp_path / "my kernels", {"k1.cu": "not_a_program\n"})
    failure = on_cluster(*submit, "--", *what, "-o", "broken", code=1, timeout=600)
    assert "the build failed; see cupack-shard-" in failure.stderr
    assert any("k1.cu" in log.read_text() for log in tmp_path.glob("cupack-shard-*.log"))
    assert not (tmp_path / "broken/share").exists()


@pytest.mark.parametrize(
    ("squeue", "sacct", "code"),
    [
        ("[ -e asked ] && echo COMPLETED || { touch asked; exit 1; }", "exit 1", 0),
        ("exit 1", "echo COMPLETED", 0),
        ("exit 1", "echo CANCELLED by 0", 1),
        ("exit 1", "exit 1", 3),
    ],
)
def test_a_failed_question_is_not_a_failed_build(squeue, sacct, code, tmp_path):
    tools = {"sbatch": "echo 7", "squeue": squeue, "sacct": sacct, "sleep": ""}
    write(tmp_path, {name: f"#!/bin/sh\n{body}\n" for name, body in tools.items()})
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUPACK": PROGRAM}
    arguments = ["--shards=1", "--cache-dir=c", "--wait", "--", "k"]
    result = run(SCRIPT, *arguments, cwd=tmp_path, env=env, code=code)
    assert ("the build failed" in result.stderr) == (code == 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--shards 0 --cache-dir c -- k -o t", "--shards takes a number"),
        ("--shards 2 -- k -o t", "--cache-dir is required"),
        ("--shards 2 --cache-dir", "--cache-dir needs a value"),
        ("--shards 2 --cache-dir c", "must follow --"),
        ("--shards 2 --cache-dir c k", "unknown argument 'k'"),
    ],
)
def test_bad_usage_is_refused(arguments, message):
    assert message in run(SCRIPT, *arguments.split(), code=2).stderr
