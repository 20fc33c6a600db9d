"""Profiles and divergences, against worked cases and against NumPy and SciPy. One build serves every test."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from harness import Project, rule

pytestmark = pytest.mark.xdist_group("profiles")

RNG = np.random.default_rng(7)
SAMPLES = {
    "worked": np.array([10, 12, 14, 15, 100]),
    "logs": np.log10([10, 12, 14, 15, 100]),
    "normal": RNG.normal(-3, 50, 1001),
    "lognormal": RNG.lognormal(2, 2, 750),
    "ties": RNG.poisson(2, 402),
    "offset": 1e9 + RNG.normal(0, 1, 100),
    "pair": np.array([0.001, 0.29]),
}
CUTS = [40, 50, 60, 70]
QUANTILES = (np.arange(20_000) + 0.5) / 20_000
NORMALS = [np.round(stats.norm.ppf(QUANTILES, mean, 10), 6) for mean in (50, 55)]
CLASSES = [RNG.choice(list("abcd"), 900, p=p) for p in ([0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4])]
PEOPLE = """\
    id,name,born,pay
    1,Raja Kumar,1980-05-17,71001
    2,R. Kumar,1980-05-17,71001
    3,Rani Kumar,1980-05-17,71002
    4,Raja Kumar,1991-01-01,71003
    5,"Müller, Dr. Jonathan",1975-02-03,
    6,Jonathon Muller,1975-02-03,71004
    7,Unknown,1900-01-01,71004
    8,Unknown,1900-01-01,71004
    9,unknown,1900-01-01,71004
"""


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("profiles"))
    amount = ("double", {"meta": {"unit_column": "sample"}}, rule("weir.max_skew", "warn"))
    project.add_monitored_feed("numbers", {"sample": "varchar", "amount": amount}, files="all.csv")
    rows = [(name, value) for name, values in SAMPLES.items() for value in values]
    rows += [("worked", ""), ("single", 3), ("empty", "")] + [("constant", 0.1)] * 7
    project.deliver("numbers/all.csv", lines("sample,amount", rows))

    balance = rule("weir.class_balance", "warn", max_share=0.8, min_rows=10)
    project.add_monitored_feed("fruit", {"id": "integer", "kind": ("varchar", balance), "skin": "varchar"})
    for day, apples in ((1, 1), (2, 5)):
        basket = [("apple", "thin")] * apples + [("orange", "thick")] * (10 - apples)
        rows = [(10 * day + number, *fruit) for number, fruit in enumerate(basket)]
        project.deliver(f"fruit/2026-01-0{day}.csv", lines("id,kind,skin", rows))

    january = {"from": "2026-01-01", "to": "2026-01-01"}
    pinned = rule("weir.drift", "warn", cuts=CUTS, window=1, max_psi=0.2, reference=january)
    project.add_monitored_feed("normals", {"x": ("double", pinned)})
    for day, values in (("01-01", NORMALS[0]), ("06-01", NORMALS[1])):
        project.deliver(f"normals/2026-{day}.csv", lines("x", zip(values)))

    trailing = rule("weir.drift", "warn", window=1)
    project.add_monitored_feed("classes", {"kind": ("varchar", trailing), "size": ("integer", trailing)})
    project.deliver("classes/2026-01-01.csv", lines("kind,size", zip(CLASSES[0], range(900), strict=True)))
    project.deliver("classes/2026-01-02.csv", lines("kind,size", zip(CLASSES[1], [""] * 900, strict=True)))

    personal, twins = {"meta": {"personal": True}}, rule("weir.duplicate_people", "warn", id="id", same=["born"])
    columns = {"id": "varchar", "name": ("varchar", personal, twins), "born": ("date", personal)}
    project.add_monitored_feed("people", columns | {"pay": ("integer", personal)}, ["weir.spelling_change"], key="id")
    project.deliver("people/2026-01-01.csv", PEOPLE)

    sales = ("decimal(15, 2)", rule("weir.value_anomaly", "warn", entity="store"))
    project.add_monitored_feed("reports", {"store": "varchar", "month": "varchar", "sales": sales}, files="all.csv")
    project.edit("models/profile_reports.sql", "')", """', every='month', by="cast(month || '-01' as date)")""")
    takings = {(store, month): RNG.integers(500, 620) for store in range(20) for month in range(1, 13)}
    rows = [(store, f"2025-{month:02}", sales) for (store, month), sales in (takings | {(3, 8): 40 * 560}).items()]
    project.deliver("reports/all.csv", lines("store,month,sales", rows))

    project.write(
        "models/shares.sql",
        """
        with before as (select unnest([159, 341, 341, 136, 23]) as row_count, unnest([1, 2, 3, 4, null]) as bin),
        after as (select unnest([67, 242, 383, 242, 67]) as row_count, unnest([1, 2, 3, 4, null]) as bin)
        {{ weir.divergence('before', 'after') }}
        """,
    )
    project.output = project.build().output
    return project


def profile(project, unit, columns):
    [row] = project.rows(f"select {columns} from audit.profiles where feed = 'numbers' and unit = '{unit}'")
    return row


def test_the_worked_case(project):
    columns = "row_count, nulls, mean, q1, median, q3, low_fence, high_fence, outliers, round(skewness, 4)"
    assert profile(project, "worked", columns) == (6, 1, 30.2, 12, 14, 15, 7.5, 19.5, 1, 1.0668)
    assert profile(project, "logs", "round(skewness, 4)") == (0.9986,)


@pytest.mark.parametrize("name", SAMPLES)
def test_statistics_agree_with_numpy_and_scipy(project, name):
    values = SAMPLES[name]
    summary = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    assert profile(project, name, "minimum, q1, median, q3, maximum") == pytest.approx(summary, rel=1e-12)
    moments = (values.mean(), values.std(ddof=1), stats.moment(values, 3) / values.std(ddof=1) ** 3)
    assert profile(project, name, "mean, stddev, skewness") == pytest.approx(moments, rel=1e-5, abs=1e-5)

    reach, (_, counts) = 1.5 * stats.iqr(values), np.unique(values, return_counts=True)
    outliers = ((values < summary[1] - reach) | (values > summary[3] + reach)).sum()
    expected = (outliers, len(counts), stats.entropy(counts, base=2), 1 - ((counts / len(values)) ** 2).sum())
    assert profile(project, name, "outliers, distinct_values, entropy, gini") == pytest.approx(expected)

    query = f"select bin_from, row_count from audit.histograms where unit = '{name}' order by 1"
    edges, heights = zip(*project.rows(query), strict=True)
    assert list(heights) == list(np.histogram(values, [*edges, np.inf])[0])
    assert sum(heights) == len(values)


def test_a_statistic_that_does_not_exist_is_null(project):
    columns = "nulls, distinct_values, median, stddev, skewness, entropy"
    assert profile(project, "constant", columns) == (0, 1, 0.1, 0, None, pytest.approx(0))
    assert profile(project, "single", columns) == (0, 1, 3, None, None, 0)
    assert profile(project, "empty", columns) == (1, 0, None, None, None, None)


def test_frequent_values(project):
    found = project.rows("select value, row_count from audit.frequent_values where unit = 'ties'")
    assert dict(found) == {str(value): count for value, count in Counter(SAMPLES["ties"]).most_common(5)}


def test_apples_and_oranges(project):
    query = "select round(entropy, 3), round(gini, 2) from audit.profiles where feed = 'fruit' and column_name = 'kind'"
    assert project.rows(query + " order by period") == [(0.469, 0.18), (1, 0.5)]
    assert project.rows("select day(period), subject from audit.findings where feed = 'fruit'") == [(1, "orange")]


def test_skew_is_flagged_where_there_are_rows_enough(project):
    found = dict(project.rows("select subject, status from audit.verdicts where test = 'max_skew'"))
    assert [found[name] for name in ("lognormal", "normal", "worked")] == ["warning", "pass", "too_little_data"]


def test_a_month_at_forty_times_the_usual_is_flagged_and_kept(project):
    found = project.rows("select subject, month(period), status from audit.findings where feed = 'reports'")
    assert found == [("3", 8, "warning")]
    assert project.published("select max(sales) from reports") == [(22_400,)]


def test_psi_of_any_two_histograms(project):
    """The worked case gives 0.2265 from rounded shares that add up to 1.001. Here they are scaled to 1."""
    before, after = [159, 341, 341, 136, 23], [67, 242, 383, 242, 67]
    [(psi, level)] = project.rows("select psi, level from shares")
    assert psi == pytest.approx(stats.entropy(before, after) + stats.entropy(after, before))
    assert (psi, level) == (pytest.approx(0.2265, abs=2e-4), "moderate")


def test_numeric_drift_against_a_pinned_reference(project):
    [(psi, kl, level)] = project.published("select psi, kl, level from quality_drift where feed = 'normals'")
    assert (psi, kl, psi - kl) == pytest.approx((0.2270, 0.1130, 0.1140), abs=2e-4)
    assert level == "moderate"
    bins = project.rows(
        "select reference_rows, current_rows from audit.drift_bins where column_name = 'x' order by position"
    )
    assert np.transpose(bins).tolist() == [np.histogram(v, [-np.inf, *CUTS, np.inf])[0].tolist() for v in NORMALS]
    verdicts = project.rows("select status from audit.verdicts where feed = 'normals' order by period")
    assert verdicts == [("too_little_data",), ("warning",)]


def test_categorical_drift_agrees_with_scipy(project):
    before, after = (np.unique(values, return_counts=True)[1] for values in CLASSES)
    kl = stats.entropy(before, after)
    found = project.rows("select psi, kl from audit.drift where feed = 'classes' and column_name = 'kind'")
    assert found == [pytest.approx((kl + stats.entropy(after, before), kl), abs=1e-6)]


def test_a_column_that_turns_null_has_drifted(project):
    [(psi, level)] = project.rows("select psi, level from audit.drift where column_name = 'size'")
    assert np.isfinite(psi) and level == "significant"
    bins = project.rows("select bin, reference_rows, current_rows from audit.drift_bins where column_name = 'size'")
    assert sorted(bins)[0] == ("(null)", 0, 900)
    assert [reference for _, reference, _ in sorted(bins)[1:]] == [90] * 10


def test_likely_duplicate_people_are_flagged_and_kept(project):
    found = project.rows("select subject from audit.findings where test = 'duplicate_people' order by 1")
    assert found == [("1 and 2",), ("2 and 3",), ("5 and 6",), ("7 and 8",), ("7 and 9",)]
    assert project.published("select count(*) from people") == [(9,)]


def test_personal_columns_get_counts_only(project):
    query = "select row_count, nulls, distinct_values, maximum from audit.profiles where column_name = 'pay'"
    assert project.rows(query) == [(9, 1, 4, None)]
    kept = [project.rows(f"from {table}") for table in ("profile_people", "monitor_people", "audit.findings")]
    files = [file.read_text() for file in project.home.glob("**/*.json")]
    everything = str([kept, files, project.output, project.weir("profile", "people").output])
    assert not [value for value in ("Kumar", "kumar", "1980-05", "71001") if value in everything]


def test_weir_profile_prints_statistics_keys_and_dependencies(project):
    output = project.weir("profile", "fruit").output
    assert "20 staged rows" in output and "orange (14), apple (6)" in output
    assert "one or two columns: id." in output
    assert [line for line in output.splitlines() if "determines" in line] == [
        "kind determines skin.",
        "skin determines kind.",
    ]
    output = project.weir("profile", "fruit", "--period", "2026-01-01").output
    assert ["kind", "varchar", "0", "2", "0.469", "0.18"] in [line.split() for line in output.splitlines()]
    assert "Give a year" in project.weir("profile", "fruit", "--period", "May", expect=1).output
