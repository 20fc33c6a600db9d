"""What the tests of row rules and of delivery rules share."""

import csv
import io


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def counts(project, path):
    terms = "rows_received, rows_accepted, rows_quarantined, rows_replaced, rows_held"
    return project.rows(f"select {terms} from audit.deliveries where path = '{path}'")[0]
