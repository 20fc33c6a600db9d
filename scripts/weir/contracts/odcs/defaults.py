"""What holds where a contract is silent. The macros have these defaults, and apply them in a build."""

from weir.contracts.schema import Rule
from weir.dbt.macros import Macros

MACROS = Macros()
REJECT_LIMIT = Rule("weir.max_reject_ratio", arguments={"ratio": MACROS.reject_ratio()["max"]})


def usual_severity(test: str) -> str:
    return str(MACROS.usual_severity(test))
