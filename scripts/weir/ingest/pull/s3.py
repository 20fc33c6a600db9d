"""Pull the objects below a prefix of an S3 bucket."""

import shutil
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from weir.contracts.pull.stores import S3
from weir.errors import WeirError
from weir.ingest.pull.mirroring import Remote, mirror
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, Outlet, UnavailableError

OUTAGES = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)


def pull(source: S3, outlet: Outlet) -> None:
    bucket, _, folder = source.url.partition("://")[2].partition("/")
    prefix = folder and folder.removesuffix("/") + "/"
    config = Config(connect_timeout=TIMEOUT_SECONDS, read_timeout=TIMEOUT_SECONDS, retries={"total_max_attempts": 2})
    try:
        session = boto3.Session(profile_name=source.profile)
        with closing(session.client("s3", endpoint_url=source.endpoint, config=config)) as client:
            listed = _list(client, bucket, prefix)
            mirror(listed, partial(_fetch, client, bucket, prefix, listed), outlet)
    except OUTAGES as error:
        raise UnavailableError(f"{source.url} did not answer: {error}") from None
    except exceptions.NoCredentialsError:
        raise WeirError("No AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.") from None
    except exceptions.ClientError as error:
        kind = UnavailableError if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500 else WeirError
        raise kind(f"{source.url}: {error}") from None


def _list(client: Any, bucket: str, prefix: str) -> dict[str, Remote]:
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    objects = (each for page in pages for each in page.get("Contents", []))
    listed = {each["Key"].removeprefix(prefix): Remote(each["ETag"], each["Size"]) for each in objects}
    if prefix and not listed:
        raise WeirError(
            f"The bucket {bucket} has no folder {prefix}. Correct the url. "
            f"If the folder may be empty, keep an object in it, such as {prefix}.keep"
        )
    return {name: each for name, each in listed.items() if name and not name.endswith("/")}


def _fetch(client: Any, bucket: str, prefix: str, listed: dict[str, Remote], name: str, draft: Path) -> bool:
    """One request gives one version whole, even if the object is overwritten meanwhile."""
    try:
        answer = client.get_object(Bucket=bucket, Key=prefix + name, IfMatch=listed[name].version)
    except exceptions.ClientError as error:
        if error.response["Error"]["Code"] in ("PreconditionFailed", "NoSuchKey"):
            raise UnavailableError(f"{name!r} changed between the listing and the reading.") from None
        raise
    with closing(answer["Body"]) as body, draft.open("wb") as copy:
        shutil.copyfileobj(body, copy, 2**20)
    return True
