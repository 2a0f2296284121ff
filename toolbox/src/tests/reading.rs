//! `read_file`: pages of text, images and other binaries.

use std::fs::OpenOptions;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Barrier};

use serde_json::json;

use super::{Scratch, assert_has};
use crate::Walls;

/// One grey pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\
    \0\0\0\nIDAT\x78\x9c\x63\x60\0\0\0\x02\0\x01\x48\xaf\xa4\x71\0\0\0\0IEND\xae\x42\x60\x82";
const GIF: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
/// The markers and headers only.
const JPEG: &[u8] = b"\xff\xd8\xff\xc0\0\x0b\x08\0\x01\0\x01\x01\x01\x11\0\
    \xff\xda\0\x08\x01\x01\0\0\x3f\0\0\xff\xd9";
const WEBP: &[u8] = b"RIFF\x14\0\0\0WEBPVP8L\x08\0\0\0\x2f\0\0\0\0\x88\x88\x08";

async fn read(content: impl AsRef<[u8]>) -> String {
    let output =
        Scratch::new().write("f.png", content).call("read_file", json!({"path": "f.png"})).await;
    let output = output.unwrap();
    assert_eq!(output.images, []);
    output.text
}

#[tokio::test]
async fn lines_are_numbered_and_paged() {
    let scratch = Scratch::new();
    scratch.write("f", "a\nb\nc\nd");
    let page = async |offset: u32, limit: u32| {
        scratch.ok("read_file", json!({"path": "f", "offset": offset, "limit": limit})).await
    };
    assert_eq!(page(2, 2).await, "2\tb\n3\tc\n[The file goes on. Continue with offset=4.]\n");
    assert_eq!(page(3, 2).await, "3\tc\n4\td\n");
    assert_eq!(page(9, 2).await, "[The file ends at line 4.]\n");
    assert_eq!(read("").await, "[The file is empty.]\n");
}

#[tokio::test]
async fn endings_and_byte_order_marks_do_not_show() {
    let utf16: Vec<_> = "\u{FEFF}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).await, "1\té\n2\tb\n");
    assert_eq!(read("\u{FEFF}é\r\nb").await, "1\té\n2\tb\n");
    assert_has(&read(b"caf\xe9\n").await, "1\tcaf\u{FFFD}\n[Bytes that are not UTF-8");
}

#[tokio::test]
async fn a_line_of_a_gigabyte_is_read_a_page_at_a_time() {
    let scratch = Scratch::new();
    scratch.write("f", "x".repeat(100_000));
    OpenOptions::new().write(true).open(scratch.path("f")).unwrap().set_len(1 << 30).unwrap();
    let page = scratch.ok("read_file", json!({"path": "f"})).await;
    assert_has(&page, "[Line 1 goes on. Continue with offset=1, skip_bytes=");
}

#[tokio::test]
async fn following_the_advice_yields_a_long_line_whole() {
    let (scratch, line) = (Scratch::new(), "漢🐑é".repeat(12_000));
    scratch.write("f", format!("first\n{line}\n"));
    let (mut seen, mut skip) = (String::new(), Some(0));
    while let Some(bytes) = skip {
        let arguments = json!({"path": "f", "offset": 2, "skip_bytes": bytes});
        let page = scratch.ok("read_file", arguments).await;
        let (text, advice) = page.strip_prefix("2\t").unwrap().split_once('\n').unwrap();
        seen.push_str(text);
        skip = advice.split(['=', ',']).nth(3).map(|bytes| bytes.parse::<u64>().unwrap());
    }
    assert!(seen == line);
    let beyond = scratch.ok("read_file", json!({"path": "f", "skip_bytes": 6})).await;
    assert_has(&beyond, "Line 1 is shorter");
}

#[tokio::test]
async fn bytes_that_grow_when_shown_still_fit() {
    assert_has(&read([0xe9; 40_000]).await, "skip_bytes=15322,");
}

#[tokio::test]
async fn a_binary_is_described() {
    assert_has(&read(b"\x7fELF\0\0\0\0").await, "f.png is a binary file of 8 bytes");
}

#[tokio::test]
async fn an_image_is_attached_whatever_its_name() {
    for (data, kind) in [(PNG, "png"), (GIF, "gif"), (JPEG, "jpeg"), (WEBP, "webp")] {
        let scratch = Scratch::new();
        let output =
            scratch.write("f", data).call("read_file", json!({"path": "f"})).await.unwrap();
        assert_has(&output.text, "1x1");
        assert_eq!(output.images[0].media_type, format!("image/{kind}"));
        assert_eq!(output.images[0].data, data);
        assert_has(&read(&data[..data.len() - 1]).await, "cut off");
    }
}

#[tokio::test]
async fn text_is_never_attached_as_an_image() {
    assert_eq!(read("GIF89a is a format;").await, "1\tGIF89a is a format;\n");
}

#[tokio::test]
async fn an_image_over_the_caps_is_described() {
    assert_has(&read([PNG, &vec![0; 3_500_000]].concat()).await, "too large");
    let mut wide = PNG.to_vec();
    wide[16..20].copy_from_slice(&8_001_u32.to_be_bytes());
    assert_has(&read(wide).await, "too large");
}

/// Holds up each call until another one has come just as far.
#[derive(Debug)]
struct Rendezvous(Barrier);

impl Walls for Rendezvous {
    fn hides(&self, _: &Path) -> bool {
        self.0.wait();
        false
    }

    fn confine(&self, _: &mut Command) {}

    fn explain(&self, _: &str) -> Option<String> {
        None
    }
}

#[tokio::test]
async fn two_reads_overlap_on_a_runtime_of_one_thread() {
    let mut scratch = Scratch::new();
    scratch.bench.walls = Arc::new(Rendezvous(Barrier::new(2)));
    scratch.write("f", "a");
    let read = || scratch.ok("read_file", json!({"path": "f"}));
    assert_eq!(tokio::join!(read(), read()), ("1\ta\n".into(), "1\ta\n".into()));
}
