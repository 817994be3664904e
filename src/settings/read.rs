//! Reads options by serde, and words its errors for the person who wrote them.

use crate::base::error::{Code, Error, Result};
use crate::base::json::Node;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_path_to_error::{Segment, Track};
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

/// Larger counts are cut down to this, so that sums of a few cannot overflow.
pub const LARGEST: f64 = 1e9;
pub const ONE_OR_MORE: &str = "a number of 1 or more";
pub const ZERO_OR_MORE: &str = "a number of 0 or more";

/// Reads a `T`, in which null means unset. `others` are options that the caller has taken out, to suggest too.
pub fn options<T: Shorthand>(mut json: Value, others: &[&str]) -> Result<T> {
    drop_nulls(&mut json);
    if json.is_null() {
        json = Value::Object(serde_json::Map::new());
    }
    let mut track = Track::new();
    let read = object(serde_path_to_error::Deserializer::new(&json, &mut track));
    read.map_err(|error| explain(&error.to_string(), &track.path(), &json, others))
}

fn drop_nulls(json: &mut Value) {
    if let Value::Object(fields) = json {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

/// Serde's messages end in ", expected " and what was, with any names in backticks.
fn explain(message: &str, path: &serde_path_to_error::Path, json: &Value, others: &[&str]) -> Error {
    let keys = path.iter().filter_map(|segment| if let Segment::Map { key } = segment { Some(&**key) } else { None });
    let keys: Vec<&str> = keys.collect();
    let name = if keys.is_empty() { "options".into() } else { keys.join(".") };
    let wanted = message.rsplit("expected ").next().unwrap_or(message);
    if message.starts_with("unknown field") {
        let mut known: Vec<&str> = wanted.split('`').skip(1).step_by(2).collect();
        if keys.len() == 1 {
            known.extend(others);
        }
        return unknown_option(&name, &known);
    }
    let found = keys.iter().fold(json, |holder, key| &holder[key]);
    wrong_option(&name, &wanted.replace('`', ""), found)
}

pub fn wrong_option(name: &str, wanted: &str, found: &Value) -> Error {
    Code::InvalidOptions.because(format!("`{name}` must be {wanted}, not {}.", Node::from(found).describe()))
}

/// `name` is the whole path, as in `model.prices.inptu`.
pub fn unknown_option(name: &str, known: &[&str]) -> Error {
    let given = name.rsplit('.').next().unwrap_or(name);
    let hint = match known.iter().find(|known| resembles(known, given)) {
        Some(known) => format!("Did you mean `{known}`?"),
        None => format!("The options are {}.", known.join(", ")),
    };
    Code::InvalidOptions.because(format!("Unknown option `{name}`. {hint}"))
}

/// Whether two names differ only in case, underscores and a letter or two in one place.
fn resembles(known: &str, given: &str) -> bool {
    let letters = |name: &str| -> Vec<u8> { name.to_ascii_lowercase().bytes().filter(|&byte| byte != b'_').collect() };
    let (known, given) = (letters(known), letters(given));
    let same_start = known.iter().zip(&given).take_while(|(a, b)| a == b).count();
    let same_end = known.iter().rev().zip(given.iter().rev()).take_while(|(a, b)| a == b).count();
    same_start + same_end + 2 >= known.len().max(given.len()).max(4)
}

/// An object of options, for which a name or a flag may stand.
pub trait Shorthand: DeserializeOwned {
    const WANTED: &str = "an object";

    fn from_name(_name: &str) -> Option<Self> {
        None
    }

    fn from_flag(_flag: bool) -> Option<Self> {
        None
    }
}

/// An untagged enum would do the same, but its errors lose the path and the cause.
struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Shorthand> Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(T::WANTED)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Parsed<T, E> {
        T::from_flag(flag).ok_or_else(|| expected(T::WANTED))
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Parsed<T, E> {
        T::from_name(name).ok_or_else(|| expected(T::WANTED))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Parsed<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields))
    }
}

type Parsed<T, E> = std::result::Result<T, E>;

fn expected<E: de::Error>(wanted: &str) -> E {
    E::invalid_value(Unexpected::Unit, &wanted)
}

pub(super) fn object<'de, T: Shorthand, D: Deserializer<'de>>(field: D) -> Parsed<T, D::Error> {
    field.deserialize_any(ObjectVisitor(PhantomData))
}

pub(super) fn optional_object<'de, T: Shorthand, D: Deserializer<'de>>(field: D) -> Parsed<Option<T>, D::Error> {
    object(field).map(Some)
}

fn checked<'de, D: Deserializer<'de>>(field: D, wanted: &str, is_fit: fn(f64) -> bool) -> Parsed<f64, D::Error> {
    f64::deserialize(field).ok().filter(|&number| is_fit(number)).ok_or_else(|| expected(wanted))
}

pub(super) fn number<'de, D: Deserializer<'de>>(field: D) -> Parsed<Option<f64>, D::Error> {
    checked(field, "a number", f64::is_finite).map(Some)
}

/// Fractions are cut off, because sizes are often computed as shares.
pub(super) fn count<'de, D: Deserializer<'de>>(field: D) -> Parsed<Option<u32>, D::Error> {
    Ok(Some(checked(field, ONE_OR_MORE, |number| number >= 1.0)? as u32))
}

pub(super) fn tokens<'de, D: Deserializer<'de>>(field: D) -> Parsed<Option<u32>, D::Error> {
    Ok(Some(checked(field, ZERO_OR_MORE, |number| (0.0..=LARGEST).contains(&number))? as u32))
}

pub(super) fn turns<'de, D: Deserializer<'de>>(field: D) -> Parsed<Option<u32>, D::Error> {
    Ok(Some(checked(field, "a whole number of 1 or more", |number| number >= 1.0 && number.fract() == 0.0)? as u32))
}

pub(super) fn duration<'de, D: Deserializer<'de>>(field: D) -> Parsed<Option<Duration>, D::Error> {
    field.deserialize_any(DurationVisitor).map(Some)
}

struct DurationVisitor;

impl DurationVisitor {
    const WANTED: &str = "milliseconds, or a duration such as \"5m\" or \"1h\"";
    const UNITS: [(char, u64); 3] = [('s', 1000), ('m', 60_000), ('h', 3_600_000)];
}

impl Visitor<'_> for DurationVisitor {
    type Value = Duration;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(Self::WANTED)
    }

    fn visit_u64<E: de::Error>(self, ms: u64) -> Parsed<Duration, E> {
        if ms == 0 { Err(expected(Self::WANTED)) } else { Ok(Duration::from_millis(ms)) }
    }

    fn visit_f64<E: de::Error>(self, ms: f64) -> Parsed<Duration, E> {
        self.visit_u64(ms.ceil() as u64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Parsed<Duration, E> {
        let in_unit = |&(unit, ms): &(char, u64)| Some(u64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * ms);
        let ms = Self::UNITS.iter().find_map(in_unit).ok_or_else(|| expected(Self::WANTED))?;
        self.visit_u64(ms)
    }
}
