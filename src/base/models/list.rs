//! Looks a model up in `listed.txt`, which `scripts/models.mjs` writes. The text is searched where it lies,
//! since a Worker builds a compactor on every request.
//!
//! A line is a name, its window, then the prices of input, cache read, cache write and output, then the size
//! past which prices rise and the factors on input and output. Lines are sorted, with dots read as dashes.

use super::{Prices, Tier};
use std::cmp::Ordering;

const LISTED: &str = include_str!("listed.txt");

#[derive(Clone, Copy)]
pub struct Row {
    /// `host:` comes first where one host's figures differ from the maker's.
    pub name: &'static str,
    pub window: u32,
    pub prices: Option<Prices>,
    pub tier: Option<Tier>,
}

/// The standard parser would bring a table of ten kilobytes with it.
fn decimal(digits: &str) -> f64 {
    let whole = digits.bytes().filter(u8::is_ascii_digit).fold(0.0, |sum, digit| sum * 10.0 + f64::from(digit - b'0'));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    whole / f64::from(10u32.pow(decimals as u32))
}

fn parse(line: &'static str) -> Row {
    let (name, figures) = line.split_once(' ').unwrap_or((line, ""));
    let figures: Vec<_> = figures.split(' ').map(decimal).collect();
    let prices = match figures[..] {
        [_, input, read, write, output, ..] => Some(Prices { input, read, write, output }),
        _ => None,
    };
    let tier = match figures[..] {
        [_, _, _, _, _, above, input_factor, output_factor] => {
            Some(Tier { above: above as u32, input_factor, output_factor })
        }
        _ => None,
    };
    Row { name, window: figures[0] as u32, prices, tier }
}

pub fn rows() -> impl Iterator<Item = Row> {
    LISTED.lines().skip(1).map(parse)
}

/// `key` is in lower case, with dashes for dots.
pub fn find(key: &str) -> Option<Row> {
    // Both ends always stand at the start of a line.
    let (mut from, mut to) = (0, LISTED.len());
    while from < to {
        let start = LISTED[from..from.midpoint(to)].rfind('\n').map_or(from, |newline| from + newline + 1);
        let line = LISTED[start..].split('\n').next()?;
        let name = line.bytes().take_while(|&byte| byte != b' ');
        match name.map(|byte| if byte == b'.' { b'-' } else { byte }).cmp(key.bytes()) {
            Ordering::Less => from = start + line.len() + 1,
            Ordering::Greater => to = start,
            Ordering::Equal => return (start > 0).then(|| parse(line.trim_end())),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found() {
        for row in rows() {
            assert_eq!(find(&row.name.replace('.', "-")).map(|found| found.name), Some(row.name));
            assert!(row.window >= 4096 && row.prices.is_none_or(|prices| prices.input > 0.0), "{}", row.name);
        }
        assert!(["", "#", "a", "gpt-4o-", "zzz"].into_iter().all(|key| find(key).is_none()));
    }
}
