//! Lets serde read stored state from a `Node`. Errors name the field, and it compiles to far less than a JSON reader.

use super::Node;
use serde::de::{self, DeserializeSeed, Expected, Unexpected, Visitor};
use std::fmt;

/// The path and the problem.
#[derive(Debug)]
pub struct Mismatch(Box<[String; 2]>);

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [path, problem] = &*self.0;
        write!(out, "at `state{path}`, {problem}")
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(problem: T) -> Mismatch {
        Mismatch(Box::new([String::new(), problem.to_string()]))
    }

    #[inline(never)]
    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Mismatch {
        Mismatch::custom(format_args!("expected {expected}"))
    }

    #[inline(never)]
    fn invalid_length(_: usize, expected: &dyn Expected) -> Mismatch {
        Mismatch::invalid_type(Unexpected::Seq, expected)
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Mismatch {
        Mismatch::invalid_type(found, expected)
    }
}

#[inline(never)]
fn within(key: &str, mut mismatch: Mismatch) -> Mismatch {
    mismatch.0[0].insert_str(0, &format!(".{key}"));
    mismatch
}

struct Items<'n, 'a>(&'n [Node<'a>]);

/// An object's values in a struct's order: serde's code for a list of fields is far shorter than that for a map.
struct Fields<'n, 'a>(&'n Node<'a>, &'static [&'static str]);

impl<'de> de::SeqAccess<'de> for Items<'_, '_> {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Mismatch> {
        self.0.split_off_first().map(|item| seed.deserialize(item)).transpose()
    }
}

impl<'de> de::SeqAccess<'de> for Fields<'_, '_> {
    type Error = Mismatch;

    #[inline(never)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Mismatch> {
        let key = self.1.split_off_first().unwrap_or(&"");
        seed.deserialize(self.0.get(key)).map(Some).map_err(|mismatch| within(key, mismatch))
    }
}

/// Each method takes one kind of node, so that only that branch of a visitor is compiled.
macro_rules! take {
    ($visitor:ident, $kind:pat => $visit:expr; $($method:ident($($unused:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* $visitor: V) -> Result<V::Value, Mismatch> {
            match self {
                $kind => $visit,
                _ => Err(de::Error::invalid_type(Unexpected::Unit, &$visitor)),
            }
        }
    )*};
}

fn whole(number: f64) -> Result<u64, Mismatch> {
    let is_whole = (0.0..=9e15).contains(&number) && number.fract() == 0.0;
    is_whole.then_some(number as u64).ok_or_else(|| de::Error::custom("expected a whole number"))
}

impl<'de> de::Deserializer<'de> for &Node<'_> {
    type Error = Mismatch;

    take!(visitor, Node::Bool(flag) => visitor.visit_bool(*flag); deserialize_bool());
    take!(visitor, Node::Number(number) => visitor.visit_u64(whole(*number)?); deserialize_u8() deserialize_u32() deserialize_u64());
    take!(visitor, Node::Text(text) => visitor.visit_str(text); deserialize_str() deserialize_string());
    take!(visitor, Node::List(items) => visitor.visit_seq(Items(items));
        deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize));

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self {
            Node::Map(_) => visitor.visit_seq(Fields(self, keys)),
            _ => Err(de::Error::custom("expected an object")),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// State holds none of the kinds below.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        Err(de::Error::invalid_type(Unexpected::Unit, &visitor))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u16 f32 f64 char bytes byte_buf unit unit_struct newtype_struct map enum identifier ignored_any
    }
}
