"""Check the features that a model declares for `weir.fit` and `weir.transform`. docs/ml.md describes the steps."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import model_validator

from weir.contracts.schema import Node, kind_of, meta_of
from weir.contracts.strict import Strict
from weir.contracts.validation import mistakes_of, validate
from weir.errors import WeirError

FILLS = ("mean", "median", "mode")
BINS = {"equal_width_bins": range(2, 101), "equal_frequency_bins": range(2, 101), "entropy_bins": range(2, 17)}
ENCODINGS = {"one_hot": range(1, 1001), "binary": range(1, 17), "bag_of_words": range(1, 1001)}
"""These read any value as text, and make several columns. Like the bins, each takes a size."""
STEPS = ("impute", "min_max", "z_score", "log", "log1p", "box_cox", *BINS, *ENCODINGS)


class Step(Strict):
    name: str
    argument: Any

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        name, argument, sizes = self.name, self.argument, (BINS | ENCODINGS).get(self.name)
        if name not in STEPS:
            raise ValueError(f"unknown step '{name}'. List one to an item, from: {', '.join(STEPS)}.")
        if name == "impute" and argument not in FILLS:
            raise ValueError(f"impute needs one of {', '.join(FILLS)}, as in impute: mean.")
        if sizes and not (type(argument) is int and argument in sizes):
            raise ValueError(f"{name} needs a size from {sizes[0]} to {sizes[-1]}, as in {name}: 4.")
        if argument is not None and not sizes and name != "impute":
            raise ValueError(f"{name} takes no argument. Remove '{argument}'.")
        return self


def check_features(model: Node) -> None:
    place = f"{model['name']} in {(model['patch_path'] or model['original_file_path']).split('://')[-1]}"
    features = [column for column in model["columns"].values() if "feature" in meta_of(column)]
    if not features:
        raise WeirError(f"Model {place} declares no features. Give a column config: {{meta: {{feature: [z_score]}}}}.")
    for column in features:
        with mistakes_of(f"Feature '{column['name']}' of {place}"):
            if mistake := next(_mistakes(column, model["config"]["meta"].get("label")), None):
                raise WeirError(mistake)


def _mistakes(column: Node, label: str | None) -> Iterator[str]:
    meta, kind = meta_of(column), kind_of(column["data_type"] or "")
    if column["name"] == label:
        yield "the label cannot be a feature. Remove its feature key."
    if meta.get("personal"):
        yield "it is personal, so its features could not be published. Declare a coarser column."
    if not kind:
        yield "a feature needs a data_type, such as varchar, bigint, double or boolean. Give it one."
    entries = meta["feature"] or []
    is_finished = False
    for entry in entries if isinstance(entries, list) else [entries]:
        [(name, argument)] = entry.items() if isinstance(entry, dict) and len(entry) == 1 else [(entry, None)]
        step = validate(Step, {"name": str(name), "argument": argument}, "feature")
        if is_finished:
            yield f"{name} follows a step that makes several columns. Put that step last."
        is_finished = step.name in ENCODINGS
        if kind not in ("integer", "number", "boolean") and not is_finished and step.argument != "mode":
            advice = "Use impute: mode, one_hot, binary or bag_of_words."
            yield f"{name} needs a number, and this column is {column['data_type']}. {advice}"
        if step.name == "entropy_bins" and not label:
            yield f"{name} needs the label. Name its column in the model's config.meta, as label."
