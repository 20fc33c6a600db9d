"""Random things that happen to a feed, and what a person does when they block a build. Nothing here touches a disk."""

from copy import copy
from dataclasses import replace

import feed_losses
from feed_model import BAD, Contract, Feed, File, Name, Row, day
from feed_oracle import Oracle

KEYED, DUMP = {"key": "id"}, {"key": "id", "extract": "full"}
ONE_NAME, MARKED = {"files": "export.csv"}, {"key": "id", "deleted_when": "op = 'D'"}
KINDS = {
    "keyless": [{}],
    "events": [{"event_time": "changed"}],
    "keyless_overwritten": [ONE_NAME],
    "keyed_numbered": [KEYED | {"files": "e_*.csv"}],
    "keyed_overwritten": [KEYED | ONE_NAME],
    "marked_with_child": [MARKED, {}],
    "dump_with_child": [DUMP, KEYED],
    "dump_overwritten_with_child": [DUMP | ONE_NAME, KEYED | ONE_NAME],
    "dump_in_parts": [DUMP | {"files": "{date}_p{part}.csv"}],
    "dump_with_versions": [DUMP | {"files": "{date}_v{version}.csv"}],
    "keyless_dump": [{"extract": "full"}],
    "keyed": [KEYED],
    "dump_with_times": [DUMP | {"files": "{date:%Y%m%d_%H}.csv"}],
}
"""The settings of each kind of history's feeds. A second feed refers to the first."""

KEYS = range(1, 9)
CITIES = ("Leeds", "Zürich")


class History:
    """One feed, or a parent and a child. `published` has each feed's oracle as of the last green build."""

    def __init__(self, name, kind, rng):
        self.rng, self.feeds, self.log = rng, [], []
        self.build, self.today = 1, 10
        self.published, self.accepted_losses = {}, set()
        self.unrecorded = []
        """The decisions that weir has yet to be told of, as (feed, file or None, decision).

        Those about a feed are accept, reread and keep.
        """
        for role, settings in zip(("", "_child"), KINDS[kind], strict=False):
            self.feeds.append(Feed(name + role, Contract(**settings), self.feeds[0] if role else None))
        for feed in self.feeds:
            if feed.contract == Contract(extract="full"):
                feed.contract = replace(
                    feed.contract, files=rng.choice(["{date}.csv", "{date}_p{part}.csv", "export.csv"])
                )
            for setting, values in self.choices(feed).items():
                feed.contract = replace(feed.contract, **{setting: rng.choice(values)})
            self.log.append(f"{feed.name}: { {name: value for name, value in vars(feed.contract).items() if value} }")

    def choices(self, feed):
        """The values that an edit may give each setting.

        A listed limit is a dbt test, whose failure would skip the feed's child, so a parent lists none that can fail.
        """
        contract, is_parent = feed.contract, feed is not self.feeds[-1]
        choices = {
            "max_n": [None, 90, 60],
            "max_reject_ratio": [None, 1, 1] if is_parent else [None, 0.3, 0.3, 1],
            "max_loss": [None, None, 1] if is_parent else [None, None, 0.45],
        }
        if contract.key:
            choices["latest_by"] = [None, "changed"]
        if not contract.extract and "{date}" not in contract.files:
            choices["when_overwritten"] = [None, "append", "replace"]
        elif not contract.extract and not contract.key:
            choices["when_repeated"] = [None, "count", "ignore"]
        return choices

    # What the oracle says

    def blockers(self):
        """What stops the next build, as (kind, feed, file or None)."""
        found = []
        for feed in self.feeds:
            oracle = Oracle(feed)
            found += [("held", feed, file) for file in oracle.having("held")]
            found += [("unknown", feed, file) for file in oracle.unexplained]
            found += [("reader", feed, None)] * bool(oracle.misread)
            if feed not in self.accepted_losses and feed_losses.needs_accepting(self.published.get(feed), oracle):
                found.append(("loss", feed, None))
        return found

    def was_built(self, is_green):
        self.log.append(f"-- build {self.build} is {'green' if is_green else 'blocked'}")
        self.build += 1
        oracles = {feed: Oracle(feed) for feed in self.feeds}
        for feed, oracle in oracles.items():
            feed.read_as, feed.last_held = oracle.read_as, set(oracle.having("held"))
            feed.to_reread = {file for file in feed.to_reread if not feed.is_in_inbox(file)}
            if is_green:
                feed.last_published = set(oracle.having("accepted"))
        if is_green:
            self.published, self.accepted_losses = oracles, set()

    # Between two builds

    def live(self, may_block):
        """Let a few things happen. Unless `may_block`, undo each one that would block the build."""
        events = [self.send_next] * 2 + [self.send_late, self.send_again, self.send_copy, self.edit, self.change_mind]
        events = [*events, *events, self.send_more, self.gzip, self.empty_inbox, self.edit_reader]
        first = [(self.send_next, feed) for feed in self.feeds for _ in range(5) if self.build == 1]
        then = [(self.rng.choice(events), self.rng.choice(self.feeds)) for _ in range(4 * len(self.feeds))]
        for event, feed in first + then:
            before = {name: copy(value) for name, value in vars(feed).items() if name != "parent"}
            told, logged = len(self.unrecorded), len(self.log)
            event(feed)
            if not may_block and self.blockers():
                vars(feed).update(before)
                del self.unrecorded[told:], self.log[logged:]

    def mend(self):
        """Play the person. A loss can be accepted only as the last build showed it."""
        if {kind for kind, _, _ in self.blockers()} == {"loss"}:
            for _, feed, _ in self.blockers():
                self.accepted_losses.add(feed)
                self.unrecorded.append((feed, None, "accept"))
                self.log.append(f"accept {feed.name}")
            return
        shown = self.blockers()
        for feed in [feed for kind, feed, _ in shown if kind == "reader"]:
            self.settle_reading(feed)
        while blockers := [blocker for blocker in self.blockers() if blocker[2]]:
            _, feed, file = blocker = blockers[0]
            reason = Oracle(feed).reason[file]
            edits = {
                "rejects": {"max_reject_ratio": 1},
                "overwritten": {"when_overwritten": self.rng.choice(["append", "replace"])},
                "repeated": {"when_repeated": self.rng.choice(["count", "ignore"])},
            }
            if reason in edits and blocker[0] == "held" and self.rng.random() < 0.4:
                self.set(feed, **edits[reason])
            elif blocker in shown and reason != "misdated" and self.rng.random() < 0.6:
                self.decide(feed, file, "accept")
            else:
                self.decide(feed, file, "discard")
        if not self.blockers():
            self.live(may_block=False)

    def settle_reading(self, feed):
        misread, way = Oracle(feed).misread, self.rng.choice(["reread", "reread", "keep", "limit"])
        if way == "limit" and not feed.contract.for_files and feed.contract.files != "export.csv":
            self.set(feed, for_files=tuple({file.name: feed.read_as[file] for file in misread}.items()))
            return
        again = [file for file in misread if way != "keep" and feed.is_in_inbox(file)]
        kept = [file for file in misread if file not in again]
        feed.to_reread |= set(again)
        feed.kept_for |= {file: feed.contract.encoding_of(file) for file in kept}
        for decision in ["reread"] * bool(again) + ["keep"] * bool(kept):
            self.unrecorded.append((feed, None, decision))
            self.log.append(f"{decision} {feed.name}")

    # Events

    def send_next(self, feed):
        self.today += 1
        self.send_day(feed, self.today if self.rng.random() < 0.96 else 30000 + self.today)

    def send_late(self, feed):
        self.send_day(feed, self.rng.randint(self.today - 6, self.today))

    def send_day(self, feed, number):
        rows, pattern = self.rows(feed, min(number, self.today)), feed.contract.files
        if "{part}" not in pattern:
            self.send(feed, self.name(feed, number), rows)
            return
        for part in (1, 2) if self.rng.random() < 0.85 else (self.rng.choice([1, 2]),):
            self.send(
                feed, Name(day(number), part=part), rows[: len(rows) // 2] if part == 1 else rows[len(rows) // 2 :]
            )

    def send_again(self, feed):
        """A correction of a file: other values, and sometimes fewer rows."""
        if feed.files:
            old = self.rng.choice(feed.files)
            rows = [row._replace(n=self.rng.randint(1, 70)) if self.rng.random() < 0.4 else row for row in old.rows]
            name = replace(old.name, version=self.rng.choice([2, 9, 10])) if old.name.version else old.name
            self.send(feed, name, rows[self.rng.choice([0, 0, 1, 3]) :])

    def send_more(self, feed):
        if feed.files:
            old = feed.versions(self.rng.choice(feed.files).name)[-1]
            self.send(feed, old.name, [*old.rows, *self.rows(feed, self.today)])

    def send_copy(self, feed):
        if feed.files:
            old = self.rng.choice(feed.files)
            self.today += 1
            other = replace(self.name(feed, self.today - self.rng.choice([0, 0, 4])), part=old.name.part)
            self.send(feed, old.name if old.name.part or self.rng.random() < 0.3 else other, old.rows)

    def edit(self, feed):
        setting, values = self.rng.choice(list(self.choices(feed).items()))
        self.set(feed, **{setting: self.rng.choice(values)})

    def edit_reader(self, feed):
        self.set(feed, encoding="cp1252" if feed.contract.encoding == "utf-8" else "utf-8")

    def gzip(self, feed):
        packed = {(file.name, file.rows) for file, _ in feed.packed}
        plain = [file for (_, is_packed), file in feed.inbox.items() if not is_packed and file.build < self.build]
        if files := [file for file in plain if (file.name, file.rows) not in packed]:
            file = self.rng.choice(files)
            feed.inbox[file.name, True] = feed.inbox.pop((file.name, False))
            feed.packed.append((file, self.build))
            self.log.append(f"gzip {feed.path(file)} #{file.revision}")

    def empty_inbox(self, feed):
        """Take away all that has landed."""
        new = [(file, False) for file in feed.files if file.build == self.build]
        new += [(file, True) for file, build in feed.packed if build == self.build]
        feed.inbox = {(file.name, is_packed): file for file, is_packed in new}
        self.log.append(f"empty {feed.name}")

    def change_mind(self, feed):
        """Discard a file that has landed, or take a discard back."""
        oracle = Oracle(feed)
        files = [file for file in oracle.having("accepted", "discarded") if file.build < self.build]
        if files and not self.unrecorded:
            file = self.rng.choice(files)
            self.decide(feed, file, "accept" if oracle.status[file] == "discarded" else "discard")

    # Their parts

    def name(self, feed, number):
        pattern = feed.contract.files
        if "%H" in pattern:
            return Name(day(number), version=self.rng.choice([1, 6, 22]))
        if "{date}" in pattern:
            return Name(day(number), version=int("{version}" in pattern))
        return Name(number=number - 4 if "*" in pattern else 0)

    def rows(self, feed, number):
        rng, contract = self.rng, feed.contract
        if rng.random() < 0.04:
            return []
        if contract.extract:
            keys = sorted(rng.sample(KEYS, rng.choice([4, 7, 7, 7, 7, 8, 8, 8])))
            keys += [rng.choice(keys)] * (rng.random() < 0.1)
        else:
            keys = rng.choices(KEYS, k=rng.randint(1, 5))
        known = {row.id: row for file in feed.files for row in file.rows if row.n != BAD and row.op == "U"}
        rows, is_dirty = [], rng.random() < 0.4
        for key in keys:
            changed = day(number - rng.choice([0, 0, 1, 3]))
            row = Row(key, rng.randint(1, 70), changed, "U", rng.choice(KEYS), rng.choice(CITIES))
            if contract.key and key in known and rng.random() < (0.7 if contract.extract else 0.2):
                row = known[key] if rng.random() < 0.8 else known[key]._replace(changed=changed)
            if contract.deleted_when and rng.random() < 0.2:
                row = row._replace(op="D", n=rng.choice([row.n, BAD, 99]))
            if is_dirty and rng.random() < 0.25:
                row = row._replace(**rng.choice([{"n": BAD}, {"n": BAD}, {"n": 99}, {"n": 99}, {"id": BAD}]))
            rows.append(row)
        return rows

    def send(self, feed, name, rows):
        """A build sees one version of a path, and nothing new in the bytes that it last saw there."""
        versions = feed.versions(name)
        if not versions or (versions[-1].build < self.build and versions[-1].rows != tuple(rows)):
            file = File(name, len(versions) + 1, tuple(rows), self.build)
            feed.files.append(file)
            feed.inbox[name, False] = file
            cells = " ".join(f"{r.id},{r.n},{r.changed:%m%d},{r.op},{r.ref},{r.city[0]}" for r in rows)
            self.log.append(f"send {feed.path(file)} #{file.revision}: {cells}")

    def set(self, feed, **settings):
        feed.contract = replace(feed.contract, **settings)
        self.log.append(f"edit {feed.name}: {settings}")

    def decide(self, feed, file, decision):
        feed.decisions.append((file, decision))
        self.unrecorded.append((feed, file, decision))
        self.log.append(f"{decision} {feed.path(file)} #{file.revision}")
