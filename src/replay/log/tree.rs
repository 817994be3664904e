//! Logs in which each record names its parent, so that going back starts a branch.

use crate::base::json::Node;
use rustc_hash::FxHashMap;

/// The records from the root to `leaf`. Each is taken once, so a cycle ends the walk.
pub fn branch<'n, 'a>(
    records: impl IntoIterator<Item = (&'a str, &'n Node<'a>)>,
    leaf: &str,
    parent_key: &str,
) -> Vec<&'n Node<'a>> {
    let mut by_id: FxHashMap<_, _> = records.into_iter().collect();
    let (mut branch, mut next) = (Vec::new(), by_id.remove(leaf));
    while let Some(record) = next {
        branch.push(record);
        next = record.get(parent_key).text().and_then(|parent| by_id.remove(parent));
    }
    branch.reverse();
    branch
}
