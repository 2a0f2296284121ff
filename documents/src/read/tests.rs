//! Caps and refusals, on files made by hand. `tests/e2e` reads what LibreOffice writes.

mod office;

use std::io::{Cursor, Write};

use bstr::ByteSlice;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::text::{Text, unescape};
use super::text_of;

const IS_STREAMED: u8 = 1 << 3;
const WORDS: &str = "BT /F 12 Tf 72 400 Td (Hello) Tj ET";
const PICTURE: &str = "q 612 0 0 792 0 0 cm /I Do Q";

fn pdf(pages: &[&str]) -> Vec<u8> {
    let stream = |keys: &str, data: &str| {
        format!("<< {keys} /Length {} >>\nstream\n{data}\nendstream", data.len())
    };
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
        stream(
            "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8",
            "x",
        ),
    ];
    for content in pages {
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {} 0 R \
             /Resources << /Font << /F 3 0 R >> /XObject << /I 4 0 R >> >> >>",
            objects.len() + 2
        ));
        objects.push(stream("", content));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n");
    format!("{file}xref\n0 {size}\n{table}{trailer}").into()
}

fn zip(names: &[&str]) -> Vec<u8> {
    pack(names.iter().map(|&name| (name.into(), "<".into())))
}

fn pack(parts: impl Iterator<Item = (String, String)>) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn compound_file(stream: &str) -> Vec<u8> {
    let mut file = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec();
    file.resize(512, 0);
    file.extend(stream.encode_utf16().flat_map(u16::to_le_bytes));
    file.resize(1_024, 0);
    file
}

#[track_caller]
fn assert_refused(file: &[u8], told: &str) {
    let refusal = text_of(file.to_vec()).unwrap_err().to_string();
    assert!(refusal.starts_with(told), "{refusal}");
}

#[test]
fn captions_that_line_up_are_no_table_and_stay_above_their_own() {
    let put = |x: u16, y: u16, text: &str| format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET ");
    let (mut page, mut expected) = (String::new(), String::new());
    for (top, month) in [(700, "May"), (600, "June"), (500, "July"), (400, "August")] {
        page +=
            &[(72, "Table"), (150, month), (250, "net")].map(|(x, it)| put(x, top, it)).concat();
        for (y, cells) in [(top - 30, ["Item", "Cost"]), (top - 50, ["Rent", month])] {
            for (x, cell) in [72, 272].into_iter().zip(cells) {
                page += &format!("{x} {y} 200 20 re S {}", put(x + 5, y + 6, cell));
            }
        }
        expected +=
            &format!("Table {month} net\n\n| Item | Cost |\n| --- | --- |\n| Rent | {month} |\n\n");
    }
    let text = text_of(pdf(&[&page])).unwrap();
    assert!(text.contains(expected.trim_end()), "{text}");
}

#[test]
fn scanned_pages_are_named_and_a_file_of_nothing_else_is_refused() {
    let stamped = format!("{PICTURE} {WORDS}");
    let text = text_of(pdf(&[WORDS, PICTURE, &stamped, "", PICTURE])).unwrap();
    assert!(text.starts_with("[Text may be missing from pages 2-3, 5: scanned"), "{text}");
    assert!(text.contains("--- Page 1 of 5 ---\n\nHello\n\n--- Page 2 of 5 ---\n\n[This page is"));
    assert!(text.contains("--- Page 4 of 5 ---\n\n--- Page 5 of 5 ---"), "{text}");
    assert_refused(&pdf(&[PICTURE, ""]), "it is scanned");
}

#[test]
fn a_file_that_is_cut_off_is_called_damaged() {
    assert_eq!(text_of(pdf(&[WORDS])).unwrap(), "--- Page 1 of 1 ---\n\nHello\n");
    assert_refused(&pdf(&[WORDS])[..40], "it is damaged");
    let package = zip(&["_rels/.rels", "word/document.xml"]);
    assert_refused(&package[..package.len() / 2], "it is damaged");
    assert_refused(&package, "it is damaged");
}

#[test]
fn encrypted_and_old_office_files_are_named() {
    assert_refused(&compound_file("EncryptedPackage"), "it is encrypted");
    assert_refused(&compound_file("Workbook"), "it is an old Excel file");
    assert_refused(&compound_file("PowerPoint Document"), "it is an old PowerPoint file");
    assert_refused(&zip(&["_rels/.rels", "xl/workbook.bin"]), "it is a binary workbook");
}

#[test]
fn other_containers_are_no_documents() {
    let archive = zip(&["notes.txt", "word/list.txt"]);
    for file in [archive[..40].to_vec(), archive, compound_file("Workbooks")] {
        assert_eq!(text_of(file).unwrap(), "");
    }
}

#[test]
fn a_package_that_unpacks_too_far_is_refused_unread() {
    let mut package = zip(&["_rels/.rels", "xl/workbook.xml"]);
    let unpacked_size = package.rfind(b"PK\x01\x02").unwrap() + 24;
    package[unpacked_size..][..4].copy_from_slice(&(513_u32 << 20).to_le_bytes());
    assert_refused(&package, "it unpacks to more than 512 MiB");
    let flags = unpacked_size - 16;
    package[flags] |= IS_STREAMED;
    assert_refused(&package, "it unpacks to more than 512 MiB");
}

#[test]
fn text_past_the_cap_is_cut_between_lines_and_says_so_at_both_ends() {
    let (mut text, line) = (Text::default(), "é".repeat(500_000));
    for _ in 0..20 {
        text.line(&line);
    }
    let text = text.finish();
    let lines = Vec::from_iter(text.lines());
    assert!(lines[0].starts_with("[The text is cut off after 16 MiB."));
    assert!(lines[1..17] == [line.as_str(); 16] && lines[17..] == lines[..1]);
}

#[test]
fn only_a_bar_in_a_table_stays_escaped_and_code_is_left_alone() {
    let markdown = "a\\_b \\| C:\\\\x\\y\n| 2\\*3\\|4 |\n```\n\\*\n```\n";
    assert_eq!(unescape(markdown), "a_b | C:\\x\\y\n| 2*3\\|4 |\n```\n\\*\n```\n");
}

#[test]
fn a_raised_digit_does_not_join_its_number() {
    let raised = "BT /F 12 Tf 72 400 Td (An area of 10) Tj /F 8 Tf 5 Ts (2) Tj ET";
    let text = text_of(pdf(&[raised])).unwrap();
    assert!(text.ends_with("An area of 10<sup>2</sup>\n"), "{text}");
}
