"""Add the feeds of contract files to a project, whole or not at all."""

from dataclasses import dataclass, field
from pathlib import Path

from weir.contracts.odcs import dbt_yaml, documents, vetting
from weir.contracts.odcs.vocabulary import REFERENCE
from weir.contracts.schema import Contract, Feed, Rule
from weir.dbt.layout import used_names
from weir.errors import WeirError
from weir.scaffold.new_feed import check_name, contract_path, model_files
from weir.scaffold.writing import write_new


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
        settings = _vetted_settings(contract, is_trusted, adoption)
        for descriptor in filter(None, (each.descriptor for each in (settings, *settings.for_files))):
            adoption.lost.append(f"{feed}: the descriptor file. Put it at {descriptor}.")
        adoption.contracts.append(file := contract_path(project, feed))
        files[file] = dbt_yaml.write(contract.model_copy(update={"rules": rules, "settings": settings}))
        every = contract.settings.schedule.every if contract.settings.schedule else "day"
        targets = (REFERENCE.fullmatch(str(rule.arguments.get("to"))) for rule in rules if rule.test == "relationships")
        files |= model_files(project, feed, every, sorted({found[1] for found in targets if found} - {f"stg_{feed}"}))
    write_new(files)
    return adoption


def _vetted_settings(contract: Contract, is_trusted: bool, adoption: Adoption) -> Feed:
    settings, left_out = contract.settings, []
    if settings.renamed_from:
        left_out.append("renamed_from")
        adoption.lost.append(f"{contract.feed}: renamed_from, as it would take over another feed's history.")
    if condition := settings.deleted_when:
        words = f"{contract.feed}: deleted_when ({condition})"
        if is_trusted or vetting.only_compares(condition, contract):
            adoption.code.append(words)
        else:
            left_out.append("deleted_when")
            adoption.lost.append(f"{words}, as it could run as code. If it is sound, add it by hand (see --trust).")
    return settings.model_copy(update=dict.fromkeys(left_out))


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
