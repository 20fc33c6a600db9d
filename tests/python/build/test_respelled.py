"""A sender whose spelling changes has the file held, where most of its values would pass as something else."""

from harness import Project, rule


def test_the_other_date_order_or_decimal_mark_holds_a_file_and_a_stray_value_does_not(tmp_path):
    project, columns = Project.empty(tmp_path), {"seen": "date", "dose": "decimal(9, 3)"}
    lenient = [rule("weir.max_reject_ratio", ratio=1)]
    project.add_feed("a", columns, lenient, files="*.csv", extract="incremental", date_order="dmy", decimal=".")
    files = {
        "month_first": "2/1/2026;1 2/13/2026;1",
        "commas": "1/2/2026;1.250 1/2/2026;2,5",
        "stray_date": "1/2/2026;1 13/2/2026;1 2/13/2026;1",
        "stray_number": "1/2/2026;1.250 1/2/2026;1.5 1/2/2026;2,5",
        "harmless": "2/2/2026;1 2/13/2026;2,5",
    }
    for name, rows in files.items():
        project.deliver(f"a/{name}.csv", "\n".join(["seen;dose", *rows.split()]) + "\n")
    project.build(expect=1)
    assert project.rows("select path, reason from audit.deliveries where status = 'held' order by 1") == [
        ("a/commas.csv", 'dose seems to be written with decimal ",", and would be misread'),
        ("a/month_first.csv", 'seen seems to be written with date_order "mdy", and would be misread'),
    ]
