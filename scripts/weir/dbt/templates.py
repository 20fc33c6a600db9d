"""Keep compiled macros between builds. dbt would compile every one that it calls again, in each process."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from dbt_common.clients import jinja
from jinja2 import FileSystemBytecodeCache, Template
from jinja2.bccache import Bucket


class StoredTemplates(jinja.TemplateCache):
    """An entry is named after the macro's whole text and the compiler's version, so none can be out of date."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.store, self.compiler = FileSystemBytecodeCache(str(folder)), f"{version('jinja2')} {version('dbt-common')}"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)

    def get_node_template(self, node: jinja.MacroProtocol) -> Template:
        if node.macro_sql not in self.file_cache:
            with jinja.catch_jinja(node):
                self.file_cache[node.macro_sql] = self._load(node.macro_sql)
        return self.file_cache[node.macro_sql]

    def _load(self, source: str) -> Template:
        environment = jinja.get_environment()
        key, checksum = self.store.get_cache_key(self.compiler + source), self.store.get_source_checksum(source)
        bucket = Bucket(environment, key, checksum)
        with suppress(Exception):  # A damaged entry can fail in any way.
            self.store.load_bytecode(bucket)
        if bucket.code is None:
            bucket.code = environment.compile(source)
            with suppress(OSError):
                self.store.dump_bytecode(bucket)
        return environment.template_class.from_code(environment, bucket.code, environment.make_globals({}))


def keep_compiled_macros(target_folder: Path) -> None:
    if not jinja.MACRO_DEBUGGING:
        stored = StoredTemplates(target_folder / "compiled_macros")
        stored.file_cache, jinja.template_cache = jinja.template_cache.file_cache, stored
