import re

import yaml

from harness import REPOSITORY

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("examples/*/*.md")]


def test_every_link_between_files_leads_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 50
    assert [link for link in links if not link.exists()] == []


def test_every_public_macro_is_described_with_its_arguments():
    """Public is each generic test, and each macro that the docs name or that a project calls."""
    code = "".join(file.read_text() for file in REPOSITORY.glob("macros/**/*.sql"))
    signatures = {
        "test_" * (kind == "test") + name: [
            argument.split("=")[0].strip() for argument in arguments.split(",") if argument
        ]
        for kind, name, arguments in re.findall(r"\{%-? (macro|test) (\w+)\((.*?)\) -?%\}", code)
    }
    folders = ("models", "snapshots", "tests/retail", "examples", "scripts/weir/scaffold")
    users = [
        file
        for folder in folders
        for kind in ("sql", "yml", "jinja")
        for file in REPOSITORY.glob(f"{folder}/**/*.{kind}")
    ]
    named = {name for file in (*PAGES, *users) for name in re.findall(r"weir\.(\w+)", file.read_text())}
    described = {
        macro["name"]: [argument["name"] for argument in macro.get("arguments", []) if argument["description"]]
        for file in REPOSITORY.glob("macros/**/*.yml")
        for macro in yaml.safe_load(file.read_text())["macros"]
        if macro["description"]
    }
    public = {name for name in signatures if name in named or name.startswith("test_")}
    assert len(public) > 50
    assert described == {name: signatures[name] for name in public | described.keys()}
