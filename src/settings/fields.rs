//! Reads an options object, naming the field in every error.

use crate::base::error::{Code, Error, Result};
use crate::base::json::Node;
use crate::base::models::{HOUR, MINUTE};
use std::ops::RangeInclusive;

pub struct Fields<'n, 'a> {
    node: &'n Node<'a>,
    /// Where the object is, as in `model.prices`. Empty at the top.
    path: &'n str,
}

impl<'n, 'a> Fields<'n, 'a> {
    /// Null reads as an empty object.
    pub fn of(node: &'n Node<'a>, path: &'n str, known: &[&str]) -> Result<Self> {
        let fields = Fields { node, path };
        if !matches!(node, Node::Map(_) | Node::Null) {
            let name = if path.is_empty() { "options" } else { path };
            return Err(Code::InvalidOptions.because(format!("`{name}` must be an object, not {}.", node.describe())));
        }
        let Some((unknown, _)) = node.fields().iter().find(|(key, _)| !known.contains(key)) else { return Ok(fields) };
        let hint = match known.iter().find(|name| resembles(name, unknown)) {
            Some(name) => format!("Did you mean `{name}`?"),
            None => format!("The options are {}.", known.join(", ")),
        };
        Err(Code::InvalidOptions.because(format!("Unknown option `{}`. {hint}", fields.name(unknown))))
    }

    fn name(&self, key: &str) -> String {
        if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) }
    }

    pub fn get(&self, key: &str) -> &'n Node<'a> {
        self.node.get(key)
    }

    pub fn wrong(&self, key: &str, wanted: &str) -> Error {
        let found = self.get(key).describe();
        Code::InvalidOptions.because(format!("`{}` must be {wanted}, not {found}.", self.name(key)))
    }

    fn read<T>(&self, key: &str, wanted: &str, read: impl Fn(&Node<'a>) -> Option<T>) -> Result<Option<T>> {
        match self.get(key) {
            Node::Null => Ok(None),
            node => read(node).map(Some).ok_or_else(|| self.wrong(key, wanted)),
        }
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f64>, wanted: &str) -> Result<Option<f64>> {
        self.read(key, wanted, |node| node.number().filter(|number| range.contains(number)))
    }

    /// Fractions are cut off, because sizes are often computed as shares.
    pub fn count(&self, key: &str) -> Result<Option<u32>> {
        Ok(self.number(key, 1.0..=f64::MAX, "a number of 1 or more")?.map(|number| number.min(1e9) as u32))
    }

    pub fn turns(&self, key: &str) -> Result<Option<usize>> {
        let is_whole = |number: &f64| *number >= 1.0 && number.fract() == 0.0;
        self.read(key, "a whole number of 1 or more", |node| Some(node.number().filter(is_whole)?.min(1e9) as usize))
    }

    pub fn amount(&self, key: &str) -> Result<Option<f64>> {
        self.number(key, 0.0..=1e9, "a number of 0 or more")
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        let flag = self.read(key, "true or false", |node| matches!(node, Node::Bool(_)).then(|| node.is_true()))?;
        Ok(flag == Some(true))
    }

    pub fn text(&self, key: &str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Node::text)
    }

    pub fn has_function(&self, key: &str) -> Result<bool> {
        Ok(self.read(key, "a function", |node| matches!(node, Node::Function).then_some(()))?.is_some())
    }

    pub fn duration(&self, key: &str) -> Result<Option<f64>> {
        self.read(key, "milliseconds, or a duration such as \"5m\" or \"1h\"", |node| {
            let with_unit = |text: &str| {
                let units = [('s', 1000.0), ('m', MINUTE), ('h', HOUR)];
                units.iter().find_map(|(unit, ms)| Some(f64::from(text.strip_suffix(*unit)?.parse::<u32>().ok()?) * ms))
            };
            node.number().or_else(|| with_unit(node.text()?)).filter(|ms| *ms > 0.0)
        })
    }

    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        self.read(key, &format!("one of {}", names.join(", ")), |node| {
            choices.iter().find(|(name, _)| Some(*name) == node.text()).map(|(_, choice)| *choice)
        })
    }
}

/// Whether two names differ only in case, underscores and a letter or two in one place.
fn resembles(known: &str, given: &str) -> bool {
    let letters = |name: &str| -> Vec<u8> { name.to_ascii_lowercase().bytes().filter(|&byte| byte != b'_').collect() };
    let (known, given) = (letters(known), letters(given));
    let same_start = known.iter().zip(&given).take_while(|(a, b)| a == b).count();
    let same_end = known.iter().rev().zip(given.iter().rev()).take_while(|(a, b)| a == b).count();
    same_start + same_end + 2 >= known.len().max(given.len()).max(4)
}
