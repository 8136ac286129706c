//! Decides which component of a node each value is for, and checks that they all get what they need.
//!
//! A value without a name goes to the first component that it fits and that has room. A list has room until a
//! repetition has filled it, and after that only if no other has.

use std::collections::BTreeSet;

use ag_parser::Place;

use super::Input;
use super::yields::{Amount, Yield};
use crate::diagnostic::Diagnostic;
use crate::model::{ClassId, Classes, ComponentId, Content, TokenType};
use crate::names;
use crate::source::Span;
use crate::syntax::grammar::{Count, Name};

pub(super) struct Filling<'f> {
    classes: &'f Classes,
    class: ClassId,
    slots: Vec<Slot>,
    /// By slot, what it has been given on the way to here.
    pub amounts: Vec<Amount>,
    /// The slot of each value so far.
    pub order: Vec<usize>,
    /// The values will come in the order of their components.
    pub is_in_order: bool,
    /// How many repetitions the next value is in.
    pub repetitions: usize,
    /// Where a value has gone by order that another slot would have taken too.
    guesses: Vec<(Span, usize, usize)>,
    /// No punctuation has come since a repetition.
    pub is_after_loop: bool,
    /// The place of a repetition that has matched whenever the node is built.
    pub deciding: Option<Span>,
    has_failed: bool,
}

struct Slot {
    component: ComponentId,
    /// It can do with so many values.
    needs: Amount,
    is_named: bool,
    conversions: BTreeSet<u16>,
}

impl<'f> Filling<'f> {
    pub fn new(class: ClassId, classes: &'f Classes) -> Self {
        let parameters = classes[class].components.iter().filter(|&&it| !classes[it].marks.is_field);
        let slots = Vec::from_iter(parameters.map(|&component| {
            let (least, most) = match &classes[component].content {
                Content::Children(Count::One, _) => (1, 1),
                Content::Children(Count::Optional, _) => (0, 1),
                Content::Children(Count::List, _) => (0, u32::MAX),
                Content::Token(ty) => match ty {
                    TokenType::Reference(_) | TokenType::Map(_) | TokenType::SortedMap(_) => (0, 0),
                    _ if ty.holds_nodes() => (0, 0),
                    TokenType::Optional(_) | TokenType::Primitive("bool") => (0, 1),
                    _ if ty.is_bytes() => (0, 1),
                    _ if ty.element().is_some() => (0, u32::MAX),
                    _ => (1, 1),
                },
            };
            Slot { component, needs: Amount { least, most }, is_named: false, conversions: BTreeSet::new() }
        }));
        let (amounts, order, guesses) = (vec![Amount::default(); slots.len()], Vec::new(), Vec::new());
        Self {
            classes,
            class,
            slots,
            amounts,
            order,
            is_in_order: true,
            repetitions: 0,
            guesses,
            is_after_loop: false,
            deciding: None,
            has_failed: false,
        }
    }

    /// The slot that a capture names, which then takes no value by order.
    pub fn named(&mut self, Name { text, span }: &Name) -> Result<usize, Diagnostic> {
        let names = Vec::from_iter(self.slots.iter().map(|slot| &self.classes[slot.component]));
        let slot = names.iter().position(|it| it.name == *text);
        let slot =
            slot.or_else(|| names.iter().position(|it| it.rust == names::method(text))).ok_or_else(|| {
                let message = format!(
                    "`{}` has no component `{text}` for a rule to fill",
                    self.classes[self.class].name
                );
                self.error(*span, message).suggest(text, names.iter().map(|it| &*it.name))
            })?;
        self.slots[slot].is_named = true;
        Ok(slot)
    }

    /// The error, unless there has been one that it could follow from.
    pub fn fail(&mut self, error: Diagnostic) -> Option<Diagnostic> {
        (!std::mem::replace(&mut self.has_failed, true)).then_some(error)
    }

    /// The only slot, if it is that of a token which always has one value.
    pub fn only_token(&self) -> Option<usize> {
        let is_one = |ty: &TokenType| ty.element().is_none() && self.slots[0].needs.most == 1;
        (self.slots.len() == 1 && self.token_type(0).is_some_and(is_one)).then_some(0)
    }

    fn token_type(&self, slot: usize) -> Option<&TokenType> {
        if let Content::Token(ty) = &self.classes[self.slots[slot].component].content {
            Some(ty)
        } else {
            None
        }
    }

    pub fn is_token(&self, slot: usize) -> bool {
        self.token_type(slot).is_some()
    }

    /// Whether its values are truth values.
    pub fn is_flag(&self, slot: usize) -> bool {
        self.token_type(slot).is_some_and(|ty| *ty.element().unwrap_or(ty) == TokenType::Primitive("bool"))
    }

    pub fn is_needed(&self, slot: usize) -> bool {
        self.slots[slot].needs.least > 0
    }

    pub fn is_list(&self, slot: usize) -> bool {
        self.slots[slot].needs.most > 1
    }

    fn fits(&self, slot: usize, values: &Yield) -> bool {
        match self.classes[self.slots[slot].component].content {
            Content::Children(_, ty) => {
                values.conversions.is_empty()
                    && values.classes.iter().all(|&class| self.classes.is_a(class, ty))
            }
            Content::Token(_) => values.classes.is_empty() && self.slots[slot].needs.most > 0,
        }
    }

    /// Gives `values` to the slot that is `named`, or else to one by order, and returns that.
    pub fn give(&mut self, values: &Yield, named: Option<usize>, span: Span) -> Result<usize, Diagnostic> {
        let slot = match named {
            Some(slot) if self.fits(slot, values) => slot,
            Some(slot) => {
                let message = format!("{} cannot fill {}", self.describe(values), self.title(slot));
                return Err(self.error_about(slot, span, message));
            }
            None => self.by_order(values, span)?,
        };
        let element = self.token_type(slot).and_then(TokenType::element);
        let is_nested = element.is_some_and(|it| {
            !matches!(it, TokenType::Named(..)) && !it.is_bytes() && !it.parts().is_empty()
        });
        if is_nested && values.conversions.contains(&0) {
            let error =
                self.error_about(slot, span, format!("text cannot be converted for {}", self.title(slot)));
            return Err(error.help("convert it with `as`"));
        }
        self.is_in_order &= self.order.last().is_none_or(|&last| last <= slot);
        self.order.push(slot);
        self.amounts[slot] = self.amounts[slot].plus(values.amount);
        self.slots[slot].conversions.extend(&values.conversions);
        Ok(slot)
    }

    fn by_order(&mut self, values: &Yield, span: Span) -> Result<usize, Diagnostic> {
        let most = if self.repetitions > 0 { u32::MAX } else { values.amount.most };
        let has_room = |&slot: &usize| {
            let Slot { needs, is_named, .. } = self.slots[slot];
            !is_named && self.fits(slot, values) && self.amounts[slot].most.saturating_add(most) <= needs.most
        };
        let mut candidates = Vec::from_iter((0..self.slots.len()).filter(has_room));
        if !candidates.iter().all(|&slot| self.is_flag(slot)) {
            candidates.retain(|&slot| !self.is_flag(slot));
        }
        let open = candidates.iter().find(|&&slot| self.amounts[slot].most < u32::MAX);
        let Some(&slot) = open.or(candidates.last()) else {
            let (class, what) = (&self.classes[self.class].name, self.describe(values));
            let many = if most > 1 { ", repeated" } else { "" };
            let error = self.error(span, format!("`{class}` has no component left for {what}{many}"));
            return Err(if values.classes.is_empty() {
                error.help("`#void` after it drops it")
            } else {
                error
            });
        };
        if self.is_after_loop && most == 1 && slot != candidates[0] && self.is_list(slot) {
            return Err(self.doubt(span, candidates[0], slot));
        }
        if self.slots[slot].needs.least == 0 {
            self.guesses
                .extend(candidates.iter().filter(|&&other| other != slot).map(|&other| (span, slot, other)));
        }
        Ok(slot)
    }

    /// How the constructor gets its parameters, and whether the values need tags for that. `span` is the node's.
    pub fn finish(self, span: Span, errors: &mut Vec<Diagnostic>) -> (Vec<Input>, bool) {
        let before = errors.len();
        for (slot, (Slot { needs, .. }, amount)) in self.slots.iter().zip(&self.amounts).enumerate() {
            let fault = match amount {
                _ if self.has_failed => continue,
                Amount { most: 0, .. } if needs.least > 0 => "nothing here fills",
                _ if amount.least < needs.least => "this does not always fill",
                _ if amount.most > needs.most => "this can yield more than one value for",
                _ => continue,
            };
            errors.push(self.error_about(slot, span, format!("{fault} {}", self.title(slot))));
        }
        let doubt = self.guesses.iter().find(|&&(_, _, other)| self.amounts[other].most == 0);
        let doubt = doubt.filter(|_| errors.len() == before && !self.has_failed);
        errors.extend(doubt.map(|&(span, slot, other)| self.doubt(span, slot, other)));

        let used = Vec::from_iter((0..self.slots.len()).filter(|&slot| self.amounts[slot].most > 0));
        let varying = Vec::from_iter((0..used.len()).filter(|&it| self.amounts[used[it]] != Amount::ONE));
        let has_tags = !self.is_in_order || varying.len() > 1;
        let input = |(slot, Slot { component, conversions, .. }): (usize, Slot)| {
            let place = match (used.binary_search(&slot), varying.first()) {
                (Err(_), _) => Place::Nowhere,
                _ if has_tags => Place::Tagged(slot as u16),
                (Ok(at), Some(&varying)) if at == varying => Place::Between(at, used.len() - at - 1),
                (Ok(at), Some(&varying)) if at > varying => Place::FromEnd(used.len() - at),
                (Ok(at), _) => Place::FromStart(at),
            };
            Input { component, place, conversions }
        };
        (self.slots.into_iter().enumerate().map(input).collect(), has_tags)
    }

    fn doubt(&self, span: Span, slot: usize, other: usize) -> Diagnostic {
        let message = format!("this could fill {} or {}", self.title(slot), self.title(other));
        let name = &self.classes[self.slots[slot].component].name;
        self.error(span, message).help(format!("name the component, as in `{name}:..`"))
    }

    fn title(&self, slot: usize) -> String {
        format!("`{}.{}`", self.classes[self.class].name, self.classes[self.slots[slot].component].name)
    }

    fn describe(&self, values: &Yield) -> String {
        let ty = self.classes.common_type(values.classes.iter().copied());
        match (ty.map(|ty| &self.classes[ty].name), values.conversions.is_empty()) {
            (None, _) => "a piece of text".into(),
            (Some(name), true) => format!("a node of `{name}`"),
            (Some(name), false) => format!("text or a node of `{name}`"),
        }
    }

    fn error(&self, span: Span, message: String) -> Diagnostic {
        Diagnostic::new(span, message).related(self.classes[self.class].span, "the class")
    }

    fn error_about(&self, slot: usize, span: Span, message: String) -> Diagnostic {
        Diagnostic::new(span, message).related(self.classes[self.slots[slot].component].span, "the component")
    }
}
