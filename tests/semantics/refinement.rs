//! Equations that replace those of another aspect.

use self::ast::*;
use crate::probe::{plant, ran, runs};

mod ast {
    ag_runtime::grammar!("grammars/shapes.ast");
}

ag_runtime::aspect! {
    aspect outer;

    refine middle eq Shape.trail() = format!("outer {}", refined());
    refine middle eq Shape.scaled(by) = refined() + refined(by + 1);
    refine middle eq Drawing.shapes().place() = refined() * 2;
}

ag_runtime::aspect! {
    aspect base;

    lazy syn Shape.trail() -> &str = ran("base", "base".into());
    eq Line.trail() = "line".into();
    eq Arrow.trail() = format!("arrow {}", overridden());
    eq Label.trail() = format!("label {}", overridden());

    syn Shape.replaced() -> u32 = ran("replaced", 1);
    syn Shape.reader() -> u32 = self.replaced();
    syn Shape.scaled(by: u32) -> u32 = 10 * by;
    syn Shape.quoted() -> &'static str = "";
    syn Shape.limit() -> u32 circular [0] = (self.limit() + 1).min(3);
    syn nta Dot.shadow() -> &Shape = self.build().dot();

    inh Shape.place() -> usize;
    eq Drawing.shapes(i).place() = i;
    eq Frame.inner().place() = 10;
    eq Frame.caption().place() = 20;
    eq Layer.*.place() = 30;
}

ag_runtime::aspect! {
    aspect middle;

    refine base eq Shape.trail() = format!("middle {}", refined());
    refine base eq Arrow.trail() = format!("[{}] [{}]", refined(), overridden());
    refine base eq Shape.replaced() = 2;
    refine base eq Shape.scaled(factor) = refined() + 1;
    refine base eq Shape.quoted() {
        // refined()
        "refined()"
    }
    refine base eq Shape.limit() = refined().max((self.limit() + 1).min(5));
    refine base eq Dot.shadow() = self.build().frame(refined(), refined());

    refine base eq Drawing.shapes().place() = refined() + 1;
    refine base eq Frame.inner().place() = refined() + 1;
    refine base eq Layer.*(i).place() = refined() + i;
}

fn on_dot<R>(read: impl FnOnce(&Dot) -> R) -> R {
    let (tree, root) = plant::<Dot>(|b| b.dot());
    read(&tree[root])
}

#[test]
fn every_reader_gets_the_refinement_and_the_original_does_not_run() {
    assert_eq!(on_dot(|it| (it.replaced(), it.reader())), (2, 2));
    assert!(runs().is_empty());
}

#[test]
fn a_chain_runs_from_the_outermost_aspect_inwards_and_is_cached_as_one() {
    on_dot(|it| assert_eq!([it.trail(), it.trail()], ["outer middle base"; 2]));
    assert_eq!(runs(), ["base"]);
}

#[test]
fn a_subclasss_equation_is_left_alone_and_overrides_the_refinement() {
    let (tree, root) = plant::<Drawing>(|b| b.drawing([b.line(""), b.label(""), b.arrow("")]));
    let trails = Vec::from_iter(tree[root].children().map(Shape::trail));
    assert_eq!(trails, ["line", "label outer middle base", "[arrow line] [line]"]);
}

#[test]
fn the_refined_equation_gets_the_same_arguments_or_the_ones_given() {
    assert_eq!(on_dot(|it| it.scaled(2)), 21 + 31);
}

#[test]
fn refining_the_equation_for_one_child_leaves_the_others() {
    let (tree, root) = plant::<Frame>(|b| b.frame(b.dot(), b.dot()));
    assert_eq!(Vec::from_iter(tree[root].children().map(Shape::place)), [11, 20]);
}

#[test]
fn the_index_of_a_child_reaches_whichever_equation_names_it() {
    let (tree, root) = plant::<Drawing>(|b| b.drawing([b.dot(), b.dot(), b.layer(b.dot(), b.dot())]));
    assert_eq!(Vec::from_iter(tree[root].descendants().map(Shape::place)), [2, 4, 6, 30, 31]);
}

#[test]
fn a_circular_attribute_or_an_nta_may_be_refined() {
    assert_eq!(on_dot(|it| (it.limit(), it.shadow().children::<Dot>().count())), (5, 2));
}

#[test]
fn the_word_refined_in_a_string_is_left_as_it_is() {
    assert_eq!(on_dot(|it| it.quoted()), concat!("refined", "()"));
}
