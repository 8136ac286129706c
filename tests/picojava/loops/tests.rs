use crate::base::tests::check;

#[test]
fn int_is_predefined_beside_boolean() {
    check("int n; boolean b; n = 1; b = 2;", &["expected `boolean`, found `int`"]);
}

#[test]
fn the_counter_is_visible_only_in_the_body() {
    check("int n; for i below n { for j below i { n = j; } }", &[]);
    check("for i below i {} int n; n = i;", &["`i` is not declared", "`i` is not declared"]);
}

#[test]
fn the_counter_and_the_limit_are_of_the_predefined_int() {
    check(
        "for i below true { while (i) {} }",
        &["expected `int`, found `boolean`", "expected `boolean`, found `int`"],
    );
    check("class int {} for i below 3 {}", &[]);
}

#[test]
fn the_counter_cannot_be_assigned_to_but_a_variable_that_hides_it_can() {
    check("for i below 3 { i = 0; }", &["`i` cannot be assigned to"]);
    check("for i below 3 { int i; i = 0; }", &[]);
}
