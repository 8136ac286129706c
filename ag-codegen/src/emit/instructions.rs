//! Writes the instructions of a parser as one function: a loop over the addresses that can be jumped to from afar.

use std::collections::{BTreeMap, BTreeSet};

use ag_core::parser::Code;
use ag_parser::{Address, Op, Program};
use proc_macro2::TokenStream;
use quote::quote;

use super::parser::debug;
use super::{number, pattern};

/// What only one instruction leads to is written within that, up to this depth.
const MOST_NESTING: usize = 8;

struct Blocks<'b> {
    code: &'b Code,
    kinds: usize,
    /// By address, how many instructions lead there.
    ways: Vec<usize>,
    /// The addresses that need an arm of the loop, and those of them that are still to be written.
    arms: BTreeSet<Address>,
    waiting: Vec<Address>,
}

/// The body of a function of the machine `m` and the address `next`, which returns whether the parse succeeds.
pub(super) fn run(code: &Code, kinds: usize) -> TokenStream {
    let mut blocks =
        Blocks { code, kinds, ways: vec![0; code.ops.len() + 1], arms: BTreeSet::new(), waiting: Vec::new() };
    for (address, &op) in (0..).zip(&code.ops) {
        // Where a call or a guard comes back to counts twice, as that is always by way of the loop.
        let next = match op {
            Op::Switch(row) => blocks.cases(row).into_keys().collect(),
            Op::Jump(to) => vec![to],
            Op::Again(to) => vec![to, to],
            Op::Call(to, _) => vec![to, to, address + 1, address + 1],
            Op::Try(to) | Op::TryIfNested(to) | Op::Unless(to) => vec![to, to, address + 1],
            Op::Return | Op::Fail | Op::Accept | Op::Refuse => vec![],
            Op::Take(_) | Op::Advance | Op::Commit | Op::Emit(_) | Op::Resume => vec![address + 1],
        };
        next.into_iter().for_each(|next| blocks.ways[usize::from(next)] += 1);
    }
    code.entries.iter().chain(&[Program::RETURN, Program::FAIL]).for_each(|&entry| _ = blocks.arm(entry));
    let mut arms = BTreeMap::new();
    while let Some(address) = blocks.waiting.pop() {
        arms.insert(address, blocks.block(address, 0));
    }
    let (addresses, blocks) = (arms.keys().map(|&address| number(address)), arms.values());
    quote!(loop { next = 'block: { match next { #(#addresses => { #blocks })* _ => ::core::unreachable!() } }; })
}

impl Blocks<'_> {
    /// The kinds of a row, by where they lead.
    fn cases(&self, row: u16) -> BTreeMap<Address, Vec<u16>> {
        let (mut cases, targets) =
            (BTreeMap::<_, Vec<_>>::new(), &self.code.targets[usize::from(row) * self.kinds..]);
        (0..).zip(&targets[..self.kinds]).for_each(|(kind, &to)| cases.entry(to).or_default().push(kind));
        cases
    }

    fn arm(&mut self, address: Address) -> TokenStream {
        self.waiting.extend(self.arms.insert(address).then_some(address));
        debug(address)
    }

    fn jump(&mut self, to: Address, depth: usize) -> TokenStream {
        let is_short = matches!(self.code.ops[usize::from(to)], Op::Return | Op::Accept);
        let is_own = self.ways[usize::from(to)] == 1 && to != Program::FAIL && depth < MOST_NESTING;
        if is_short || is_own { self.block(to, depth + 1) } else { self.arm(to) }
    }

    /// The instructions from `address` on, as statements and an expression for the next address.
    fn block(&mut self, mut address: Address, depth: usize) -> TokenStream {
        let (mut statements, fail) = (Vec::new(), debug(Program::FAIL));
        let last = loop {
            let op = self.code.ops[usize::from(address)];
            address += 1;
            statements.push(match op {
                Op::Take(kind) => quote!(if m.kind() != #kind { break 'block #fail } m.advance();),
                Op::Advance => quote!(m.advance();),
                Op::Emit(step) => {
                    let step = debug(step);
                    quote!(m.emit(__rt::Step::#step);)
                }
                Op::Resume => quote!(m.resume();),
                Op::Commit => quote!(m.commit();),
                Op::Try(back) | Op::TryIfNested(back) | Op::Unless(back) => {
                    let (back, method) = match op {
                        Op::Try(_) => (self.arm(back), quote!(guard)),
                        Op::Unless(_) => (self.arm(back), quote!(unless)),
                        _ => (self.arm(back), quote!(guard_if_nested)),
                    };
                    quote!(m.#method(#back);)
                }
                Op::Switch(row) => {
                    let mut cases = Vec::from_iter(self.cases(row));
                    cases.sort_by_key(|(_, kinds)| kinds.len());
                    let arms = cases.into_iter().map(|(to, kinds)| (pattern(&kinds), self.jump(to, depth)));
                    break super::exhaustive(&quote!(m.kind()), arms.map(|(kinds, block)| (kinds, quote!({ #block }))).collect());
                }
                Op::Call(routine, _) => {
                    let (routine, back) = (self.arm(routine), self.arm(address));
                    break quote!(m.call(#routine, #back).unwrap_or(#routine));
                }
                Op::Again(head) => {
                    let head = self.arm(head);
                    break quote!(m.again(#head).unwrap_or(#head));
                }
                Op::Jump(to) => break self.jump(to, depth),
                Op::Return => break quote!(m.leave()),
                Op::Refuse => break quote!(m.refuse(); #fail),
                Op::Fail => break quote!(let ::core::option::Option::Some(next) = m.fail() else { return false }; next),
                Op::Accept => break quote!(return true),
            });
            if self.ways[usize::from(address)] > 1 {
                break self.jump(address, depth);
            }
        };
        quote!(#(#statements)* #last)
    }
}
