"""One function for each speed target."""

import shutil
from collections.abc import Callable
from functools import partial

from benchmarks.bench import FEWEST_ROWS, Bench, describe
from benchmarks.builds import BUILD, RUN, STAGING
from benchmarks.dumps import Dumps
from benchmarks.erasure import Erasures
from benchmarks.feeds import Feeds
from benchmarks.measuring import REPOSITORY, Run, RunError, Series, disagreements
from benchmarks.peers import run_script
from benchmarks.postgres import open_shop
from benchmarks.report import Outcome, Target, ratio
from benchmarks.workspace import Day


def staging(bench: Bench) -> Outcome:
    contenders = [
        baseline := bench.baseline,
        weir := bench.first_builds("weir, to staging", bench.big_day, STAGING),
        bench.script("dataframely on Polars", "with_dataframely", bench.runs),
        bench.script("dlt", "with_dlt", runs=1),
        _plain_dbt(bench),
        expectations := bench.script("Great Expectations", "with_great_expectations", runs=1),
    ]
    targets = [
        Target("weir / baseline", ratio(weir, baseline), at_most=2.5),
        Target("Great Expectations / weir", ratio(expectations, weir), at_least=4),
    ]
    title = f"{bench.big_day.rows:,} rows from file to deduplicated table"
    return Outcome(title, contenders, targets, disagreements(contenders))


def _plain_dbt(bench: Bench) -> Series:
    """Like weir, it is timed with a warm parse, which a first run on a tiny file leaves behind."""
    work = bench.weir.work

    def warm_run() -> Run:
        run_script(work, "with_plain_dbt", work.fill(work.fresh("fresh"), [Day(0, FEWEST_ROWS)]))
        return run_script(work, "with_plain_dbt", work.fill(work.fresh("fresh"), [bench.big_day]))

    return Series("plain dbt").add(warm_run)


def whole(bench: Bench) -> Outcome:
    contenders = [bench.baseline, bench.whole_build]
    target = Target("weir / baseline", ratio(bench.whole_build, bench.baseline), at_most=4.5)
    return Outcome("one file through marts, tests and publishing", contenders, [target], disagreements(contenders))


def rows(bench: Bench) -> Outcome:
    tenth = Day(0, bench.rows(1_000_000))
    small = bench.first_builds(f"weir, whole build of {tenth.rows:,} rows", tenth)
    target = Target("10x the rows", ratio(bench.whole_build, small), at_most=11)
    return Outcome("ten times the rows", [small, bench.whole_build], [target])


def files(bench: Bench) -> Outcome:
    few = bench.history("few_files", bench.small_files(300))
    many = bench.history("many_files", bench.small_files(3_000))
    return Outcome("ten times the files", [few, many], [Target("10x the files", ratio(many, few), at_most=11)])


def memory(bench: Bench) -> Outcome:
    build = bench.history("history_300", bench.last_days(300))
    peak = build.median("memory")
    target = Target("Peak memory", peak and peak / 1e9, at_most=2.8, unit=" GB")
    return Outcome("a first build of a long history", [build], [target])


def limited(bench: Bench) -> Outcome:
    def build() -> Run:
        if "WEIR_MEMORY_LIMIT" not in (REPOSITORY / "profiles.yml").read_text():
            raise RunError("profiles.yml does not read WEIR_MEMORY_LIMIT, so no limit would apply")
        run = bench.weir.first_build("limited", bench.last_days(300), memory_limit="1GB")
        shutil.rmtree(bench.weir.work.root / "limited")
        return run

    builds = [bench.history("history_300", bench.last_days(300)), Series("the same, with the limit").add(build)]
    target = Target("Builds that finish", len(builds[1].runs), at_least=1, unit="")
    return Outcome("a first build with a 1 GB DuckDB limit", builds, [target], disagreements(builds))


def day(bench: Bench) -> Outcome:
    days, home = bench.last_days(30), bench.weir.work.root / "history_30"
    failure = bench.history(home.name, days).failure
    parse = Series("warm dbt parse").add(partial(bench.weir.command, home, "dbt", "parse"), bench.runs)
    # After a `dbt build`, the next `weir run` passes over nothing.
    run, build = (
        Series(" ".join(how), failure=failure).add(partial(bench.weir.next_day, home.name, days, how), bench.runs)
        for how in (RUN, BUILD)
    )
    target = Target("weir run / parse", ratio(run, parse), at_most=3.5)
    return Outcome(f"a new day on {describe(days)}", [parse, run, build], [target])


def history(bench: Bench, random_ids: bool = False) -> Outcome:
    histories = {f"history_{count}" + "_random" * random_ids: bench.last_days(count, random_ids) for count in (30, 300)}
    days_on = {
        name: Series(f"weir run, a day on {describe(days)}", failure=bench.history(name, days).failure)
        for name, days in histories.items()
    }
    for _ in range(bench.runs):
        for name, days in histories.items():
            days_on[name].add(partial(bench.weir.next_day, name, days, RUN))
    short, long = days_on.values()
    target = Target("long history / short history", ratio(long, short), at_most=1.2)
    return Outcome("consecutive new days, which stay in the history", [short, long], [target])


def random_keys(bench: Bench) -> Outcome:
    return history(bench, random_ids=True)


def wide(bench: Bench) -> Outcome:
    """Each run has a new project, so its build includes a whole parse."""
    widths = (bench.scaled(50, least=3), bench.scaled(500, least=30))
    adds, builds = ([Series(f"{name}, {width} columns") for width in widths] for name in ("weir add", "dbt build"))
    for _ in range(bench.runs):
        for width, add, build in zip(widths, adds, builds, strict=True):
            project = Feeds(bench.weir.work.fresh("wide"), width)
            project.init()
            add.add(partial(project.add, "wide"))
            build.add(partial(project.build, "wide", *BUILD))
    targets = [
        Target("wide / narrow, build", ratio(builds[1], builds[0]), at_most=3),
        Target("wide / narrow, weir add", ratio(adds[1], adds[0]), at_most=4),
    ]
    return Outcome("ten times the columns", [*builds, *adds], targets)


def dumps(bench: Bench) -> Outcome:
    """The first runs are the second dump and the hundredth, and the others follow them."""
    feed = Dumps(bench.weir.work.fresh("dumps"), bench.rows(1_000_000))
    first = Series("the first dump").add(feed.start)
    early = Series("the second", failure=first.failure).add(feed.build, bench.runs)
    between = Series("those up to the 99th, at once", failure=early.failure).add(partial(feed.build, 99 - feed.days))
    late = Series("the hundredth", failure=between.failure).add(feed.build, bench.runs)
    shutil.rmtree(feed.folder)
    target = Target("hundredth / second", ratio(late, early), at_most=1.3)
    return Outcome(f"nightly dumps of {feed.rows:,} members, with their history", [early, late, between], [target])


def erasure(bench: Bench) -> Outcome:
    size = bench.big_day.rows
    build = Series(f"weir, whole build of {size:,} rows").add(
        partial(bench.weir.first_build, "erasure", [bench.big_day])
    )
    home, erasures, targets = Erasures(bench.weir, bench.weir.work.root / "erasure"), [], []
    for people in (1, 1_000):
        series = Series(f"weir erase, a list of {people:,}", failure=build.failure)
        erasures.append(series.add(partial(home.erase, people), bench.runs))
        targets.append(Target(f"erasing {people:,} / build", ratio(series, build), at_most=1))
    return Outcome(f"erasing customers, with {size:,} of their sales", [build, *erasures], targets)


def quiet(bench: Bench) -> Outcome:
    days = []
    for count in (1, bench.scaled(30, least=2)):
        project = Feeds(bench.weir.work.fresh(f"feeds_{count}"), columns=8)
        first = Series(f"weir, a first build of {count} feed(s)").add(partial(project.start, count))
        run = Series(f"weir run, a file among {count} feed(s)", failure=first.failure)
        days.append(run.add(partial(project.next_day, "feed_0"), bench.runs))
    return Outcome("one new file", days, [Target("many feeds / one", ratio(days[1], days[0]), at_most=1.5)])


def sample(bench: Bench) -> Outcome:
    build = Series("dbt build").add(bench.weir.sample_build, bench.runs)
    home = bench.weir.work.root / "sample"
    parse = Series("warm dbt parse").add(partial(bench.weir.command, home, "dbt", "parse"), bench.runs)
    target = Target("build / parse", ratio(build, parse), at_most=5)
    return Outcome("a first build of the sample", [parse, build], [target])


def idle(bench: Bench) -> Outcome:
    days, home = bench.small_files(3_000), bench.weir.work.root / "many_files"
    settled = bench.history("many_files", days)
    # A kept home needs one more build if a code file was saved again or a deadline has passed.
    settled.add(partial(bench.weir.command, home, "weir", "run"))
    run = Series("weir run", failure=settled.failure).add(partial(bench.weir.idle_run, "many_files"), bench.runs)
    usage = Series("dbt --help").add(partial(bench.weir.command, home, "dbt", "--help"), bench.runs)
    target = Target("weir run / dbt --help", ratio(run, usage), at_most=1)
    return Outcome(f"nothing new, with {len(days):,} files in the inbox", [usage, run], [target])


def postgres(bench: Bench) -> Outcome:
    dlt, weir, size = Series("dlt with ConnectorX"), Series("weir run"), bench.rows(1_000_000)
    try:
        with open_shop(bench.weir.work, size) as shop:
            for _ in range(bench.runs):
                dlt.add(shop.by_dlt)
                weir.add(shop.by_weir)
    except RunError as error:
        dlt.failure = weir.failure = str(error)
    target = Target("weir / dlt", ratio(weir, dlt), at_most=1.5)
    title = f"{size:,} rows from PostgreSQL to a published table"
    return Outcome(title, [dlt, weir], [target], disagreements([dlt, weir]))


SCENARIOS: dict[str, Callable[[Bench], Outcome]] = {
    scenario.__name__: scenario
    for scenario in (
        *(quiet, history, random_keys, day, wide, staging, whole, dumps, memory),
        *(limited, rows, files, sample, idle, erasure, postgres),
    )
}
