//! A file's bytes as text, or what the file is instead.

use super::damaged;
use crate::base::error::Result;
use std::borrow::Cow;

const NOT_UTF_8: &str = "The file is not UTF-8 text. Save it as UTF-8.";
/// How files start that people may take for a log.
const SIGNATURES: [(&[u8], &str); 5] = [
    (b"\x1f\x8b", "The file is compressed with gzip. Unpack it first, with gzip -d."),
    (b"\x28\xb5\x2f\xfd", "The file is compressed with zstd. Unpack it first, with zstd -d."),
    (b"PK\x03\x04", "The file is a zip archive. Unpack it, and give the JSON file that it holds."),
    (b"SQLite format 3", "The file is an SQLite database. Export the session from it as JSON."),
    (b"%PDF-", "The file is a PDF, not JSON."),
];

pub fn text_of(file: &[u8]) -> Result<Cow<'_, str>> {
    // What PowerShell's `>` writes.
    match file {
        [0xff, 0xfe, rest @ ..] => return Ok(utf_16(rest, u16::from_le_bytes).into()),
        [0xfe, 0xff, rest @ ..] => return Ok(utf_16(rest, u16::from_be_bytes).into()),
        _ => {}
    }
    if let Some((_, problem)) = SIGNATURES.iter().find(|(start, _)| file.starts_with(start)) {
        return Err(damaged(None, problem));
    }
    if imagesize::image_type(file).is_ok() {
        return Err(damaged(None, "The file is a picture, not JSON."));
    }
    match str::from_utf8(file) {
        Ok(text) => Ok(text.into()),
        // A log that is still being written may stop within a character. The parser will name the line.
        Err(error) if error.error_len().is_none() => text_of(&file[..error.valid_up_to()]),
        Err(error) => {
            Err(damaged(Some(1 + memchr::memchr_iter(b'\n', &file[..error.valid_up_to()]).count()), NOT_UTF_8))
        }
    }
}

fn utf_16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
