"""Makes three hosts and a switch out of Linux namespaces, and runs Open MPI's jobs on them.

The namespaces have no names and no route out. Each lasts as long as a process that reads a pipe from this
one, so all of them vanish, with whatever runs in them, however this process ends.
"""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

PROGRAM = os.environ["TEST_PROGRAM"]
MPIEXEC = os.environ.get("TEST_MPIEXEC", "mpiexec")
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


class UnavailableError(Exception):
    """This machine cannot make the hosts."""


class Host:
    """Has its own network, name, processes, shared memory and boot id, by which hyfft tells nodes apart."""

    def __init__(self, name, address, cleanup):
        self.address = address
        setup = (
            f"echo {name} >/proc/sys/kernel/hostname; ip link set lo up; mount -t tmpfs shm /dev/shm;"
            f"echo {uuid.uuid4()} >/dev/shm/boot_id;"
            "mount --bind /dev/shm/boot_id /proc/sys/kernel/random/boot_id; echo ready; exec cat"
        )
        kinds = ["--net", "--uts", "--ipc", "--mount", "--pid", "--fork", "--mount-proc"]
        keeper = subprocess.Popen(
            ["unshare", *kinds, "sh", "-ec", setup],
            env={"PATH": SEARCH_PATH},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        cleanup.enter_context(keeper)
        if (answer := keeper.stdout.readline().strip()) != "ready":
            raise UnavailableError(answer)
        self.pid = keeper.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--net", "--uts", "--ipc", "--mount", "--wd"]
        self.enter.append(f"--pid=/proc/{self.pid}/ns/pid_for_children")

    def run(self, line):
        return run_checked([*self.enter, "sh", "-ec", line])

    def sent_bytes(self):
        return json.loads(self.run("ip -json -stats link show eth0"))[0]["stats64"]["tx"]["bytes"]


class Cluster(ExitStack):
    """A context manager. `rate`, such as "1gbit", limits each direction of each host's link."""

    def __init__(self, rate=None):
        super().__init__()
        require_tools()
        with ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="hyfft-hosts-")))
            self.jobs = cleanup.enter_context(ExitStack())  # they are awaited once their hosts are gone
            self.switch = Host("switch", "192.0.2.254", cleanup)
            self.hosts = [Host(f"host{i}", f"192.0.2.{i + 1}", cleanup) for i in range(3)]
            try:
                self.connect(rate)
            except RuntimeError as error:  # the kernel may lack bridges, veth or tbf
                raise UnavailableError(error) from None
            self.write_ssh()
            self.push(cleanup.pop_all())

    def connect(self, rate):
        self.switch.run("ip link add bridge0 up type bridge")
        self.switch.run(f"ip address add {self.switch.address}/24 dev bridge0")
        for i, host in enumerate(self.hosts):
            # The link is made in the switch's network, but here, where the host's process has that number.
            in_switch = ["nsenter", f"--target={self.switch.pid}", "--net"]
            link = f"ip link add port{i} up master bridge0 type veth peer name eth0 netns {host.pid}"
            run_checked([*in_switch, *link.split()])
            host.run(f"ip address add {host.address}/24 dev eth0; ip link set eth0 up")
            if rate:
                limit = f"root tbf rate {rate} burst 128kb latency 100ms"
                host.run(f"tc qdisc add dev eth0 {limit}")
                self.switch.run(f"tc qdisc add dev port{i} {limit}")

    def write_ssh(self):
        """Writes the script through which Open MPI starts a daemon on a host, in place of ssh."""
        cases = "".join(f"  {host.address}) enter='{shlex.join(host.enter)}' ;;\n" for host in self.hosts)
        script = self.folder / "enter"
        script.write_text(
            f'#!/bin/sh\ncase $1 in\n{cases}  *) exit 1 ;;\nesac\nshift\nexec $enter sh -c "$*"\n', "utf-8"
        )
        script.chmod(0o700)

    def cut_link(self, number):
        """From now on, the switch silently drops that host's packets."""
        self.switch.run(f"ip link set port{number} nomaster")

    def start(self, ranks_per_host, command, **variables):
        """Starts a job, whose ranks get those variables and no other settings of hyfft."""
        places = (f"{host.address}:{ranks}" for host, ranks in zip(self.hosts, ranks_per_host, strict=True))
        parameters = {
            "plm_rsh_agent": self.folder / "enter",
            "plm_rsh_no_tree_spawn": 1,
            "pml": "ob1",
            "btl": "self,vader,tcp",
            "mpi_yield_when_idle": 1,
        }
        variables = {"HYFFT_CACHE_DIR": "off", "OMP_NUM_THREADS": 1, **variables}
        line = ["nsenter", f"--target={self.switch.pid}", "--net", "--uts", MPIEXEC, "--allow-run-as-root"]
        line += ["--bind-to", "none", "--leave-session-attached", "--host", ",".join(places)]
        for name, value in parameters.items():
            line += ["--mca", name, str(value)]
        for name, value in variables.items():
            line += ["-x", f"{name}={value}"]
        kept = {name: os.environ[name] for name in ("HOME", "LD_LIBRARY_PATH") if name in os.environ}
        job = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", *line, *map(str, command)],
            env={**kept, "PATH": SEARCH_PATH, "TMPDIR": str(self.folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.jobs.enter_context(job)
        self.callback(job.kill)
        return job

    def report(self, ranks_per_host, *arguments, seconds=120, **variables):
        """Runs the hyfft program, and returns its JSON."""
        job = self.start(ranks_per_host, [PROGRAM, *arguments, "--json"], **variables)
        output, errors = job.communicate(timeout=seconds)
        if job.returncode != 0:
            raise RuntimeError(f"hyfft ended with status {job.returncode}:\n{errors}")
        return json.loads(output)


def run_checked(command):
    done = subprocess.run(command, env={"PATH": SEARCH_PATH}, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"'{shlex.join(command)}' failed: {done.stderr.strip()}")
    return done.stdout


def require_tools():
    if os.geteuid() != 0:
        raise UnavailableError("they need root")
    for tool in ("ip", "tc", "nsenter", "setpriv", "unshare"):
        if shutil.which(tool, path=SEARCH_PATH) is None:
            raise UnavailableError(f"they need {tool}, of iproute2 or util-linux")
    version = run_checked([MPIEXEC, "--version"])
    if "(Open MPI) 4." not in version and "(OpenRTE) 4." not in version:
        raise UnavailableError("they need the launcher of Open MPI 4")
