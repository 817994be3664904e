//! What media costs, by each provider's formula, from its header and its size alone.

use crate::base::json::{Node, Sample};
use crate::base::models::{Model, Vendor, Vision};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Longer media reaches us as a sample.
pub const SAMPLED_ABOVE: usize = Sample::HEAD + Sample::TAIL;

/// For an image whose header is not at hand.
const ASSUMED_IMAGE: (u32, u32) = (2048, 1536);
/// For a document, audio or video that is given by reference.
const ASSUMED_TOKENS: usize = 3000;
const BYTES_A_PDF_PAGE: usize = 60_000;

pub struct Media<'n, 'a> {
    /// A MIME type or its first half. Empty if the format does not say.
    pub mime: &'n str,
    /// Base64, a data URL, bytes, or any reference.
    pub data: &'n Node<'a>,
    pub detail: &'n str,
}

impl<'n, 'a> Media<'n, 'a> {
    pub fn new(mime: &'n str, data: &'n Node<'a>) -> Self {
        Media { mime, data, detail: "" }
    }
}

pub fn is_encoded(text: &str) -> bool {
    text.starts_with("data:")
        || text.bytes().take(256).all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// The start of the file, its MIME type if a data URL gives one, and its size.
fn open<'a>(sample: &Sample<'a>) -> Option<(Vec<u8>, &'a str, usize)> {
    if sample.binary {
        return Some((sample.head.to_vec(), "", sample.len));
    }
    let (mime, encoded) = match sample.head.strip_prefix(b"data:") {
        Some(url) => {
            let comma = memchr::memchr(b',', url)?;
            (std::str::from_utf8(&url[..comma]).ok()?, &url[comma + 1..])
        }
        None => ("", sample.head),
    };
    // Only JPEG and PDF keep what we need far from the start.
    let wanted = if encoded.starts_with(b"/9j/") || encoded.starts_with(b"JVBER") { encoded.len() } else { 128 };
    let digits =
        encoded.iter().take(wanted).take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
    let is_reference = mime.is_empty() && digits < encoded.len().min(64).saturating_sub(2).max(32);
    let start = STANDARD_NO_PAD.decode(&encoded[..digits / 4 * 4]).unwrap_or_default();
    (!is_reference).then_some((start, mime, sample.len / 4 * 3))
}

/// Tokens, and bytes in the request.
pub fn measure(media: &Media, model: &Model) -> (u32, usize) {
    let opened = media.data.sample().as_ref().and_then(open);
    let (start, url_mime, size) = opened.unwrap_or_default();
    let is = |kind: &str| media.mime.contains(kind) || url_mime.contains(kind);
    let tokens = if let Ok(image) = imagesize::blob_size(&start) {
        let side = |pixels: usize| pixels.clamp(1, 100_000) as u32;
        image_tokens((side(image.width), side(image.height)), media.detail, model.vision)
    } else if is("image") {
        image_tokens(ASSUMED_IMAGE, media.detail, model.vision)
    } else if size == 0 {
        ASSUMED_TOKENS
    } else if is("pdf") || start.starts_with(b"%PDF") {
        let pages = page_count(&start).unwrap_or(size.div_ceil(BYTES_A_PDF_PAGE));
        pages * if model.vendor == Vendor::Google { 1200 } else { 3000 }
    } else if is("audio") {
        // 32 tokens a second, at 128 kbit/s or, uncompressed, at 256.
        size / if start.starts_with(b"RIFF") { 1000 } else { 500 }
    } else if is("video") {
        size / 1000
    } else {
        size / 3
    };
    // Counts are scaled to the model's vocabulary later, and these are already in it.
    ((tokens as f64 / model.token_ratio).min(1e8).ceil() as u32, size / 3 * 4)
}

fn page_count(pdf: &[u8]) -> Option<usize> {
    let counts = memchr::memmem::find_iter(pdf, b"/Count ").filter_map(|at| {
        let digits = pdf[at + 7..].iter().take(4).take_while(|byte| byte.is_ascii_digit());
        digits.map(|digit| usize::from(digit - b'0')).reduce(|count, digit| count * 10 + digit)
    });
    counts.max().filter(|&pages| pages > 0)
}

fn image_tokens((width, height): (u32, u32), detail: &str, vision: Vision) -> usize {
    let (long, short) = (f64::from(width.max(height)), f64::from(width.min(height)));
    let cells = |scale: f64, cell: f64| ((long * scale / cell).ceil() * (short * scale / cell).ceil()) as usize;
    let detail = detail.to_ascii_lowercase();
    match vision {
        Vision::Claude { edge, tokens } => cells((f64::from(edge) / long).min(1.0), 28.0).min(tokens as usize),
        Vision::Patches { most } => {
            let most = match detail.as_str() {
                "low" => 256,
                "high" => 2500,
                _ => most as usize,
            };
            (cells(1.0, 32.0).min(most) * 6).div_ceil(5)
        }
        Vision::Tiles if detail == "low" => 85,
        Vision::Tiles => 85 + 170 * cells((2048.0 / long).min(768.0 / short).min(1.0), 512.0),
        Vision::Flat(tokens) => {
            let levels = [("low", 1), ("medium", 2), ("ultra", 8)];
            tokens as usize * levels.iter().find(|(level, _)| detail.contains(level)).map_or(4, |level| level.1) / 4
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(width: u32, height: u32) -> String {
        let header = [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &width.to_be_bytes()[..], &height.to_be_bytes(), &[0; 600]];
        format!("data:image/png;base64,{}", STANDARD_NO_PAD.encode(header.concat()))
    }

    fn tokens(model: &str, url: &str) -> f64 {
        let model = Model::named(model, Vendor::Other);
        f64::from(measure(&Media::new("image", &Node::Text(url)), &model).0) * model.token_ratio
    }

    #[test]
    fn images_follow_each_formula() {
        let expected =
            [("claude-sonnet-4-6", 1296.0), ("gpt-6.1-sol", 1229.0), ("gpt-4o", 765.0), ("gemini-4-argon", 1120.0)];
        for (model, expected) in expected {
            assert!((tokens(model, &png(1000, 1000)) - expected).abs() < 2.0, "{model}");
        }
    }

    #[test]
    fn an_image_by_url_counts_as_a_large_one() {
        assert!(tokens("claude-sonnet-4-6", "https://example.com/cat.png") >= 1568.0);
    }
}
