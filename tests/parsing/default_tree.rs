//! The tree of a grammar that has no abstract syntax, and what shapes it.

/// Defines `shape`, which shows a tree with its classes and the text of its leaves.
macro_rules! shown {
    () => {
        pub fn shape(node: &ast::ASTNode) -> String {
            let children = Vec::from_iter(node.children::<ast::ASTNode>().map(shape));
            match node.component("text") {
                Some(_) => format!("{}'{}'", node.class_name(), node.span().text()),
                None => format!("{}({})", node.class_name(), children.join(" ")),
            }
        }
    };
}

macro_rules! parsed {
    ($rule:ident, $text:expr) => {{
        let mut tree = ag_runtime::Tree::<ast::ASTNode>::new();
        let root = tree.add_root(ast::parse::$rule(tree.build(), $text).unwrap());
        (tree, root)
    }};
}

macro_rules! check {
    ($rule:ident, $text:expr, $expected:expr) => {{
        let (tree, root) = parsed!($rule, $text);
        assert_eq!(shape(&tree[root]), $expected);
    }};
}

mod plain {
    use ag_runtime::Visit;
    use expect_test::expect;

    use self::ast::*;

    mod ast {
        ag_runtime::grammar!("grammars/config.syntax");
    }
    shown!();

    ag_runtime::aspect! {
        aspect settings;

        inh NUM.key() -> &ID;
        eq Pair.*.key() = self.first_child().unwrap();

        syn NUM.value() -> u32 = self.text().parse().unwrap();

        coll Config.settings() -> &[(String, u32)];
        NUM contributes (self.key().text().to_owned(), self.value()) to Config.settings();
    }

    #[test]
    fn each_production_and_token_is_a_node_unless_it_would_only_wrap_one() {
        let (tree, root) = parsed!(config, "a=1 b=22");
        expect![[r#"
            Config { span: 1:1-1:9 }
              items[0]: Pair { span: 1:1-1:4 }
                items[0]: ID { span: 1:1-1:2, text: "a" }
                items[1]: Token { span: 1:2-1:3, text: "=" }
                items[2]: NUM { span: 1:3-1:4, text: "1" }
              items[1]: Pair { span: 1:5-1:9 }
                items[0]: ID { span: 1:5-1:6, text: "b" }
                items[1]: Token { span: 1:6-1:7, text: "=" }
                items[2]: NUM { span: 1:7-1:9, text: "22" }
              items[2]: Token { span: 1:9-1:9, text: "" }
        "#]]
        .assert_eq(&tree[root].dump());
    }

    #[test]
    fn comments_are_no_nodes() {
        check!(config, "# one\na /* two */ = 1", "Config(Pair(ID'a' Token'=' NUM'1') Token'')");
    }

    #[test]
    fn aspects_work_on_it() {
        let (tree, root) = parsed!(config, "a=1 b=22");
        assert_eq!(tree[root].settings(), [("a".into(), 1), ("b".into(), 22)]);
    }

    #[test]
    fn it_is_walked_by_class() {
        struct Pairs(Vec<String>);

        impl<'t> Visitor<'t> for Pairs {
            fn visit_pair(&mut self, pair: &'t Pair) -> Visit {
                self.0.push(pair.span().text().into());
                Visit::Continue
            }
        }

        let ((tree, root), mut pairs) = (parsed!(config, "a=1 b = 22"), Pairs(Vec::new()));
        let (config, last) = (&tree[root], tree[root].descendants::<NUM>().last().unwrap());
        pairs.walk(config);
        assert_eq!(pairs.0, ["a=1", "b = 22"]);
        assert_eq!(
            (config.items().len(), config.children::<Pair>().count(), config.descendants::<Token>().count()),
            (3, 2, 7)
        );
        assert_eq!(last.parent().unwrap().class_name(), "Pair");
    }
}

mod every_node {
    mod ast {
        ag_runtime::grammar!("grammars/config.syntax", "grammars/every_node.syntax");
    }
    shown!();

    #[test]
    fn without_smart_creation_one_child_is_wrapped_and_a_prefix_goes_on_every_class() {
        check!(config, "a=1", "AstConfig(AstPair(AstID'a' AstToken'=' AstValue(AstNUM'1')) AstToken'')");
    }
}

mod no_tokens {
    mod ast {
        ag_runtime::grammar!("grammars/config.syntax", "grammars/no_tokens.syntax");
    }
    shown!();

    #[test]
    fn tokens_can_be_left_out_and_their_text_is_still_there() {
        check!(config, "a=1 b=2", "Config(Pair(Value()) Pair(Value()))");
        let (tree, root) = parsed!(config, "a=17");
        assert_eq!(tree[root].first_descendant::<ast::Value>().unwrap().span().text(), "17");
    }
}

mod comments {
    mod ast {
        ag_runtime::grammar!("grammars/config.syntax", "grammars/comments.syntax");
    }
    shown!();

    #[test]
    fn a_comment_is_a_child_of_the_innermost_node_around_it() {
        check!(
            config,
            "#0\na /*1*/ = /*2*/ 1 #3\nb=2 #4",
            "Config(Comment'#0' Pair(ID'a' BLOCK'/*1*/' Token'=' BLOCK'/*2*/' NUM'1') Comment'#3' Pair(ID'b' Token'=' NUM'2') Token'' Comment'#4')"
        );
    }

    #[test]
    fn a_comment_need_not_be_utf_8() {
        let (tree, root) = parsed!(config, &b"a=1 # caf\xe9"[..]);
        let comment = tree[root].first_child::<ast::Comment>().unwrap();
        assert_eq!((comment.text(), &*comment.span().bytes()), ("# caf\u{fffd}", &b"# caf\xe9"[..]));
        assert_eq!(tree[root].span().range(), 0..10);
    }
}

mod asked {
    mod ast {
        ag_runtime::grammar!("grammars/asked.syntax");
    }
    shown!();

    #[test]
    fn with_void_as_the_default_only_a_descriptor_builds_a_node() {
        check!(
            sums,
            "1+(2), 3+4",
            "Root(Sum(NUM'1' Token'+' Token'(' NUM'2' Token')') Token',' Sum(NUM'3' Token'+' NUM'4'))"
        );
    }
}

mod shaped {
    use ag_runtime::Visit;

    use self::ast::*;

    mod ast {
        ag_runtime::grammar!("grammars/shaped.syntax");
    }
    shown!();

    ag_runtime::aspect! {
        aspect sizes;

        Call implements Constant;
        syn Constant.is_text() -> bool = self.is::<STRING>();

        syn Expr.operands() -> usize = 1;
        eq Sum.operands() = self.children::<Expr>().map(|it| it.operands()).sum();
    }

    #[test]
    fn a_descriptor_renames_a_node() {
        check!(renamed, "a=1", "Renamed(KeyValue(ID'a' Token'=' NUM'1'))");
    }

    #[test]
    fn the_children_of_a_void_rule_go_to_the_parent() {
        check!(flat, "a=1 b=2", "Flat(ID'a' Token'=' NUM'1' ID'b' Token'=' NUM'2')");
    }

    #[test]
    fn a_condition_counts_the_children_and_punctuation_among_them() {
        for (text, is_built) in
            [("A 5", false), ("A 5 6 7", true), ("A 5!", true), ("B 5", false), ("B 5 6", true)]
                .into_iter()
                .chain([("C 5 6", true), ("C 5 6 7", false), ("D 5", true), ("D 5 6", false)])
        {
            let (tree, root) = parsed!(counted, text);
            assert_eq!(tree[root].first_child::<List>().is_some(), is_built, "{text}");
            assert_eq!(tree[root].descendants::<NUM>().count(), text.matches(' ').count(), "{text}");
        }
    }

    #[test]
    fn an_inline_descriptor_builds_a_node_of_a_part() {
        check!(grouped, "a 1 2 3, b;", "Grouped(ID'a' Triple(NUM'1' NUM'2' NUM'3') Extra(Token',' ID'b'))");
    }

    #[test]
    fn an_abstract_rule_is_the_type_of_what_it_yields() {
        check!(
            expr,
            "1 + 2 * f(3)",
            "Root(Sum(NUM'1' PLUS'+' Product(NUM'2' TIMES'*' Call(ID'f' Token'(' NUM'3' Token')'))))"
        );
        let (tree, root) = parsed!(expr, r#"1 + "a" + f(3)"#);
        assert_eq!(tree[root].first_child::<Expr>().unwrap().operands(), 3);
        let atom: &Atom = tree[root].first_descendant().unwrap();
        assert!(matches!(Expr::of(atom).case(), case::Expr::NUM(_)));
    }

    #[test]
    fn an_interface_is_open_to_aspects_and_tokens_share_their_class() {
        struct Seen(Vec<String>);

        impl<'t> Visitor<'t> for Seen {
            fn visit_constant(&mut self, it: &'t Constant) -> Visit {
                self.0.push(format!("{} {}", it.class_name(), it.is_text()));
                Visit::Skip
            }

            fn visit_operator(&mut self, it: &'t Operator) -> Visit {
                self.0.push(it.text().into());
                Visit::Continue
            }
        }

        let ((tree, root), mut seen) = (parsed!(expr, r#"1 + "a" * f(3)"#), Seen(Vec::new()));
        seen.walk(&tree[root]);
        assert_eq!(seen.0, ["NUM false", "+", "STRING true", "*", "Call false"]);
        assert_eq!(tree[root].descendants::<Literal>().count(), 3);
    }
}
