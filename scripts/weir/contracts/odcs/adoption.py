"""Add the feeds of contract files to a project, whole or not at all."""

from dataclasses import dataclass, field
from pathlib import Path

from weir.contracts.odcs import dbt_yaml, documents, vetting
from weir.contracts.odcs.vocabulary import REFERENCE
from weir.contracts.schema import Contract, Rule
from weir.errors import WeirError
from weir.scaffold.layout import used_names
from weir.scaffold.new_feed import check_name, feed_paths
from weir.scaffold.writing import render, write_new


@dataclass
class Adoption:
    contracts: list[Path] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """The rules that were carried and hold SQL or Jinja."""
    lost: list[str] = field(default_factory=list)


def adopt(project: Path, sources: list[Path], is_trusted: bool) -> Adoption:
    adoption, feeds = Adoption(), {}
    for source in sources:
        found, lost = documents.read(source)
        adoption.lost += lost
        for contract in found:
            check_name(project, contract.feed)
            if contract.feed in feeds:
                raise WeirError(f"{source} describes {contract.feed} a second time. Import one version of it.")
            feeds[contract.feed] = contract

    models = set(used_names(project)) | {f"stg_{feed}" for feed in feeds}
    files: dict[Path, str] = {}
    for feed, contract in feeds.items():
        rules = _carried(contract, models, is_trusted, adoption)
        if descriptor := contract.settings.descriptor:
            adoption.lost.append(f"{feed}: the descriptor file. Put it at {descriptor}.")
        paths = feed_paths(project, feed)
        adoption.contracts.append(file := paths.pop("contract.yml"))
        files[file] = dbt_yaml.write(contract.model_copy(update={"rules": rules}))
        every = contract.settings.schedule.every if contract.settings.schedule else "day"
        files |= {path: render(f"feed/{template}", feed=feed, every=every) for template, path in paths.items()}
        targets = (REFERENCE.fullmatch(str(rule.arguments.get("to"))) for rule in rules if rule.test == "relationships")
        parents = sorted({found[1] for found in targets if found} - {f"stg_{feed}"})
        waits = "".join(f"-- depends_on: {{{{ ref('{name}') }}}}\n" for name in parents)
        files[paths["screened.sql"]] = waits + files[paths["screened.sql"]]
    write_new(files)
    return adoption


def _carried(contract: Contract, models: set[str], is_trusted: bool, adoption: Adoption) -> list[Rule]:
    rules: list[Rule] = []
    for rule in (vetting.as_data(rule, contract) for rule in contract.rules):
        words = f"{rule.place(contract.feed)}: {rule}"
        is_data = vetting.is_data(rule, contract)
        if obstacle := vetting.obstacle(rule, contract, models):
            adoption.lost.append(f"{words}, as {obstacle}.")
        elif not (is_data or is_trusted):
            adoption.lost.append(f"{words}, as it could run as code. If it is sound, add it by hand (see --trust).")
        elif rule not in rules:
            rules.append(rule)
            if not is_data or rule.where or rule.test == "weir.holds":
                adoption.code.append(words)
    return rules
