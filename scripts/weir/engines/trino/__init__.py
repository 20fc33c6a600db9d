"""The steps around dbt when the models run on Trino. See docs/trino.md.

Files land in a small local warehouse exactly as they do for DuckDB. `shipping` moves the rows on to Parquet that Trino
reads, `mirror` brings the audit back, and `store` publishes inside Trino. `weir run` puts them around `dbt build`.
"""

import logging
from importlib.util import find_spec

from weir.errors import WeirError

if find_spec("dbt.adapters.trino") is None:
    raise WeirError("This target needs dbt-trino. Install weir with its trino extra.")

# On import it says that it has no keyring for OAuth tokens, whatever the method. Later it counts its retries.
for name in ("trino.auth", "trino.client"):
    logging.getLogger(name).setLevel(logging.WARNING)
