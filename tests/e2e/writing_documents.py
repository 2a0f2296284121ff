"""Opens what writing_documents.rs had made with Python's libraries, and checks what it holds."""

import datetime
import sys

import docx
import openpyxl
import pptx


def ordinary():
    report = docx.Document("out/report.docx")
    paragraphs = [(it.style.name, it.text) for it in report.paragraphs]
    for wanted in [("Title", "Field report"), ("Heading 2", "概要"), ("Source Code", "let x = a < b;")]:
        assert wanted in paragraphs, paragraphs
    assert any("$5 or $6 for a Vec<T>." in text for _, text in paragraphs), paragraphs
    assert [cell.text for cell in report.tables[0].rows[1].cells] == ["東京", "42"]
    assert len(report.inline_shapes) == 1
    assert "PAGE" in report.sections[0].footer._element.xml

    slides = list(pptx.Presentation("out/report.pptx").slides)
    titles = [slide.shapes.title.text for slide in slides]
    assert titles == ["Field report", "概要", "Table", "Code", "Steps", "Steps"], titles
    assert any(shape.shape_type == 13 for shape in slides[1].shapes), "no picture"
    assert slides[1].notes_slide.notes_text_frame.text == "Speak slowly."
    table = next(shape.table for shape in slides[2].shapes if shape.has_table)
    assert table.cell(1, 0).text == "東京"
    assert slides[3].placeholders[1].text == "let x = a < b;"
    steps = [it.text for slide in slides[4:] for it in slide.placeholders[1].text_frame.paragraphs]
    assert steps == ["step"] * 12, steps

    book = openpyxl.load_workbook("out/book.xlsx")
    assert book.sheetnames == ["売上", "Sheet2"]
    sheet = book.active
    cells = [[(cell.data_type, cell.value) for cell in row] for row in sheet.iter_rows(min_row=2)]
    assert cells == [
        [("s", "=1+1"), ("n", 1200.5), ("d", datetime.datetime(2031, 1, 31))],
        [("s", "007"), ("n", 34), ("b", True)],
        [("s", "1/2"), ("f", "=SUM(B2:B3)"), ("n", None)],
    ], cells
    assert sheet.freeze_panes == "A2" and sheet["A1"].font.b
    assert sheet["B2"].number_format == "#,##0.00"
    assert sheet.column_dimensions["A"].width > len("A heading of some length")
    assert book["Sheet2"].row_dimensions[1].height == 30
    assert openpyxl.load_workbook("out/book.xlsx", data_only=True).active["B4"].value is None


def fitted():
    document = docx.Document("a.docx")
    picture = document.inline_shapes[0]
    assert (picture.width.mm, picture.height.mm) == (11, 220), (picture.width, picture.height)
    assert document.tables[0].cell(1, 0).paragraphs[0].style.font.size.pt <= 6

    cells = docx.Document("cells.docx")
    first, second, amounts = (column.width for column in cells.tables[0].columns)
    assert amounts > 2 * second, (second, amounts)
    text_width = docx.shared.Pt(470)
    assert cells.inline_shapes[0].width < text_width * first / (first + second + amounts)
    assert cells.inline_shapes[1].width.pt > 20, cells.inline_shapes[1].width.pt

    bodies = [slide.placeholders[1].text_frame for slide in pptx.Presentation("a.pptx").slides]
    slides = [[it.text for it in body.paragraphs] for body in bodies]
    assert all("Parent" in texts and len(texts) <= 9 for texts in slides), slides
    assert sum(texts.count("child") for texts in slides) == 18 and slides[-1][-1] == "Last", slides
    assert 'startAt="2"' in bodies[-1]._element.xml


globals()[sys.argv[1]]()
