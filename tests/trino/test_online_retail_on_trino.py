"""A year of a real web shop's orders on both engines."""

import shutil

from twins import Twins

from harness import Project, shared_data


def test_the_year_is_the_same_on_both_engines(tmp_path, cluster):
    twins = Twins(Project.retail(tmp_path), cluster)
    (twins.project.home / "inbox/web_orders").mkdir(parents=True)
    for file in shared_data("online_retail").glob("*.csv"):
        shutil.copyfile(file, twins.project.home / "inbox/web_orders" / file.name)
    twins.both("run")
    assert len(twins.assert_same_marts()["fct_sales"]) == 541_907
    assert len(twins.assert_same_audit()["quarantine"]) == 2
