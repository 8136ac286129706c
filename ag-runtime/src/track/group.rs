//! Values that share one record, so that the bulk of a region costs little to track.
//!
//! A call into a region gives its first few instances a record each. The later ones run in the frame of their
//! reader, and form a *group*, which depends on all that that frame has read. The word of each names the group's
//! *anchor*: a bundle that waits for the frame's own check, as the member of a cycle does. A group's values are dropped
//! when it is doubted. One that another region reads gets a record then, and is compared like any other.

use super::tape::Record;
use crate::cache::slot::Entry;
use crate::schema::Schema;

/// So many instances of a call into a region have a record of their own.
pub(super) const EXACT: u32 = 4;

const UNIT_BITS: u32 = 12;
/// The unit and the address follow, in three words.
const WIDE: u32 = (1 << UNIT_BITS) - 1;

/// The slots of a group. Most take one word: the unit, and the distance from the slot before.
#[derive(Default)]
pub(super) struct Slots {
    words: Vec<u32>,
    last: usize,
}

impl Slots {
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        let (unit, step) = (entry.unit.id as u32, entry.base.wrapping_sub(self.last) as isize >> 2);
        let word = (step as u32) << UNIT_BITS;
        if unit < WIDE && (word as i32 >> UNIT_BITS) as isize == step {
            self.words.push(word | unit);
        } else {
            self.push_wide(unit, entry.base as u64);
        }
        self.last = entry.base;
    }

    #[inline(never)]
    fn push_wide(&mut self, unit: u32, base: u64) {
        self.words.extend([WIDE, unit, base as u32, (base >> 32) as u32]);
    }

    pub fn finish(&mut self) -> Box<Group> {
        let group = Box::new(Group(self.words[..].into()));
        self.words.clear();
        self.last = 0;
        group
    }
}

/// Its anchor owns it.
pub(super) struct Group(Box<[u32]>);

impl Group {
    /// About how many slots it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The slots that are still in the group of `anchor`, if `matters` accepts them, which reads no slot.
    pub fn members(
        &self,
        anchor: Record,
        schema: &Schema,
        matters: impl Fn(&Entry) -> bool,
    ) -> impl Iterator<Item = Entry> {
        self.entries(schema).filter(move |it| matters(it) && it.word().get() == anchor.item())
    }

    /// Its slots, with those that have since got a record. They exist for as long as the anchor is valid.
    pub fn entries(&self, schema: &Schema) -> impl Iterator<Item = Entry> {
        let (mut words, mut base) = (self.0.iter().copied(), 0_usize);
        std::iter::from_fn(move || {
            let word = words.next()?;
            let mut unit = word & WIDE;
            if unit == WIDE {
                unit = words.next()?;
                base = (u64::from(words.next()?) | u64::from(words.next()?) << 32) as usize;
            } else {
                base = base.wrapping_add_signed(((word as i32 >> UNIT_BITS) as isize) << 2);
            }
            Some(Entry { base, unit: schema.units[unit as usize].0 })
        })
    }
}
