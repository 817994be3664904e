use super::Layout;
use crate::base::models::Model;
use crate::history::Images;

/// How large a request may be. Tokens are raw: as we count them, before the provider's figures correct that.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub room: u32,
    pub threshold: u32,
    pub max_bytes: usize,
    /// The most images, and the most if any of them is large.
    max_images: u32,
    max_large_images: u32,
}

impl Limits {
    pub fn new(room: u32, threshold: u32, max_bytes: usize, model: &Model) -> Limits {
        let (max_images, max_large_images) = (model.most_images(false), model.most_images(true));
        Limits { room, threshold, max_bytes: max_bytes.max(1), max_images, max_large_images }
    }

    /// The limits for a request that is made of what this one holds.
    pub fn for_content_of(self, layout: &Layout) -> Limits {
        Limits { max_images: if layout.images.large > 0 { self.max_large_images } else { self.max_images }, ..self }
    }

    /// Tokens, bytes and images on one scale, so that what fits by weight fits by all three.
    pub fn weigh(&self, tokens: u32, bytes: usize, images: Images) -> u32 {
        let share =
            (bytes as f64 / self.max_bytes as f64).max(f64::from(images.count) / f64::from(self.max_images.max(1)));
        tokens.max((share * f64::from(self.room)).min(1e8) as u32)
    }

    pub fn admit_images(&self, layout: &Layout) -> bool {
        layout.images.count <= self.for_content_of(layout).max_images
    }

    pub fn admit(&self, layout: &Layout) -> bool {
        layout.raw <= self.room && layout.bytes <= self.max_bytes && self.admit_images(layout)
    }
}
