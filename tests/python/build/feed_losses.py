"""What docs/deliveries.md says a build takes away from the published rows: one oracle against an earlier one."""

from collections import Counter, defaultdict
from fractions import Fraction


def departures(then, now):
    """Each published record that is no longer in staging as it was, with the cause."""
    for published in then.staged:
        record, status = now.records[published.file][published.number - 1], now.status[published.file]
        if status != "accepted":
            yield published, status
        elif not record.is_valid:
            yield published, "quarantined"
        elif record.fate != "accepted":
            yield published, record.fate
        elif record.row != published.row:
            yield published, "read again"


def vanished(then, now):
    """The causes by which the values of a published row are no longer to be found, by row."""
    gone = Counter(record.row for record in then.staged) - Counter(record.row for record in now.staged)
    causes = defaultdict(set)
    for record, cause in departures(then, now):
        if record.row in gone:
            causes[record.row].add(cause)
            if now.contract.key and record.row.id not in {other.row.id for other in now.staged} and cause == "replaced":
                causes[record.row].add("deleted")
    return causes


def lost(then, now):
    """How many published rows are lost, followed one by one. No build that loses too many of them may be green."""
    keys = {record.row.id for record in now.staged} if now.contract.key else set()
    count, gone, come = 0, Counter(), Counter()

    def successor(file, status):
        return file.rows if status == "duplicate" else now.is_full or file.name

    for record, cause in departures(then, now):
        if cause == "superseded" or (cause == "duplicate" and not now.contract.key):
            gone[successor(record.file, cause)] += 1
        elif cause not in ("discarded", "read again") and record.row.id not in keys:
            count += 1
    for record in now.records_of(set(now.having("accepted")) - set(then.having("accepted"))):
        come.update(successor(record.file, status) for status in ("superseded", "duplicate") if record.is_valid)
    return count + (gone - come).total()


def counted(then, now):
    """The loss as a build counts it, by file. It may be more than `lost`, and it decides whether the build stops."""
    was, passed_on = set(then.having("accepted")), False
    count, gone, come = 0, Counter(), Counter()
    newly_deleted = Counter()
    for records in () if now.is_full else now.lives.values():
        for record in [record for record in records if record.file in was][-1:]:
            newly_deleted[record.file] += record.fate == "deleted" and not record.is_marker
    for file in now.files:
        status = now.status[file]
        rows, _, _, deleted, _ = then.counts(file) if file in was else (0,) * 5
        if status == "accepted":
            staged, rejects, _, deletions, _ = now.counts(file)
            if file not in was:
                come.update({now.is_full or file.name: len(file.rows) - rejects, file.rows: len(file.rows) - rejects})
                count += deletions if passed_on else 0
            else:
                pairs = zip(then.records[file], now.records[file], strict=True)
                count += min(sum(old.is_valid and not new.is_valid for old, new in pairs), rows)
                count += max(0, min(deletions - deleted, rows - staged), min(newly_deleted[file], rows))
        elif status == "superseded":
            gone[now.is_full or file.name] += rows
        elif status == "duplicate" and not now.contract.key:
            gone[file.rows] += rows
        passed_on |= now.is_full and rows > 0
    kept = [record for record in then.staged if now.status[record.file] != "discarded"]
    return min(max(count + (gone - come).total(), len(kept) - len(now.staged)), len(kept))


def needs_accepting(then, now, measure=counted):
    """Held files are settled first, and whoever accepts a file of a new extract accepts its loss."""
    if not then or now.having("held"):
        return False
    new = set(now.files) - set(then.having("accepted"))
    is_accepted = now.is_full and any(now.decision(file) == "accept" for file in new)
    return not is_accepted and measure(then, now) > Fraction(str(now.contract.max_loss or 0.2)) * len(then.staged)
