"""The setting `pull`. docs/pull.md describes it."""

from typing import Annotated, get_args

from pydantic import Field

from weir.contracts.pull.databases import Cdc, Sql
from weir.contracts.pull.stores import S3, Rest, Sftp
from weir.contracts.pull.streams import Kafka, Nats, Webhook

AnySource = Sql | Cdc | Rest | S3 | Sftp | Kafka | Nats | Webhook
Pull = Annotated[AnySource, Field(discriminator="type")]
SOURCES = {source.__name__.lower(): source for source in get_args(AnySource)}
