//! A language whose rules build declared classes.

mod building;
mod places;
mod printing;
mod recovery;

use std::cell::RefCell;

use ag_runtime::{Id, Source, Tree};

use self::ast::*;

pub mod ast {
    use std::num::ParseIntError;
    use std::str::FromStr;

    ag_runtime::grammar!("../grammars/lang.ast", "../grammars/lang.syntax", "../grammars/extra.syntax");

    pub const SIGNS: [(&str, Op); 7] = [
        ("+", Op::Plus),
        ("-", Op::Minus),
        ("*", Op::Times),
        ("/", Op::Over),
        ("^", Op::Power),
        ("<", Op::Less),
        ("==", Op::Equal),
    ];

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub enum Op {
        #[default]
        Plus,
        Minus,
        Times,
        Over,
        Power,
        Less,
        Equal,
    }

    impl FromStr for Op {
        type Err = &'static str;

        fn from_str(text: &str) -> Result<Self, Self::Err> {
            SIGNS.into_iter().find(|it| it.0 == text).map(|it| it.1).ok_or("it is no operator")
        }
    }

    fn hexadecimal(text: &str) -> Result<i32, ParseIntError> {
        i32::from_str_radix(&text[2..], 16)
    }

    fn unquote(text: &str) -> Result<&str, &'static str> {
        let width = if text.starts_with('"') { 1 } else { text[1..].find('[').unwrap() + 2 };
        Some(&text[width..text.len() - width])
            .filter(|it| !it.contains('\\'))
            .ok_or("a string has no escapes")
    }

    fn long_string(opening: &str, rest: &str) -> Option<usize> {
        rest.find(&opening.replace('[', "]")).map(|at| at + opening.len())
    }

    fn nested_comment(_: &str, rest: &str) -> Option<usize> {
        let (mut depth, mut at) = (1, 0);
        while depth > 0 {
            let step = match rest.as_bytes().get(at..at + 2)? {
                b"(*" => 1,
                b"*)" => -1,
                _ => 0,
            };
            (depth, at) = (depth + step, at + if step == 0 { 1 } else { 2 });
        }
        Some(at)
    }
}

ag_runtime::aspect! {
    aspect modules;

    eq Import.module() {
        let text = (self.path() == "std.consts").then_some("pi = 3.14;\ne = 2.72;")?;
        parse::program(self.build(), ag_runtime::Source::new(self.path(), text)).ok()
    }

    coll Program.undefined() -> &[ag_runtime::Diagnostic];
    Use contributes ag_runtime::Diagnostic::new(self.span(), format!("`{}` is undefined", self.name()))
        when self.name() == "undefined" to Program.undefined();

    lazy syn Program.first_use() -> Option<&Use> = self.first_descendant();
    lazy syn Function.offset_of_first_use() -> Option<usize> =
        Some(self.first_ancestor::<Program>()?.first_use()?.span().range().start);

    syn nta Function.copy() -> &Block = ag_runtime::New::copy_of(self.body());

    lazy syn Function.size() -> usize = ran("size", self.descendants::<Expr>().count());
    lazy syn Function.line() -> usize = ran("line", self.span().start().line);
}

thread_local! {
    static RUNS: RefCell<Vec<&'static str>> = RefCell::default();
}

fn ran(attribute: &'static str, value: usize) -> usize {
    RUNS.with_borrow_mut(|runs| runs.push(attribute));
    value
}

fn program(source: impl Into<Source>) -> (Tree<ASTNode>, Id<Program>) {
    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(parse::program(tree.build(), source).unwrap());
    (tree, root)
}

fn error(source: impl Into<Source>) -> String {
    parse::program(Tree::<ASTNode>::new().build(), source).unwrap_err().to_string()
}

/// The statements on one line: each node with its tokens and children, and those with the names of optional components.
fn shape(program: &Program) -> String {
    fn node(it: &ASTNode) -> String {
        let line = format!("{it:?}");
        let tokens = line
            .split_once(", ")
            .filter(|_| line.contains(" { "))
            .map(|(_, rest)| rest.rsplit_once(" }").unwrap().0.to_owned());
        let children = it.children::<ASTNode>().map(|child| {
            let step = child.location().rsplit('.').next().unwrap().to_owned();
            let is_named = ["from", "to", "else", "rights[0]"].iter().any(|name| step.starts_with(name));
            if is_named { format!("{step}: {}", node(child)) } else { node(child) }
        });
        format!("{}({})", it.class_name(), Vec::from_iter(tokens.into_iter().chain(children)).join(", "))
    }
    Vec::from_iter(program.stmt().iter().map(|it| node(it))).join("\n")
}
