"""Where each column's values come from, and so which columns are personal."""

from weir.lineage.graph import Lineage
from weir.lineage.models import ANY, EPHEMERAL, Input, Model, Origin, record_models, table_of
from weir.lineage.personal import Personal, Taint

__all__ = ["ANY", "EPHEMERAL", "Input", "Lineage", "Model", "Origin", "Personal", "Taint", "record_models", "table_of"]
