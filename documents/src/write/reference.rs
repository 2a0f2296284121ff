//! The look of DOCX and PPTX files: pandoc's own reference documents, restyled.
//!
//! An edit whose text a version of pandoc lacks changes nothing, so the worst case is a plain look.

use std::io::{Cursor, Read, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Parts of a DOCX file that are ours altogether.
const PARTS: &[(&str, &str)] = &[
    ("word/styles.xml", include_str!("styles.xml")),
    ("word/document.xml", include_str!("body.xml")),
    ("word/footer1.xml", include_str!("footer.xml")),
];

const FOOTER_LINK: &str = r#"<Relationship Id="rId900" Target="footer1.xml"
    Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/footer"/>
    </Relationships>"#;

/// A band down the left edge, and the slide's number.
const ORNAMENTS: &str = concat!(include_str!("ornaments.xml"), "</p:spTree>");

/// For each part, texts and what replaces them, in order. `slides.lua` counts on these sizes.
const EDITS: &[(&str, &[(&str, &str)])] = &[
    ("word/_rels/document.xml.rels", &[("</Relationships>", FOOTER_LINK)]),
    (
        "ppt/theme/theme1.xml",
        &[
            (r#"<a:sysClr val="windowText" lastClr="000000"/>"#, r#"<a:srgbClr val="1F2937"/>"#),
            ("1F497D", "1F3A5F"),
            ("4F81BD", "2563A8"),
            ("0000FF", "2563A8"),
            ("Calibri", "Arial"),
        ],
    ),
    (
        "ppt/slideMasters/slideMaster1.xml",
        &[
            ("</p:spTree>", ORNAMENTS),
            (r#"<a:lvl1pPr algn="ctr" defTabSz"#, r#"<a:lvl1pPr algn="l" defTabSz"#),
            (
                r#"sz="3300" kern="1200"><a:solidFill><a:schemeClr val="tx1"/>"#,
                r#"sz="2600" b="1" kern="1200"><a:solidFill><a:schemeClr val="tx2"/>"#,
            ),
            (r#"<a:spcPct val="20000"/>"#, r#"<a:spcPts val="700"/>"#),
            (r#"sz="1800""#, r#"sz="1500""#),
            (r#"sz="2100""#, r#"sz="1600""#),
            (r#"sz="2400""#, r#"sz="1800""#),
        ],
    ),
    // The title slide.
    (
        "ppt/slideLayouts/slideLayout1.xml",
        &[
            (r#"x="1371600" y="2914650""#, r#"x="685800" y="2743200""#),
            (r#"cx="6400800""#, r#"cx="7772400""#),
            (r#"indent="0" algn="ctr""#, r#"indent="0" algn="l""#),
            (
                r#"cy="1102519"/></a:xfrm></p:spPr><p:txBody><a:bodyPr/><a:lstStyle/>"#,
                r#"cy="1102519"/></a:xfrm></p:spPr><p:txBody><a:bodyPr anchor="b"/>
                <a:lstStyle><a:lvl1pPr><a:defRPr sz="3600"/></a:lvl1pPr></a:lstStyle>"#,
            ),
        ],
    ),
    // A section's first slide.
    ("ppt/slideLayouts/slideLayout3.xml", &[(r#" cap="all""#, ""), ("3305176", "2180035")]),
    // Two columns.
    (
        "ppt/slideLayouts/slideLayout4.xml",
        &[(r#"sz="1800""#, r#"sz="1600""#), (r#"sz="2100""#, r#"sz="1800""#)],
    ),
    // Words and then a table or a picture, which go one above the other under a usual title.
    (
        "ppt/slideLayouts/slideLayout8.xml",
        &[
            (r#"y="204787"/><a:ext cx="3008313""#, r#"y="204787"/><a:ext cx="8229600""#),
            (r#"anchor="b""#, r#"anchor="ctr""#),
            (r#"sz="1500" b="1""#, r#"sz="2600" b="1""#),
            (r#"x="3575050" y="204788""#, r#"x="457200" y="1936750""#),
            (r#"cx="5111750" cy="4389835""#, r#"cx="8229600" cy="2657873""#),
            (r#"y="1076326""#, r#"y="1200151""#),
            (r#"cx="3008313" cy="3518297""#, r#"cx="8229600" cy="736599""#),
            (r#"sz="1050""#, r#"sz="1800""#),
        ],
    ),
];

/// `plain` is pandoc's `reference.docx` or `reference.pptx`.
pub(super) fn restyle(plain: &[u8]) -> ZipResult<Vec<u8>> {
    let mut plain = ZipArchive::new(Cursor::new(plain))?;
    let mut styled = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let ours = if plain.index_for_name("word/document.xml").is_some() { PARTS } else { &[] };
    for (name, text) in ours {
        styled.start_file(*name, stored)?;
        styled.write_all(text.as_bytes())?;
    }
    for index in 0..plain.len() {
        let mut part = plain.by_index(index)?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        if part.is_dir() || ours.iter().any(|(own, _)| *own == name) {
            continue;
        }
        let mut content = Vec::new();
        part.read_to_end(&mut content)?;
        if let Some((_, edits)) = EDITS.iter().find(|(edited, _)| *edited == name) {
            let text = String::from_utf8_lossy(&content).replace(" />", "/>");
            content = edits.iter().fold(text, |text, (old, new)| text.replace(old, new)).into();
        }
        styled.start_file(name, stored)?;
        styled.write_all(&content)?;
    }
    Ok(styled.finish()?.into_inner())
}
