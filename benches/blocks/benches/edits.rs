//! The costs that abstractsyntaxgen publishes for its trees, and an edit in a small and in a large tree.
#![allow(missing_docs, reason = "Criterion's macros declare functions")]

use std::hint::black_box;

use ag_runtime::{Id, New, Tree};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};

ag_runtime::grammar!("edits.ast");

ag_runtime::aspect! {
    lazy syn Decl.double() -> i32 = 2 * self.size();
}

/// Functions of four declarations and one reference to the first: seven nodes each.
fn module(functions: usize) -> (Tree<ASTNode>, Id<Module>) {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let function = |_| {
        let first: New<Decl> = b.decl(0);
        let access = b.access(first.id(b));
        b.function(b.group([first.upcast(), b.decl(1), b.decl(2), b.decl(3), access]))
    };
    let root = tree.add_root(b.module((0..functions).map(function)));
    (tree, root)
}

fn copying(criterion: &mut Criterion) {
    const FUNCTIONS: usize = 14_571;
    let mut group = criterion.benchmark_group("copy");
    group.throughput(Throughput::Elements(7 * FUNCTIONS as u64 + 1)).bench_function(
        "with references",
        |bencher| {
            let copy =
                |(tree, root): &mut (Tree<ASTNode>, Id<Module>)| New::<Module>::copy_with_refs(&tree[*root]);
            bencher.iter_batched_ref(|| module(FUNCTIONS), copy, BatchSize::PerIteration);
        },
    );
}

fn reading(criterion: &mut Criterion) {
    let (tree, root) = module(250);
    let decls: Vec<&Decl> = tree[root].descendants().collect();
    criterion.benchmark_group("read").throughput(Throughput::Elements(1000)).bench_function(
        "cached",
        |bencher| {
            bencher.iter(|| black_box(&decls).iter().map(|decl| decl.double()).sum::<i32>());
        },
    );
}

fn setting(criterion: &mut Criterion) {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let root: Id<Module> = tree.add_root(b.module([b.function(b.decl(0))]));
    let decl: Id<Decl> = Id::of(tree[root].first_descendant().expect("it was just built"));
    let mut group = criterion.benchmark_group("edit");
    group.bench_function("counted setter", |bencher| {
        bencher.iter(|| Decl::set_size(&mut tree, black_box(decl), 1))
    });

    for functions in [100, 150_000] {
        let (mut tree, root) = module(functions);
        let mut id = Id::of(
            tree[root].functions().at(functions / 2).descendants::<Decl>().last().expect("it has four"),
        );
        group.bench_function(format!("replace and read, {functions} functions"), |bencher| {
            bencher.iter(|| {
                let new: New<Decl> = tree.build().decl(1);
                let old = std::mem::replace(&mut id, new.id(tree.build()));
                let old = tree.replace(old, new.upcast());
                tree.delete(old);
                tree[id].double()
            });
        });
    }
}

fn moving(criterion: &mut Criterion) {
    let mut tree = Tree::<ASTNode>::new();
    let full: Id<Group> = tree.add_root(tree.build().group((0..1024).map(|size| tree.build().decl(size))));
    let mut ends = [full, tree.add_root(tree.build().group([]))];
    criterion.benchmark_group("list").throughput(Throughput::Elements(1024)).bench_function(
        "transfer",
        |bencher| {
            bencher.iter(|| {
                let from = tree[ends[0]].stmts().id();
                Group::stmts_mut(&mut tree, ends[1]).append(from);
                ends.reverse();
            });
        },
    );
}

criterion_group!(benches, copying, reading, setting, moving);
criterion_main!(benches);
