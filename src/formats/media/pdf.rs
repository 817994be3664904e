//! How many pages a PDF has, from all of it or from its start.

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

/// How far a dictionary is taken to reach on either side of one of its keys.
const DICTIONARY_BYTES: usize = 256;
/// Only so much is inflated for each byte of the file, so that time stays linear.
const INFLATED_A_BYTE: usize = 32;
const MOST_PAGES: usize = 10_000;

/// Not `memmem`, whose searchers would be inlined at each use, for several kilobytes in all.
#[inline(never)]
fn find(bytes: &[u8], word: &[u8]) -> Option<usize> {
    memchr::memchr_iter(word[0], bytes).find(|&at| bytes[at..].starts_with(word))
}

fn positions(bytes: &[u8], word: &[u8]) -> impl Iterator<Item = usize> {
    std::iter::successors(find(bytes, word), move |at| Some(at + 1 + find(&bytes[at + 1..], word)?))
}

fn number_at(bytes: &[u8]) -> Option<usize> {
    let digits = bytes.trim_ascii_start().iter().take(6).take_while(|byte| byte.is_ascii_digit());
    digits.map(|digit| usize::from(digit - b'0')).reduce(|number, digit| number * 10 + digit)
}

/// A file that is laid out for the web gives the number in its first object.
pub fn declared_pages(pdf: &[u8]) -> Option<usize> {
    let start = &pdf[..pdf.len().min(1024)];
    let dictionary = &start[find(start, b"/Linearized")?..];
    number_at(&dictionary[find(dictionary, b"/N ")? + 3..]).filter(|pages| (1..=MOST_PAGES).contains(pages))
}

/// The root of the page tree has the largest `/Count`. The outline has counts too, beside a `/Last`.
fn largest_count(objects: &[u8]) -> Option<usize> {
    let counts = positions(objects, b"/Count").filter_map(|at| {
        let before = &objects[at.saturating_sub(DICTIONARY_BYTES)..at];
        let before = &before[positions(before, b"<<").last().unwrap_or(0)..];
        let after = &objects[at + "/Count".len()..objects.len().min(at + DICTIONARY_BYTES)];
        let after = &after[..find(after, b">>").unwrap_or(after.len())];
        let is_outline = [before, after].iter().any(|side| find(side, b"/Last").is_some());
        if is_outline { None } else { number_at(after) }
    });
    counts.filter(|pages| (1..=MOST_PAGES).contains(pages)).max()
}

/// Since PDF 1.5 the page tree may be inside a compressed object stream.
pub fn pages(pdf: &[u8]) -> Option<usize> {
    let mut pages = largest_count(pdf);
    let mut allowance = pdf.len().saturating_mul(INFLATED_A_BYTE);
    for at in positions(pdf, b"/ObjStm") {
        let Some(keyword) = find(&pdf[at..pdf.len().min(at + DICTIONARY_BYTES)], b"stream") else { continue };
        let packed = pdf[at + keyword + "stream".len()..].trim_ascii_start();
        // A stream that is cut short still gives its start.
        let objects = decompress_to_vec_zlib_with_limit(packed, allowance).unwrap_or_else(|error| error.output);
        pages = pages.max(largest_count(&objects));
        allowance = allowance.saturating_sub(objects.len().max(DICTIONARY_BYTES));
        if allowance == 0 {
            break;
        }
    }
    declared_pages(pdf).or(pages)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_found_wherever_they_are_listed() {
        let tree = b"<</Type/Outlines/First 4 0 R/Last 9 0 R/Count 90>> <</Type/Pages/Count\n12/Kids[3 0 R]>>";
        assert_eq!(pages(tree), Some(12));
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(tree, 6);
        assert_eq!(
            pages(&[b"<</Type/ObjStm/Filter/FlateDecode>>\nstream\r\n", &packed[..], b"\nend"].concat()),
            Some(12)
        );
        assert_eq!(pages(b"%PDF-1.6\n1 0 obj <</Linearized 1/L 90000/N 41/T 800>>"), Some(41));
        assert_eq!(pages(b"%PDF-1.6 /ObjStm stream nonsense /Count"), None);
    }
}
