//! Reflection, the node codec and snapshots.

mod codec;
mod content;
mod damage;
mod lang;
mod large;
mod random;
mod reflection;
mod round_trips;
mod schemas;
