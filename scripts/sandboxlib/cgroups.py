"""Real cgroups beneath the caller's own, which the programs inside see as the whole hierarchy.

Only cgroup v1 allows that: on v2, a cgroup that holds a process cannot hand controllers down.
"""

import contextlib
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .processes import SandboxError, poll

MOUNT = Path("/sys/fs/cgroup")
_CONTROLLERS = ("cpuacct", "cpuset", "freezer", "memory")


def _own_cgroups() -> dict[str, Path]:
    """By the controllers that are mounted together, like "cpu,cpuacct"."""
    found = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if set(controllers.split(",")) & set(_CONTROLLERS):
            found[controllers] = MOUNT / controllers / path.lstrip("/")
    if not set(_CONTROLLERS) <= set(",".join(found).split(",")):
        raise SandboxError("real cgroups need a host with cgroup v1")
    return found


@dataclass(frozen=True)
class Cgroups:
    folders: dict[str, str]

    @staticmethod
    def create() -> "Cgroups":
        if os.geteuid() != 0:
            raise SandboxError("real cgroups need root")
        made = Cgroups({})
        try:
            for controllers, own in _own_cgroups().items():
                folder = Path(tempfile.mkdtemp(prefix="jobsum-", dir=own))
                made.folders[controllers] = str(folder)
                for name in ("cpuset.cpus", "cpuset.mems"):
                    if (folder / name).exists():
                        (folder / name).write_text((own / name).read_text())
            subprocess.run(made.enter(["true"]), check=True, capture_output=True, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            made.remove()
            cause = getattr(error, "stderr", str(error)).strip()
            raise SandboxError(f"this host allows no cgroups of the sandbox's own: {cause}") from error
        return made

    def folder(self, controller: str) -> Path:
        return next(Path(path) for names, path in self.folders.items() if controller in names.split(","))

    def enter(self, argv: list[str]) -> list[str]:
        """The command that runs those words in these cgroups, with them mounted in place of the host's."""
        join = [f"echo $$ >{shlex.quote(folder)}/cgroup.procs" for folder in self.folders.values()]
        # Only /sys is made private, because in a chroot / is no mount.
        mount = ["mount --make-rprivate /sys", f"mount -n -t tmpfs -o mode=755 cgroups {MOUNT}"]
        for together in self.folders:
            point = MOUNT / together
            mount += [f"mkdir {point}", f"mount -n -t cgroup -o {together} cgroup {point}"]
            mount += [f"ln -s {together} {MOUNT}/{name}" for name in together.split(",") if name != together]

        def shell(lines: list[str]) -> list[str]:
            return ["sh", "-ec", "\n".join([*lines, 'exec "$@"']), "sh"]

        unshare = ["unshare", "--cgroup", "--mount", "--propagation=unchanged"]
        return [*shell(join), *unshare, *shell(mount), *argv]

    def remove(self) -> None:
        """Their processes must have been ended."""

        def gone() -> bool:
            for top in self.folders.values():
                for folder, _, _ in os.walk(top, topdown=False):
                    with contextlib.suppress(OSError):
                        os.rmdir(folder)
            return not any(map(os.path.exists, self.folders.values()))

        poll(gone, 10)

    def thaw(self) -> None:
        """A frozen process, as of a suspended job, outlives SIGKILL."""
        for top in self.folders.values():
            for folder, _, files in os.walk(top):
                if "freezer.state" in files:
                    with contextlib.suppress(OSError):
                        Path(folder, "freezer.state").write_text("THAWED")
