"""Keeps every Python process that these tests start on loopback, and out of a given folder."""

import atexit
import gc
import os
import sys

LOOPBACK = {None, "", "localhost", "127.0.0.1", "::1", "::ffff:127.0.0.1"}
REFUSALS, OUT_OF_REACH = os.environ["GUARD_REFUSALS"], os.environ.get("GUARD_OUT_OF_REACH")


def refuse(what):
    with open(REFUSALS, "a") as file:  # noqa: PTH123
        print(what, file=file)
    raise PermissionError(f"The tests do not allow {what}")


def audit(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in LOOPBACK:
        refuse(f"a look-up of {arguments[0]}")
    elif event == "socket.connect" and isinstance(arguments[1], tuple) and arguments[1][0] not in LOOPBACK:
        refuse(f"a connection to {arguments[1]}")
    elif event == "open" and OUT_OF_REACH and str(arguments[0]).startswith(OUT_OF_REACH):
        refuse(f"opening {arguments[0]}")


sys.addaudithook(audit)
# These processes import Ray, Inspect or torch, whose objects each collection would walk, as would the exit.
gc.set_threshold(100_000, 50, 1000)
atexit.register(gc.freeze)
