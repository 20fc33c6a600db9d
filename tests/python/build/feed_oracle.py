"""What docs/deliveries.md says a feed's files come to, worked out from scratch, a row at a time, without weir."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from fractions import Fraction
from itertools import chain, groupby, pairwise

from feed_model import BAD, File, Row

FATES = ("accepted", "quarantined", "replaced", "deleted", "held")


@dataclass(eq=False)
class Record:
    """A row in its file. `ended_by` is the file that deleted it."""

    file: File
    number: int
    row: Row
    is_valid: bool
    is_marker: bool
    fate: str = "accepted"
    ended_by: File | None = None
    ended_on: date | None = None
    is_stale: bool = False

    def delete(self, by, on=None):
        self.fate, self.ended_by, self.ended_on = "deleted", by, on or by.name.date


def is_misdated(file):
    return bool(file.name.date) and file.name.date > date.today() + timedelta(1)


class Oracle:
    def __init__(self, feed):
        self.feed, self.contract = feed, feed.contract
        self.last_published = set(feed.last_published)
        self.is_full = self.contract.extract == "full"
        self.parent = Oracle(feed.parent) if feed.parent else None
        self.files = sorted(feed.files, key=lambda file: file.order)
        self.read_as = {file: self.encoding(file) for file in self.files}
        self.records = {file: [self.screen(file, *row) for row in enumerate(file.rows, 1)] for file in self.files}
        self.status, self.reason = {}, {}
        self.judge()
        self.lives = defaultdict(list)
        """For each key, the records that have stood for it, in turn."""
        self.unexplained = []
        """Files with an unreadable key, in dumps that keys are missing from."""
        if self.contract.key and self.is_full:
            self.follow_dumps()
        elif self.contract.key:
            self.follow_changes()
        self.staged = [r for r in self.records_of(self.having("accepted")) if r.is_valid and r.fate == "accepted"]

        self.misread = [file for file in self.having("accepted") if self.is_misread(file, self.read_as[file])]

    def having(self, *statuses):
        return [file for file in self.files if self.status.get(file) in statuses]

    def records_of(self, files):
        return [record for file in files for record in self.records[file]]

    # Rows

    def encoding(self, file):
        """The encoding that a file's rows have been read with, once the next build has landed what it can."""
        feed = self.feed
        if file not in feed.read_as:
            return self.contract.encoding_of(file)
        is_due = file in feed.to_reread or (file in feed.last_held and self.is_misread(file, feed.read_as[file]))
        return self.contract.encoding_of(file) if is_due and feed.is_in_inbox(file) else feed.read_as[file]

    def is_misread(self, file, encoding):
        return self.contract.encoding_of(file) not in (encoding, self.feed.kept_for.get(file))

    def screen(self, file, number, row):
        row = row._replace(city=row.city.encode().decode(self.read_as[file]))
        is_marker = bool(self.contract.deleted_when) and row.op == "D"
        limit = self.contract.max_n
        is_good = row.n != BAD and (limit is None or row.n <= limit)
        is_known = not self.parent or self.parent.had_member(row.ref, file)
        return Record(file, number, row, row.id != BAD and (is_marker or (is_good and is_known)), is_marker)

    def had_member(self, key, file):
        """Whether a row of another feed's `file` may refer to this key."""
        for record in self.lives.get(key, []):
            if record.fate == "accepted":
                return True
            if record.fate == "deleted":
                if file.name.date and file.name.date <= (record.ended_on or date.max):
                    return True
                if not file.name.date and file.build <= record.ended_by.build:
                    return True
        return False

    # Files

    def judge(self):
        """Each step gives a status to some of the files that have none yet."""
        for file in self.files:
            if self.decision(file) == "discard":
                self.status[file] = "discarded"
        for file in self.having(None):
            if any(self.overwrites(new, file) for new in self.feed.versions(file.name) if self.stands(new)):
                self.status[file] = "superseded"
        self.find_duplicates()
        for file in self.having(None):
            self.hold_or_accept(file, self.objection(file))
        if self.is_full:
            self.judge_extracts()
        elif self.contract.key:
            self.supersede_corrected()

    def hold_or_accept(self, file, objection):
        self.reason[file] = objection
        self.status[file] = "held" if objection and self.decision(file) != "accept" else "accepted"

    def decision(self, file):
        made = [decision for other, decision in self.feed.decisions if self.identity(other) == self.identity(file)]
        return made[-1] if made else None

    def identity(self, file):
        """Files that are alike in this have the same content, and no date that makes a difference."""
        contract = self.contract
        repeats = contract.when_repeated or ("ignore" if contract.event_time else None)
        is_resent = not contract.key and not self.is_full and repeats == "ignore" and not is_misdated(file)
        return (file.rows, None if is_resent else file.name.date) if file.rows else file.name

    def stands(self, file):
        """Whether it can take the place of another."""
        return self.decision(file) == "accept" or (self.decision(file) is None and not is_misdated(file))

    def overwrites(self, new, old):
        if old.name.date or self.contract.when_overwritten == "replace":
            return new.revision > old.revision
        versions = self.feed.versions(old.name)
        is_appended = not self.contract.key and not self.is_full
        if not is_appended:
            steps = list(pairwise(versions[old.revision - 1 : new.revision]))
            return bool(steps) and all(after.rows[: len(before.rows)] == before.rows for before, after in steps)
        # Versions in a row that all begin the last of them are one file, however far each had been copied.
        spans = (
            versions[first : last + 1]
            for last in range(new.revision - 1, len(versions))
            for first in range(new.revision)
        )
        return len(old.rows) < len(new.rows) and any(
            any(one.rows == old.rows for one in span)
            and all(span[-1].rows[: len(one.rows)] == one.rows for one in span)
            for span in spans
        )

    def find_duplicates(self):
        live = self.having(None)
        if self.is_full:
            originals = {(self.identity(file), self.extract_of(file)): file for file in reversed(live)}.values()
        elif self.contract.key:
            originals = [next(copies) for _, copies in groupby(live, self.identity)]
        else:
            by_name = [list(versions)[::-1] for _, versions in groupby(live, lambda file: file.name)]
            originals = {self.identity(file): file for file in reversed(list(chain(*by_name)))}.values()
        self.status |= {file: "duplicate" for file in live if file.rows and file not in originals}

    def objection(self, file):
        contract = self.contract
        earlier = [old for old in self.having("accepted", "held") if old.order < file.order]
        if is_misdated(file):
            return "misdated"
        if not contract.key and not self.is_full:
            if next(old for old in self.files if self.identity(old) == self.identity(file)).name != file.name:
                return "copy of a corrected file"
            if not contract.when_overwritten and any(old.name == file.name for old in earlier):
                return "overwritten"
            if not contract.when_repeated and file.rows and any(old.rows == file.rows for old in earlier):
                return "repeated"
            others = {*earlier, *self.last_published.intersection(self.having(None, "accepted", "held"))}
            is_asked = contract.when_repeated != "count" and file not in self.last_published
            if is_asked and any(self.overlap(other, file) for other in others):
                return "overlap"
        return "rejects" if self.is_dirty(file) else None

    def overlap(self, *files):
        one, other = ({record.row for record in self.records[file] if record.is_valid} for file in files)
        share = 5 if self.contract.event_time else 2
        return len(one & other) >= 3 and len(one & other) * share >= min(len(one), len(other))

    def is_dirty(self, file):
        rejects = sum(not record.is_valid for record in self.records[file])
        return rejects > Fraction(str(self.contract.max_reject_ratio or 0.05)) * len(file.rows)

    def supersede_corrected(self):
        for file in self.having("held"):
            later = [new for new in self.having("accepted") if new.name == file.name and new.revision > file.revision]
            brought = {record.row.id for record in self.records_of(later) if record.is_valid}
            if later and file not in self.last_published and {row.id for row in file.rows} <= brought:
                self.status[file] = "superseded"

    # Full extracts

    @staticmethod
    def extract_of(file):
        return (file.name.date, file.name.version) if file.name.date else file.revision

    def judge_extracts(self):
        standing = [file for file in self.having("accepted", "held", "duplicate") if self.stands(file)]
        extracts = [list(files) for _, files in groupby(standing, self.extract_of)]
        for number, files in enumerate(extracts):
            parts = [file for file in files if self.status[file] != "duplicate"]
            lacks_first_part = {file.name.part for file in files} == {2}
            if lacks_first_part or (number and self.has_shrunk(files, extracts[:number])):
                self.hold_or_accept(parts[-1], "shrunk")
            if self.contract.key and any(self.status[file] == "held" and self.is_dirty(file) for file in parts):
                for file in parts:
                    self.hold_or_accept(file, self.reason[file] or "other part")
        latest = self.having("accepted") if self.contract.key else standing
        for file in self.having("accepted", "held", "duplicate"):
            if latest and self.extract_of(file) < self.extract_of(latest[-1]):
                is_broken = self.status[file] == "held" and self.reason[file] in ("rejects", "other part")
                if not self.contract.key or (is_broken and file not in self.last_published):
                    self.status[file] = "superseded"

    def has_shrunk(self, files, earlier):
        def size(extract):
            return sum(len(file.rows) for file in extract if self.status[file] != "duplicate")

        limit = Fraction(str(self.contract.max_loss or 0.2))
        before = size(earlier[-1]) if size(files) else max(map(size, earlier))
        return before - size(files) > limit * before or (len(files) < len(earlier[-1]) and limit < 1)

    # Keys

    def by_key(self, files):
        """Each key's records, from the first to the one that wins."""
        found = defaultdict(list)
        for record in sorted(self.records_of(files), key=self.rank):
            if record.row.id != BAD:
                found[record.row.id].append(record)
        return found

    def rank(self, record):
        return (record.row.changed if self.contract.latest_by else 0, record.file.order, record.number)

    def follow(self, key, records):
        for record in records:
            if record.is_valid:
                if last := self.standing(key):
                    last.fate = "replaced"
                self.lives[key].append(record)
            if last := self.standing(key):
                last.is_stale = not record.is_valid

    def standing(self, key):
        return next((record for record in self.lives.get(key, []) if record.fate == "accepted"), None)

    def follow_changes(self):
        for key, records in self.by_key(self.having("accepted")).items():
            self.follow(key, records)
            if (last := self.standing(key)) and last.is_marker:
                for record in self.lives[key]:
                    record.delete(last.file, last.row.changed if self.contract.latest_by else None)

    def follow_dumps(self):
        for _, files in groupby(self.having("accepted"), self.extract_of):
            files = list(files)
            members = self.by_key(files)
            missing = [key for key in self.lives if key not in members and self.standing(key)]
            for key in missing:
                self.standing(key).delete(files[-1])
            for key, records in members.items():
                self.follow(key, records)
            unread = [file for file in files if any(row.id == BAD for row in file.rows)]
            if missing:
                self.unexplained += [
                    file for file in unread if not (self.decision(file) or file in self.last_published)
                ]

    # Answers

    def counts(self, file):
        """The rows of an accepted or held file by fate, in the order of FATES."""
        is_held = self.status[file] == "held"
        fates = Counter("quarantined" if not r.is_valid else "held" if is_held else r.fate for r in self.records[file])
        return tuple(fates[fate] for fate in FATES)

    def history(self, landed_at):
        """The rows of weir.history, less `latest_by`. `landed_at` has the time at which each file landed."""

        def moment(file):
            return file.name.moment(self.contract.files) or landed_at[file]

        def deletion(on, steps):
            """It waits for the end of the day if it would leave a member, or a dump's last row, with no version."""
            starts = [start for start, values in steps if values]
            if starts and on <= (starts[-1] if self.is_full else min(starts)):
                on = datetime.combine(max(on, min(starts)).date() + timedelta(1), time())
            return on, None

        for records in self.lives.values():
            steps, returned, last = [], datetime.min, None
            if self.is_full:
                records = [[*same][-1] for _, same in groupby(records, lambda record: self.extract_of(record.file))]
            for record in records:
                file, row = record.file, record.row
                if self.is_full and steps and steps[-1][1] is None:
                    returned, last = moment(file), None
                start = max(
                    returned, datetime.combine(row.changed, time()) if self.contract.latest_by else moment(file)
                )
                if record.is_marker:
                    steps.append(deletion(start, steps))
                elif not self.is_full or row != last:
                    steps.append((start, row._replace(changed=None) if self.contract.latest_by else row))
                last = row
                if self.is_full and record.fate == "deleted":
                    steps.append(deletion(moment(record.ended_by), steps))
            lasting = [step for n, step in enumerate(steps) if all(step[0] < later for later, _ in steps[n + 1 :])]
            changes = [next(same) for _, same in groupby(lasting, lambda step: step[1])]
            for (since, row), (until, after) in pairwise([*changes, (None, None)]):
                if row:
                    yield (*row, since, until, until is None, until is not None and after is None)
