//! What a piece of media is, and what it costs by each provider's formula.

mod address;
mod pdf;

use crate::base::hash::Hash;
use crate::base::json::{Node, Sample};
use crate::base::models::{Model, Vendor, Vision};
use crate::base::text;
use crate::history::Images;
use address::Address;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Longer media reaches us as a sample.
pub const SAMPLED_ABOVE: usize = Sample::HEAD + Sample::TAIL;

/// For an image whose header is not at hand.
const ASSUMED_IMAGE: (u32, u32) = (2048, 1536);
/// Claude takes fewer images once one has a longer side.
const LARGE_IMAGE_SIDE: u32 = 2000;
/// For a document, audio or video that is given by reference.
const ASSUMED_TOKENS: usize = 3000;
const BYTES_A_PDF_PAGE: usize = 60_000;
/// Most PDFs list their pages far from the start. One of up to this many base64 digits is read whole to find them.
const WHOLE_PDF_DIGITS: usize = 1_400_000;
const LABEL_BYTES: usize = 160;
/// How PNG, JPEG, GIF, RIFF (WebP, WAV), PDF and MP3 files start in base64.
const FILE_STARTS: [&str; 6] = ["iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0", "SUQz"];

pub struct Media<'n, 'a> {
    /// A MIME type or its first half. Empty if the format does not say.
    pub mime: &'n str,
    /// Base64, a data URL, bytes, or any reference.
    pub data: &'n Node<'a>,
    pub detail: &'n str,
    /// Its file name or title.
    pub name: &'n str,
}

pub struct Measure {
    pub kind: &'static str,
    pub tokens: u32,
    /// In the request.
    pub bytes: usize,
    pub images: Images,
    /// It came as a sample, and all of it would give a better count.
    pub wants_whole: bool,
}

impl<'n, 'a> Media<'n, 'a> {
    pub fn new(mime: &'n str, data: &'n Node<'a>) -> Self {
        Media { mime, data, detail: "", name: "" }
    }

    pub fn named(self, name: &'n str) -> Self {
        Media { name, ..self }
    }

    fn address(&self) -> Option<Address<'a>> {
        self.data.text().and_then(Address::parse)
    }

    pub fn identity(&self) -> Hash {
        self.address().and_then(|address| address.unsigned_hash()).unwrap_or_else(|| self.data.hash())
    }

    pub fn label(&self, kind: &str) -> String {
        let is_file_id = |text: &&str| text.len() < LABEL_BYTES && text.starts_with("file") && !is_encoded(text);
        match self.address() {
            _ if !self.name.is_empty() => label(kind, self.name),
            Some(address) => label(kind, &address.shown()),
            None => label(kind, self.data.text().filter(is_file_id).unwrap_or("")),
        }
    }
}

/// The name is a stranger's text, so it is kept to one line and within its quotes.
pub fn label(kind: &str, name: &str) -> String {
    let name = text::one_line(name, LABEL_BYTES).replace(['"', '<', '>'], "_");
    if name.is_empty() { kind.into() } else { format!("{kind} \"{name}\"") }
}

pub fn is_encoded(text: &str) -> bool {
    text.starts_with("data:")
        || text.bytes().take(256).all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// Whether a value that nothing declares to be media is an image, a PDF or a sound in base64.
pub fn is_file(node: &Node) -> bool {
    let Some(sample) = node.sample().filter(|sample| !sample.binary && sample.len >= 64) else { return false };
    let start = &sample.head[..sample.head.len().min(256)];
    let digits = match memchr::memchr(b',', start) {
        Some(comma) if start.starts_with(b"data:") => &start[comma + 1..],
        _ => start,
    };
    FILE_STARTS.iter().any(|known| digits.starts_with(known.as_bytes()))
        && std::str::from_utf8(digits).is_ok_and(is_encoded)
}

/// As much of a file as tells its size in tokens.
#[derive(Default)]
struct Opened<'a> {
    start: Vec<u8>,
    /// If a data URL gives one.
    mime: &'a str,
    size: usize,
}

/// `None` for a reference.
fn open<'a>(data: &Node<'a>) -> Option<Opened<'a>> {
    let sample = data.sample()?;
    if sample.binary {
        return Some(Opened { start: sample.head.to_vec(), mime: "", size: sample.len });
    }
    let at_hand = data.text().filter(|text| text.len() <= WHOLE_PDF_DIGITS).map_or(sample.head, str::as_bytes);
    let (mime, encoded) = match at_hand.strip_prefix(b"data:") {
        Some(url) => {
            let comma = memchr::memchr(b',', url)?;
            (std::str::from_utf8(&url[..comma]).ok()?, &url[comma + 1..])
        }
        None => ("", at_hand),
    };
    // Only JPEG and PDF keep what we need far from the start.
    let wanted = match encoded {
        _ if encoded.starts_with(b"JVBER") => encoded.len(),
        _ if encoded.starts_with(b"/9j/") => sample.head.len() - (at_hand.len() - encoded.len()).min(sample.head.len()),
        _ => 128,
    };
    let digits =
        encoded.iter().take(wanted).take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
    let is_reference = mime.is_empty() && digits < encoded.len().min(64).saturating_sub(2).max(32);
    let start = STANDARD_NO_PAD.decode(&encoded[..digits / 4 * 4]).unwrap_or_default();
    (!is_reference).then_some(Opened { start, mime, size: sample.len / 4 * 3 })
}

fn kind_of(media: &Media, file: &Opened) -> &'static str {
    let is_declared = |kind: &&str| media.mime.contains(*kind) || file.mime.contains(*kind);
    match ["image", "pdf", "audio", "video"].into_iter().find(is_declared) {
        _ if imagesize::image_type(&file.start).is_ok() => "image",
        _ if file.start.starts_with(b"%PDF") => "pdf",
        Some(kind) => kind,
        None if file.start.starts_with(b"RIFF") || file.start.starts_with(b"ID3") => "audio",
        None => "file",
    }
}

pub fn measure(media: &Media, model: &Model) -> Measure {
    let file = open(media.data).unwrap_or_default();
    let (kind, mut images, mut wants_whole) = (kind_of(media, &file), Images::default(), false);
    let tokens = match kind {
        "image" => {
            let side = |pixels: usize| pixels.clamp(1, 100_000) as u32;
            let size =
                imagesize::blob_size(&file.start).map_or(ASSUMED_IMAGE, |size| (side(size.width), side(size.height)));
            images = Images { count: 1, large: u32::from(size.0.max(size.1) > LARGE_IMAGE_SIDE) };
            image_tokens(size, media.detail, model.vision)
        }
        _ if file.size == 0 => ASSUMED_TOKENS,
        "pdf" => {
            wants_whole = matches!(media.data, Node::Sample(sample) if !sample.binary && sample.len <= WHOLE_PDF_DIGITS)
                && pdf::declared_pages(&file.start).is_none();
            let pages = pdf::pages(&file.start).unwrap_or(file.size.div_ceil(BYTES_A_PDF_PAGE));
            pages * if model.vendor == Vendor::Google { 1200 } else { 3000 }
        }
        // 32 tokens a second, at 128 kbit/s or, uncompressed, at 256.
        "audio" => file.size / if file.start.starts_with(b"RIFF") { 1000 } else { 500 },
        "video" => file.size / 1000,
        _ => file.size / 3,
    };
    // Counts are scaled to the model's vocabulary later, and these are already in it.
    let tokens = (tokens as f64 / model.token_ratio).min(1e8).ceil() as u32;
    Measure { kind, tokens, bytes: file.size / 3 * 4, images, wants_whole }
}

fn image_tokens((width, height): (u32, u32), detail: &str, vision: Vision) -> usize {
    let (long, short) = (f64::from(width.max(height)), f64::from(width.min(height)));
    let cells = |scale: f64, cell: f64| ((long * scale / cell).ceil() * (short * scale / cell).ceil()) as usize;
    let detail = detail.to_ascii_lowercase();
    match vision {
        Vision::Claude { edge, tokens } => cells((f64::from(edge) / long).min(1.0), 28.0).min(tokens as usize),
        Vision::Patches { most, factor } => {
            let most = match detail.as_str() {
                // The small models with the lowest ceiling ignore the detail.
                "low" if most > 2500 => 256,
                "high" if most > 2500 => 2500,
                _ => most as usize,
            };
            (cells(1.0, 32.0).min(most) as f64 * factor).ceil() as usize
        }
        Vision::Tiles { base, .. } if detail == "low" => base as usize,
        Vision::Tiles { base, tile } => {
            base as usize + tile as usize * cells((2048.0 / long).min(768.0 / short).min(1.0), 512.0)
        }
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
        f64::from(measure(&Media::new("image", &Node::Text(url)), &model).tokens) * model.token_ratio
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
