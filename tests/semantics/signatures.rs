//! The types that parameters and results may have.

use std::collections::{BTreeMap, HashMap, HashSet};

use ag_runtime::{EvalError, Id, List, Symbol, Tree, Value};

use self::ast::*;
use crate::probe::{plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/lang.ast");
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path(Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Value)]
pub enum Type<'t> {
    Int,
    Of(&'t Decl, Access),
}

#[derive(Debug, PartialEq, Value)]
pub struct Named<'t, T> {
    path: Path,
    decls: Vec<(Access, &'t Decl)>,
    extra: T,
}

ag_runtime::aspect! {
    aspect signatures;

    syn Program.decl(at: usize) -> &Decl = self.stmts().get(at).and_then(|stmt| stmt.cast()).unwrap();
    syn Program.decls() -> &[&Decl] = self.descendants().collect();
    syn Program.joined() -> &str = self.decls().iter().map(|decl| decl.name()).collect();
    syn Program.path() -> &Path = Path(self.decls().iter().map(|decl| decl.name().into()).collect());
    syn Program.scope() -> &HashMap<String, &Decl> = self.decls().iter().map(|&decl| (decl.name().into(), decl)).collect();
    syn Program.ends() -> (Option<&Decl>, [&Stmt; 1], Access) =
        (self.decls().first().copied(), [self.decl(1)], Access::Read);
    syn Program.checked() -> Result<&Decl, Access> = self.decls().last().copied().ok_or(Access::Write);
    syn Program.symbol() -> Symbol = self.joined().into();
    syn Program.id() -> Id<Decl> = Id::of(self.decl(0));
    lazy syn Program.half() -> f64 = 0.5;
    lazy syn Program.doubler() -> fn(&str) -> String = |text| text.repeat(2);
    syn Program.counter() -> &Box<dyn Fn() -> usize> {
        let count = self.stmts().len();
        Box::new(move || count)
    }

    syn Decl.ty() -> Type<'_> = if self.init().is_some() { Type::Int } else { Type::Of(self, Access::Write) };
    syn Program.types() -> &BTreeMap<Symbol, (Access, Type<'_>)> =
        self.decls().iter().map(|decl| (decl.name().into(), (Access::Read, decl.ty()))).collect();
    syn Program.named() -> &Named<'_, (Path, Type<'_>)> = Named {
        path: self.path().clone(),
        decls: vec![(Access::Write, self.decl(0))],
        extra: (Path(Vec::new()), self.decl(1).ty()),
    };

    lazy syn Program.by_text(text: &str) -> usize = ran("text", text.len());
    lazy syn Program.by_slice(numbers: &[u32]) -> u32 = ran("slice", numbers.iter().sum());
    lazy syn Program.by_data(path: &Path) -> usize = ran("data", path.0.len());
    lazy syn Program.by_copies(symbol: Symbol, access: Access, pair: (u8, char)) -> usize =
        ran("copies", symbol.len() + access as usize + usize::from(pair.0));
    lazy syn Program.by_node(decl: &Decl) -> &Decl = ran("node", decl);
    lazy syn Program.by_option(decl: Option<&Decl>) -> Option<&Decl> = ran("option", decl);
    lazy syn Program.by_nodes(decls: &[&Decl]) -> Option<&Decl> = ran("nodes", decls.last().copied());
    lazy syn Program.by_type(ty: Type<'_>) -> Type<'_> = ran("type", ty);
    syn Program.is_first(decl: &Decl) -> bool = self.decl(0) == decl;

    uncached syn Decl.initial() -> Option<&str> = self.name().get(..1);
    uncached syn Decl.owned() -> String = self.name().to_uppercase();
    uncached syn Decl.borrowed() -> &str = self.name();
    uncached syn Program.list() -> List<'_, Stmt> = self.stmts();
    uncached syn Program.names() -> Box<dyn Iterator<Item = &str> + '_> =
        Box::new(self.descendants::<Decl>().map(Decl::name));
    uncached syn Program.times(factor: f64) -> f64 = self.stmts().len() as f64 * factor;
    uncached syn Stmt.write(out: &mut String) -> () = out.push('?');
    eq Decl.write(out) = out.push_str(self.name());
    uncached inh Decl.note(seen: &mut HashSet<usize>) -> bool;
    eq ASTNode.*.note(seen) = seen.is_empty();
    eq Program.stmts(i).note(seen) = seen.insert(i);
}

fn program() -> (Tree<ASTNode>, Id<Program>) {
    plant::<Program>(|b| b.program([b.decl("ab", Some(b.num(1))), b.decl("c", None)]))
}

#[test]
fn a_reference_result_borrows_what_the_equation_yielded() {
    let (tree, root) = program();
    let program = &tree[root];
    assert_eq!((program.joined(), program.path()), ("abc", &Path(vec!["ab".into(), "c".into()])));
    assert_eq!(program.decls(), [program.scope()["ab"], program.scope()["c"]]);
    assert_eq!(program.counter()(), 2);
    assert!(std::ptr::eq(program.joined(), program.joined()) && std::ptr::eq(program.path(), program.path()));
}

#[test]
fn any_copy_type_is_returned_by_value() {
    let (tree, root) = program();
    let (program, first, last) = (&tree[root], tree[root].decl(0), tree[root].decl(1));
    assert_eq!(
        (program.ends(), program.checked()),
        ((Some(first), [Stmt::of(last)], Access::Read), Ok(last))
    );
    assert_eq!((program.symbol(), program.id(), program.half()), (Symbol::new("abc"), Id::of(first), 0.5));
    assert_eq!(program.doubler()("ha"), "haha");
}

#[test]
fn derived_values_mix_with_plain_types() {
    let (tree, root) = program();
    let (program, ty) = (&tree[root], Type::Of(tree[root].decl(1), Access::Write));
    assert_eq!(Vec::from_iter(program.types().values()), [&(Access::Read, Type::Int), &(Access::Read, ty)]);
    let (path, decls) = (program.path().clone(), vec![(Access::Write, program.decl(0))]);
    assert_eq!(program.named(), &Named { path, decls, extra: (Path(Vec::new()), ty) });
}

#[test]
fn a_borrowed_argument_is_keyed_by_a_copy_that_outlives_it() {
    let (tree, root) = program();
    for size in [1, 100, 1, 100] {
        assert_eq!(tree[root].by_text(&"x".repeat(size)), size);
        assert_eq!(tree[root].by_slice(&vec![1; size]), size as u32);
        assert_eq!(tree[root].by_data(&Path(vec![String::new(); size])), size);
    }
    assert_eq!(runs(), ["text", "slice", "data"].repeat(2));
}

#[test]
fn every_argument_is_part_of_the_key() {
    let (tree, root) = program();
    let calls =
        [("a", Access::Read, 0), ("bb", Access::Read, 0), ("a", Access::Write, 0), ("a", Access::Read, 5)];
    for _ in 0..2 {
        let values = calls.map(|(name, access, byte)| tree[root].by_copies(name.into(), access, (byte, 'x')));
        assert_eq!(values, [1, 2, 2, 6]);
    }
    assert_eq!(runs(), ["copies"; 4]);
}

#[test]
fn an_argument_may_hold_nodes_in_any_shape() {
    let (tree, root) = program();
    let program = &tree[root];
    for decl in [0, 1, 0, 1].map(|at| program.decl(at)) {
        assert_eq!(program.by_node(decl), decl);
        assert_eq!(
            [program.by_option(Some(decl)), program.by_nodes(&[program.decl(0), decl])],
            [Some(decl); 2]
        );
        assert_eq!(program.by_type(Type::Of(decl, Access::Read)), Type::Of(decl, Access::Read));
    }
    assert_eq!(runs(), ["node", "option", "nodes", "type"].repeat(2));
}

#[test]
fn a_node_of_another_tree_is_refused_in_any_shape() {
    let ((tree, root), (other, other_root)) = (program(), program());
    let foreign = other[other_root].decl(0);
    let errors = [
        tree.eval(root, |program| _ = program.by_node(foreign)),
        tree.eval(root, |program| _ = program.by_option(Some(foreign))),
        tree.eval(root, |program| _ = program.by_nodes(&[program.decl(0), foreign])),
        tree.eval(root, |program| _ = program.by_type(Type::Of(foreign, Access::Read))),
        tree.eval(root, |program| _ = program.is_first(foreign)),
    ];
    let refused = errors.map(|error| match error {
        Err(EvalError::ForeignNode { at }) => at.attribute.trim_start_matches("Program."),
        other => panic!("{other:?}"),
    });
    assert_eq!(refused, ["by_node", "by_option", "by_nodes", "by_type", "is_first"]);
    assert!(runs().is_empty());
}

#[test]
fn an_uncached_attribute_returns_exactly_the_type_written() {
    let (tree, root) = program();
    let decl = tree[root].decl(0);
    assert_eq!((decl.initial(), decl.owned()), (Some("a"), String::from("AB")));
    assert!(std::ptr::eq(decl.borrowed(), decl.name()));
    assert_eq!((tree[root].list().len(), Vec::from_iter(tree[root].names())), (2, vec!["ab", "c"]));
}

#[test]
fn an_uncached_attribute_takes_arguments_that_could_key_no_cache() {
    let (tree, root) = program();
    let (mut text, mut seen) = (String::new(), HashSet::new());
    tree[root].stmts().iter().for_each(|stmt| stmt.write(&mut text));
    assert_eq!(text, "abc");
    assert_eq!([1, 0, 1].map(|at| tree[root].decl(at).note(&mut seen)), [true, true, false]);
    assert!(tree[root].times(1.5) == 3.0 && tree[root].times(f64::NAN).is_nan());
}
