"""Where each column's values come from, and so which columns are personal."""

from weir.privacy.lineage.graph import Lineage
from weir.privacy.lineage.models import ANY, EPHEMERAL, Input, Model, Origin, record_models, table_of
from weir.privacy.lineage.personal import Personal, Taint

__all__ = ["ANY", "EPHEMERAL", "Input", "Lineage", "Model", "Origin", "Personal", "Taint", "record_models", "table_of"]
