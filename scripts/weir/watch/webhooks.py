"""Keep a server listening at each address that a webhook names."""

from contextlib import ExitStack, closing

from weir.contracts import Contract
from weir.contracts.pull.streams import Webhook
from weir.errors import WeirError
from weir.ingest.pull.pulling import plain_errors
from weir.ingest.pull.webhook.spool import Spool
from weir.state.home import Home

Address = tuple[str, int]


class Webhooks:
    def __init__(self, home: Home) -> None:
        self._home, self._contracts = home, dict[str, Contract]()
        self._wanted: dict[Address, dict[str, Webhook]] = {}
        self._servers: dict[Address, ExitStack] = {}
        self.problems: dict[str, str] = {}
        """By feed, why nothing is listening for it."""

    def follow(self, contracts: list[Contract]) -> None:
        """Stop only the servers whose settings have changed."""
        before, self._wanted, self._contracts = self._wanted, {}, {each.feed: each for each in contracts}
        for contract in contracts:
            if isinstance(source := contract.settings.pull, Webhook):
                self._wanted.setdefault((source.host, source.port), {})[contract.feed] = source
        for address in [each for each in self._servers if before[each] != self._wanted.get(each)]:
            self._servers.pop(address).close()

    def listen(self) -> None:
        problems: dict[str, str] = {}
        for address in self._wanted.keys() - self._servers.keys():
            try:
                self._servers[address] = self._start(address, self._wanted[address])
            except WeirError as error:
                problems |= {feed: f"The webhook of {feed} is not listening. {error}" for feed in self._wanted[address]}
        self.problems = problems

    def close(self) -> None:
        self.follow([])

    def _start(self, address: Address, sources: dict[str, Webhook]) -> ExitStack:
        with plain_errors(next(iter(sources.values()))), ExitStack() as stack:
            from weir.ingest.pull.webhook.server import Receiver, serving

            spools = {feed: stack.enter_context(closing(Spool(self._home, self._contracts[feed]))) for feed in sources}
            stack.enter_context(serving(*address, {feed: Receiver(sources[feed], spools[feed]) for feed in sources}))
            return stack.pop_all()
