//! Tokens and values that are over-aligned or very large.

use ag_runtime::{Id, Tree};

use self::ast::*;
use crate::probe::plant;

mod ast {
    use super::{Bulk, CacheLine, Pages};

    ag_runtime::grammar!("grammars/layouts.ast");
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(align(128))]
pub struct CacheLine(u8);
#[repr(align(8192))]
pub struct Pages(u8);
pub type Bulk = [u8; 70_000];

ag_runtime::aspect! {
    syn Small.line() -> &CacheLine = CacheLine(self.byte());
    syn Small.line_after(line: &CacheLine) -> &CacheLine = CacheLine(line.0 + self.byte());
    syn Small.rising() -> &CacheLine circular [CacheLine(0)] = CacheLine((self.rising().0 + 1).min(self.byte()));
    syn Small.pages(add: u8) -> &Pages = Pages(self.byte() + add);
    syn Large.inverse() -> &[u8; 70_000] = self.bytes().map(|byte| !byte);
    syn Large.filled(byte: u8) -> &[u8; 70_000] = [byte; 70_000];
}

fn mixed_row() -> (Tree<ASTNode>, Id<Row>) {
    let text = "long enough to be kept on the heap";
    plant::<Row>(|b| {
        b.row((0..40).map(|byte| match byte % 4 {
            0 => b.small(byte),
            1 => b.padded(byte, CacheLine(byte), text),
            2 => b.paged(Pages(byte)),
            _ => b.large([byte; 70_000], text),
        }))
    })
}

fn is_aligned<T>(value: &T) -> bool {
    std::hint::black_box(std::ptr::from_ref(value)).is_aligned()
}

#[test]
fn over_aligned_and_large_tokens_keep_their_alignment_and_contents() {
    let (tree, root) = mixed_row();
    for (byte, item) in (0..).zip(tree[root].items()) {
        assert!(match item.case() {
            case::Item::Small(small) => small.byte() == byte,
            case::Item::Padded(padded) =>
                is_aligned(padded.line()) && [padded.line().0, padded.byte()] == [byte; 2],
            case::Item::Paged(paged) => is_aligned(paged.page()) && paged.page().0 == byte,
            case::Item::Large(large) => *large.bytes() == [byte; 70_000],
        });
    }
}

#[test]
fn over_aligned_values_are_aligned_in_every_cache() {
    let (tree, root) = mixed_row();
    for small in tree[root].descendants::<Small>() {
        let lines = [small.line(), small.line_after(&CacheLine(0)), small.rising()];
        assert!(lines.into_iter().all(|line| is_aligned(line) && line.0 == small.byte()));
        assert!(is_aligned(small.pages(1)) && small.pages(1).0 == small.byte() + 1);
    }
}

#[test]
fn large_values_are_cached_whole() {
    let (tree, root) = mixed_row();
    let larges = tree[root].descendants::<Large>();
    for (large, inverse, filled) in Vec::from_iter(larges.map(|it| (it, it.inverse(), it.filled(9)))) {
        assert!(*inverse == [!large.bytes()[0]; 70_000] && *filled == [9; 70_000]);
    }
}

ag_runtime::aspect! {
    syn Large.relayed(n: u32) -> &[u8; 70_000] = if n == 0 { *self.bytes() } else { *self.relayed(n - 1) };
}

#[test]
fn a_chain_of_large_values_does_not_overflow_the_stack() {
    let (tree, root) = mixed_row();
    assert_eq!(tree[root].descendants::<Large>().next().unwrap().relayed(300)[0], 3);
}
