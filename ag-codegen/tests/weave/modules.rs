//! Which aspects the build script finds.

use crate::code;

const ROOT: &str = "//- src/a.ast\nA;\n//- src/lib.rs\nmod ast { ag_runtime::grammar!(\"a.ast\"); }\n";

/// Each `@name` in `files` stands for an aspect that declares `name`. Exactly those in `found` are woven.
#[track_caller]
fn check(files: &str, found: &[&str]) {
    let (mut package, mut names) = (ROOT.to_owned(), Vec::new());
    for (position, part) in files.split('@').enumerate() {
        let (name, rest) =
            part.split_at(if position == 0 { 0 } else { part.find([' ', '\n']).unwrap_or(part.len()) });
        if position > 0 {
            package += &format!("ag_runtime::aspect! {{ syn A.{name}() -> u32 = 1; }} use crate::ast::A;");
            names.push(name);
        }
        package += rest;
    }
    let code = code(package.as_bytes());
    names.retain(|name| code.contains(&format!("\"A.{name}\\0")));
    assert_eq!(names, found);
}

#[test]
fn modules_are_followed_and_folders_are_not_scanned() {
    check(
        "mod a; pub(crate) mod b; mod r#type; mod inline { mod c; }
         //- src/a.rs
         mod nested; @a
         //- src/a/nested.rs
         @nested
         //- src/b/mod.rs
         mod below;
         //- src/b/below.rs
         @below
         //- src/type.rs
         @raw
         //- src/inline/c.rs
         @c
         //- src/stray.rs
         @stray",
        &["a", "nested", "below", "raw", "c"],
    );
}

#[test]
fn path_attributes_are_followed_as_rustc_does() {
    check(
        "mod a; #[cfg_attr(feature = \"on\", path = \"on.rs\")] mod chosen;
         //- src/a.rs
         #[path = \"other/beside.rs\"] mod b; mod inline { #[path = \"in.rs\"] mod c; }
         //- src/other/beside.rs
         mod sibling; @beside
         //- src/other/sibling.rs
         @sibling
         //- src/a/inline/in.rs
         @inside
         //- src/on.rs
         @on
         //- src/chosen.rs
         @off",
        &["beside", "sibling", "inside", "on"],
    );
}

#[test]
fn cfg_is_evaluated() {
    check(
        "#[cfg(feature = \"on\")] @a
         #[cfg(feature = \"off\")] @b
         #[cfg(not(feature = \"off\"))] mod m { @c }
         #[cfg(all(feature = \"on\", windows))] fn f(x: [u8; 1]) { @d }
         #[cfg(any(windows, feature = \"on\"))] fn g() { @e }
         mod n { #![cfg(false)] @f }
         macro_rules! unused { () => { @g } }
         @h",
        &["a", "c", "e", "h"],
    );
}

#[test]
fn an_aspect_under_cfg_test_is_woven_for_tests_only() {
    let package = format!("{ROOT}#[cfg(test)] mod tests {{ aspect! {{ syn A.probe() -> u32 = 1; }} }}");
    let outputs = crate::weave(package.as_bytes()).unwrap().outputs;
    let with_probe: Vec<_> =
        outputs.iter().filter(|(_, code)| code.contains("A.probe")).map(|(name, _)| &name[..5]).collect();
    assert_eq!(with_probe, ["test-"]);
    assert!(outputs.keys().any(|name| name.starts_with("plain-")));
}

#[test]
fn a_module_that_includes_itself_ends() {
    check("#[path = \"lib.rs\"] mod again; @a", &["a"]);
}

#[test]
fn a_file_that_does_not_lex_is_left_to_rustc() {
    assert_eq!(code(format!("{ROOT}mod a;\n//- src/a.rs\nfn broken( {{").as_bytes()), "");
}

#[test]
fn a_class_that_is_not_imported_is_reported_once() {
    let aspect = "aspect! {\nsyn A.x() -> u8 = 1 * 2;\nsyn A.y() -> u8 = 1;\n}\nfn f() { println!(); }";
    crate::check_errors(format!("{ROOT}mod user;\n//- src/user.rs\nuse std::fmt;\n{aspect}").as_bytes());
}

#[test]
fn a_class_may_be_imported_in_any_way() {
    for import in [
        "use super::ast::*;",
        "use crate::{ast::{*}};",
        "use crate::ast::{A};",
        "prelude!();",
        "mod m { glob! {} }",
    ] {
        let aspect = "aspect! { syn A.x() -> u8 = 1; }";
        let woven = code(format!("{ROOT}mod user;\n//- src/user.rs\n{import}\n{aspect}").as_bytes());
        assert!(woven.contains("\"A.x\\0"), "{import}");
    }
}

#[test]
fn a_private_type_in_a_signature_is_reported_once() {
    let types = "struct Secret;\npub(crate) enum Inner {}\nstruct Local;\nmod other { struct Open; }";
    let aspect = "aspect! {\nsyn A.x(it: &[Secret]) -> Secret = Secret;\nsyn A.y(it: far::Local) -> (Inner, Open, [u8; Local]) = Local;\n}";
    crate::check_errors(format!("{ROOT}use ast::*;\n{types}\n{aspect}").as_bytes());
}
