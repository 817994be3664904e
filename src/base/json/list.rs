//! A list that stays as bytes until its items are asked for. A tool's result may hold millions of small values, and each
//! would take several times its JSON once decoded.

use std::cell::OnceCell;
use std::ops::Deref;

/// Takes one item off the front of the bytes.
type Decode<'a, T> = fn(&mut &'a [u8]) -> Option<T>;

/// It derefs to a slice, which decodes every item and keeps them. `any` and `each` keep none.
#[derive(Debug, Clone)]
pub struct List<'a, T>(Box<Items<'a, T>>);

#[derive(Debug, Clone)]
struct Items<'a, T> {
    count: usize,
    bytes: &'a [u8],
    decode: Decode<'a, T>,
    decoded: OnceCell<Vec<T>>,
}

impl<'a, T> List<'a, T> {
    pub fn encoded(count: usize, bytes: &'a [u8], decode: Decode<'a, T>) -> Self {
        List(Box::new(Items { count, bytes, decode, decoded: OnceCell::new() }))
    }

    pub fn count(&self) -> usize {
        self.0.count
    }

    fn decoding(&self) -> impl Iterator<Item = T> {
        let Items { mut bytes, decode, .. } = *self.0;
        std::iter::from_fn(move || decode(&mut bytes))
    }

    pub fn any(&self, test: &mut dyn FnMut(&T) -> bool) -> bool {
        match self.0.decoded.get() {
            Some(items) => items.iter().any(test),
            None => self.decoding().any(|item| test(&item)),
        }
    }

    pub fn each(&self, visit: &mut dyn FnMut(&T)) {
        self.any(&mut |item| {
            visit(item);
            false
        });
    }
}

impl<T> Deref for List<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.decoded.get_or_init(|| {
            let mut items = Vec::with_capacity(self.0.count.min(self.0.bytes.len()));
            items.extend(self.decoding());
            items
        })
    }
}

impl<T> FromIterator<T> for List<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        List(Box::new(Items { count: items.len(), bytes: &[], decode: |_| None, decoded: items.into() }))
    }
}
