"""Locks on open files. They never wait, and the system drops them when their process ends."""

import errno
import fcntl
from pathlib import Path

from stdpnet.errors import InputError

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


class FileInUse(InputError):
    """Another process or simulation is writing the file."""

    @classmethod
    def of(cls, path: Path) -> FileInUse:
        return cls(
            f"{path} is in use by another process or an open Simulation. "
            "Let that finish, or close it."
        )


def try_lock(descriptor: int, operation: int) -> bool | None:
    """Whether it got the lock. None on a file system that has no locks."""
    try:
        fcntl.flock(descriptor, operation | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        return None
    return True
