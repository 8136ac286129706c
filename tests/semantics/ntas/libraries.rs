//! An NTA that loads a file when a name in it is first needed.

use std::path::Path;

use super::ast::*;
use crate::probe::{plant, ran, runs};

ag_runtime::aspect! {
    aspect libraries;

    syn nta Program.library(name: &str) -> Option<&Library> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/semantics/ntas");
        let text = std::fs::read_to_string(folder.join(ran(name, name)).with_extension("names")).ok()?;
        let b = self.build();
        Some(b.library(text.lines().map(|line| b.decl(line))))
    }

    inh Stmt.lookup(name: &str) -> Option<&Decl>;
    eq Program.*.lookup(name) = match name.split_once('.') {
        Some((library, name)) => self.library(library)?.decls().iter().find(|it| it.name() == name),
        None => self.children::<Decl>().find(|it| it.name() == name),
    };
    syn Use.decl() -> Option<&Decl> = self.lookup(self.name());
}

#[test]
fn a_library_is_loaded_once_when_it_is_needed_and_is_part_of_the_tree() {
    let names = ["x", "math.sin", "math.cos", "math.tan", "lost.a", "lost.b"];
    let (tree, root) =
        plant::<Program>(|b| b.program(names.map(|it| b.use_(it)).into_iter().chain([b.decl("x")])));
    let uses = Vec::from_iter(tree[root].children::<Use>());
    assert!(uses[0].decl().is_some() && runs().is_empty());
    let found = Vec::from_iter(uses.iter().map(|it| it.decl().map(Decl::name)));
    assert_eq!(found, [Some("x"), Some("sin"), Some("cos"), None, None, None]);
    assert_eq!(runs(), ["math", "lost"]);
    let sin = uses[1].decl().unwrap();
    assert_eq!((sin.lookup("math.cos"), sin.lookup("x")), (uses[2].decl(), uses[0].decl()));
}
