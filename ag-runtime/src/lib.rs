//! Typed trees whose attributes are computed on demand.
//!
//! A crate declares its tree with [`grammar!`], states attributes with [`aspect!`], and calls
//! `ag_codegen::build()` from its build script. It then builds a [`Tree`] and reads attributes as
//! methods of the nodes. This crate sees a grammar only as static tables.
#![allow(missing_docs, reason = "the lint cannot tell that most items are public only to generated code")]

mod attribute;
mod cache;
mod codec;
mod edit;
mod error;
mod eval;
pub mod reflect;
mod schema;
#[cfg(feature = "snapshot")]
mod snapshot;
mod symbol;
mod token;
mod tree;
mod value;

pub use ag_macros::{Value, aspect, grammar};

pub use crate::edit::copy::IdMap;
pub use crate::edit::list::ListMut;
pub use crate::error::{EvalError, Instance, TreeError};
pub use crate::eval::Limits;
pub use crate::eval::schedule::Attr;
#[cfg(feature = "snapshot")]
pub use crate::snapshot::{Snapshot, SnapshotError};
pub use crate::symbol::Symbol;
pub use crate::token::{Datum, Token};
pub use crate::tree::Tree;
pub use crate::tree::handle::{AnyId, Id, New};
pub use crate::tree::list::{List, ListId, ListIter};
pub use crate::tree::navigate::Node;
pub use crate::tree::node::{Class, Grammar, Is};
pub use crate::tree::traverse::{Descendants, Visit};
pub use crate::value::Value;

/// What generated code calls. It changes freely, and its macros trust their caller as `unsafe` does.
#[doc(hidden)]
pub mod __private {
    pub use rustc_hash::FxHasher;
    pub use smol_str::SmolStr;

    pub use crate::attribute::*;
    pub use crate::cache::recent::recent;
    pub use crate::cache::slot::{Cached, Inline, Slot, drop_glue, inline};
    pub use crate::cache::table::table;
    pub use crate::edit::counts::counts;
    pub use crate::edit::field::Field;
    pub use crate::eval::add::{Adder, AsItIs, Item};
    pub use crate::eval::climb::{Edge, Route, climb, no_equation};
    pub use crate::eval::collect::{Survey, Surveyed, Targets, Walk, root_above, topmost, walk};
    pub use crate::eval::schedule::{Step, attr, force};
    pub use crate::eval::stack::is_calm;
    pub use crate::eval::uncached::{direct, metered};
    pub use crate::reflect::{AttributeInfo, show, show_and_link};
    pub use crate::schema::{
        ClassInfo, ComponentInfo, FieldInfo, Kind, Label, Places, Schema, TokenInfo, TypeInfo, largest,
    };
    pub use crate::token::{Lacks, Ops, Reference, TokenOps};
    pub use crate::tree::component::{Child, Children, Component, Optional, Site, Token, address_of};
    pub use crate::tree::handle::{class_of, narrow};
    pub use crate::tree::node::{Header, Raw, down, host, index, owner, raw, up};
    pub use crate::tree::order::document_order;
    pub use crate::tree::traverse::visit;
    pub use crate::value::{Check, Deep, Nested, Of, Parts, Plain, Unwritten};
    pub use crate::{
        __class as class, __component as component, __construct as construct, __field as field,
        __token_ops as token_ops, __trusted as trusted,
    };
}
