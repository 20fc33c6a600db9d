"""What happened to a key: each record that was delivered with it, the verdict on each, and its rows in the marts."""

import textwrap
from collections.abc import Collection, Iterator, Sequence

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.errors import WeirError
from weir.ingest.readers import STORED
from weir.inspect.explain.marts import mart_rows
from weir.privacy.lineage import Lineage, Personal
from weir.privacy.masking import Row, more, rejected, shown
from weir.state import warehouse
from weir.state.home import Home
from weir.text import terminal
from weir.text.names import fold, identifier


def explain_key(home: Home, feed: str, values: Sequence[str], limit: int) -> Iterator[str]:
    with warehouse.open_built(home) as connection:
        contract, personal = warehouse.built_contract(connection, feed), Personal(Lineage(connection))
        if (hidden := personal.of_feed(feed)) is None:
            raise WeirError(f"The project no longer has the feed {feed}, so weir cannot tell what is personal in it.")
        given = _columns(contract, values)
        texts = _delivered_text(connection, contract)
        wanted = {column: _spellings(connection, contract, texts, column, value) for column, value in given.items()}
        records = _records(connection, contract, texts, wanted, limit)

        key = ", ".join(f"{column} {shown(value, column.lower() in hidden)}" for column, value in given.items())
        total = records[0]["_total"] if records else 0
        yield f"{feed} has {total:,} record(s) with {key}." if total else f"No record of {feed} has {key}."
        for record in reversed(records):
            yield "\n".join(_describe(connection, contract, record, hidden, given))
        yield more(total, len(records))
        if records:
            yield from mart_rows(personal, feed, wanted, limit)


def _columns(contract: Contract, values: Sequence[str]) -> dict[str, str]:
    names, key, given = {fold(column.name): column.name for column in contract.columns}, contract.settings.key, {}
    unnamed = []
    for value in values:
        name, equals, rest = value.partition("=")
        if equals and fold(name) in names:
            given[names[fold(name)]] = rest
        else:
            unnamed.append(value)
    if len(unnamed) > len(key):
        has = f"the key ({', '.join(key)}), and you gave {len(unnamed)} values" if key else "no key"
        raise WeirError(f"{contract.feed} has {has}. COLUMN=VALUE searches any of: {', '.join(names.values())}.")
    return dict(zip(key, unnamed, strict=False)) | given


def _delivered_text(connection: Connection, contract: Contract) -> dict[str, str]:
    """For each column, SQL for its text under whichever of its names a file used."""
    columns = connection.sql(f"from {contract.relations['raw']}").columns
    texts = {}
    for column in contract.columns:
        names = {fold(name) for name in (column.name, *column.settings.aliases)}
        landed = [f"raw.{identifier(name)}" for name in columns[3:] if fold(name) in names]
        text = f"coalesce({', '.join([*landed, 'cast(null as varchar)'])})"
        texts[column.name] = f"replace({text}, '{STORED}', '')"
    return texts


def _spellings(connection: Connection, contract: Contract, texts: dict[str, str], column: str, value: str) -> list[str]:
    """The value as it was typed, and as the warehouse writes it: `007` in a file may be the number 7."""
    typed = f"screened.{identifier(column)}"
    is_moment = next(c.data_type.lower() for c in contract.columns if c.name == column) == "timestamp"
    query = f"""
        select distinct cast({typed} as varchar)
        from {contract.relations["raw"]} as raw
        inner join {contract.relations["screened"]} as screened using (_delivery_id, _record_number)
        where {typed} is not null
            and (trim({texts[column]}) = $1 {f"or {typed} = try_cast($1 as timestamp)" if is_moment else ""})
    """
    return [value, *(text for (text,) in connection.execute(query, [value]).fetchall())]


def _records(
    connection: Connection, contract: Contract, texts: dict[str, str], wanted: dict[str, list[str]], limit: int
) -> list[Row]:
    """The latest first. A malformed record has no columns, so it is listed if the values stand anywhere in it."""
    relations = contract.relations
    by = (
        "_by_delivery_id, _by_record_number"
        if contract.settings.key
        else "0 as _by_delivery_id, 0 as _by_record_number"
    )
    fates = f"""
        select _delivery_id, _record_number, _fate, {by} from {warehouse.fates_table(contract)}
        where _fate not in ('begins', 'stale')
    """
    matches, mentions = [], []
    for number, column in enumerate(wanted, start=1):
        typed = f"cast(screened.{identifier(column)} as varchar)"
        matches.append(f"(list_contains(${number}, trim({texts[column]})) or list_contains(${number}, {typed}))")
        mentions.append(f"regexp_matches(raw._malformed, '(^|\\W)' || regexp_escape(${number}[1]) || '(\\W|$)')")
    query = f"""
        select
            {", ".join(f"{text} as {identifier(column)}" for column, text in texts.items())},
            raw._record_number, raw._malformed, screened._errors, screened._warnings, count(*) over () as _total,
            files.path as _path, files.revision as _revision, files.status as _status, files.reason as _reason,
            staged._is_late, staged._is_stale, fates._fate,
            fates._by_record_number as _winning_record, winners.path as _winning_path
        from {relations["raw"]} as raw
        inner join audit.deliveries as files on raw._delivery_id = files.delivery_id
        left join {relations["screened"]} as screened using (_delivery_id, _record_number)
        left join {relations["staging"]} as staged using (_delivery_id, _record_number)
        left join ({fates}) as fates using (_delivery_id, _record_number)
        left join audit.deliveries as winners on fates._by_delivery_id = winners.delivery_id
        where {" and ".join(matches)} or {" and ".join(mentions)}
        order by files.batch_date desc, files.path desc, files.revision desc, raw._record_number desc
        limit {limit}
    """
    return warehouse.records(connection, query, *wanted.values())


def _describe(
    connection: Connection, contract: Contract, record: Row, hidden: set[str], given: Collection[str]
) -> Iterator[str]:
    """In a record that does not count, any value may be in the wrong cell. Those that were `given` are known."""
    is_rejected = record["_errors"] or record["_status"] != "accepted"
    doubtful = {column.name for column in contract.columns if is_rejected}
    revision = f" (revision {record['_revision']})" if record["_revision"] > 1 else ""
    verdict = _verdict(record, contract.settings.extract == "full")
    yield f"{record['_path']}{revision}, record {record['_record_number']:,}: {verdict}"
    for verdicts, word in (("_errors", "breaks"), ("_warnings", "warns of")):
        query = (
            "select rule, column_name, reason from audit.rules where feed = ? and list_contains(split(?, ','), rule_id)"
        )
        for rule, column, reason in connection.execute(query, [contract.feed, record[verdicts]]).fetchall():
            doubtful.add(column)
            data_type = next((c.data_type for c in contract.columns if c.name == column), None)
            yield f"  {word} {rule}: {column or 'it'} {reason or f'cannot be read as {data_type}'}"
    if record["_malformed"] is not None:
        fields = shown(record["_malformed"], bool(hidden))
    else:
        values = {c.name: shown(record[c.name], c.name.lower() in hidden) for c in contract.columns}
        values |= {name: shown(rejected(record[name], name, hidden)) for name in values.keys() & doubtful - {*given}}
        fields = ", ".join(f"{name}={value or ''}" for name, value in values.items())
    yield textwrap.fill(
        terminal.printable(fields), 120, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )


def _verdict(record: Row, is_full: bool) -> str:
    if record["_status"] != "accepted":
        return f"not counted, as its file is {record['_status']}" + (
            f" ({record['_reason']})" if record["_reason"] else ""
        )
    if (record["_errors"] or "").startswith("skipped:"):
        return f"skipped, as it is a {record['_errors'].removeprefix('skipped:')} and not a record"
    if record["_errors"]:
        return "quarantined"
    if record["_fate"] == "deleted":
        return f"deleted by {record['_winning_path']}"
    if record["_fate"]:
        return f"replaced by {record['_winning_path']}, record {record['_winning_record']:,}"
    if record["_is_late"] is None:
        return "repeated by a later extract" if is_full else "not staged yet"
    return ", ".join(["accepted", *(mark for mark in ("late", "stale") if record[f"_is_{mark}"])])
