//! A first specification, whose evaluator is named by a Java path.

use ag_runtime::{Id, Tree};

ag_runtime::grammar!("calculator.parseq");

struct Evaluator;

impl Evaluator {
    fn evaluate_term(term: &Term) -> i32 {
        match term.case() {
            case::Term::Constant(it) => it.value(),
            case::Term::Unknown(it) => panic!("{} has no value", it.name()),
            case::Term::Operation(it) => {
                let (left, right) = (it.left().evaluate(), it.right().evaluate());
                match it.sign().case() {
                    case::Sign::Add(_) => left + right,
                    case::Sign::Subtract(_) => left - right,
                    case::Sign::Multiply(_) => left * right,
                }
            }
        }
    }
}

#[test]
fn a_term_is_built_evaluated_and_changed() {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let sum = b.operation(b.constant(5), b.add(), b.constant(3));
    let root: Id<Operation> = tree.add_root(b.operation(sum, b.multiply(), b.constant(2)));
    assert_eq!(tree[root].evaluate(), 16);
    let subtract = tree.build().subtract();
    Operation::set_sign(&mut tree, root, subtract);
    assert_eq!(tree[root].evaluate(), 6);
}

#[test]
fn a_named_list_is_a_node_that_can_be_iterated_over() {
    let mut tree = Tree::<ASTNode>::new();
    let b = tree.build();
    let root: Id<Terms> = tree.add_root(b.terms([b.constant(1), b.constant(2)]));
    assert_eq!(tree[root].into_iter().map(Term::evaluate).collect::<Vec<_>>(), [1, 2]);
    assert!(tree[root].items()[1].parent().unwrap().is::<Terms>());
}

#[test]
fn a_panic_in_a_function_is_an_error() {
    let mut tree = Tree::<ASTNode>::new();
    let root: Id<Term> = tree.add_root(tree.build().unknown("x"));
    assert!(tree.eval(root, Term::evaluate).unwrap_err().to_string().contains("x has no value"));
}
