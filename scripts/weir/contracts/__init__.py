"""A feed's contract: what it may say (`schema`), and how it is read from a dbt project (`loading`)."""

from weir.contracts.loading import load_contracts
from weir.contracts.schema import Column, Contract, Feed, Rule

__all__ = ["Column", "Contract", "Feed", "Rule", "load_contracts"]
