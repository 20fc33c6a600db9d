"""A home belongs to one warehouse file and one target, so that no other can change what its readers see."""

import json
from dataclasses import asdict, dataclass, replace

from weir.errors import WeirError
from weir.state.files import write_atomically
from weir.state.home import Home
from weir.state.permissions import for_others

OWNER = ".owner.json"


@dataclass(frozen=True)
class Owner:
    warehouse: str
    target: str
    schema: str
    taken_over_at: str | None = None
    """The last release that another warehouse made."""

    def __str__(self) -> str:
        return f"the target '{self.target}' ({self.warehouse}, schema {self.schema})"


def check(home: Home, target: str, schema: str) -> Owner:
    """Give the owner, which is this target if there is none yet."""
    asking = Owner(home.warehouse.name, target, schema)
    try:
        owner = Owner(**json.loads((home.published / OWNER).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return asking
    if replace(owner, taken_over_at=None) != asking:
        raise WeirError(
            f"{home.root} belongs to {owner}, so {asking} did nothing there.\n"
            "Give each target a folder of its own, by its path in profiles.yml or by WEIR_HOME.\n"
            f"If this target is to take the other's place: weir takeover --target {target}"
        )
    return owner


def claim(home: Home, owner: Owner) -> None:
    with for_others():
        write_atomically(home.published / OWNER, json.dumps(asdict(owner)))
