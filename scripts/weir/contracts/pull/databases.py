"""The settings for pulling from a database."""

from typing import Literal

from weir.contracts.pull.source import Source


class Sql(Source):
    type: Literal["sql"]


class Cdc(Source):
    type: Literal["cdc"]
