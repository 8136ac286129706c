//! Files as people save them, and streams that fail.

use std::io;

use expect_test::expect;

use crate::run::{command, error, json};

#[test]
fn marks_line_ends_and_comment_encodings_change_nothing() {
    let expected = json("x := 1;\ny := x");
    let variants: [&[u8]; 5] = [
        b"\xEF\xBB\xBFx := 1;\ny := x",
        b"x := 1; % one\r\ny := x\r\n",
        b"x := 1; % one\ry := x\r",
        b"x := 1; % caf\xE9\ny := x % \xFF",
        b"\tx := 1;\x0C\ny := x",
    ];
    for variant in variants {
        assert_eq!(json(variant), expected, "{}", variant.escape_ascii());
    }
}

#[test]
fn positions_count_each_line_end_once_and_skip_the_mark() {
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(
            error(&["fmt", "-"], format!("skip;{end}{end}x ?{end}")).lines().next(),
            Some("<stdin>:3:3: unexpected character `?`")
        );
    }
    assert!(error(&["fmt", "-"], "\u{FEFF}?").starts_with("<stdin>:1:1: unexpected character `?`"));
}

#[test]
fn utf16_is_named_with_or_without_its_mark() {
    for text in ["\u{FEFF}skip", "skip"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let message = error(&["analyze", "-"], Vec::from_iter(text.encode_utf16().flat_map(to_bytes)));
            assert!(message.contains("UTF-16"), "{message}");
        }
    }
}

#[test]
fn latin1_outside_a_comment_is_located() {
    expect![[r#"
        <stdin>:1:4: unexpected byte that is not UTF-8
          caf� := 1
             ^
    "#]]
    .assert_eq(&error(&["analyze", "-"], b"caf\xE9 := 1"));
}

#[test]
fn an_unreadable_file_is_named_with_the_cause() {
    let cause = std::fs::read("absent.while").unwrap_err();
    assert_eq!(
        error(&["analyze", "absent.while"], ""),
        format!("absent.while: cannot read the file: {cause}\n")
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let program = ["x := x + 1"; 2000].join(";");
    for args in [
        &["fmt", "-"][..],
        &["analyze", "-"],
        &["analyze", "--format=json", "-"],
        &["analyze", "--format=svg", "-"],
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = command(args, &program).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{args:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = command(&["fmt", "-"], "skip").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"cannot write the output: "));
}
