"""The files that make a feed: its contract, five one-line models, a published table and a test."""

import re
from pathlib import Path

from weir.contracts.propose.proposal import Proposal
from weir.dbt.layout import folders, used_names
from weir.errors import WeirError
from weir.scaffold.writing import render


def feed_paths(project: Path, feed: str) -> dict[str, Path]:
    """Each template in templates/feed, and the file that it becomes."""
    models, tests = folders(project, "model-paths")[0], folders(project, "test-paths")[0]
    staging = models / "staging" / feed
    return {
        "contract.yml": staging / f"{feed}.yml",
        "screened.sql": staging / f"screened_{feed}.sql",
        "deliveries.sql": staging / f"deliveries_{feed}.sql",
        "stg.sql": staging / f"stg_{feed}.sql",
        "profile.sql": staging / f"profile_{feed}.sql",
        "monitor.sql": staging / f"monitor_{feed}.sql",
        "published.sql": models / "published" / f"{feed}.sql",
        "accounted_for.sql": tests / f"every_{feed}_row_is_accounted_for.sql",
    }


def check_name(project: Path, feed: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", feed):
        raise WeirError(
            f"{feed!r} cannot name a table. Use up to 63 small letters, digits and _, with a letter first, "
            "such as web_orders. The feed's name comes before the path: weir add FEED PATH"
        )
    used = used_names(project)
    for name in (f"raw.{feed}", *(path.stem for path in feed_paths(project, feed).values())):
        if name in used:
            raise WeirError(
                f"{used[name].relative_to(project)} already defines {name}, so nothing was written. "
                "Give a new feed another name. More files for an existing feed go straight into its inbox folder."
            )


def feed_files(project: Path, feed: str, proposal: Proposal) -> dict[Path, str]:
    paths = feed_paths(project, feed)
    values = {"feed": feed, "proposal": proposal, "every": proposal.monitoring.every}
    return {path: render(f"feed/{template}", **values) for template, path in paths.items()}
