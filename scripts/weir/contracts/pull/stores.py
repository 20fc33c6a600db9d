"""The settings for pulling from an API or a store of files."""

from typing import Literal

from weir.contracts.pull.source import Source


class Rest(Source):
    type: Literal["rest"]


class S3(Source):
    type: Literal["s3"]
    brings_files = True


class Sftp(Source):
    type: Literal["sftp"]
    brings_files = True
