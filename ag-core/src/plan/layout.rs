//! What each class adds to the record of its superclass.
//!
//! State bits are packed four attributes to a byte, and a subclass first uses up its superclass's last byte.

use crate::analysis::{Policy, Schedule};
use crate::model::{ClassId, Classes, ComponentId, Content};
use crate::syntax::ast::Count;

const SLOTS_PER_BYTE: usize = 4;

#[derive(Default)]
pub struct Record {
    pub components: Vec<ComponentId>,
    /// The class, this or one above it, whose record has the node's index in a list.
    pub index_in: Option<ClassId>,
    pub state_bytes: usize,
    /// The units whose values are kept here.
    pub slots: Vec<usize>,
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
        records[component.owner.0].components.push(ComponentId(id));
        if let Content::Children(Count::List, element) = component.content {
            records[element.0].index_in = Some(element);
        }
    }
    for (id, unit) in
        schedule.units.iter().enumerate().filter(|&(id, _)| schedule.policies[id] == Policy::Inline)
    {
        records[unit.host.0].slots.push(id);
    }

    let mut slots = vec![None; schedule.units.len()];
    // By class, the last state byte in its record, and how many attributes use it.
    let mut last_bytes = Vec::with_capacity(records.len());
    for class in classes.ids() {
        let base = classes[class].base;
        let inherited_index = base.and_then(|base| records[base.0].index_in);
        let (mut state_in, mut byte, mut used) =
            base.map_or((class, 0, SLOTS_PER_BYTE), |base| last_bytes[base.0]);
        let record = &mut records[class.0];
        record.index_in = inherited_index.or(record.index_in);
        for &unit in &record.slots {
            if used == SLOTS_PER_BYTE {
                (state_in, byte, used) = (class, record.state_bytes, 0);
                record.state_bytes += 1;
            }
            slots[unit] =
                Some(Slot { state_in, byte, shift: 2 * used as u8, has_member: schedule.is_iterated[unit] });
            used += 1;
        }
        last_bytes.push((state_in, byte, used));
    }
    (records, slots)
}
