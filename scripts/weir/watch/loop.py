"""One cycle after another, until told to stop."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

from weir.alerts import channels
from weir.alerts.telling import tell
from weir.build import running
from weir.contracts import load_contracts
from weir.dbt.project import find_home
from weir.dbt.warm import Warm
from weir.errors import WeirError
from weir.state import idle, runs, turns
from weir.state.files import file_state, walk
from weir.state.home import PULLS, Home
from weir.watch.log import Log
from weir.watch.sources import Sources

PAUSE_SECONDS = 1
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 10, 600
RESEND_SECONDS = 60


class MovedError(WeirError):
    """The one thing that ends the loop."""


def watch(home: Home, every: float, is_stopped: Callable[[], bool]) -> None:
    with running.alone(home), turns.watching(home.root), closing(Sources(home, every)) as sources:
        loop = Loop(home, sources)
        loop.log.line(f"Watching {home.root}.")
        while not is_stopped():
            try:
                is_busy = loop.cycle(is_stopped)
            except MovedError:
                raise
            except Exception as error:
                is_busy = False
                loop.log.remark([f"A cycle failed, and is tried again. {error}"])
            time.sleep(0 if is_busy else PAUSE_SECONDS)
    loop.log.line("Stopped.")


class Loop:
    def __init__(self, home: Home, sources: Sources) -> None:
        self._home, self._sources, self._dbt, self.log = home, sources, Warm(), Log(home)
        self._code: object = None
        self._seen: tuple[object, str, set[tuple[str, str]]] = (None, "", set())
        """The code, the warehouse and the inbox, as the last build left them."""
        self._has_ended = True
        """Whether that build got as far as its summary. If not, more files will not help."""
        self._built_at, self._retry_after, self._told_at = 0.0, FIRST_RETRY_SECONDS, -float(RESEND_SECONDS)

    def cycle(self, is_stopped: Callable[[], bool]) -> bool:
        """Gives whether it built."""
        self._follow_edits()
        turns.give_way(self._home.root)
        try:
            self._sources.pull()
        except (WeirError, OSError) as error:
            self.log.remark([f"Nothing could be pulled. {error}"])
        self.log.remark(self._sources.remarks())
        inbox, was_cut_off = self._inbox(), False
        if is_due := not is_stopped() and self._is_due(inbox):
            was_cut_off = self._build(inbox)
        if channels.are_set() and (is_due or time.monotonic() - self._told_at > RESEND_SECONDS):
            self._told_at = time.monotonic()
            if runs.latest_id(self._home) or was_cut_off:
                self.log.remark(tell(self._dbt.project, self._home, was_cut_off))
        return is_due

    def _follow_edits(self) -> None:
        if (code := self._dbt.code()) == self._code:
            return
        self._code, home = code, self._home
        with suppress(WeirError):  # The build will report it. Until it is mended, the sources stay as they were.
            home = find_home()
            self._sources.follow(load_contracts(self._dbt.graph()))
        if home != self._home:
            raise MovedError(f"The profile now names another warehouse, {home.warehouse}. Start weir watch again.")

    def _inbox(self) -> set[tuple[str, str]]:
        """Of a journal, only whether its last pull failed."""
        files = (file for file in walk(self._home.inbox) if f"/{PULLS}/" not in file or file.endswith("/failure.txt"))
        return {(file, "" if f"/{PULLS}/" in file else file_state(file)) for file in files}

    def _is_due(self, inbox: set[tuple[str, str]]) -> bool:
        """With no news, a build that was not green, or that reads what weir cannot see, recurs ever more rarely."""
        code, warehouse, files = self._seen
        is_edited = (code, warehouse) != (self._code, file_state(self._home.warehouse))
        is_news = is_edited or (self._has_ended and files != inbox)
        if not (is_news or time.monotonic() - self._built_at > self._retry_after):
            return False
        if idle.is_idle(self._home, self._dbt.project):
            return False
        self._retry_after = FIRST_RETRY_SECONDS if is_news else min(2 * self._retry_after, LAST_RETRY_SECONDS)
        return True

    def _build(self, inbox: set[tuple[str, str]]) -> bool:
        """Gives whether it failed and left no record."""
        turns.give_way(self._home.root)
        before, started = runs.latest_id(self._home), time.monotonic()
        try:
            running.run("build", dbt=self._dbt.run)
        except WeirError as error:
            self.log.remark([str(error)])
        finally:
            self._seen = self._code, file_state(self._home.warehouse), inbox & self._inbox()
            self._built_at, self._has_ended = time.monotonic(), False
        if runs.latest_id(self._home) == before:
            return True
        record = runs.latest(self._home)
        self._has_ended = "blocked_feeds" in record
        self.log.build(record, self._built_at - started)
        return False
