"""Add the feeds of contract files to a project, whole or not at all."""

from dataclasses import dataclass, field
from pathlib import Path

from weir.contracts.odcs import dbt_yaml, documents, vetting
from weir.contracts.odcs.terms import Rule, Terms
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
        for terms in found:
            check_name(project, terms.feed)
            dbt_yaml.checked(terms, str(source))
            if terms.feed in feeds:
                raise WeirError(f"{source} describes {terms.feed} a second time. Import one version of it.")
            feeds[terms.feed] = terms

    models = set(used_names(project)) | {f"stg_{feed}" for feed in feeds}
    files: dict[Path, str] = {}
    for feed, terms in feeds.items():
        terms.rules = _carried(terms, models, is_trusted, adoption)
        if descriptor := terms.settings.get("descriptor"):
            adoption.lost.append(f"{feed}: the descriptor file. Put it at {descriptor}.")
        adoption.contracts.append(contract := contract_path(project, feed))
        every = (terms.settings.get("schedule") or {}).get("every", "day")
        files |= model_files(project, feed, every, dbt_yaml.referenced_models(terms))
        files[contract] = dbt_yaml.write(terms)
    write_new(files)
    return adoption


def _carried(terms: Terms, models: set[str], is_trusted: bool, adoption: Adoption) -> list[Rule]:
    rules: list[Rule] = []
    for rule in (vetting.as_data(rule, terms) for rule in terms.rules):
        words = f"{'.'.join(filter(None, [terms.feed, rule.column]))}: {rule}"
        is_data = vetting.is_data(rule, terms)
        if obstacle := vetting.obstacle(rule, terms, models):
            adoption.lost.append(f"{words}, as {obstacle}.")
        elif not (is_data or is_trusted):
            adoption.lost.append(f"{words}, as it could run as code. If it is sound, add it by hand (see --trust).")
        elif rule not in rules:
            rules.append(rule)
            if not is_data or rule.where or rule.test == "weir.holds":
                adoption.code.append(words)
    return rules
