"""Runs `risorius` with every wait of over a second held, however slow the machine is.

Each line of standard input is a number of seconds to skip, which ends the waits that are then due.
"""

import asyncio
import json
import sys
import threading
import time

import uvloop

from risorius.cli import main

NEVER_S = 1e7
skipped_s = 0.0


class HeldLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__()
        self._held = []
        threading.Thread(target=self._listen, daemon=True).start()

    def call_at(self, when, callback, *args, context=None):
        if (wait_s := when - self.time()) <= 1:
            return super().call_at(when, callback, *args, context=context)
        timer = super().call_at(when + NEVER_S, callback, *args, context=context)
        self._held.append((skipped_s + wait_s, timer, callback, args, context))
        return timer

    def _listen(self):
        for line in sys.stdin.buffer.raw:  # Unbuffered, so that it holds no lock at the exit.
            self.call_soon_threadsafe(self._skip, float(line))

    def _skip(self, seconds):
        global skipped_s
        skipped_s += seconds
        for due_s, timer, callback, args, context in list(self._held):
            if due_s <= skipped_s and not timer.cancelled():
                timer.cancel()
                self.call_soon(callback, *args, context=context)
        print(json.dumps({"event": "skipped"}), file=sys.stderr, flush=True)


def run(coroutine):
    with asyncio.Runner(loop_factory=HeldLoop) as runner:
        return runner.run(coroutine)


if __name__ == "__main__":
    time.monotonic = lambda real=time.monotonic: real() + skipped_s
    time.perf_counter = lambda real=time.perf_counter: real() + skipped_s
    uvloop.run = run
    main()
