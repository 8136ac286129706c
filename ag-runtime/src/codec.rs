//! Takes one node apart into its components, and builds one from them.
//!
//! Invariant: a [`Blank`] is a filler until all its components are written, so a node that is refused
//! half way is never read.
#![allow(unsafe_code)]

use std::ptr::with_exposed_provenance_mut as pointer;

use crate::edit::Edit;
use crate::error::TreeError;
use crate::eval::rewrite::final_form;
use crate::reflect;
use crate::schema::{ClassInfo, Kind};
use crate::token::Datum;
use crate::tree::arena::drop_tokens;
use crate::tree::handle::{AnyId, New};
use crate::tree::holder::Holder;
use crate::tree::navigate::Node;
use crate::tree::node::{Grammar, Header, Link, Raw, down};
use crate::tree::{Core, Tree};

/// One node, without what is below it. `Child` is `&ASTNode` when encoding, and `New<ASTNode>` when decoding.
#[derive(Debug, PartialEq, Eq)]
pub struct NodeData<Child> {
    /// The name of its class.
    pub class: String,
    /// Its components in order, each with its name.
    pub parts: Vec<(String, Part<Child>)>,
}

/// The value of one component.
#[derive(Debug, PartialEq, Eq)]
pub enum Part<Child> {
    /// One child, at most one, or any number, as the component has it.
    Children(Vec<Child>),
    /// A token. The references in it are ids.
    Token(Datum),
}

/// Why data does not make a node.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CodecError {
    /// The grammar has no concrete class of this name.
    #[error("the grammar has no concrete class `{0}`")]
    Class(String),
    /// The parts are not the class's components.
    #[error("a `{class}` has the components {expected:?}, in that order")]
    Parts { class: &'static str, expected: Vec<&'static str> },
    /// A datum is not a value of the token's type.
    #[error("the value for `{class}.{token}` is not a `{ty}`")]
    Token { class: &'static str, token: &'static str, ty: &'static str },
    /// A child does not fit, or a token's type is not a [`Token`](crate::Token).
    #[error(transparent)]
    Tree(#[from] TreeError),
}

impl<G: Grammar> Node<G> {
    /// The component whose accessor has this name. It is an error if it is a token that is not a
    /// [`Token`](crate::Token).
    pub fn component(&self, name: &str) -> Option<Result<Part<&G>, TreeError>> {
        self.part(name, final_form)
    }

    fn part<'t>(
        &'t self,
        name: &str,
        form: impl Fn(&'t Raw) -> &'t Raw,
    ) -> Option<Result<Part<&'t G>, TreeError>> {
        self.0.note_content();
        if let Some(holder) = Holder::all(&self.0).find(|holder| holder.component.field.name == name) {
            return Some(Ok(Part::Children(holder.children().map(form).map(down).collect())));
        }
        let token = self.0.info().tokens.iter().find(|token| token.field.name == name)?;
        Some(self.0.try_datum(token).map(Part::Token))
    }

    /// This node's class and components, as built. Cached values and modification counts are no part of it.
    pub fn encode(&self) -> Result<NodeData<&G>, TreeError> {
        let part =
            |name: &str| Ok((name.to_owned(), self.part(name, |child| child).expect("the class has it")?));
        let parts = self.class_of().components().into_iter().map(|component| part(component.name));
        Ok(NodeData { class: self.class_name().to_owned(), parts: parts.collect::<Result<_, TreeError>>()? })
    }
}

impl<G: Grammar> Tree<G> {
    /// Builds the node that `data` describes. If that is refused, the children are dropped.
    pub fn decode(
        &mut self,
        NodeData { class: name, parts }: NodeData<New<G>>,
    ) -> Result<New<G>, CodecError> {
        let class = reflect::Class::<G>::named(&name).and_then(|class| Some((class, class.info().number?)));
        let (class, number) = class.ok_or(CodecError::Class(name))?;
        let components = class.components();
        let fits = |(component, (name, part)): (&reflect::Component<G>, &(String, Part<_>))| {
            component.name == name
                && matches!(component.content, reflect::Content::Token(_)) == matches!(part, Part::Token(_))
        };
        if parts.len() != components.len() || !components.iter().zip(&parts).all(fits) {
            return Err(CodecError::Parts {
                class: class.name(),
                expected: components.iter().map(|it| it.name).collect(),
            });
        }
        let (mut counts, mut children, mut tokens) = (Vec::new(), Vec::new(), Vec::new());
        for (_, part) in parts {
            match part {
                Part::Children(nodes) => {
                    counts.push(nodes.len());
                    children.extend(nodes);
                }
                Part::Token(datum) => tokens.push(datum),
            }
        }
        let edit = self.edit();
        let children = edit.check_all(children)?;
        Ok(New::own(AnyId::of(Blank::new(edit, number).finish(&counts, &children, tokens)?)))
    }
}

/// The record of a node that is still to be written.
pub(crate) struct Blank<'t> {
    core: &'t Core,
    address: usize,
    class: u16,
}

impl<'t> Blank<'t> {
    pub fn new(Edit { core, local }: Edit<'t>, class: u16) -> Self {
        Self { core, address: local.arena.record(class, core.schema.class(class).layout, core), class }
    }

    /// The id that the node will have, for references to it.
    #[cfg(feature = "snapshot")]
    pub fn id(&self) -> AnyId {
        self.core.expose(AnyId::at(self.core, self.address, self.class))
    }

    /// `children` are distinct parentless nodes of this tree. `counts` says how many of them each child
    /// component gets, and there is a datum for each token.
    pub fn finish(
        self,
        counts: &[usize],
        children: &[&'t Raw],
        tokens: Vec<Datum>,
    ) -> Result<&'t Raw, CodecError> {
        const HEADER: usize = size_of::<Header>();
        let (schema, address) = (self.core.schema, self.address);
        let info: &'static ClassInfo = schema.class(self.class);
        assert!(counts.len() == info.children.len() && tokens.len() == info.tokens.len());
        let mut rest = children;
        let by_component: Vec<&[&Raw]> =
            counts.iter().map(|&count| rest.split_off(..count).expect("they add up")).collect();
        for (component, children) in info.children.iter().zip(&by_component) {
            schema.check_fit(info, component, children)?;
        }
        // SAFETY: the record is this blank's. Zeros are empty caches, lists and options.
        unsafe { pointer::<u8>(address + HEADER).write_bytes(0, info.layout.size() - HEADER) };
        for (done, (token, datum)) in info.tokens.iter().zip(tokens).enumerate() {
            // SAFETY: the operation is that of the token's type, and the field is empty.
            let is_written = token
                .ops
                .codec
                .map(|codec| unsafe { (codec.write)(pointer(address + token.field.offset), datum) });
            if is_written != Some(true) {
                // SAFETY: these have been written, and a filler's tokens are not dropped again.
                unsafe { drop_tokens(address, &info.tokens[..done]) };
                let misfit = CodecError::Token { class: info.name, token: token.field.name, ty: token.ty };
                return Err(is_written.map_or_else(
                    || TreeError::unsupported(info, token, "ag_runtime::Token").into(),
                    |_| misfit,
                ));
            }
        }
        // SAFETY: the tokens are written, and the children follow, which have passed the checks.
        unsafe {
            pointer::<Header>(address).write(Header { class: self.class, place: 0, parent: Link::NONE });
            let host = Raw::at(address);
            for (component, children) in info.children.iter().zip(by_component) {
                Holder { host, component }.splice(0..usize::from(component.kind == Kind::Child), children);
            }
            Ok(host)
        }
    }
}
