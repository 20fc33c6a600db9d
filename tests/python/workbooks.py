"""Write the same sheets as .xlsx, .xls or .ods. A merge is (top, left, bottom, right), counted from 0."""

import io
import zipfile
from datetime import date

import xlsxwriter
import xlwt

ODF = "urn:oasis:names:tc:opendocument:xmlns"
KINDS = ("xlsx", "xls", "ods")


def book(kind, merges=(), **sheets):
    stream = io.BytesIO()
    {"xlsx": _xlsx, "xls": _xls, "ods": _ods}[kind](stream, sheets, merges)
    return stream.getvalue()


def _cells(rows):
    return [(r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row) if value is not None]


def _xlsx(stream, sheets, merges):
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for merge in merges:
                sheet.merge_range(*merge, "")
            for cell in _cells(rows):
                sheet.write(*cell)


def _xls(stream, sheets, merges):
    workbook, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="dd/mm/yyyy")
    for name, rows in sheets.items():
        sheet = workbook.add_sheet(name, cell_overwrite_ok=True)
        for top, left, bottom, right in merges:
            sheet.merge(top, bottom, left, right)
        for cell in _cells(rows):
            sheet.write(*cell, *[day] * isinstance(cell[2], date))
    workbook.save(stream)


def _ods(stream, sheets, merges):
    spans = {
        (
            top,
            left,
        ): f' table:number-rows-spanned="{bottom - top + 1}" table:number-columns-spanned="{right - left + 1}"'
        for top, left, bottom, right in merges
    }

    def cell(value, span):
        if value is None:
            return "<table:table-cell/>"
        if isinstance(value, str):
            typed = '"string"'
        else:
            typed = (
                f'"date" office:date-value="{value}"' if isinstance(value, date) else f'"float" office:value="{value}"'
            )
        return f"<table:table-cell office:value-type={typed}{span}><text:p>{value}</text:p></table:table-cell>"

    tables = ""
    for name, rows in sheets.items():
        lines = (
            "".join(cell(v, spans.get((r, c), "")) for c, v in enumerate(row or [None])) for r, row in enumerate(rows)
        )
        body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
        # As LibreOffice ends a sheet.
        body += '<table:table-row table:number-rows-repeated="1048000">'
        body += '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
        tables += f'<table:table table:name="{name}">{body}</table:table>'
    spaces = " ".join(f'xmlns:{space}="{ODF}:{space}:1.0"' for space in ("office", "table", "text"))
    content = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{ODF}:manifest:1.0"/>')
        archive.writestr("content.xml", f"<office:document-content {spaces}>{content}</office:document-content>")
