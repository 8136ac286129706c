//! A filter that makes tokens of indentation, in a language that ignores case.

use ag_runtime::{Lexeme, Tree};

use self::ast::*;

mod ast {
    use super::indentation;

    ag_runtime::grammar!("grammars/outline.ast", "grammars/outline.syntax");
}

fn indentation(text: &str, tokens: Vec<Lexeme>) -> Vec<Lexeme> {
    let (mut all, mut levels) = (Vec::new(), vec![0]);
    for token in tokens {
        let start = token.range.start;
        if token.name == "item" {
            let level = text[..start].bytes().rev().take_while(|&byte| byte == b' ').count();
            while levels.pop_if(|last| *last > level).is_some() {
                all.push(Lexeme { name: "DEDENT", range: start..start });
            }
            if levels.last() < Some(&level) {
                levels.push(level);
                all.push(Lexeme { name: "INDENT", range: start..start });
            }
        }
        all.push(token);
    }
    all.extend(levels[1..].iter().map(|_| Lexeme { name: "DEDENT", range: text.len()..text.len() }));
    all
}

#[test]
fn a_filter_adds_tokens_that_no_text_spells() {
    fn shape(item: &Item) -> String {
        format!("{}({})", item.title(), String::from_iter(item.items().iter().map(shape)))
    }

    let mut tree = Tree::<ASTNode>::new();
    let root = tree.add_root(parse::item(tree.build(), "item a\n  ITEM b\n    Item C\n  item d\n").unwrap());
    assert_eq!(shape(&tree[root]), "a(b(C())d())");
    assert!(parse::item(tree.build(), "item a word").is_ok());
    let error = parse::item(tree.build(), "item\n  item b").unwrap_err();
    assert_eq!(error.message, "expected WORD, found INDENT");
}
