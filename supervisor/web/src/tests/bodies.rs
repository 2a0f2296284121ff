//! Charsets, binaries, sizes, pages and marks.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;
use crate::body::MAX_BYTES;
use crate::page;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn the_charset_comes_from_a_mark_or_the_header_or_the_page() {
    for (content_type, body) in [
        ("text/plain", "café".as_bytes()),
        ("text/plain; charset=\"ISO-8859-1\"", b"caf\xe9"),
        ("text/plain; charset=latin1", b"\xff\xfec\0a\0f\0\xe9\0"),
        ("Text/HTML;Charset=Windows-1252", b"<p>caf\xe9"),
        ("text/html; charset=utf-8", "<meta charset=latin1><p>café".as_bytes()),
        ("text/html", b"<script>1</script><META CHARSET='latin1'><p>caf\xe9"),
        (
            "text/html",
            b"<meta http-equiv=content-type content='text/html; charset=gbk'>caf\xa8\xa6",
        ),
        ("text/html", "<!-- <meta charset=latin1> --><p>café".as_bytes()),
        ("text/html", "<meta charset=utf-16><p>café".as_bytes()),
        ("text/plain", "<meta charset=latin1>\ncafé".as_bytes()),
    ] {
        assert_has(&shown(&format!("content-type: {content_type}"), body).await, "\ncafé\n");
    }
}

#[tokio::test]
async fn text_is_shown_as_it_is_and_a_binary_is_described() {
    let text = "<b>not *HTML*</b>\n\tindented";
    assert_has(&shown("content-type: application/octet-stream", text.as_bytes()).await, text);
    assert_has(&shown("content-type: application/pdf", b"%PDF\xe2\xe3").await, "6 bytes of binary");
    assert_has(&shown("content-type: text/plain", b"a\0b").await, "3 bytes of binary");
}

#[tokio::test]
async fn a_body_is_capped_whether_or_not_it_is_packed() {
    let (flood, packed) = (vec![b'y'; 2 * MAX_BYTES], "content-encoding: gzip");
    for text in [shown("x: y", &flood).await, shown(packed, &gzip(&flood)).await] {
        assert_has(&text, &format!("of {MAX_BYTES}."));
        assert_has(&text, "Only the first 5 MiB");
    }
    let small = shown(packed, &gzip(b"a little")).await;
    assert!(small.contains("\na little\n") && !small.contains("Only"), "{small}");
}

#[test]
fn the_pages_of_a_text_add_up_to_it() {
    let text = "漢".repeat(50_000);
    let (mut offset, mut characters) = (Some(0), 0);
    while let Some(start) = offset.take() {
        let page = page::of("", &text, start, |next| offset.insert(next).to_string()).unwrap();
        assert!(page.len() <= RESULT_BYTES);
        characters += page.matches('漢').count();
    }
    assert_eq!(characters, 50_000);
    assert!(matches!(page::of("", "ab", 2, |_| String::new()), Err(Error::Invalid(_))));
}

#[test]
fn a_text_that_has_seen_one_closing_mark_cannot_close_the_next() {
    let earlier = page::mark("data");
    let marked = page::mark(&earlier);
    assert_eq!(marked.matches(marked.lines().last().unwrap()).count(), 1);
}
