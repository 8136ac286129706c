//! Subtrees frozen into bytes, which can be compared, stored, and materialised in any tree.
//!
//! # Format, version 1
//!
//! Through serde a snapshot is one byte string:
//!
//! | Bytes | Content |
//! |---|---|
//! | 4 | `agsn` |
//! | 4 | the format's version, little-endian |
//! | 32 | the SHA-256 of all that follows |
//! | 32 | the SHA-256 of the schema's description |
//! | 32 | the SHA-256 of the nodes without their source information |
//! | the rest | the nodes in preorder, as `Atom`s in postcard's encoding |
//!
//! A node is its class's number, the length of each option and list, and its tokens. The description lists
//! the concrete classes by name, each with its components, and its numbers follow that order. So the order
//! of the grammar's files, its attributes and its layout in memory make no difference.

mod atoms;
mod freeze;
mod materialize;
mod sources;

use std::fmt::{self, Write};
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

use crate::codec::CodecError;
use crate::error::TreeError;
use crate::schema::{FieldInfo, Kind, Schema};

const MAGIC: &[u8] = b"agsn";
const VERSION: u32 = 1;
const CHECKSUM: Range<usize> = 8..40;
const SCHEMA: Range<usize> = 40..72;
const MEANING: Range<usize> = 72..104;

/// A frozen subtree. Two are equal if their subtrees had the same content, references included.
///
/// [`Node::freeze`](crate::Node::freeze) makes one, and [`Tree::materialize`](crate::Tree::materialize) a
/// subtree from it. It holds no cached value and no modification count.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Snapshot(Vec<u8>);

/// Why a snapshot could not be made, read or materialised.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The bytes do not begin as a snapshot does.
    #[error("these bytes are not a snapshot")]
    NotASnapshot,
    /// It was written in a format that this version of ag does not know.
    #[error("the snapshot has format version {0}, and this program reads version {VERSION}")]
    Version(u32),
    /// The checksum or the structure is wrong.
    #[error("the snapshot is truncated or damaged")]
    Damaged,
    /// It was made with other classes or components.
    #[error("the snapshot was made with another grammar")]
    Schema,
    /// Its root is not of the class that was asked for.
    #[error("the snapshot holds a {found}, which is not a {expected}")]
    Root { found: &'static str, expected: &'static str },
    /// A reference leads out of the subtree, and the caller has no symbol for its target.
    #[error("the reference in `{token}` of {node} leads out of the subtree, to a node without a symbol")]
    Unnamed { node: Box<str>, token: &'static str },
    /// The caller has no node for a symbol.
    #[error("the symbol {0:?} names no node")]
    Unresolved(String),
    /// A token's value nests deeper than a snapshot allows.
    #[error("a token's value nests more than {} deep", atoms::MOST_NESTING)]
    TooDeep,
    /// A node could not be encoded or decoded.
    #[error(transparent)]
    Codec(#[from] CodecError),
}

impl From<TreeError> for SnapshotError {
    fn from(error: TreeError) -> Self {
        Self::Codec(error.into())
    }
}

impl Snapshot {
    fn new(schema: &Schema, meaning: &[u8], nodes: &[u8]) -> Self {
        let rest = [&schema_hash(schema)[..], &Sha256::digest(meaning), nodes].concat();
        Self([MAGIC, &VERSION.to_le_bytes(), &Sha256::digest(&rest), &rest].concat())
    }

    /// Reads what [`as_bytes`](Self::as_bytes) gave, and checks that it is whole.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, SnapshotError> {
        let bytes = bytes.into();
        if !bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
            return Err(SnapshotError::NotASnapshot);
        }
        let version = bytes.get(MAGIC.len()..).and_then(<[u8]>::first_chunk).ok_or(SnapshotError::Damaged)?;
        match u32::from_le_bytes(*version) {
            VERSION
                if bytes.len() > MEANING.end
                    && bytes[CHECKSUM] == Sha256::digest(&bytes[CHECKSUM.end..])[..] =>
            {
                Ok(Self(bytes))
            }
            VERSION => Err(SnapshotError::Damaged),
            other => Err(SnapshotError::Version(other)),
        }
    }

    /// The snapshot as it is stored.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The SHA-256 of the classes and components of its grammar.
    pub fn schema_hash(&self) -> &[u8] {
        &self.0[SCHEMA]
    }

    /// Whether the subtrees had the same content apart from the components marked `@source`.
    pub fn same_meaning(&self, other: &Self) -> bool {
        self.0[SCHEMA.start..MEANING.end] == other.0[SCHEMA.start..MEANING.end]
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({} bytes, {:02x?})", self.0.len(), &self.0[CHECKSUM][..4])
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_bytes::serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(serde_bytes::deserialize::<Vec<u8>, D>(deserializer)?).map_err(de::Error::custom)
    }
}

/// The numbers of the concrete classes, in the order of their names.
fn classes_by_name(schema: &Schema) -> Vec<u16> {
    let mut numbers: Vec<u16> = schema.members(0).collect();
    numbers.sort_by_key(|&number| schema.class(number).name);
    numbers
}

fn schema_hash(schema: &Schema) -> [u8; 32] {
    let mut text = String::new();
    for number in classes_by_name(schema) {
        let mut types: Vec<&str> = schema
            .types
            .iter()
            .filter(|ty| ty.contains(number) && !ty.is_interface)
            .map(|ty| ty.name)
            .collect();
        types.sort_unstable();
        let (class, mut fields) = (schema.class(number), Vec::<(&FieldInfo, &str, &str)>::new());
        fields.extend(class.tokens.iter().map(|token| (&token.field, "token", token.ty)));
        fields.extend(class.children.iter().map(|component| {
            let kind = match component.kind {
                Kind::Child => "child",
                Kind::Optional => "optional",
                Kind::List => "list",
            };
            (&component.field, kind, schema.types[component.ty].name)
        }));
        fields.sort_by_key(|(field, ..)| field.position);
        _ = writeln!(text, "{} in {}", class.name, types.join(" "));
        for (field, kind, ty) in fields {
            _ = writeln!(text, " {} {kind} {ty}{}", field.name, if field.is_source { " source" } else { "" });
        }
    }
    Sha256::digest(text).into()
}
