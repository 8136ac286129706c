//! Typed trees whose attributes are computed on demand.
//!
//! A crate declares its tree with [`grammar!`], states attributes with [`aspect!`], and calls
//! `ag_codegen::build()` from its build script. It then builds a [`Tree`] and reads attributes as
//! methods of the nodes. This crate sees a grammar only as static tables.
#![allow(missing_docs, reason = "the lint cannot tell that most items are public only to generated code")]

mod attribute;
mod cache;
mod codec;
mod concurrent;
mod edit;
mod error;
mod eval;
mod parse;
pub mod reflect;
mod schema;
#[cfg(feature = "snapshot")]
mod snapshot;
mod symbol;
mod sync;
mod text;
mod token;
mod track;
mod tree;
mod value;

pub use ag_macros::{Value, aspect, grammar};

pub use crate::concurrent::Context;
pub use crate::concurrent::control::Cancel;
pub use crate::edit::copy::IdMap;
pub use crate::edit::list::ListMut;
pub use crate::edit::plan::Plan;
pub use crate::error::{EvalError, Instance, TreeError};
pub use crate::eval::Limits;
pub use crate::parse::Lexeme;
#[cfg(feature = "snapshot")]
pub use crate::snapshot::{Snapshot, SnapshotError};
pub use crate::symbol::Symbol;
pub use crate::text::Spanned;
pub use crate::text::diagnostic::Diagnostic;
pub use crate::text::source::{Position, Source};
pub use crate::text::span::Span;
pub use crate::token::{Datum, Token};
pub use crate::track::Reuse;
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
    pub use std::alloc::Layout;

    pub use ag_parser::{Lexicon, Machine, Op, Place, Program, Role, Step};
    pub use smol_str::SmolStr;

    pub use crate::attribute::parameters::{ByNode, ByRef, ByText, Pair};
    pub use crate::attribute::results::{ByValue, Lent};
    pub use crate::attribute::types::{Interchangeable, Probe, Shared, Types, equality};
    pub use crate::attribute::unit::{Any, Declared, Known, Unit};
    pub use crate::attribute::{
        Args, Declares, Delivered, IfNode, Kept, NotNode, Out, Typed, Woven, Yield, is_woven,
    };
    pub use crate::concurrent::team::Misses;
    pub use crate::edit::counts::counts;
    pub use crate::edit::field::{Field, refuse_nta};
    pub use crate::eval::add::{Adder, AsItIs, Item};
    pub use crate::eval::climb::{Edge, Route, climb, no_equation};
    pub use crate::eval::collect::{Record as Contributor, Survey, Targets, gather, root_above, topmost};
    pub use crate::eval::higher::{Grown, Nodes};
    pub use crate::eval::regional::{Merge, Parts as CollectionParts, Stretch, Unmergeable};
    pub use crate::eval::rewrite::Rewrites;
    pub use crate::eval::stack::is_calm;
    pub use crate::eval::steps::Steps;
    pub use crate::eval::walk::{Ntas, Walk};
    pub use crate::parse::pieces::{Parts as NodeParts, only};
    pub use crate::parse::{
        Action, Building, KindInfo, Parsed, Syntax, recovering as parse_recovering,
        strictly as parse_strictly,
    };
    pub use crate::schema::{
        Bits, ClassInfo, ComponentInfo, FieldInfo, Kind, Label, NtaInfo, Record, Room, Schema, TokenInfo,
        TypeInfo, largest, record,
    };
    #[cfg(ag_loom)]
    pub use crate::sync::model::start as start_model;
    pub use crate::token::{Lacks, Ops, Reference, TokenOps, drop_glue};
    pub use crate::track::region::note_component;
    pub use crate::tree::component::{Child, Children, Component, Optional, Site, Token};
    pub use crate::tree::handle::{class_of, narrow};
    pub use crate::tree::node::{HEADER, Raw, case, down, host, index, raw, up};
    pub use crate::tree::order::document_order;
    pub use crate::tree::traverse::visit;
    pub use crate::value::{Check, Deep, Nested, Of, Parts, Plain, Unwritten};
    pub use crate::{
        __class as class, __specialise_all as specialise_all, __specialised as specialised,
        __token_ops as token_ops, __trusted as trusted,
    };
}
