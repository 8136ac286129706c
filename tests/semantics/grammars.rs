//! How the text of a grammar becomes classes, components and names.

/// The same tests, for each order of the same files.
macro_rules! components {
    () => {
        use crate::probe::plant;

        fn classes_below(node: &ASTNode) -> Vec<&'static str> {
            node.descendants::<ASTNode>().map(|below| below.class_name()).collect()
        }

        #[test]
        fn a_class_is_usable_before_and_outside_the_file_that_declares_it() {
            let (tree, root) = plant::<Holder>(|b| b.holder(b.appended(b.b(1), b.c(), b.f())));
            assert_eq!(classes_below(&tree[root]), ["Appended", "B", "C", "F"]);
        }

        #[test]
        fn a_subclass_appends_its_components() {
            let (tree, root) = plant::<A>(|b| b.appended(b.b(1), b.c(), b.f()));
            assert_eq!(classes_below(&tree[root]), ["B", "C", "F"]);
        }

        #[test]
        fn a_component_named_again_moves_and_keeps_its_accessor() {
            let moved = plant::<A>(|b| b.moved(b.c(), b.f(), b.b(7)));
            let restated = plant::<A>(|b| b.restated(b.c(), b.f(), b.b(7)));
            for (tree, root) in [moved, restated] {
                assert_eq!(classes_below(&tree[root]), ["C", "F", "B"]);
                assert_eq!((tree[root].b().mark(), tree[root].c().class_name()), (7, "C"));
            }
        }

        #[test]
        fn a_moved_component_has_its_new_position() {
            let (plain, moved) =
                (plant::<A>(|b| b.a(b.b(0), b.c())), plant::<A>(|b| b.moved(b.c(), b.f(), b.b(0))));
            assert_eq!([plain, moved].map(|(tree, root)| tree[root].b().position()), [0, 2]);
        }
    };
}

mod bases_first {
    ag_runtime::grammar!("grammars/bases.ast", "grammars/subclasses.ast");
    ag_runtime::aspect! {
        inh B.position() -> usize;
        eq A.*(i).position() = i;
    }
    components!();
}

mod subclasses_first {
    ag_runtime::grammar!("grammars/subclasses.ast", "grammars/bases.ast");
    ag_runtime::aspect! {
        inh B.position() -> usize;
        eq A.*(i).position() = i;
    }
    components!();
}

mod tokens {
    use std::collections::{BTreeSet, HashMap, HashSet};

    use ag_runtime::Symbol;

    use crate::probe::plant;

    ag_runtime::grammar!("grammars/tokens.ast");

    #[derive(Debug, PartialEq)]
    pub struct Position(u32);
    pub type Pair<A, B> = (A, B);

    #[test]
    fn a_token_without_a_type_is_text() {
        let long = "ünïcödé ".repeat(20);
        let (tree, root) = plant::<Text>(|b| b.text("", &long, String::from("owned"), "x"));
        let texts: [&str; 3] = [tree[root].plain(), tree[root].declared(), tree[root].qualified()];
        assert_eq!(texts, ["", &long, "owned"]);
    }

    #[test]
    fn a_symbol_token_is_interned() {
        let (tree, root) = plant::<Text>(|b| b.text("", "", "", String::from("x")));
        assert_eq!(tree[root].name(), Symbol::new("x"));
        assert_ne!(tree[root].name(), Symbol::new("y"));
    }

    #[test]
    fn primitive_tokens_have_the_widths_of_javas() {
        let (tree, root) = plant::<Primitives>(|b| {
            b.primitives(
                true,
                'é',
                i8::MIN,
                i16::MIN,
                i32::MIN,
                i64::MIN,
                0.5,
                -0.25,
                9,
                usize::MAX,
                u128::MAX,
            )
        });
        let node = &tree[root];
        assert_eq!((node.flag(), node.letter(), node.boxed()), (true, 'é', 9_i32));
        assert_eq!(
            (node.tiny(), node.small(), node.usual(), node.wide()),
            (i8::MIN, i16::MIN, i32::MIN, i64::MIN)
        );
        assert_eq!((node.single(), node.real()), (0.5_f32, -0.25_f64));
        assert_eq!((node.size(), node.huge()), (usize::MAX, u128::MAX));
    }

    #[test]
    fn arrays_and_nested_generics_become_rusts_containers() {
        let (tree, root) = plant::<Containers>(|b| {
            let (grid, nested) =
                (vec![vec!["cell".into()]], HashMap::from([("key".into(), vec![Position(5)])]));
            b.containers(vec![1, 2], grid, vec!["item".into()], [3].into(), [4].into(), None, nested)
        });
        let node = &tree[root];
        assert_eq!(node.array(), [1, 2]);
        assert_eq!([&node.grid()[0][0], &node.items()[0]], ["cell", "item"]);
        assert_eq!(
            (node.unique(), node.sorted(), node.maybe()),
            (&HashSet::from([3]), &BTreeSet::from([4]), &None)
        );
        assert_eq!(node.nested()["key"], [Position(5)]);
    }

    #[test]
    fn an_undeclared_type_is_its_last_name_in_the_module() {
        let (tree, root) = plant::<Foreign>(|b| b.foreign(Position(1), (2, "two".into())));
        assert_eq!((tree[root].at(), tree[root].pair()), (&Position(1), &(2, "two".into())));
    }
}

mod names {
    use crate::probe::plant;

    ag_runtime::grammar!("grammars/names.ast");
    ag_runtime::aspect! {
        inh ASTNode.role() -> &'static str;
        eq ASTNode.*.role() = "other";
        eq Keywords.else_().role() = "else";
        eq Keywords.abstract_().role() = "abstract";

        syn Self_.r#loop() -> &Self_ = self;
        syn Option.sites() -> &[i32] = self.some().iter().map(|some| some.site()).collect();
    }

    #[test]
    fn keywords_take_a_trailing_underscore() {
        let (tree, root) =
            plant::<Keywords>(|b| b.keywords(b.eq(), b.self_(), Some(b._hidden()), [b.x(1)], 2));
        let node = &tree[root];
        assert_eq!([node.else_().class_name(), node.type_().r#loop().class_name()], ["Eq", "Self"]);
        assert_eq!(node.final_().map(|hidden| hidden.class_name()), Some("_Hidden"));
        assert_eq!(
            [node.else_().role(), node.type_().role(), node.abstract_()[0].role()],
            ["else", "other", "abstract"]
        );
        assert_eq!(node.match_(), 2);
    }

    #[test]
    fn a_class_may_be_named_after_another_with_id() {
        let (tree, root) = plant::<XId>(|b| b.x_id(b.x(3)));
        assert_eq!(tree[root].x().id(), 3);
    }

    #[test]
    fn classes_and_components_may_take_the_names_of_the_prelude_and_the_runtime() {
        let (mut tree, root) = plant::<Option>(|b| b.option(Some(b.vec(4, 5))));
        assert_eq!((tree[root].sites(), tree[root].some().unwrap().parent()), (&[4][..], 5));
        let builder = tree.add_root::<Builder>(tree.build().builder());
        assert_eq!(tree[builder].class_name(), "Builder");
    }
}

mod predefined {
    use crate::probe::plant;

    ag_runtime::grammar!("grammars/predefined.ast");

    #[test]
    fn list_and_opt_hold_any_nodes_as_children_and_as_superclasses() {
        let (tree, root) = plant::<Call>(|b| {
            b.call(b.tuple([b.leaf(), b.list([])], "t"), b.maybe(Some(b.leaf())), b.opt(None))
        });
        let classes = Vec::from_iter(tree[root].descendants::<ASTNode>().map(|it| it.class_name()));
        assert_eq!(classes, ["Tuple", "Leaf", "List", "Maybe", "Leaf", "Opt"]);
        assert_eq!((tree[root].arguments().items().len(), tree[root].receiver().item().is_some()), (2, true));
    }

    #[test]
    fn names_that_would_be_spelt_alike_take_trailing_underscores() {
        let (tree, root) = plant::<List>(|b| b.list([b.url(1, 2), b.url_(), b.a_b(), b.a_b_()]));
        let classes = Vec::from_iter(tree[root].items().iter().map(|it| it.class_name()));
        assert_eq!(classes, ["URL", "Url", "A$B", "A_B"]);
        let url = tree[root].first_child::<URL>().unwrap();
        assert_eq!((url.id(), url.id_()), (1, 2));
        assert_eq!(tree[root].first_child::<A_B_>().unwrap().class_name(), "A$B");
    }
}
