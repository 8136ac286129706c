//! What each class adds to the record of its superclass.
//!
//! State bits are packed four attributes to a byte, and a subclass first uses up its superclass's last byte.

use crate::analysis::{Policy, Schedule};
use crate::model::{ClassId, Classes, ComponentId, Content};
use crate::syntax::grammar::Count;

const SLOTS_PER_BYTE: usize = 4;

#[derive(Default)]
pub struct Record {
    /// In the order in which they lie.
    pub fields: Vec<Field>,
    /// The class, this or one above it, whose record has the node's index in a list.
    pub index_in: Option<ClassId>,
    /// The same for its modification counts.
    pub counts_in: Option<ClassId>,
    /// Whether a node of this concrete class can have a counting node above it.
    pub is_below_count: bool,
    pub state_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// In a grammar with regions, every record has it after the header.
    Region,
    Index,
    Counts,
    Component(ComponentId),
    /// A byte of state bits.
    States(usize),
    /// A unit's number in a fixed point.
    Member(usize),
    /// In a grammar with regions, what a unit has read.
    Reads(usize),
    Value(usize),
}

impl Field {
    /// These come last in a record.
    pub fn is_cache(self) -> bool {
        matches!(self, Self::States(_) | Self::Member(_) | Self::Reads(_) | Self::Value(_))
    }
}

/// Where a unit that is cached in the node has its state. Its value is in its host's record.
#[derive(Clone, Copy)]
pub struct Slot {
    pub state_in: ClassId,
    pub byte: usize,
    pub shift: u8,
    /// It also has room for its number in a fixed point.
    pub has_member: bool,
}

pub(super) fn lay_out(classes: &Classes, schedule: &Schedule) -> (Vec<Record>, Vec<Option<Slot>>) {
    let mut records: Vec<Record> = classes.ids().map(|_| Record::default()).collect();
    for (id, component) in classes.components().iter().enumerate() {
        records[component.owner.0]
            .fields
            .extend(component.is_stored.then_some(Field::Component(ComponentId(id))));
        if let Content::Children(Count::List, element) = component.content {
            classes.with_record(element).for_each(|class| records[class.0].index_in = Some(class));
        }
    }
    let counted: Vec<ClassId> = classes.ids().filter(|&class| classes[class].is_counted).collect();
    let mut above: Vec<ClassId> = counted.iter().flat_map(|&class| classes.concrete(class)).collect();
    for class in counted.into_iter().flat_map(|class| classes.with_record(class)) {
        records[class.0].counts_in = Some(class);
    }
    while let Some(host) = above.pop() {
        let children = classes.children(host).flat_map(|(.., child)| classes.concrete(child));
        above.extend(children.filter(|child| !std::mem::replace(&mut records[child.0].is_below_count, true)));
    }
    let mut cached = vec![Vec::new(); records.len()];
    for (id, unit) in
        schedule.units.iter().enumerate().filter(|&(id, _)| schedule.policies[id] == Policy::Inline)
    {
        cached[unit.host.0].push(id);
    }

    let mut slots = vec![None; schedule.units.len()];
    // By class, the last state byte in its record, and how many attributes use it.
    let mut last_bytes = Vec::with_capacity(records.len());
    for class in classes.ids() {
        let base = classes[class].base;
        let (index_in, counts_in) =
            base.map_or((None, None), |base| (records[base.0].index_in, records[base.0].counts_in));
        let (mut state_in, mut byte, mut used) =
            base.map_or((class, 0, SLOTS_PER_BYTE), |base| last_bytes[base.0]);
        let record = &mut records[class.0];
        (record.index_in, record.counts_in) = (index_in.or(record.index_in), counts_in.or(record.counts_in));
        for &unit in &cached[class.0] {
            if used == SLOTS_PER_BYTE {
                (state_in, byte, used) = (class, record.state_bytes, 0);
                record.state_bytes += 1;
            }
            slots[unit] =
                Some(Slot { state_in, byte, shift: 2 * used as u8, has_member: schedule.is_iterated[unit] });
            used += 1;
        }
        last_bytes.push((state_in, byte, used));
        let region_in = classes.has_regions.then_some(Classes::TOP);
        let own =
            [(region_in, Field::Region), (record.index_in, Field::Index), (record.counts_in, Field::Counts)];
        record.fields.splice(
            ..0,
            own.into_iter().filter(|&(holder, _)| holder == Some(class)).map(|(_, field)| field),
        );
        record.fields.extend((0..record.state_bytes).map(Field::States));
        let units = cached[class.0].iter().copied();
        record.fields.extend(
            units
                .clone()
                .filter(|&unit| schedule.is_iterated[unit])
                .map(Field::Member)
                .chain(units.clone().filter(|_| classes.has_regions).map(Field::Reads))
                .chain(units.map(Field::Value)),
        );
    }
    (records, slots)
}

/// The concrete classes, in runs that have one layout.
pub(super) fn alike(classes: &Classes, records: &[Record]) -> Vec<Vec<ClassId>> {
    let adds_fields = |&class: &ClassId| !records[class.0].fields.is_empty();
    let layout = |class: ClassId| (classes.bases(class).find(adds_fields), &classes[class].components);
    let concrete: Vec<ClassId> = classes.concrete(Classes::TOP).collect();
    concrete.chunk_by(|&one, &next| layout(one) == layout(next)).map(<[_]>::to_vec).collect()
}
