"""What stands wrong, what each channel has been told, and what is still to be sent."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from weir.alerts import channels
from weir.alerts.channels import Channel
from weir.alerts.trouble import Trouble, message
from weir.state.files import write_atomically

NAME = ".alerts.json"
TRIED_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Letter:
    written_at: str
    title: str
    body: str


@dataclass
class Ledger:
    file: Path
    run_id: str | None = None
    """The last run that `standing` has taken in."""
    standing: list[Trouble] = field(default_factory=list)
    told: dict[Channel, list[Trouble]] = field(default_factory=dict)
    unsent: dict[Channel, list[Letter]] = field(default_factory=dict)
    marked_through: str = ""
    """The start of the last build whose marked rows have been written about."""

    @classmethod
    def read(cls, file: Path) -> Self:
        """One that is lost or damaged starts afresh, so whatever is wrong is told again."""
        try:
            saved = json.loads(file.read_bytes())
            return cls(
                file,
                saved["run_id"],
                [Trouble(*trouble) for trouble in saved["standing"]],
                {Channel(*channel): [Trouble(*one) for one in told] for channel, told in saved["told"]},
                {Channel(*channel): [Letter(*one) for one in letters] for channel, letters in saved["unsent"]},
                saved.get("marked_through", ""),
            )
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls(file)

    def save(self) -> None:
        saved = {"run_id": self.run_id, "standing": self.standing, "marked_through": self.marked_through}
        lists = {"told": list(self.told.items()), "unsent": list(self.unsent.items())}
        write_atomically(self.file, json.dumps(saved | lists, default=astuple))

    def absorb(self, other: Self) -> None:
        """Take over what another has told, or has yet to, and delete it."""
        for channel, told in other.told.items():
            self.told.setdefault(channel, []).extend(told)
        for channel, letters in other.unsent.items():
            self.unsent.setdefault(channel, []).extend(letters)
        self.save()
        other.file.unlink()

    def write_letters(self, sender: str, passing: Sequence[Trouble] = ()) -> None:
        """One for each channel that has news. What is `passing` is told once, and has no end to tell of."""
        concerns = defaultdict(list)
        for trouble in (*self.standing, *passing):
            for channel in channels.of(trouble.people):
                concerns[channel].append(trouble)
        standing, now = {trouble.key for trouble in self.standing}, f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
        for channel in [channel for channel in concerns.keys() | self.told.keys() if channel.url]:
            told = {trouble.key: trouble for trouble in self.told.pop(channel, [])}
            started = [trouble for trouble in concerns[channel] if trouble.key not in told]
            if (ended := [trouble for key, trouble in told.items() if key not in standing]) or started:
                title, body = message(started, ended, [one for one in concerns[channel] if one.key in told])
                letter = Letter(now, f"[{sender}] {title}", f"{body}\n\nAs of {now} UTC.")
                self.unsent.setdefault(channel, []).append(letter)
            if lasting := [trouble for trouble in concerns[channel] if trouble.key in standing]:
                self.told[channel] = lasting
        self.save()

    def post(self) -> Iterator[str]:
        """Send each channel its letters as one, the newest first, and say how it went."""
        for channel, letters in sorted(self.unsent.items()):
            title, body = letters[-1].title, "\n\nEarlier:\n\n".join(letter.body for letter in reversed(letters))
            problem = channels.send(channel, title, body) if channel.url else "that variable is no longer set"
            is_stale = letters[-1].written_at < f"{datetime.now(UTC) - TRIED_FOR:%Y-%m-%d %H:%M:%S}"
            if not problem or is_stale:
                del self.unsent[channel]
                self.save()
            if problem:
                then = f"It is given up after {TRIED_FOR.days} days." if is_stale else "The next weir run tries again."
                yield f"Warning: an alert could not be sent by {channel}: {problem}. {then}"
            else:
                yield f"Sent by {channel}: {title}"
