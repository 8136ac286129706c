//! Any name that Java allows compiles, without a warning, beside every kind of attribute.

use ag_runtime::{Id, Visit};

use self::ast::*;
use crate::probe::plant;

mod ast {
    ag_runtime::grammar!("grammars/java_names.ast");

    pub use ::core::primitive::{
        char as trait_, char as Visit, char as Drop, char as Outer_Inner, char as __new_,
    };

    pub mod my {
        pub type Tree = char;
    }

    ::ag_runtime::aspect! {
        aspect every_kind;

        eq str_.text() = "text".into();
        eq Computed.attr() = self.build().fn_();
        eq Computed.case() = None;
        eq Computed.node() = vec![self.build().none()];
        eq Computed.type_() = 7;

        interface Marked;
        Some implements Marked;
        Vec implements Marked;
        syn Marked.mark() -> i32 = 1;
        refine every_kind eq Marked.mark() = refined() + 1;

        syn Any.size(name: &str, other: &Any, extra: &[i32]) -> i32 = i32::from(name.is_empty() && self == other) + extra[0];
        eq Option.size(name, other, extra) = overridden() + 1;
        uncached syn Any.label() -> &str = self.class_name();
        lazy syn Any.labels() -> &[&Any] = vec![self];
        syn Any.least() -> i32 circular [0] = self.least().max(3);
        syn Any.fallback() -> i32 on_cycle [4] = self.fallback();
        syn nta Any.twin(count: i32) -> ::ag_runtime::List<Any> = (0..count).map(|_| self.build().err()).collect();

        inh Any.position() -> i32;
        eq Root.any(i).position() = i as i32;

        coll Root.marks() -> &[i32];
        Marked contributes self.mark() when self.mark() > 0 to Root.marks();
        Computed contributes nta node() to Root.marks();
        None contributes each [8, 9] to Root.marks() for each self.ancestors::<Root>();

        rewrite Ok when self.position() > 0 to Any = self.build().err();
    }
}

#[test]
fn attributes_work_where_classes_hide_the_prelude() {
    let (tree, root) = plant::<Root>(|b| b.root([b.some(), b.ok(), b.computed(), b.str()]));
    let [some, ok, computed, text] = [0, 1, 2, 3].map(|at| tree[root].any().at(at));
    assert_eq!([some.size("", some, &[2]), some.least(), some.fallback(), text.position()], [4, 3, 4, 3]);
    assert_eq!([ok.label(), ok.labels()[0].twin(1)[0].label()], ["Err", "Err"]);
    assert_eq!(tree[root].marks(), [2, 8, 9]);
    let computed = computed.cast::<Computed>().unwrap();
    assert_eq!((computed.attr().label(), computed.case(), computed.type_()), ("fn", None, 7));
    assert_eq!(text.cast::<str_>().unwrap().text(), "text");
}

#[test]
fn a_class_keeps_its_java_name_whatever_rust_calls_it() {
    let (tree, root) = plant::<Root>(|b| {
        b.root([
            b.self_(),
            b.self__(),
            b.self___(),
            b.a_b(),
            b.a_b_(),
            b.ab(),
            b.ab_(),
            b._uro(),
            b.fin(),
            b.fin_(),
        ])
    });
    let names: ::std::vec::Vec<_> = tree[root].any().iter().map(|it| it.class_name()).collect();
    assert_eq!(names, ["Self", "Self_", "self", "A$B", "A_B", "AB", "Ab", "€uro", "fin", "ﬁn"]);
    assert!(tree[root].any()[0].is::<Self__>() && tree[root].any()[3].is::<A_B_>());
}

#[test]
fn a_component_hides_a_method_of_its_name() {
    let (mut tree, id) =
        plant::<MoreParts>(|b| b.more_parts(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16));
    Parts::set_value(&mut tree, id, 30);
    Parts::set_id(&mut tree, id, 20);
    let it = &tree[id];
    assert_eq!(
        [it.tree(), it.id(), it.value(), it.site(), it.parent(), it.deref(), it.build(), it.of(), it.clone()],
        [1, 20, 30, 4, 5, 6, 7, 8, 9]
    );
    assert_eq!(
        [it.self_(), it.self__(), it.__(), it.__host_(), it.a_b(), it.a_b_(), it.set_id()],
        [10, 11, 12, 13, 14, 15, 16]
    );
}

#[test]
fn the_type_of_a_token_is_spelt_as_a_class_would_be() {
    let (tree, id) = plant::<Tokens>(|b| b.tokens('a', 'b', vec!['c'], 'd', 'e', None, 'g'));
    let it = &tree[id];
    assert_eq!([*it.a(), *it.b(), it.c()[0], *it.d(), *it.e(), *it.g()], ['a', 'b', 'c', 'd', 'e', 'g']);
    assert!(it.f().is_none());
}

#[test]
fn generated_items_give_way_to_classes() {
    struct First(Id<Any>);

    impl Visitor_<'_> for First {
        fn visit_visitor(&mut self, node: &Visitor) -> Visit {
            self.0 = Id::of(node).upcast();
            Visit::Stop
        }
    }

    let (tree, root) = plant::<Root>(|b: Builder__<'_>| b.root([b.builder(), b.visitor()]));
    let mut first = First(Id::of(tree[root].any().at(0)));
    first.walk(&tree[root]);
    assert!(matches!(tree[first.0].case(), case_::Any::Visitor(_)));
    tree.eval_all(root, [attr_::least, attr_::attr]).unwrap();
}
