"""Each feature step against scikit-learn or SciPy, through one real dbt run."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import preprocessing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from harness import Project
from weir.contracts import load_contracts
from weir.errors import WeirError

pytestmark = [pytest.mark.xdist_group("test_ml_features"), pytest.mark.filterwarnings("ignore")]

NUMBERS = ["skewed", "tied", "holed", "constant", "empty"]
STEPS = {
    "mean": [{"impute": "mean"}],
    "median": [{"impute": "median"}],
    "mode": [{"impute": "mode"}],
    "min_max": ["min_max"],
    "z_score": ["z_score"],
    "log": ["log"],
    "box_cox": ["box_cox"],
    "width": [{"equal_width_bins": 5}],
    "frequency": [{"equal_frequency_bins": 8}],
    "entropy": [{"entropy_bins": 4}],
}
FEATURES = {f"{column}_{name}": (column, "double", steps) for column in NUMBERS for name, steps in STEPS.items()} | {
    "chain": ("holed", "double", [{"impute": "median"}, "log1p", "z_score"]),
    "binned_hot": ("skewed", "double", [{"equal_frequency_bins": 2}, {"one_hot": 2}]),
    "plain": ("odd", "double", []),
    "odd_mean": ("odd", "double", {"impute": "mean"}),
    "colour_mode": ("colour", "varchar", [{"impute": "mode"}]),
    "colour_hot": ("colour", "varchar", [{"one_hot": 3}]),
    "colour_bits": ("colour", "varchar", [{"binary": 3}]),
    "same_hot": ("same", "varchar", [{"one_hot": 2}]),
    "nothing_hot": ("nothing", "varchar", [{"impute": "mode"}, {"one_hot": 1}]),
    "nothing_words": ("nothing", "varchar", [{"bag_of_words": 1}]),
    "words": ("remark", "varchar", [{"bag_of_words": 4}]),
}
MISTAKES = {
    "unknown step 'zscore'": ("double", {"feature": ["zscore"]}),
    "impute needs one of mean, median, mode": ("double", {"feature": [{"impute": "average"}]}),
    "one_hot needs a size from 1 to 1000": ("varchar", {"feature": ["one_hot"]}),
    "log takes no argument": ("double", {"feature": [{"log": 10}]}),
    "z_score needs a number": ("varchar", {"feature": "z_score"}),
    "Put that step last": ("varchar", {"feature": [{"one_hot": 2}, "z_score"]}),
    "entropy_bins needs the label": ("double", {"feature": [{"entropy_bins": 2}]}),
    "a feature needs a data_type": (None, {"feature": []}),
    "it is personal": ("varchar", {"feature": [{"one_hot": 2}], "personal": True}),
    "declares no features": ("double", {"features": ["z_score"]}),
}


def examples(seed, size=600):
    rng = np.random.default_rng(seed)
    skewed = rng.lognormal(1, 0.8, size) ** 0.7 + 1
    is_train = np.arange(size) < size * 2 // 3
    words = ["Tea", "tea", "café", "a", "mug", "it's", "TOWEL,", "x_1", "42"]
    colours = rng.choice(["red", "it's blue", "{{ green }}", "grey", ""], size, p=[0.4, 0.3, 0.15, 0.05, 0.1])
    frame = pd.DataFrame(
        {
            "id": np.arange(size),
            "split": np.where(is_train, "train", "test"),
            "label": np.digitize(skewed + rng.normal(0, 0.6, size), [2.5, 4]),
            "skewed": np.where(is_train, skewed, skewed * 3),
            "tied": rng.poisson(1.2, size) + 1.0,
            "holed": np.where(rng.random(size) < 0.2, np.nan, rng.gamma(2, 5, size).round(1) + 0.1),
            "constant": np.where(is_train, 0.1, 7.0),
            "empty": np.where(is_train, np.nan, 2.0),
            "odd": rng.choice([-2.0, 0.0, 5.0, np.inf], size),
            "colour": np.where(is_train | (rng.random(size) < 0.8), colours, "unseen"),
            "same": np.where(is_train, "one", "two"),
            "nothing": np.where(is_train, "", "something"),
            "remark": [" ".join(rng.choice(words, rng.integers(5), p=np.arange(9, 0, -1) / 45)) for _ in range(size)],
        }
    )
    return frame.replace("", None)


DATA = examples(1)
TRAIN = DATA[DATA.split == "train"]


def load(connection, frame):
    connection.execute("create or replace table given as select * from frame")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.bare(tmp_path_factory.mktemp("features"))
    with project.connect() as connection:
        load(connection, DATA)
    selection = ", ".join(f'"{column}" as {name}' for name, (column, _, _) in FEATURES.items())
    columns = [
        {"name": name, "data_type": data_type, "config": {"meta": {"feature": steps}}}
        for name, (_, data_type, steps) in FEATURES.items()
    ]
    models = [{"name": "examples", "config": {"meta": {"label": "label"}}, "columns": [{"name": "id"}, *columns]}]
    project.write("models/examples.sql", f"select id, split, label, {selection} from given")
    project.write("models/fitted.sql", "{{ config(materialized='table') }} {{ weir.fit('examples') }}")
    project.write("models/encoded.sql", "{{ config(materialized='table') }} {{ weir.transform('examples', 'fitted') }}")
    for number, (data_type, meta) in enumerate(MISTAKES.values()):
        column = {"name": "x", "data_type": data_type, "config": {"meta": meta}}
        models.append({"name": f"wrong_{number}", "columns": [column]})
        project.write(f"models/wrong_{number}.sql", "select 1 as x, 'train' as split")
        project.write(f"models/fit_wrong_{number}.sql", f"{{{{ weir.fit('wrong_{number}') }}}}")
    project.write("models/examples.yml", {"models": models})
    project.output = project.dbt("run", "--select", "examples+").output
    return project


@pytest.fixture(scope="module")
def encoded(project):
    assert project.rows("select count(*) from information_schema.tables where table_name = 'encoded'") == [(1,)], (
        project.output
    )
    with project.connect(read_only=True) as connection:
        return connection.sql("from encoded order by id").df()


def assert_close(found, expected, tolerance=1e-9):
    np.testing.assert_allclose(np.asarray(found, float).ravel(), np.ravel(expected), tolerance, 1e-12)


def fitted(project, feature, column="number"):
    return [row[0] for row in project.rows(f"select {column} from fitted where feature = '{feature}' order by ordinal")]


@pytest.mark.parametrize("column", NUMBERS)
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("mean", SimpleImputer(strategy="mean", keep_empty_features=True)),
        ("median", SimpleImputer(strategy="median", keep_empty_features=True)),
        ("mode", SimpleImputer(strategy="most_frequent", keep_empty_features=True)),
        ("min_max", preprocessing.MinMaxScaler()),
        ("z_score", preprocessing.StandardScaler()),
        ("log", preprocessing.FunctionTransformer(np.log)),
    ],
)
def test_imputing_and_scaling_agree_with_scikit_learn(encoded, column, name, reference):
    assert_close(encoded[f"x_{column}_{name}"], reference.fit(TRAIN[[column]]).transform(DATA[[column]]))
    if isinstance(reference, SimpleImputer):
        assert_close(encoded[f"x_{column}_{name}_was_missing"], DATA[column].isna())


@pytest.mark.parametrize("column", NUMBERS)
def test_box_cox_agrees_with_scipy(project, encoded, column):
    seen = TRAIN[column].dropna()
    # SciPy refuses a constant or empty column; weir only shifts it.
    expected = stats.boxcox(seen)[1] if seen.nunique() > 1 else 1
    [found] = fitted(project, f"{column}_box_cox")
    assert found == pytest.approx(expected, abs=5e-5)
    assert_close(encoded[f"x_{column}_box_cox"], stats.boxcox(DATA[column], found))


@pytest.mark.parametrize("column", NUMBERS)
@pytest.mark.parametrize(("name", "strategy", "bins"), [("width", "uniform", 5), ("frequency", "quantile", 8)])
def test_bins_agree_with_scikit_learn(encoded, column, name, strategy, bins):
    found, present, seen = encoded[f"x_{column}_{name}"], DATA[column].notna(), TRAIN[[column]].dropna()
    reference = preprocessing.KBinsDiscretizer(bins, encode="ordinal", strategy=strategy)
    # scikit-learn refuses an empty column; weir gives it one bin, like a constant.
    reference.fit(seen if len(seen) else TRAIN[["constant"]].set_axis([column], axis=1))
    assert_close(found[present], reference.transform(DATA[[column]][present]))
    assert found[~present].isna().all()


@pytest.mark.parametrize("column", NUMBERS)
def test_entropy_bins_are_the_cuts_of_a_decision_tree(project, encoded, column):
    seen, edges = TRAIN.dropna(subset=column), []
    if len(seen):
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=4).fit(seen[[column]], seen.label).tree_
        edges = sorted(tree.threshold[tree.feature == 0])
    found = fitted(project, f"{column}_entropy")
    assert found == pytest.approx(edges, rel=1e-6)
    assert_close(
        encoded[f"x_{column}_entropy"], np.where(DATA[column].isna(), np.nan, np.searchsorted(found, DATA[column]))
    )


def test_each_step_is_fitted_on_the_one_before(encoded):
    steps = (
        SimpleImputer(strategy="median"),
        preprocessing.FunctionTransformer(np.log1p),
        preprocessing.StandardScaler(),
    )
    assert_close(encoded.x_chain, make_pipeline(*steps).fit(TRAIN[["holed"]]).transform(DATA[["holed"]]))
    assert_close(encoded.x_chain_was_missing, DATA.holed.isna())
    assert_close(encoded.x_binned_hot_2, DATA.skewed >= TRAIN.skewed.median())


def test_infinity_counts_as_missing(encoded):
    finite = DATA.odd.replace(np.inf, np.nan)
    assert_close(encoded.x_plain, finite)
    assert_close(encoded.x_odd_mean, finite.fillna(finite[TRAIN.index].mean()))


def test_text_is_filled_with_its_mode(encoded):
    assert list(encoded.x_colour_mode) == list(DATA.colour.fillna(TRAIN.colour.mode()[0]))


def test_one_hot_agrees_with_scikit_learn(project, encoded):
    reference = preprocessing.OneHotEncoder(max_categories=4, handle_unknown="infrequent_if_exist", sparse_output=False)
    reference.set_output(transform="pandas").fit(TRAIN[["colour"]].dropna())
    expected = reference.transform(DATA[["colour"]].dropna())
    names = [f"colour_{level}" for level in [*fitted(project, "colour_hot", "category"), "infrequent_sklearn"]]
    found = encoded.filter(like="x_colour_hot")
    assert_close(found.loc[expected.index], expected[names])
    assert not found.drop(expected.index).to_numpy().any()


def test_constant_and_empty_text_sets_only_other_for_what_is_new(encoded):
    is_new = DATA.split == "test"
    assert_close(encoded.filter(like="x_same_hot"), np.column_stack([~is_new, is_new * 0, is_new]))
    assert_close(encoded.filter(like="x_nothing_hot"), np.column_stack([~is_new, is_new * 0, is_new]))
    assert not encoded.x_nothing_words_1.any()


def test_binary_spells_the_rank_of_a_level_and_zero_for_the_unseen(encoded):
    ranks = {level: rank for rank, level in enumerate(TRAIN.colour.value_counts().index, 1)}
    assert_close(encoded.filter(like="x_colour_bits") @ [1, 2, 4], DATA.colour.map(ranks).fillna(0))


def test_bag_of_words_agrees_with_scikit_learn(project, encoded):
    reference = CountVectorizer(max_features=4).fit(TRAIN.remark.fillna(""))
    order = [reference.vocabulary_[word] for word in fitted(project, "words", "category")]
    assert_close(encoded.filter(like="x_words"), reference.transform(DATA.remark.fillna("")).toarray()[:, order])


def refit(project, frame, threads=1):
    """Run the SQL that dbt compiled on other rows."""
    compiled = project.root / "target/compiled/trial/models"
    with duckdb.connect(config={"threads": threads}) as connection:
        connection.execute("attach ':memory:' as warehouse (row_group_size 2048); use warehouse")
        load(connection, frame)
        connection.execute(f"create view examples as {(compiled / 'examples.sql').read_text()}")
        return connection.execute(f"from ({(compiled / 'fitted.sql').read_text()}) order by all").fetchall()


def test_test_rows_change_no_fitted_value_and_a_training_row_does(project):
    built = project.rows("from fitted order by all")
    other = examples(2).assign(split="test")
    assert refit(project, pd.concat([other, TRAIN])) == built
    assert refit(project, DATA[1:]) != built


def test_fitted_values_are_the_same_bits_in_any_order_and_on_any_threads(project):
    many = examples(3, 9000)
    assert refit(project, many) == refit(project, many.sample(frac=1, random_state=0), threads=4)


def test_nothing_is_fitted_without_training_rows(project):
    assert refit(project, DATA.assign(split="test")) == []


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_in_a_declaration_is_named(project, message):
    """Only a model that is fitted is checked, so the other wrong ones do not count."""
    name = f"wrong_{list(MISTAKES).index(message)}"
    nodes = json.loads((project.root / "target/manifest.json").read_text())["nodes"]
    nodes = {key: node for key, node in nodes.items() if "fit_wrong" not in key or key.endswith(name)}
    with pytest.raises(WeirError, match=f"{name} in models/examples.yml") as error:
        load_contracts({"nodes": nodes, "sources": {}})
    assert message in str(error.value)


def test_a_feature_made_from_a_personal_column_is_withheld_with_its_fitted_values(tmp_path):
    project, published = Project.empty(tmp_path), "{{ config(meta={'publish': true}) }} "
    project.add_feed("people", {"n": "integer", "email": ("varchar", {"meta": {"personal": True}})})
    project.deliver("people/2026-01-01.csv", "n,email\n1,ann@example.com\n3,ann@example.com\n")
    project.write("models/examples.sql", "select n, lower(email) as who, 'train' as split from {{ ref('stg_people') }}")
    features = [("n", "integer", "z_score"), ("who", "varchar", [{"one_hot": 1}])]
    columns = [{"name": n, "data_type": t, "config": {"meta": {"feature": steps}}} for n, t, steps in features]
    project.write("models/examples.yml", {"models": [{"name": "examples", "columns": columns}]})
    project.write("models/fitted.sql", published + "{{ weir.fit('examples') }}")
    project.write("models/encoded.sql", published + "{{ weir.transform('examples', 'fitted') }}")
    project.build()
    assert "ann@" in str(project.rows("from fitted"))
    assert "ann@" not in str(project.published("from fitted") + project.published("from encoded"))

    project.edit("models/examples.yml", "z_score", "zscore")
    assert "Feature 'n' of examples in models/examples.yml: unknown step 'zscore'" in project.build(expect=1).output
