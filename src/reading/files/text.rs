//! What is known of one file's text: stretches of lines, in file order, with unknown lines between them.

use crate::base::order;
use crate::base::text as plain;
use crate::history::PartId;
use crate::reading::intent::Hunk;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::cmp::Ordering;

/// A shorter line may well stand in several places, so it does not show where a stretch belongs.
const PLACING_LINE: usize = 16;
/// Past this many stretches the oldest knowledge goes, so that time stays linear.
const MOST_STRETCHES: usize = 48;

#[derive(Clone, Debug)]
pub struct Line<'t> {
    /// Owned if an edit changed part of it.
    pub text: Cow<'t, str>,
    /// The part that last showed it or wrote it.
    pub source: PartId,
    /// The entry that last changed it or quoted it in an edit.
    pub edited_at: Option<usize>,
    /// How many reads have shown it, and how many lines the last of them had.
    pub reads: u16,
    pub read_among: u32,
}

#[derive(Clone, Debug)]
pub struct Stretch<'t> {
    /// The number of its first line, where that is known.
    pub first: Option<u32>,
    pub lines: Vec<Line<'t>>,
    /// It is known to reach the end of the file.
    pub is_last: bool,
}

#[derive(Clone, Debug, Default)]
pub struct FileText<'t> {
    pub stretches: Vec<Stretch<'t>>,
}

impl<'t> Stretch<'t> {
    pub fn new(lines: &[&'t str], first: Option<u32>, source: PartId, is_read: bool) -> Stretch<'t> {
        let edited_at = (!is_read).then_some(source.entry);
        let line = |text: &&'t str| Line {
            text: Cow::Borrowed(text),
            source,
            edited_at,
            reads: is_read.into(),
            read_among: lines.len() as u32,
        };
        Stretch { first, lines: lines.iter().map(line).collect(), is_last: false }
    }

    /// Where `other` starts, counted from this one's start, if their numbers or a line that they share shows it.
    fn offset_of(&self, other: &Stretch) -> Option<isize> {
        if let (Some(own), Some(theirs)) = (self.first, other.first) {
            let offset = theirs as isize - own as isize;
            return (-(other.lines.len() as isize)..=self.lines.len() as isize).contains(&offset).then_some(offset);
        }
        // If two stretches overlap, the start of one lies within the other.
        let start_within = |inner: &Stretch, outer: &Stretch| {
            let (at, probe) =
                inner.lines.iter().enumerate().find(|(_, line)| line.text.trim().len() >= PLACING_LINE)?;
            let places = outer.lines.iter().enumerate().filter(|(_, line)| line.text == probe.text);
            places.take(8).map(|(place, _)| place as isize - at as isize).find(|&offset| outer.agrees(inner, offset))
        };
        start_within(other, self).or_else(|| start_within(self, other).map(|offset| -offset))
    }

    fn agrees(&self, other: &Stretch, offset: isize) -> bool {
        let (own, theirs) =
            (self.lines.iter().skip(offset.max(0) as usize), other.lines.iter().skip((-offset).max(0) as usize));
        own.zip(theirs).all(|(a, b)| a.text.trim_end() == b.text.trim_end())
    }

    /// Takes in the lines of an older stretch that reach beyond this one, which starts `offset` lines into it.
    fn absorb(&mut self, mut older: Stretch<'t>, offset: isize) {
        let overlap =
            self.lines.iter_mut().skip((-offset).max(0) as usize).zip(older.lines.iter().skip(offset.max(0) as usize));
        for (new, old) in overlap {
            (new.edited_at, new.reads) = (new.edited_at.or(old.edited_at), new.reads.saturating_add(old.reads));
        }
        let end = (offset + self.lines.len() as isize).max(0) as usize;
        if end <= older.lines.len() && !self.is_last {
            self.lines.extend(older.lines.drain(end..));
            self.is_last = older.is_last;
        }
        let shifted = |first: u32, by: isize| u32::try_from(first as isize + by).ok().filter(|&first| first > 0);
        self.first = match (self.first, older.first) {
            (Some(first), _) => shifted(first, -offset.max(0)),
            (None, Some(first)) => shifted(first, offset.min(0)),
            (None, None) => None,
        };
        older.lines.truncate(offset.max(0) as usize);
        self.lines.splice(0..0, older.lines);
    }

    /// Where the hunk's old text starts, at or after line `from`: the line, and the byte within it.
    fn find(&self, hunk: &Hunk, from: usize) -> Option<(usize, usize)> {
        let (first, last) = (*hunk.old.first()?, hunk.old.len() - 1);
        let matches = |window: &[Line]| {
            if hunk.is_whole_lines {
                return window
                    .iter()
                    .zip(&hunk.old)
                    .all(|(line, old)| line.text.trim_end() == old.trim_end())
                    .then_some(0);
            }
            if last == 0 {
                return plain::find(&window[0].text, first);
            }
            let is_match = window[1..last].iter().zip(&hunk.old[1..]).all(|(line, old)| line.text == *old)
                && window[0].text.ends_with(first)
                && window[last].text.starts_with(hunk.old[last]);
            is_match.then(|| window[0].text.len() - first.len())
        };
        self.lines
            .windows(hunk.old.len())
            .enumerate()
            .skip(from)
            .find_map(|(line, window)| Some((line, matches(window)?)))
    }

    /// Forgets the lines at either end that may be among those that an edit took.
    fn trim_ends(&mut self, taken: &[Cow<str>]) {
        const MOST_COMPARED: usize = 200;
        let is_taken = |line: &&Line| taken.iter().take(MOST_COMPARED).any(|text| *text == line.text);
        let at_end = self.lines.iter().rev().take_while(is_taken).count();
        self.lines.truncate(self.lines.len() - at_end);
        self.is_last &= at_end == 0;
        let at_start = self.lines.iter().take_while(is_taken).count();
        self.lines.drain(..at_start);
        self.first = self.first.map(|first| first.saturating_add(at_start as u32));
    }

    fn replace(&mut self, hunk: &Hunk<'t>, (line, byte): (usize, usize), source: PartId, gone: &mut Vec<Cow<'t, str>>) {
        let old = line..line + hunk.old.len();
        let mut new = Stretch::new(&hunk.new, None, source, false).lines;
        if !hunk.is_whole_lines {
            let before = &self.lines[line].text[..byte];
            let matched = if hunk.old.len() == 1 { byte } else { 0 } + hunk.old[hunk.old.len() - 1].len();
            let after = &self.lines[old.end - 1].text[matched..];
            if let (Some(first), false) = (new.first_mut(), before.is_empty()) {
                first.text = Cow::Owned([before, &first.text].concat());
            }
            if let (Some(last), false) = (new.last_mut(), after.is_empty()) {
                last.text = Cow::Owned(match hunk.old[..] {
                    [only] if hunk.is_everywhere && hunk.new.len() == 1 => {
                        [&last.text, &*after.replace(only, hunk.new[0])].concat()
                    }
                    _ => [&last.text, after].concat(),
                });
            }
        }
        let reads = self.lines[line].reads;
        new.iter_mut().for_each(|line| line.reads = reads);
        gone.extend(self.lines.splice(old, new).map(|line| line.text));
    }
}

impl<'t> FileText<'t> {
    pub fn whole(mut stretch: Stretch<'t>) -> FileText<'t> {
        (stretch.first, stretch.is_last) = (Some(1), true);
        FileText { stretches: vec![stretch] }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.iter().all(|stretch| stretch.lines.is_empty())
    }

    /// Takes in a read. False if it differs from what was known, of which only what lies well apart from it then stays.
    #[inline(never)]
    pub fn learn(&mut self, mut read: Stretch<'t>) -> bool {
        let is_whole = read.first == Some(1) && read.is_last;
        let differs = |known: &Stretch| known.offset_of(&read).is_some_and(|offset| !known.agrees(&read, offset));
        let agrees = !self.stretches.iter().any(differs);
        if !agrees && !is_whole {
            self.make_way_for(&read);
        }
        let (mut apart, mut place) = (Vec::new(), None);
        for known in std::mem::take(&mut self.stretches) {
            match known.offset_of(&read) {
                Some(offset) if known.agrees(&read, offset) => {
                    read.absorb(known, offset);
                    place = place.or(Some(apart.len()));
                }
                None if !is_whole => apart.push(known),
                _ => {}
            }
        }
        // What it took in may reach into a stretch that it did not touch by itself.
        while let Some(joined) = place
            && let Some((at, offset)) = apart.iter().enumerate().find_map(|(at, known)| {
                Some((at, known.offset_of(&read).filter(|&offset| known.agrees(&read, offset))?))
            })
        {
            read.absorb(apart.remove(at), offset);
            place = Some(joined.min(at));
        }
        let order = |known: &Stretch| Some(known.first?.cmp(&read.first?));
        let is_later =
            |known: &Stretch| order(known) == Some(Ordering::Greater) || known.is_last || read.first == Some(1);
        let latest = apart.iter().position(is_later).unwrap_or(apart.len());
        let earliest = apart.iter().rposition(|known| order(known) == Some(Ordering::Less)).map_or(0, |at| at + 1);
        let place = place.unwrap_or(latest).min(latest).max(earliest);
        apart.insert(place, read);
        self.stretches = apart;
        self.shed();
        agrees
    }

    /// Cuts out the lines that a differing read covers, by their numbers or by those that it has too.
    #[inline(never)]
    fn make_way_for(&mut self, read: &Stretch) {
        let got: FxHashSet<_> =
            read.lines.iter().map(|line| line.text.trim()).filter(|line| line.len() >= PLACING_LINE).collect();
        let mut rest = Vec::new();
        for mut known in std::mem::take(&mut self.stretches) {
            let is_got = |line: &Line| got.contains(line.text.trim());
            let by_lines = known
                .lines
                .iter()
                .position(is_got)
                .zip(known.lines.iter().rposition(is_got))
                .map(|(first, last)| first..last + 1);
            let by_numbers = known
                .offset_of(read)
                .map(|offset| offset.max(0) as usize..(offset + read.lines.len() as isize).max(0) as usize);
            // The same line may also stand far away, so a match that is much longer than the read is no guide.
            if let Some(covered) = by_lines.filter(|covered| covered.len() <= 2 * read.lines.len()).or(by_numbers) {
                let after = known.lines.split_off(covered.end.min(known.lines.len()));
                known.lines.truncate(covered.start);
                rest.push(Stretch { first: None, is_last: false, ..known });
                rest.push(Stretch { first: None, lines: after, is_last: true });
            } else {
                rest.push(known);
            }
        }
        rest.retain(|stretch| !stretch.lines.is_empty());
        self.stretches = rest;
    }

    /// Applies a hunk, and adds the lines that it removed to `gone`.
    #[inline(never)]
    pub fn edit(&mut self, hunk: &Hunk<'t>, source: PartId, gone: &mut Vec<Cow<'t, str>>) {
        let growth = hunk.new.len() as i64 - hunk.old.len() as i64;
        let mut places =
            self.stretches.iter().enumerate().filter_map(|(index, stretch)| Some((index, stretch.find(hunk, 0)?)));
        let Some((index, place)) = places.next() else { return self.edit_unseen(hunk, source, gone) };
        let is_repeated = places.next().is_some() || self.stretches[index].find(hunk, place.0 + 1).is_some();
        if hunk.is_everywhere {
            for stretch in &mut self.stretches {
                let mut from = 0;
                while let Some(place) = stretch.find(hunk, from) {
                    stretch.replace(hunk, place, source, gone);
                    from = place.0 + hunk.new.len();
                }
            }
            if growth != 0 {
                self.forget_numbers();
            }
        } else if is_repeated {
            // The call does not show which place was meant.
            self.edit_unseen(hunk, source, gone);
        } else {
            let gone_before = gone.len();
            self.stretches[index].replace(hunk, place, source, gone);
            let is_placed = self.stretches[index].first.is_some();
            // Stretches with no numbers may overlap in lines that are too short to show it.
            for (other, stretch) in self.stretches.iter_mut().enumerate() {
                if other != index && !(is_placed && stretch.first.is_some()) {
                    stretch.trim_ends(&gone[gone_before..]);
                }
            }
            for later in &mut self.stretches[index + 1..] {
                later.first = later.first.and_then(|first| u32::try_from(i64::from(first) + growth).ok());
            }
            if !is_placed && growth != 0 {
                self.forget_numbers();
            }
            self.stretches.retain(|stretch| !stretch.lines.is_empty());
        }
    }

    /// The old text is not within one known stretch. Whatever known line may be part of it goes.
    fn edit_unseen(&mut self, hunk: &Hunk<'t>, source: PartId, gone: &mut Vec<Cow<'t, str>>) {
        let old: FxHashSet<_> = hunk.old.iter().map(|line| line.trim()).collect();
        let ends = [hunk.old.first(), hunk.old.last()].map(|end| end.map_or("", |end| end.trim()));
        let is_hit = |line: &Line| {
            let text = line.text.trim();
            let is_within = |end: &&str| {
                !hunk.is_whole_lines && (end.len() >= PLACING_LINE || hunk.old.len() == 1) && plain::contains(text, end)
            };
            let is_telling = text.len() >= PLACING_LINE || !text.is_empty() && hunk.old.len() <= 3;
            is_telling && old.contains(text) || ends.iter().any(is_within)
        };
        let (mut rest, mut place) = (Vec::new(), None);
        for stretch in std::mem::take(&mut self.stretches) {
            let mut open = Stretch { lines: Vec::new(), ..stretch };
            let mut hits: Vec<_> = stretch.lines.iter().map(is_hit).collect();
            // A short line goes with the hit beside it, or if the old text may run on from it into what is not known.
            let count = hits.len();
            for (step, at) in (0..count).chain((0..count).rev()).enumerate() {
                let neighbour = if step < count { at.wrapping_sub(1) } else { at + 1 };
                if hits.get(neighbour) == Some(&false) {
                    continue;
                }
                let text = stretch.lines[at].text.trim();
                let is_cut_into = !hunk.is_whole_lines
                    && (!ends[0].is_empty() && text.ends_with(ends[0])
                        || !ends[1].is_empty() && text.starts_with(ends[1]));
                hits[at] |= old.contains(text) || is_cut_into;
            }
            for (line, is_hit) in stretch.lines.into_iter().zip(hits) {
                if is_hit {
                    let next = Stretch { first: None, lines: Vec::new(), is_last: std::mem::take(&mut open.is_last) };
                    rest.push(std::mem::replace(&mut open, next));
                    rest.retain(|stretch: &Stretch| !stretch.lines.is_empty());
                    place = place.or(Some(rest.len()));
                } else {
                    open.lines.push(line);
                }
            }
            rest.extend((!open.lines.is_empty()).then_some(open));
        }
        gone.extend(hunk.old.iter().map(|line| Cow::Borrowed(*line)));
        // The ends of a replacement may be parts of lines.
        let whole_lines = if hunk.is_whole_lines {
            &hunk.new[..]
        } else {
            hunk.new.get(1..hunk.new.len().saturating_sub(1)).unwrap_or(&[])
        };
        if !whole_lines.is_empty() {
            rest.insert(place.unwrap_or(rest.len()), Stretch::new(whole_lines, None, source, false));
        }
        self.stretches = rest;
        self.forget_numbers();
        self.stretches.iter_mut().for_each(|stretch| stretch.is_last = false);
        self.shed();
    }

    pub fn forget_numbers(&mut self) {
        self.stretches.iter_mut().filter(|stretch| stretch.first != Some(1)).for_each(|stretch| stretch.first = None);
    }

    fn shed(&mut self) {
        if self.stretches.len() > MOST_STRETCHES {
            let newest = |stretch: &Stretch| stretch.lines.first().map_or(0, |line| line.source.entry);
            let mut ages: Vec<_> = self.stretches.iter().map(newest).collect();
            order::sort_numbers(&mut ages);
            let oldest_kept = ages[ages.len() - MOST_STRETCHES / 2];
            self.stretches.retain(|stretch| newest(stretch) >= oldest_kept);
            self.stretches.truncate(MOST_STRETCHES);
        }
    }
}
