//! What the library alone would misread in an Office file.

use std::io::{Cursor, read_to_string};

use rust_xlsxwriter::{Format, Workbook};
use zip::ZipArchive;

use super::{pack, text_of};

const WORD: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;
const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006";

fn relations(targets: &[(&str, &str)]) -> String {
    let each = targets.iter().map(|(kind, target)| {
        format!(
            r#"<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{target}"/>"#
        )
    });
    format!("<Relationships>{}</Relationships>", String::from_iter(each))
}

fn types(main: &str, kind: &str) -> String {
    format!(
        r#"<Types><Default Extension="xml" ContentType="application/xml"/><Override PartName="/{main}"
        ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/></Types>"#
    )
}

/// List 1 has the levels `1.`, `1.1`, `(a)` and `(i)`, and list 2 is the same from 9. List 3 has
/// the levels `一、`, a bullet, a blank bullet and `1)`.
fn docx(body: &str) -> [(&'static str, String); 6] {
    let [clauses, mixed] = [
        [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")],
        [("chineseCounting", "%1、"), ("bullet", "•"), ("bullet", " "), ("decimal", "%4)")],
    ]
    .map(|levels| {
        String::from_iter((0..).zip(levels).map(|(depth, (format, text))| {
            format!(
                r#"<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{format}"/>
                <w:lvlText w:val="{text}"/></w:lvl>"#
            )
        }))
    });
    let numbering = format!(
        r#"<w:numbering {WORD}><w:abstractNum w:abstractNumId="0">{clauses}</w:abstractNum>
        <w:abstractNum w:abstractNumId="1">{mixed}</w:abstractNum>
        <w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="0"/>
        <w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num></w:numbering>"#
    );
    let styles = format!(
        r#"<w:styles {WORD}><w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/>
        <w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:outlineLvl w:val="0"/></w:pPr></w:style></w:styles>"#
    );
    [
        ("[Content_Types].xml", types("word/document.xml", "wordprocessingml.document")),
        ("_rels/.rels", relations(&[("officeDocument", "word/document.xml")])),
        (
            "word/_rels/document.xml.rels",
            relations(&[("numbering", "numbering.xml"), ("styles", "styles.xml")]),
        ),
        ("word/numbering.xml", numbering),
        ("word/styles.xml", styles),
        (
            "word/document.xml",
            format!(
                r#"<w:document {WORD} xmlns:m="{OFFICE}/math"><w:body>{body}</w:body></w:document>"#
            ),
        ),
    ]
}

fn read<const N: usize>(parts: [(&str, String); N]) -> String {
    text_of(pack(parts.into_iter().map(|(name, xml)| (name.into(), xml)))).unwrap()
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

fn in_list(list: u32, depth: u8) -> String {
    format!(r#"<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list}"/></w:numPr>"#)
}

#[test]
fn clauses_have_the_numbers_that_word_gives_them_however_the_file_is_spelt() {
    let heading = r#"<w:pStyle w:val="Heading1"/>"#;
    let body = [
        paragraph(heading, "Terms"),
        paragraph(&in_list(1, 1), "Pay"),
        paragraph(&in_list(1, 2), "soon"),
        paragraph(&in_list(1, 3), "very"),
        paragraph("", "Say w: or ns0: here."),
        paragraph(&(in_list(1, 2) + r#"<w:rPr><w:del w:id="1"/></w:rPr>"#), ""),
        format!("<w:tbl><w:tr><w:tc>{}</w:tc></w:tr></w:tbl>", paragraph(&in_list(1, 2), "all")),
        paragraph(heading, "End"),
        paragraph(&in_list(1, 1), "Anew"),
        paragraph(&in_list(2, 0), "Ninth"),
        paragraph("", "Between"),
        paragraph(&in_list(2, 0), "Tenth"),
    ];
    let parts = docx(&body.concat());
    let text = read(parts.clone());
    for piece in [
        "# 1. Terms\n\n1.1 Pay\n",
        " (a) soon\n",
        " (i) very\n",
        "| (b) all |",
        "# 2. End\n\n2.1 Anew\n",
        "\n9. Ninth\n\nBetween\n\n10. Tenth\n",
    ] {
        assert!(text.contains(piece), "{piece:?} is not in {text}");
    }

    let respelt = parts.into_iter().map(|(name, xml)| {
        let xml = xml.replace("w:", "ns0:").replace("xmlns:w=", "xmlns:ns0=");
        (name.replace('/', "\\"), xml.replace("Say ns0:", "Say w:"))
    });
    assert_eq!(text_of(pack(respelt)).unwrap(), text);
}

#[test]
fn a_list_within_one_of_another_kind_stays_nested() {
    let items = [(3, 0), (1, 2), (3, 1), (1, 2), (3, 2), (3, 0), (3, 3)];
    let body = items.map(|(list, depth)| paragraph(&in_list(list, depth), "x")).concat();
    let text = read(docx(&(body + &paragraph("", "End") + &paragraph(&in_list(3, 1), "y"))));
    assert_eq!(
        text.replace("\n\n", "\n"),
        "一、 x\n  (a) x\n  - x\n    (b) x\n    x\n二、 x\n  1) x\nEnd\n- y\n"
    );
}

#[test]
fn a_shifted_digit_does_not_join_its_number_but_nudged_text_is_left_alone() {
    let read_runs = |runs: &[(i32, u32, &str)]| {
        let runs = runs.iter().map(|(shift, size, text)| {
            format!(
                r#"<w:r><w:rPr><w:position w:val="{shift}"/><w:sz w:val="{size}"/></w:rPr>
                <w:t>{text}</w:t></w:r>"#
            )
        });
        read(docx(&format!("<w:p>{}</w:p>", String::from_iter(runs))))
    };
    assert_eq!(read_runs(&[(0, 24, "10"), (8, 24, "2")]), "10<sup>2</sup>\n");
    assert_eq!(read_runs(&[(0, 24, "10"), (-1, 19, "2")]), "10<sub>2</sub>\n");
    assert_eq!(read_runs(&[(-1, 20, "1"), (0, 24, "0"), (2, 24, "2")]), "102\n");
    assert_eq!(read_runs(&[(-11, 116, "O"), (0, 24, "nce")]), "Once\n");
}

#[test]
fn an_equation_keeps_its_structure() {
    let equation = r#"<w:p><m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:sSup><m:e>
        <m:d><m:dPr><m:begChr m:val="|"/><m:endChr m:val="|"/></m:dPr><m:e><m:r><m:t>x</m:t></m:r></m:e></m:d>
        </m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:den></m:f></m:oMath></w:p>"#;
    assert_eq!(read(docx(equation)).replace(' ', ""), "(1)/(|x|^(2))\n");
}

/// A deck of one slide, which holds `shape`. Its layout says "Draft".
fn read_slide(shape: &str) -> String {
    let spaces = format!(r#"xmlns:p="p" xmlns:a="a" xmlns:r="{OFFICE}/relationships""#);
    let holding = |root: &str, shape: &str| {
        format!("<p:{root} {spaces}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:{root}>")
    };
    let stamp = "<p:sp><p:txBody><a:p><a:r><a:t>Draft</a:t></a:r></a:p></p:txBody></p:sp>";
    let slides = r#"<p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst>"#;
    read([
        ("[Content_Types].xml", types("ppt/presentation.xml", "presentationml.presentation")),
        ("_rels/.rels", relations(&[("officeDocument", "ppt/presentation.xml")])),
        ("ppt/presentation.xml", format!("<p:presentation {spaces}>{slides}</p:presentation>")),
        ("ppt/_rels/presentation.xml.rels", relations(&[("slide", "slide.xml")])),
        ("ppt/slide.xml", holding("sld", shape)),
        ("ppt/_rels/slide.xml.rels", relations(&[("slideLayout", "layout.xml")])),
        ("ppt/layout.xml", holding("sldLayout", stamp)),
    ])
}

/// Of one cell, as Strict Open XML names it.
fn table_of(paragraphs: &str) -> String {
    format!(
        r#"<p:graphicFrame><a:graphic><a:graphicData uri="http://purl.oclc.org/ooxml/drawingml/table">
        <a:tbl><a:tr><a:tc><a:txBody>{paragraphs}</a:txBody></a:tc></a:tr></a:tbl>
        </a:graphicData></a:graphic></p:graphicFrame>"#
    )
}

#[test]
fn a_slides_items_have_the_numbers_that_powerpoint_gives_them() {
    let (number, bullet) = (r#"<a:buAutoNum type="arabicPeriod"/>"#, r#"<a:buChar char="•"/>"#);
    let letter = r#"<a:buAutoNum type="alphaLcParenR" startAt="2"/>"#;
    let paragraphs = [
        (0, number, "First"),
        (1, bullet, "dot"),
        (2, letter, "bee"),
        (2, letter, "sea"),
        (0, number, "Second"),
        (1, "<a:buNone/>", "code"),
        (0, number, "Third"),
        (0, "<a:buNone/>", "Between"),
        (0, number, "Anew"),
    ]
    .map(|(depth, marker, text)| {
        format!(r#"<a:p><a:pPr lvl="{depth}">{marker}</a:pPr><a:r><a:t>{text}</a:t></a:r></a:p>"#)
    });
    let text = read_slide(&format!("<p:sp><p:txBody>{}</p:txBody></p:sp>", paragraphs.concat()));
    let list = "1. First\n  - dot\n    b) bee\n    c) sea\n2. Second\n\ncode\n\n3. Third\n\nBetween\n\n1. Anew\n";
    assert!(text.contains(list), "{text}");
}

#[test]
fn an_item_in_a_cell_takes_no_number_from_the_text_before_it() {
    let item = r#"<a:p><a:pPr><a:buAutoNum type="arabicPeriod"/></a:pPr><a:r><a:t>By 2025.</a:t></a:r></a:p>"#;
    let text = read_slide(&table_of(&item.repeat(2)));
    assert!(text.contains("| 1. By 2025. 2. By 2025. |"), "{text}");
}

#[test]
fn a_strict_deck_keeps_its_table_and_its_layout_is_no_slide() {
    let text = read_slide(&table_of("<a:p><a:r><a:t>May</a:t></a:r></a:p>"));
    assert!(text.starts_with("--- Slide 1 of 1 ---\n\n| May |\n"), "{text}");
    assert!(text.ends_with("--- Text of the slides' layouts ---\n\nDraft\n"), "{text}");
}

#[test]
fn no_format_changes_the_value_of_a_number() {
    let cases = [
        (-1234.5, "#,##0.00;(#,##0.00)", "(1,234.50)"),
        (0.256, "0.0%", "25.6%"),
        (0.256, "0%", "0.256"),
        (-5.0, "0;[Red]0", "-5"),
        (1.5, "# ?/?", "1.5"),
        (1_234_567.0, r#"0.0,,"M""#, "1234567"),
        (123_456_789.0, "000-00-0000", "123456789"),
        (123.0, "00000", "00123"),
        (42.0, ";;;", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (45_351.0, "mmm-yy", "2024-02-29"),
        (-1.25, "[h]:mm", "-30:00:00"),
        (90.5 / 86_400.0, "mm:ss.0", "00:01:30.500"),
    ];
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    for (row, (number, format, _)) in (0..).zip(cases) {
        sheet.write_with_format(row, 0, number, &Format::new().set_num_format(format)).unwrap();
    }
    let text = text_of(book.save_to_buffer().unwrap()).unwrap();
    let shown =
        Vec::from_iter(text.lines().skip(4).filter_map(|row| row.split('|').nth(2)).map(str::trim));
    assert_eq!(shown, cases.map(|(.., shown)| shown));
}

#[test]
fn a_generated_workbook_has_no_false_results_escapes_or_row_numbers() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "a\r\nb_x000D_").unwrap().write_formula(0, 1, "=1+2").unwrap();
    book.define_name("Sum", "=Sheet1!$B$1").unwrap();
    let mut archive = ZipArchive::new(Cursor::new(book.save_to_buffer().unwrap())).unwrap();
    let unreferenced = (0..archive.len()).map(|index| {
        let part = archive.by_index(index).unwrap();
        let name = part.name().unwrap().into_owned();
        (name, read_to_string(part).unwrap().replace(r#"<c r="A1""#, "<c"))
    });
    let text = text_of(pack(unreferenced)).unwrap();
    let end = "| 1 | a<br>b_x000D_ | =1+2 |\n\n--- Defined names ---\n- Sum: Sheet1!$B$1\n";
    assert!(text.ends_with(end), "{text}");
}

#[test]
fn text_that_looks_like_a_formula_is_told_from_one() {
    let mut book = Workbook::new();
    book.add_worksheet().write_string(0, 0, "=1+2").unwrap().write_formula(0, 1, "=1+2").unwrap();
    let text = text_of(book.save_to_buffer().unwrap()).unwrap();
    assert!(text.ends_with("| 1 | '=1+2 | =1+2 |\n"), "{text}");
}
