"""Pull one feed with no dbt project, for tests of what a source writes."""

from weir.contracts.loading import checked_contract
from weir.ingest.pull import pulling
from weir.state.home import Home


class Pulled:
    def __init__(self, folder, columns, **settings):
        """`columns` maps names to types, and `settings` are the feed's, with its `pull`."""
        listed = [{"name": name, "data_type": data_type} for name, data_type in columns.items()]
        self.contract = checked_contract("feed", "feed.yml", {"nulls": []} | settings, listed)
        self.home = Home(folder / "warehouse.duckdb")

    def outlet(self):
        [outlet] = pulling.outlets(self.home, [self.contract])
        return outlet

    def pull(self):
        """The files that it brought. The pull must succeed."""
        problem = pulling.pull(outlet := self.outlet())
        assert problem is None, problem
        return [self.home.inbox / "feed" / name for name in outlet.delivered]

    def problem(self):
        """The message of a pull that must fail."""
        problem = pulling.pull(self.outlet())
        assert problem
        return problem
