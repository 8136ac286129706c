//! Interfaces: types that aspects add to classes.

use ag_runtime::{Id, List, Tree, reflect};

use self::ast::*;
use crate::probe::{plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/shapes.ast");
}

ag_runtime::aspect! {
    aspect implementations;

    Line implements Titled, Named;
    Arrow implements Titled, Pointed;
    Label implements Named, Measured;
    Frame implements Scope;
    Layer implements Scope, Clipped;
    Window implements Clipped;

    eq Arrow.kind() = "arrow";
    eq Label.size() = 2;
}

ag_runtime::aspect! {
    aspect interfaces;

    interface Titled: Named;
    interface Named: Listed;
    interface Listed;
    interface Pointed: Listed;
    interface Measured;
    interface Scope;
    interface Clipped: Scope;
    interface Unused;

    syn Listed.kind() -> &'static str = "listed";
    eq Titled.kind() = "titled";
    eq Pointed.kind() = "pointed";

    syn Listed.owner() -> &'static str = "listed";
    eq Pointed.owner() = "pointed";
    eq Line.owner() = "line";

    syn Listed.trail() -> &str = "listed".into();
    eq Named.trail() = format!("named {}", overridden());
    eq Line.trail() = format!("line {}", overridden());

    lazy syn Named.length() -> usize = ran("length", self.name().len());
    syn Unused.nothing() -> u32;

    syn Measured.size() -> u32;
    lazy syn Shape.size() -> u32 = ran("size", 1);
    syn Named.weight() -> u32 = 3;
    lazy syn Measured.weight() -> u32;

    syn Named.steps() -> usize circular [0] = (self.steps() + 1).min(self.length());

    inh Shape.place() -> &'static str;
    eq Drawing.*.place() = "drawing";
    eq Scope.*.place() = "scope";
    eq Scope.inner().place() = "inside a scope";
    eq Clipped.caption().place() = "clipped";
    eq Window.*.place() = "window";

    inh Named.scope() -> Option<&Scope>;
    eq Drawing.*.scope() = None;
    eq Scope.*.scope() = Some(self);

    coll Drawing.listed() -> &[&'static str];
    Listed contributes self.class_name() to Drawing.listed();
    coll Scope.names() -> &[&Named] root Scope;
    Named contributes self to Scope.names();

    syn nta Scope.marks() -> List<Named> = vec![self.build().label("a"), self.build().arrow("b")];
    syn nta Named.echo() -> &Named = self.build().label(self.name());

    rewrite Named when self.name() == "gone" to Label = self.build().label("by the interface");
    rewrite Arrow when self.name() == "gone" to Label = self.build().label("by the class");
}

fn drawing() -> (Tree<ASTNode>, Id<Drawing>) {
    plant::<Drawing>(|b| b.drawing([b.line("a"), b.arrow("bb"), b.label("ccc"), b.dot()]))
}

fn each<R>(read: impl Fn(&Named) -> R) -> Vec<R> {
    let (tree, root) = drawing();
    tree[root].children().map(read).collect()
}

#[test]
fn a_node_has_the_interfaces_of_its_superclasses_and_those_that_they_extend() {
    let (tree, root) = drawing();
    let has =
        |shape: &Shape| [shape.is::<Listed>(), shape.is::<Titled>(), shape.is::<Pointed>()].map(u8::from);
    assert_eq!(Vec::from_iter(tree[root].children().map(has)), [[1, 1, 0], [1, 1, 1], [1, 0, 0], [0, 0, 0]]);
    let arrow = tree[root].first_child::<Arrow>().unwrap();
    assert!(matches!(Listed::of(arrow).case(), case::Listed::Arrow(same) if same == arrow));
}

#[test]
fn the_classs_own_equation_wins_and_else_that_of_the_most_specific_interface() {
    assert_eq!(each(|it| Listed::of(it).kind()), ["titled", "arrow", "listed"]);
}

#[test]
fn a_superclasss_equation_beats_an_interfaces() {
    assert_eq!(each(|it| Listed::of(it).owner()), ["line", "line", "listed"]);
}

#[test]
fn overridden_goes_on_from_a_class_through_its_interfaces() {
    assert_eq!(each(|it| it.trail().to_owned()), ["line named listed", "line named listed", "named listed"]);
}

#[test]
fn a_class_and_its_interface_read_one_cache() {
    let (tree, root) = drawing();
    let label = tree[root].first_child::<Label>().unwrap();
    assert_eq!((label.length(), Named::of(label).length()), (3, 3));
    assert_eq!(runs(), ["length"]);
}

#[test]
fn namesakes_on_types_that_overlap_are_one_attribute() {
    let (tree, root) = drawing();
    let label = tree[root].first_child::<Label>().unwrap();
    assert_eq!([label.size(), Shape::of(label).size(), Measured::of(label).size()], [2; 3]);
    assert_eq!([label.weight(), Named::of(label).weight(), Measured::of(label).weight()], [3; 3]);
}

#[test]
fn an_attribute_of_an_interface_may_be_circular() {
    assert_eq!(each(Named::steps), [1, 2, 3]);
}

#[test]
fn for_inherited_equations_a_class_goes_before_an_interface_and_then_a_named_child_before_all() {
    let (tree, root) = plant::<Drawing>(|b| {
        b.drawing([b.frame(b.dot(), b.dot()), b.layer(b.dot(), b.dot()), b.window(b.dot(), b.dot())])
    });
    let places = Vec::from_iter(tree[root].descendants::<Dot>().map(|it| it.place()));
    assert_eq!(places, ["inside a scope", "scope", "inside a scope", "clipped", "window", "window"]);
}

#[test]
fn an_interface_that_is_reached_by_several_routes_contributes_once() {
    let (tree, root) = drawing();
    assert_eq!(tree[root].listed(), ["Line", "Arrow", "Label"]);
}

#[test]
fn an_interface_may_be_the_root_of_a_collection() {
    let (tree, root) =
        plant::<Drawing>(|b| b.drawing([b.layer(b.line("a"), b.frame(b.label("b"), b.dot())), b.line("c")]));
    let names = |scope: &Scope| String::from_iter(scope.names().iter().map(|it| it.name()));
    assert_eq!(Vec::from_iter(tree[root].descendants().map(names)), ["ab", "b"]);
}

#[test]
fn an_interface_may_have_an_nta_and_be_the_type_of_one() {
    let (tree, root) =
        plant::<Drawing>(|b| b.drawing([b.layer(b.dot(), b.dot()), b.window(b.dot(), b.dot())]));
    for scope in tree[root].children::<Scope>() {
        let echo = scope.marks().at(1).echo();
        assert_eq!((echo.name(), echo.scope()), ("b", Some(scope)));
        assert!(echo.location().ends_with(".marks[1].echo"));
    }
}

#[test]
fn a_rule_of_an_interface_comes_after_those_of_classes() {
    let (tree, root) = plant::<Drawing>(|b| b.drawing([b.line("gone"), b.arrow("gone")]));
    assert_eq!(Vec::from_iter(tree[root].children().map(Label::name)), ["by the interface", "by the class"]);
}

#[test]
fn a_node_is_edited_through_an_interface() {
    let (mut tree, root) = drawing();
    let first = Id::of(tree[root].first_child::<Named>().unwrap());
    assert_eq!(tree[first].length(), 1);
    Named::set_name(&mut tree, first, "long");
    assert_eq!(tree[first].length(), 4);
}

#[test]
fn reflection_lists_interfaces_and_their_attributes() {
    let (tree, root) = drawing();
    let line = tree[root].shapes().at(0);
    let interfaces = line.class_of().supertypes().filter(|it| it.is_interface()).map(reflect::Class::name);
    assert_eq!(Vec::from_iter(interfaces), ["Titled", "Named", "Listed"]);
    assert_eq!(line.attribute("kind").unwrap().unwrap().text.unwrap(), "\"titled\"");
}
